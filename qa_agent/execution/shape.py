"""What each column of an answer is for. The summary and the charts are both chosen from this."""

import re
from dataclasses import dataclass
from typing import Any

from qa_agent.catalog.schema_words import ends_as
from qa_agent.execution.answer import Answer
from qa_agent.text import name_words

_DATE = re.compile(r"\d{4}-(Q[1-4]|\d\d(-\d\d(T.*)?)?)")
_DATE_PARTS = {
    "year": range(1000, 3000),
    "quarter": range(1, 5),
    "month": range(1, 13),
    "week": range(1, 54),
    "day": range(1, 32),
    "weekday": range(1, 8),
    "hour": range(24),
}
_AGGREGATES = {"count", "sum", "total", "avg", "average", "median", "number", "per"}


@dataclass(frozen=True)
class Shape:
    """The places of the columns that hold figures, of those that say when, and of those that say what."""

    figures: list[int]
    periods: list[int]
    labels: list[int]

    @classmethod
    def of(cls, answer: Answer) -> "Shape":
        shape = cls([], [], [])
        for at, name in enumerate(answer.columns):
            cells = [row[at] for row in answer.rows if row[at] is not None]
            kind = answer.kinds[at] if answer.kinds else ""
            if kind in ("date", "datetime", "year") or date_part(name, cells) or _are_dates(cells):
                shape.periods.append(at)
            elif cells and all(type(cell) in (int, float) for cell in cells) and not _is_an_identifier(name):
                shape.figures.append(at)
            else:
                shape.labels.append(at)
        return shape

    def label_of(self, row: list[Any]) -> str:
        """What a row is about: its names, or else its period."""
        cells = [row[at] for at in self.labels[:2] or self.periods[:2] if row[at] is not None]
        return " ".join(map(_label_text, cells)) or "(none)"


def date_part(name: str, cells: list[Any]) -> str | None:
    """Year, month or the like, if the column holds that part of a date as a number."""
    words = name_words(name)
    if not cells or _AGGREGATES.intersection(words):
        return None
    for part in reversed(words):
        if part in _DATE_PARTS and all(type(cell) is int and cell in _DATE_PARTS[part] for cell in cells):
            return part
    return None


def _are_dates(cells: list[Any]) -> bool:
    return bool(cells) and all(isinstance(cell, str) and _DATE.fullmatch(cell) for cell in cells)


def _is_an_identifier(name: str) -> bool:
    return ends_as(name, "identifier") and not _AGGREGATES.intersection(name_words(name)[:-1])


def _label_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, list):
        return ", ".join(map(_label_text, cell[:5]))
    return " ".join(str(cell).split())
