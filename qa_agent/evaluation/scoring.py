"""Judges answers against known ones."""

import re
from collections.abc import Iterable
from itertools import product
from typing import Any

from qa_agent.execution import Answer, Status

SPARE_COLUMNS = 3
_NUMBER = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?")
_DAY_FIRST = re.compile(r"(\d\d?)/(\d\d)/(\d{4})")
_MOMENT = re.compile(r"(\d{4}-\d\d-\d\d)[ t](\d\d:\d\d:\d\d)(?:\.0+)?(?:z|\+00:00)?")
Table = list[list[Any]]


def declines(known: dict[str, Any]) -> bool:
    return known.get("decline") not in (None, False)


def verdict(known: dict[str, Any], answer: Answer) -> str:
    """right, wrong or declined. `known` has `answers`, the acceptable tables, or `decline`. An error is wrong."""
    if answer.status == Status.ERROR:
        return "wrong"
    if declines(known):
        return "wrong" if answer.answered else "right"
    if not answer.answered:
        return "declined"
    return "right" if any(_holds(answer.rows, table, known) for table in known["answers"]) else "wrong"


def _holds(rows: Table, table: Table, known: dict[str, Any]) -> bool:
    """Whether some choice of the answer's columns gives the table."""
    if not rows or not table:
        return rows == table
    if len(rows[0]) > len(table[0]) + SPARE_COLUMNS:
        return False

    def agree(ours: Iterable[int], theirs: Iterable[int], ordered: bool) -> bool:
        got, wanted = _distinct(rows, tuple(ours)), _distinct(table, tuple(theirs))
        if known.get("tied"):
            return bool(got) and set(got) <= set(wanted)
        return got == wanted if ordered else set(got) == set(wanted)

    def extends(ours: tuple[int, ...]) -> bool:
        """Whether the columns chosen so far can be continued. Of several equal columns, one is tried."""
        if len(ours) == len(table[0]):
            return agree(ours, range(len(ours)), bool(known.get("ordered")))
        rest = {repr([row[at] for row in rows]): (*ours, at) for at in range(len(rows[0])) if at not in ours}
        return any(agree(more, range(len(more)), False) and extends(more) for more in rest.values())

    return extends(())


def _distinct(rows: Table, columns: tuple[int, ...]) -> list[tuple[str, ...]]:
    """A list in a cell counts as one row for each item."""
    found: dict[tuple[str, ...], None] = {}
    for row in rows:
        items = [map(_spelling, row[at] if isinstance(row[at], list) else [row[at]]) for at in columns]
        found |= dict.fromkeys(product(*items))
    return list(found)


def _spelling(cell: Any) -> str:
    text = " ".join(str(cell).casefold().split())
    if isinstance(cell, float) or (_NUMBER.fullmatch(text) and "." in text):
        return f"{float(text):z.2f}".rstrip("0").rstrip(".")
    if found := _DAY_FIRST.fullmatch(text):
        return f"{found[3]}-{found[2]}-{found[1]:0>2}"
    if found := _MOMENT.fullmatch(text):
        return found[1] if found[2] == "00:00:00" else f"{found[1]} {found[2]}"
    return text
