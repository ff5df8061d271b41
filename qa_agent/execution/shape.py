"""What each column of an answer is for, from which its summary and its chart are chosen."""

import re
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from typing import Any, NamedTuple

from qa_agent.catalog.schema_words import ends_as
from qa_agent.execution.answer import Answer
from qa_agent.text import name_words

_DATE = re.compile(r"\d{4}-(Q[1-4]|\d\d(-\d\d(T.*)?)?)")
_DAY = re.compile(r"[1-9]\d{3}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])")
_DATE_PARTS = {
    "year": range(1000, 3000),
    "quarter": range(1, 5),
    "month": range(1, 13),
    "week": range(1, 54),
    "day": range(1, 32),
    "weekday": range(1, 8),
    "hour": range(24),
}
_LONGEST_ENDING = 80
_AGGREGATES = {"count", "sum", "total", "avg", "average", "median", "number", "per"}


class ChartKind(StrEnum):
    LINE = "a line chart"
    BARS = "a bar chart"
    HISTOGRAM = "a histogram"
    SCATTER = "a scatter plot"
    MAP = "a map of points"
    NUMBER = "a large number"
    NETWORK = "a network"


_CHART_WORDS = {
    ChartKind.LINE: "lines?",
    ChartKind.BARS: "bars|(?:bar|column)(?= )",
    ChartKind.HISTOGRAM: "histogram",
    ChartKind.SCATTER: "scatter(?:plot)?",
    ChartKind.MAP: "map",
    ChartKind.NUMBER: "(?:big|large) number",
    ChartKind.NETWORK: "network",
}
_CHART_REQUEST = re.compile(
    r"(?:^(?:(?:now|please|show|draw|plot|it|that|this|them) )*|[\s,;(]+)as (?:an? )?"
    rf"(?:(?P<kind>{'|'.join(_CHART_WORDS.values())})(?: (?:chart|graph|plot))?|chart|plot)(?:,? please)?[\s.?!)]*$",
    re.IGNORECASE,
)


class ChartRequest(NamedTuple):
    """A question, parted from an ending such as "as a line"."""

    question: str
    ending: str = ""
    kind: ChartKind | None = None


def chart_request(text: str) -> ChartRequest:
    tail = max(len(text) - _LONGEST_ENDING, 0)
    ending = _CHART_REQUEST.search(text, tail)
    if not ending:
        return ChartRequest(text)
    named = (kind for kind, words in _CHART_WORDS.items() if re.match(words, f"{ending['kind']} ", re.IGNORECASE))
    return ChartRequest(text[: ending.start()], ending[0], next(named, None))


@dataclass(frozen=True)
class Shape:
    """The places of the columns that hold figures, of those that say when, and of those that say what."""

    figures: list[int]
    periods: list[int]
    labels: list[int]
    has_quarters: bool

    @classmethod
    def of(cls, answer: Answer) -> "Shape":
        shape = cls([], [], [], any("quarter" in name_words(name) for name in answer.columns))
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
        if not self.labels:
            return self.period_of(row)
        cells = [row[at] for at in self.labels[:2] if row[at] is not None]
        names = [cell for cell in cells if not isinstance(cell, dict)] or cells
        return " ".join(map(label_text, names)) or "(none)"

    def period_of(self, row: list[Any]) -> str:
        """A year and a month in two columns are joined, as in 2024-03."""
        cells = [row[at] for at in self.periods[:2] if row[at] is not None]
        if len(cells) == 2 and all(type(cell) is int for cell in cells):
            return f"{cells[0]}-Q{cells[1]}" if self.has_quarters else f"{cells[0]}-{cells[1]:02}"
        return " ".join(map(str, cells)) or "(none)"


def date_part(name: str, cells: list[Any]) -> str | None:
    """Year, month or the like, if the column holds that part of a date as a number."""
    words = name_words(name)
    if not cells or _AGGREGATES.intersection(words):
        return None
    for part in reversed(words[: words.index("of")] if "of" in words else words):  # "Day of month" holds days.
        if part in _DATE_PARTS and all(type(cell) is int and cell in _DATE_PARTS[part] for cell in cells):
            return part
    return None


def skips_periods(columns: list[str], rows: list[list[Any]], series: int = 1) -> bool:
    """Whether some period between the first and the last lacks a row in some series. The rows hold only periods."""
    rows = [row for row in rows if None not in row]
    parts = [date_part(name, [row[at] for row in rows]) for at, name in enumerate(columns)]
    if parts in (["year", "month"], ["year", "quarter"]):
        numbers = [year * (12 if parts[1] == "month" else 4) + part for year, part in rows]
    elif len(columns) == 1 and all(type(cell) is int for [cell] in rows):
        numbers = [cell for [cell] in rows]
    elif len(columns) == 1 and all(_DAY.fullmatch(str(cell)) for [cell] in rows):
        # Text may hold a day that the month lacks, so days are counted from its first.
        numbers = [date.fromisoformat(f"{cell[:7]}-01").toordinal() + int(cell[8:]) for [cell] in rows]
        if len({number % 7 for number in numbers}) == 1:
            numbers = [number // 7 for number in numbers]
    else:
        return False
    return bool(numbers) and len(numbers) < series * (max(numbers) - min(numbers) + 1)


def _are_dates(cells: list[Any]) -> bool:
    return bool(cells) and all(isinstance(cell, str) and _DATE.fullmatch(cell) for cell in cells)


def _is_an_identifier(name: str) -> bool:
    return ends_as(name, "identifier") and not _AGGREGATES.intersection(name_words(name)[:-1])


def label_text(cell: Any) -> str:
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    if isinstance(cell, list):
        return ", ".join(map(label_text, cell[:5]))
    return " ".join(str(cell).split())
