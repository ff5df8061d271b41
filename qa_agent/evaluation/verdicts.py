"""Checks what a file says is known about each question, and sums up the verdicts."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from statistics import median
from typing import Any, NamedTuple

from qa_agent.errors import QaError, UsageError
from qa_agent.evaluation.batch import Line
from qa_agent.evaluation.scoring import declines, verdict
from qa_agent.execution import Answer, Status
from qa_agent.execution.keeping import difference
from qa_agent.graph import QueryError

VERDICTS = ("right", "wrong", "declined")


class Judged(NamedTuple):
    verdict: str
    answer: Answer
    tags: list[str]
    why: str


def with_known_rows(line: Line, run: Callable[[str], Answer], where: str) -> Line:
    """The line with `answers`, from its `cypher` if need be. Raises UsageError if nothing can be checked."""
    known, tables = line.fields, line.fields.get("answers")
    if declines(known):
        return line
    if tables is None and isinstance(known.get("cypher"), str):
        try:
            answer = run(known["cypher"])
        except QueryError as error:
            raise UsageError(f"{where}: {error}") from None
        if not answer.answered or answer.truncated:
            raise UsageError(f"{where}: {answer.message}")
        return replace(line, fields=known | {"answers": [answer.rows]})
    if not (isinstance(tables, list) and tables and all(map(_is_table, tables))):
        raise UsageError(f'{where}: it needs "answers" (a list of tables of rows), a read-only "cypher", or "decline".')
    return line


def judged(line: Line, answer: Answer) -> Judged:
    listed = line.fields.get("tags") or []
    tags = [str(tag) for tag in (listed if isinstance(listed, list) else [listed])]
    return Judged(verdict(line.fields, answer), answer, tags, answer.reading or answer.message)


def judged_again(name: str, expected: dict[str, Any] | None, rerun: Callable[[str], Answer]) -> Judged:
    """An approved question is wrong if it no longer runs, or no longer gives the rows that were approved."""
    try:
        answer = replace(rerun(name), id=name)
    except QaError as error:
        answer = Answer(name, Status.ERROR, str(error), id=name)
    why = answer.message if not answer.answered else difference(expected, answer) if expected else ""
    return Judged("wrong" if why else "right", answer, ["same rows" if expected else "still runs"], why)


def by_tag(results: Iterable[Judged]) -> dict[str, dict[str, Any]]:
    groups = defaultdict(list)
    for one in results:
        for tag in {*one.tags, "all"}:
            groups[tag].append(one)
    return {tag: _summary(groups[tag]) for tag in sorted(groups, key=lambda tag: (tag == "all", tag))}


def _summary(results: list[Judged]) -> dict[str, Any]:
    shares = {f"{name} %": 100 * sum(one.verdict == name for one in results) / len(results) for name in VERDICTS}
    answers = [one.answer for one in results]
    return {"questions": len(results), **shares} | {
        "median ms": round(1000 * median(answer.seconds for answer in answers)),
        "calls": sum(answer.model_calls for answer in answers),
        "tokens": sum(answer.tokens for answer in answers),
    }


def _is_table(rows: Any) -> bool:
    lists = isinstance(rows, list) and all(isinstance(row, list) and row for row in rows)
    return lists and len(set(map(len, rows))) <= 1
