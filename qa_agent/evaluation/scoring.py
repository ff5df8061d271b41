"""Judges answers against known ones, and sums up the verdicts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from enum import StrEnum
from itertools import product
from statistics import median
from typing import Any, NamedTuple

from qa_agent.assistant import Assistant
from qa_agent.errors import QaError, UsageError
from qa_agent.evaluation.questions import Line
from qa_agent.execution import Answer, Status
from qa_agent.execution.equality import Table, holds_table
from qa_agent.execution.keeping import difference
from qa_agent.graph import QueryError
from qa_agent.text import two_places

SPARE_COLUMNS = 3
_DECIMAL = re.compile(r"-?(0|[1-9]\d*)\.\d+")
_DAY_FIRST = re.compile(r"(\d\d?)/(\d\d)/(\d{4})")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[ t](\d\d:\d\d:\d\d)(?:\.0+)?(?:z|\+00:00)?")


class Verdict(StrEnum):
    RIGHT = "right"
    WRONG = "wrong"
    DECLINED = "declined"


class Judged(NamedTuple):
    verdict: Verdict
    answer: Answer
    tags: list[str]
    why: str


def with_known_rows(line: Line, assistant: Assistant, where: str) -> Line:
    """The line with `answers`, from its `cypher` if need be. Raises UsageError if nothing can be checked."""
    known, tables = line.fields, line.fields.get("answers")
    if declines(known):
        return line
    if tables is None and isinstance(known.get("cypher"), str):
        try:
            answer = assistant.cypher(known["cypher"])
        except QueryError as error:
            raise UsageError(f"{where}: {error}") from None
        if not answer.answered or answer.truncated:
            raise UsageError(f"{where}: {answer.message}")
        return replace(line, fields=known | {"answers": [answer.rows]})
    if not (isinstance(tables, list) and tables and all(map(_is_table, tables))):
        raise UsageError(f'{where}: it needs "answers" (a list of tables of rows), a read-only "cypher", or "decline".')
    return line


def judge(line: Line, answer: Answer) -> Judged:
    listed = line.fields.get("tags") or []
    tags = [str(tag) for tag in (listed if isinstance(listed, list) else [listed])]
    return Judged(verdict(line.fields, answer), answer, tags, answer.reading or answer.message)


def judge_kept(name: str, expected: dict[str, Any] | None, assistant: Assistant) -> Judged:
    """A kept question is wrong if it no longer runs, or no longer gives the rows that it gave."""
    try:
        answer = replace(assistant.rerun(name), id=name)
    except QaError as error:
        answer = Answer(name, Status.ERROR, str(error), id=name)
    fault = ""
    if not answer.answered:
        fault = answer.message
    elif expected:
        fault = difference(expected, answer)
    tag = "same rows" if expected else "still runs"
    return Judged(Verdict.WRONG if fault else Verdict.RIGHT, answer, [tag], fault)


def by_tag(results: Iterable[Judged]) -> dict[str, dict[str, Any]]:
    groups = defaultdict(list)
    for result in results:
        for tag in {*result.tags, "all"}:
            groups[tag].append(result)
    return {tag: _figures(groups[tag]) for tag in sorted(groups, key=lambda tag: (tag == "all", tag))}


def declines(known: dict[str, Any]) -> bool:
    return known.get("decline") not in (None, False)


def verdict(known: dict[str, Any], answer: Answer) -> Verdict:
    """`known` has `answers`, the acceptable tables, or `decline`. An error is wrong."""
    if answer.status == Status.ERROR:
        return Verdict.WRONG
    if declines(known):
        return Verdict.WRONG if answer.answered else Verdict.RIGHT
    if not answer.answered:
        return Verdict.DECLINED
    is_right = any(_gives(answer.rows, table, known) for table in known["answers"])
    return Verdict.RIGHT if is_right else Verdict.WRONG


def _gives(rows: Table, table: Table, known: dict[str, Any]) -> bool:
    """People type known answers, so this forgives their spelling, repeated rows, and a few spare columns."""
    if rows and table and len(rows[0]) > len(table[0]) + SPARE_COLUMNS:
        return False

    def agree(ours: Table, theirs: Table) -> bool:
        got, wanted = _distinct_rows(ours), _distinct_rows(theirs)
        if known.get("tied"):
            return bool(got) and set(got) <= set(wanted)
        is_whole = len(theirs[0]) == len(table[0])
        return got == wanted if is_whole and known.get("ordered") else set(got) == set(wanted)

    return holds_table(rows, table, agree)


def _distinct_rows(rows: Table) -> list[tuple[str, ...]]:
    """A list in a cell counts as one row for each item."""
    distinct: dict[tuple[str, ...], None] = {}
    for row in rows:
        items = [map(_as_typed, cell if isinstance(cell, list) else [cell]) for cell in row]
        distinct |= dict.fromkeys(product(*items))
    return list(distinct)


def _as_typed(cell: Any) -> str:
    """Lower case, numbers to two places, and dates in ISO form."""
    text = " ".join(str(cell).casefold().split())
    if isinstance(cell, float) or _DECIMAL.fullmatch(text):
        return two_places(float(text)).replace(",", "").rstrip("0").rstrip(".")
    if day := _DAY_FIRST.fullmatch(text):
        return f"{day[3]}-{day[2]}-{day[1]:0>2}"
    if moment := _MOMENT.fullmatch(text):
        return moment[1] if moment[2] == "00:00:00" else f"{moment[1]} {moment[2]}"
    return text


def _figures(results: list[Judged]) -> dict[str, Any]:
    verdicts = [result.verdict for result in results]
    answers = [result.answer for result in results]
    return {
        "questions": len(results),
        **{f"{verdict} %": 100 * verdicts.count(verdict) / len(results) for verdict in Verdict},
        "median ms": round(1000 * median(answer.seconds for answer in answers)),
        "calls": sum(answer.model_calls for answer in answers),
        "tokens": sum(answer.tokens for answer in answers),
    }


def _is_table(rows: Any) -> bool:
    are_lists = isinstance(rows, list) and all(isinstance(row, list) and row for row in rows)
    return are_lists and len(set(map(len, rows))) <= 1
