"""An answer as an approved entry, with a record of its rows by which `eval` tells later that they are the same."""

import hashlib
import json
from datetime import date
from typing import Any

from qa_agent.execution.answer import Answer
from qa_agent.linking.quantities import COUNTED_FROM_TODAY


def entry_for(answer: Answer) -> dict[str, Any]:
    """Nothing is expected of rows that are cut, or of a question such as "last month", which means others in time."""
    entry: dict[str, Any] = {"question": answer.question}
    entry |= {"plan": answer.plan.to_dict()} if answer.plan else {"cypher": answer.statement}
    if answer.turn.is_follow_up:
        entry["follow_up"] = True
    if COUNTED_FROM_TODAY.search(answer.question):
        entry["asked"] = date.today().isoformat()
    elif not answer.truncated:
        entry["expect"] = {"rows": len(answer.rows), "digest": digest(answer.rows)}
    return entry


def difference(expected: dict[str, Any], answer: Answer) -> str:
    """How the answer differs from the approved one, or nothing."""
    if answer.truncated or len(answer.rows) != expected["rows"]:
        return f"It gives {'over ' * answer.truncated}{len(answer.rows):,} rows, and gave {expected['rows']:,}."
    same = expected.get("digest") in (None, digest(answer.rows))
    return "" if same else "It gives as many rows as it did, but with other values."


def digest(rows: list[list[Any]]) -> str:
    """The same for the same rows in any order."""
    return hashlib.sha256(_spelling([tuple(row) for row in rows]).encode()).hexdigest()[:16]


def _spelling(value: Any) -> str:
    match value:
        case tuple():
            return f"({','.join(map(_spelling, value))})"
        case list():
            return f"[{','.join(sorted(map(_spelling, value)))}]"
        case float():
            return f"{value:.12g}"  # The last digits of a sum depend on the order of its terms.
    return json.dumps(value, sort_keys=True)
