"""An answer as a kept question, with a record of its rows by which `eval` tells later that they are the same."""

from datetime import date
from typing import Any

from qa_agent.errors import Refused
from qa_agent.execution.answer import Answer
from qa_agent.execution.equality import digest
from qa_agent.linking.quantities import COUNTED_FROM_TODAY


def entry_for(answer: Answer) -> dict[str, Any]:
    """Nothing is expected of rows that are cut, or of a question such as "last month", which means others in time."""
    entry: dict[str, Any] = {"question": answer.question}
    if answer.plan:
        entry["plan"] = answer.plan.to_dict()
    elif answer.cypher:
        entry["cypher"] = answer.statement
    else:
        raise Refused("No single query gave this answer, so it cannot be kept. /export FILE writes it.")
    if answer.turn.is_follow_up:
        entry["follow_up"] = True
    if COUNTED_FROM_TODAY.search(answer.question):
        entry["asked"] = date.today().isoformat()
    elif not answer.truncated:
        entry["expect"] = {"rows": len(answer.rows), "digest": digest(answer.rows)}
    return entry


def difference(expected: dict[str, Any], answer: Answer) -> str:
    """How the answer differs from the one that was kept, or nothing."""
    if answer.truncated or len(answer.rows) != expected["rows"]:
        return f"It gives {answer.size} rows, and gave {expected['rows']:,}."
    if expected.get("digest") not in (None, digest(answer.rows)):
        return "It gives as many rows as it did, but with other values."
    return ""
