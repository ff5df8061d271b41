"""Chooses a chart from the shape of an answer. Pictures, workbooks and the terminal each draw what is chosen here."""

import math
from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from typing import Any

from qa_agent.desk.cells import cell_text, one_line
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.execution.shape import ChartKind, Shape, chart_request, date_part
from qa_agent.execution.summary import figure_text, main_figure
from qa_agent.text import name_words

MOST_BARS = 30
MOST_GROUPS = 100  # With more rows than this, and no ranking, their spread says more than the highest few do.
MOST_LINES = 8
MOST_PERIODS = 4000
MOST_NUMBERS = 3
MOST_BINS = 30
MOST_ROWS_FOR_A_NETWORK = 25  # to be drawn unasked


@dataclass(frozen=True)
class Chart:
    """Each series has a value, or None, for each item of `x`. A large number's `x` holds its text."""

    kind: ChartKind
    x: list[Any]
    series: dict[str, list[float | None]]
    x_title: str = ""
    y_title: str = ""
    names: list[str] = field(default_factory=list)  # of the points, or of the large numbers
    column: int | None = None  # the answer's column, if a single one gives the values
    cut: str = ""


def choose_chart(answer: Answer) -> Chart | None:
    """The kind that the question ends by asking for, or else the one that suits the rows. None if none does.

    Raises Refused if the rows cannot be drawn as asked.
    """
    wanted = chart_request(answer.question).kind
    if not answer.rows or wanted == ChartKind.NETWORK:
        return None
    shape = Shape.of(answer)
    if wanted is None:
        chart = next(filter(None, (_MAKERS[kind](answer, shape) for kind in _suitable(answer, shape))), None)
    elif not (chart := _MAKERS[wanted](answer, shape)):
        raise Refused(f"These rows cannot be drawn so: that needs {_NEEDS[wanted]}. Ask without naming a chart.")
    if chart and answer.truncated:
        return replace(chart, cut=f"The answer was cut at {len(answer.rows):,} rows. {chart.cut}".strip())
    return chart


def chart_if_possible(answer: Answer) -> Chart | None:
    """For places that show the rows too, where a chart that cannot be drawn is no loss."""
    try:
        return choose_chart(answer)
    except Refused:
        return None


def suits_a_network(answer: Answer) -> bool:
    """It was asked for, or the answer is about one thing, or is a short list of things that links lead to."""
    if chart_request(answer.question).kind == ChartKind.NETWORK or answer.turn.basis:
        return True
    return follows_links(answer) and 0 < len(answer.rows) <= MOST_ROWS_FOR_A_NETWORK


def follows_links(answer: Answer) -> bool:
    return answer.plan is not None and any(len(stage.steps) > 1 for stage in answer.plan.stages)


def possible_kinds(answer: Answer) -> list[ChartKind]:
    """The kinds of chart that the rows can be drawn as."""
    shape = Shape.of(answer)
    return [kind for kind, make in _MAKERS.items() if make(answer, shape)]


def chart_ending(kind: ChartKind) -> str:
    """The words at the end of a question that ask for this kind."""
    return "as a map" if kind == ChartKind.MAP else f"as {kind}"


def _suitable(answer: Answer, shape: Shape) -> list[ChartKind]:
    """The kinds to try, the best first."""
    if answer.turn.lists_matches:
        return []
    kinds = [ChartKind.MAP, ChartKind.NUMBER]
    if shape.periods:
        kinds.append(ChartKind.LINE)
    if not shape.figures:
        return kinds
    first_column = [row[0] for row in answer.rows]
    is_grouped_by_number = len(shape.figures) > 1 and len(set(map(repr, first_column))) == len(first_column)
    if shape.labels or shape.periods:
        has_groups = len(answer.rows) <= MOST_GROUPS or _is_ranked(answer, main_figure(answer, shape))
    else:
        has_groups = is_grouped_by_number and len(answer.rows) <= MOST_BARS and type(first_column[0]) is int
    return [*kinds, ChartKind.BARS] if has_groups else [*kinds, ChartKind.SCATTER, ChartKind.HISTOGRAM]


def _number(answer: Answer, shape: Shape) -> Chart | None:
    if len(answer.rows) > 1 or not (shape.figures or len(answer.columns) == 1):
        return None
    [row], columns = answer.rows, shape.figures[-MOST_NUMBERS:]
    texts = [figure_text(row[at], answer.units[at]) for at in columns] or [one_line(cell_text(row[0])) or "none"]
    subject = shape.label_of(row) if shape.figures and (shape.labels or shape.periods) else ""
    return Chart(ChartKind.NUMBER, texts, {}, subject, names=[answer.titles[at] for at in columns or [0]])


def _bars(answer: Answer, shape: Shape) -> Chart | None:
    if not shape.figures or len(answer.columns) == 1:
        return None
    figure, rows, cut = main_figure(answer, shape), answer.rows, ""
    if len(rows) > MOST_BARS:
        is_ranked = _is_ranked(answer, figure)
        if not is_ranked:
            rows = sorted((row for row in rows if _value(row[figure]) is not None), key=lambda row: -row[figure])
        cut = f"Only the {'first' if is_ranked else 'highest'} {MOST_BARS} of {len(answer.rows):,} rows are drawn."
        rows = rows[:MOST_BARS]
    naming = shape.labels[:2] or shape.periods[:2] or [next(at for at in shape.figures if at != figure)]
    if len({repr([row[at] for at in naming]) for row in rows}) < len(rows):
        naming = list(dict.fromkeys([*naming, *shape.periods[:2], *shape.labels[2:3]]))
    names = [one_line(" ".join(cell_text(row[at]) for at in naming)) or "(none)" for row in rows]
    x_title, y_title = ", ".join(answer.titles[at] for at in naming), answer.titles[figure]
    values = [_value(row[figure]) for row in rows]
    return Chart(ChartKind.BARS, names, {y_title: values}, x_title, y_title, column=figure, cut=cut)


def _line(answer: Answer, shape: Shape) -> Chart | None:
    """One line for each label, over every period from the first to the last. Rows with no period keep their order."""
    if not shape.periods:
        bars = _bars(answer, shape)
        return bars and replace(bars, kind=ChartKind.LINE)
    rows = [row for row in answer.rows if all(row[at] is not None for at in shape.periods)]
    if not shape.figures or not (timeline := _timeline(answer, shape.periods, rows)):
        return None
    (periods, every_period), figure = timeline, shape.figures[0]
    y_title = answer.titles[figure]
    lines: dict[str, dict[str, float | None]] = {}
    for period, row in zip(periods, rows, strict=True):
        line = lines.setdefault(shape.label_of(row) if shape.labels else y_title, {})
        if period in line:
            return None
        line[period] = _value(row[figure])
    if len(every_period) < 2 or all(len(line) < 2 for line in lines.values()):
        return None
    cuts = []
    if len(rows) < len(answer.rows):
        cuts.append(f"Rows with no date ({len(answer.rows) - len(rows):,}) are not drawn.")
    largest = sorted(lines, key=lambda name: -sum(abs(value or 0) for value in lines[name].values()))
    if len(lines) > MOST_LINES:
        cuts.append(f"Only the largest {MOST_LINES} of {len(lines):,} lines are drawn.")
    series = {name: [lines[name].get(period) for period in every_period] for name in largest[:MOST_LINES]}
    x_title = answer.titles[shape.periods[-1]]
    return Chart(ChartKind.LINE, every_period, series, x_title, y_title, column=figure, cut=" ".join(cuts))


def _timeline(answer: Answer, columns: list[int], rows: list[list[Any]]) -> tuple[list[str], list[str]] | None:
    """Each row's period, and every period from the first to the last. None if they are not on one even scale."""
    parts = {date_part(answer.columns[at], [row[at] for row in rows]): at for at in columns}
    if len(columns) == 1:
        texts = [str(row[columns[0]])[:10] for row in rows]
    elif len(columns) == 2 and parts.keys() == {"year", "month"}:
        texts = [f"{row[parts['year']]}-{row[parts['month']]:02}" for row in rows]
    elif len(columns) == 2 and parts.keys() == {"year", "quarter"}:
        texts = [f"{row[parts['year']]}-Q{row[parts['quarter']]}" for row in rows]
    else:
        return None
    if all(len(text) == 10 and text.endswith("-01") for text in texts):
        texts = [text[:7] for text in texts]
    try:
        every_period = _periods_between(min(texts, key=_order), max(texts, key=_order), texts)
    except ValueError:
        return None
    return (texts, every_period) if set(texts) <= set(every_period) and len(every_period) <= MOST_PERIODS else None


def _order(period: str) -> tuple[int, str]:
    return len(period), period


def _periods_between(first: str, last: str, present: list[str]) -> list[str]:
    if first.isdecimal():
        return [str(number) for number in range(int(first), min(int(last), int(first) + MOST_PERIODS) + 1)]
    if len(first) == 7:
        endings = [f"Q{n}" for n in range(1, 5)] if "Q" in first else [f"{n:02}" for n in range(1, 13)]
        periods = (f"{year:04}-{ending}" for year in range(int(first[:4]), int(last[:4]) + 1) for ending in endings)
        return [period for period in periods if first <= period <= last]
    days = [date.fromisoformat(day).toordinal() for day in present]
    step = 7 if len({day % 7 for day in days}) == 1 else 1
    return [str(date.fromordinal(day)) for day in range(min(days), max(days) + 1, step)[: MOST_PERIODS + 1]]


def _histogram(answer: Answer, shape: Shape) -> Chart | None:
    """`x` holds the lower edge of each bin, and then the upper edge of the last."""
    figure = shape.figures[-1] if shape.figures else None
    values = [value for row in answer.rows if figure is not None and (value := _value(row[figure])) is not None]
    if figure is None or not values:
        return None
    rough_width = (max(values) - min(values)) / min(MOST_BINS, math.isqrt(len(values)) + 1) or 1
    magnitude = 10 ** math.floor(math.log10(rough_width))
    width = next(step * magnitude for step in (1, 2, 5, 10) if step * magnitude >= rough_width)
    if all(type(value) is int for value in values):
        width = max(width, 1)
    counts = Counter(math.floor(round(value / width, 9)) for value in values)
    bins = range(min(counts), max(counts) + 1)
    edges = [round(number * width, 12) for number in (*bins, bins.stop)]
    series: dict[str, list[float | None]] = {"Rows": [counts[number] for number in bins]}
    return Chart(ChartKind.HISTOGRAM, edges, series, answer.titles[figure], "Rows", cut=_missing(answer, len(values)))


def _scatter(answer: Answer, shape: Shape) -> Chart | None:
    if len(shape.figures) < 2:
        return None
    across, up = shape.figures[-2:]
    points = [(row[across], row[up]) for row in answer.rows]
    return _points(ChartKind.SCATTER, answer, shape, points, answer.titles[across], answer.titles[up])


def _map(answer: Answer, shape: Shape) -> Chart | None:
    """From a column of points, or from one of latitudes and one of longitudes."""
    for at in shape.labels:
        places: list[dict[str, Any]] = [row[at] if isinstance(row[at], dict) else {} for row in answer.rows]
        for across, up in (("longitude", "latitude"), ("x", "y")):
            if any({across, up} <= place.keys() for place in places):
                points = [(place.get(across), place.get(up)) for place in places]
                others = replace(shape, labels=[other for other in shape.labels if other != at])
                return _points(ChartKind.MAP, answer, others, points, across.capitalize(), up.capitalize())
    by_last_word = {word: at for at in shape.figures for word in name_words(answer.columns[at])[-1:]}
    latitude = next((by_last_word[word] for word in ("latitude", "lat") if word in by_last_word), None)
    longitude = next((by_last_word[word] for word in ("longitude", "lon", "lng", "long") if word in by_last_word), None)
    if latitude is None or longitude is None:
        return None
    points = [(row[longitude], row[latitude]) for row in answer.rows]
    return _points(ChartKind.MAP, answer, shape, points, "Longitude", "Latitude")


def _points(
    kind: ChartKind, answer: Answer, shape: Shape, points: list[tuple[Any, Any]], x_title: str, y_title: str
) -> Chart | None:
    whole = [(x, y, row) for (x, y), row in zip(points, answer.rows, strict=True) if None not in (_value(x), _value(y))]
    if not whole:
        return None
    names = [shape.label_of(row) for _, _, row in whole] if shape.labels else []
    series = {y_title: [y for _, y, _ in whole]}
    return Chart(kind, [x for x, _, _ in whole], series, x_title, y_title, names, cut=_missing(answer, len(whole)))


def _value(cell: Any) -> float | None:
    return cell if type(cell) in (int, float) and math.isfinite(cell) else None


def _missing(answer: Answer, drawn: int) -> str:
    return f"Rows with no value ({len(answer.rows) - drawn:,}) are not drawn." if drawn < len(answer.rows) else ""


def _is_ranked(answer: Answer, figure: int) -> bool:
    values = [row[figure] for row in answer.rows if row[figure] is not None]
    return values in (sorted(values), sorted(values, reverse=True))


_MAKERS = {
    ChartKind.NUMBER: _number,
    ChartKind.BARS: _bars,
    ChartKind.LINE: _line,
    ChartKind.HISTOGRAM: _histogram,
    ChartKind.SCATTER: _scatter,
    ChartKind.MAP: _map,
}
_NEEDS = {
    ChartKind.NUMBER: "a single row",
    ChartKind.BARS: "a column of names and one of numbers",
    ChartKind.LINE: "one number for each period",
    ChartKind.HISTOGRAM: "a column of numbers",
    ChartKind.SCATTER: "two columns of numbers",
    ChartKind.MAP: "points, or latitudes and longitudes",
}
