"""Answers as files: Cypher, CSV, JSON, a workbook, or a record in Markdown."""

import csv
import io
import json
import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from qa_agent.cypher.text import literal, quote, tokens
from qa_agent.desk.cells import exact_text, one_line
from qa_agent.desk.record import record
from qa_agent.desk.saving import format_of, save
from qa_agent.desk.workbook import workbook
from qa_agent.errors import Refused, UsageError
from qa_agent.execution import Answer

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
# A number, bare dashes, or digits in spaced groups as in +44 20 7946 0958, which is not arithmetic.
_HARMLESS = re.compile(r"[+-]\d+(\.\d+)?([eE][+-]?\d+)?|-+|(?=.*?[\d)] [\d(])\+[\d ().-]+", re.ASCII)


def cypher_text(answer: Answer, params: bool = False) -> str:
    """What Neo4j Browser and cypher-shell run as it stands. With `params`, the values come first, to be edited."""
    if not answer.cypher:
        raise Refused(f'No single query gave the answer to "{answer.question}", so there is no Cypher to show.')
    text = answer.cypher if params else answer.statement
    last = [token for token in tokens(text) if token.text != ";"][-1]
    values = [f":param {quote(name)} => {literal(value)};" for name, value in answer.parameters.items() if params]
    return "\n".join([*values, text[: last.start + len(last.text)].strip() + ";"])


def csv_text(answer: Answer) -> str:
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows([map(_inert, row) for row in (answer.columns, *answer.rows)])
    return out.getvalue()


def _inert(value: Any) -> str:
    """A spreadsheet would run text that starts as a formula does, so that gets an apostrophe."""
    text = exact_text(value)
    return f"'{text}" if isinstance(value, str) and _FORMULA.match(text) and not _HARMLESS.fullmatch(text) else text


def _cypher_file(answers: Sequence[Answer], params: bool = False) -> str:
    blocks = []
    for answer in answers:
        said = [answer.question, answer.reading if answer.answered else f"Not answered: {answer.message}"]
        # Neo4j expands \u000A even in a comment, where it would end the line.
        comments = ["// " + one_line(line).replace("\\u", "\\ u") for line in said]
        blocks.append("\n".join(comments + ([cypher_text(answer, params)] if answer.cypher else [])))
    return "\n\n".join(blocks) + "\n"


def _csv_file(answers: Sequence[Answer]) -> str:
    [answer] = answers
    cut = f"Cut: this file holds only the first {len(answer.rows)} rows. Raise --limit for the rest.\n"
    text = csv_text(answer) + cut * answer.truncated
    return text if text.isascii() else "\ufeff" + text  # Without the mark, Excel garbles accents.


def _json_file(answers: Sequence[Answer]) -> str:
    found = [answer.to_dict() for answer in answers]
    return json.dumps(found[0] if len(found) == 1 else found) + "\n"


FORMATS: dict[str, Callable[[Sequence[Answer]], str | bytes]] = {
    ".xlsx": workbook,
    ".csv": _csv_file,
    ".json": _json_file,
    ".cypher": _cypher_file,
    ".md": record,
}


def check_output(path: Path, count: int) -> None:
    if format_of(path, FORMATS) is _csv_file and count > 1:
        raise UsageError(f"A CSV file holds one table, and there are {count}. Use .xlsx, which has a sheet for each.")


def export(answers: Sequence[Answer], path: Path, params: bool = False) -> str:
    """Write the file, whose ending gives its format, and give the line to tell. An answer's `id` names its sheet."""
    check_output(path, len(answers))
    answered = [answer for answer in answers if answer.answered]
    if not answered:
        raise Refused(f"Nothing was answered, so {path} was not written.")
    writer = format_of(path, FORMATS)
    if writer is _cypher_file:
        save(path, _cypher_file(answers, params))
        told = _counted(sum(bool(answer.cypher) for answer in answers), "query", "queries")
    else:
        save(path, writer(answers))
        told = _counted(sum(len(answer.rows) for answer in answered), "row", "rows")
        told = f"{len(answered)} answers ({told})" if len(answered) > 1 else told
    cut = (
        " It is cut at the row limit, and says so."
        * any(one.truncated for one in answers)
        * (writer is not _cypher_file)
    )
    unanswered = len(answers) - len(answered)
    return f"Wrote {told} to {path}.{cut}" + f" {_counted(unanswered, 'question', 'questions')} had no answer." * bool(
        unanswered
    )


def _counted(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"
