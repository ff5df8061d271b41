"""One sentence about an answer, computed from its rows. It claims nothing about rows that were cut."""

from typing import Any

from qa_agent.execution.answer import Answer
from qa_agent.execution.shape import Shape, date_part
from qa_agent.secrecy import masked
from qa_agent.text import is_currency_sign, listed, two_places

NAMES_SHOWN = 3
FIGURES_SHOWN = 4
LONGEST_TEXT = 60


def summarize(answer: Answer) -> str:
    if not answer.rows:
        return "Nothing matches."
    shape = Shape.of(answer)
    if len(answer.rows) == 1 and not answer.truncated:
        return _of_one_row(answer, shape)
    if shape.figures and _is_one_scale_of_time(answer, shape) and not shape.labels:
        return _of_a_trend(answer, shape)
    if shape.figures and (shape.labels or shape.periods or len(shape.figures) > 1):
        return _of_groups(answer, shape)
    first_rows = answer.rows[:NAMES_SHOWN]
    if shape.figures:
        names = [figure_text(row[0], answer.units[0]) for row in first_rows]
    else:
        names = [_short(shape.label_of(row)) for row in first_rows]
    if answer.truncated:
        return f"There are {answer.size} results, starting with {listed(names)}."
    return f"There are {answer.size} results: {listed(names, len(answer.rows))}."


def figure_text(value: Any, unit: str = "") -> str:
    """A number as it is said in a sentence. Of units, only a currency sign is written with it."""
    if value is None:
        return "none"
    if is_currency_sign(unit):
        amount = two_places(abs(value)) if 0.01 <= abs(value) < 1 else figure_text(abs(value))
        return f"{'-' if value < 0 else ''}{unit}{amount}"
    if value and abs(value) < 1:
        return f"{value:.3g}"
    return two_places(value).removesuffix(".00") if isinstance(value, float) else f"{value:,}"


def _of_one_row(answer: Answer, shape: Shape) -> str:
    [row] = answer.rows
    if len(row) == 1 and isinstance(row[0], bool):
        return "Yes." if row[0] else "No."
    if not shape.figures and len(row) > 1:
        return f"There is one result: {_short(shape.label_of(row))}."
    if not shape.figures:
        return f"The {_title(answer, 0)} is {'not stored' if row[0] is None else _short(shape.label_of(row))}."
    shown = shape.figures[-FIGURES_SHOWN:]
    facts = listed([f"the {_title(answer, at)} is {figure_text(row[at], answer.units[at])}" for at in shown])
    if any(row[at] is not None for at in shape.labels + shape.periods):
        return f"For {_short(shape.label_of(row))}, {facts}."
    return f"{facts[0].upper()}{facts[1:]}."


def _is_one_scale_of_time(answer: Answer, shape: Shape) -> bool:
    """One column of periods, or a year and then its month or quarter."""
    parts = [date_part(answer.columns[at], [row[at] for row in answer.rows]) for at in shape.periods]
    return len(parts) == 1 or parts in (["year", "month"], ["year", "quarter"])


def _of_a_trend(answer: Answer, shape: Shape) -> str:
    period, figure = shape.periods[0], shape.figures[0]
    periods = [row[period] if len(shape.periods) == 1 else shape.period_of(row) for row in answer.rows]
    points = sorted(
        point for point in zip(periods, (row[figure] for row in answer.rows), strict=True) if None not in point
    )
    if len(points) < 2 or len({when for when, _ in points}) < len(points):
        return _of_groups(answer, shape)

    def at(point: tuple[Any, Any]) -> str:
        is_a_part = isinstance(point[0], int) and point[0] < 100
        when = f"{_title(answer, period)} {point[0]}" if is_a_part else point[0]
        return f"{figure_text(point[1], answer.units[figure])} in {when}"

    opening = "In the rows shown, the" if answer.truncated else "The"
    sentence = f"{opening} {_title(answer, figure)} goes from {at(points[0])} to {at(points[-1])}"
    ends = points[0][1], points[-1][1]
    highest, lowest = max(points, key=lambda point: point[1]), min(points, key=lambda point: point[1])
    turns = [f"a high of {at(highest)}"] if highest[1] > max(ends) else []
    turns += [f"a low of {at(lowest)}"] if lowest[1] < min(ends) else []
    return f"{sentence}, with {listed(turns)}." if turns else f"{sentence}."


def _of_groups(answer: Answer, shape: Shape) -> str:
    figure = main_figure(answer, shape)
    rows = [row for row in answer.rows if row[figure] is not None]
    is_grouped = len({shape.label_of(row) for row in rows}) < len(rows)

    def name(row: list[Any]) -> str:
        if not shape.labels and not shape.periods:
            other = next(at for at in shape.figures if at != figure)
            return f"{_title(answer, other)} {figure_text(row[other], answer.units[other])}"
        label = _short(shape.label_of(row))
        return f"{label} in {shape.period_of(row)}" if is_grouped and shape.labels and shape.periods else label

    def holders(value: Any) -> str:
        names = [name(row) for row in rows if row[figure] == value]
        return f"{figure_text(value, answer.units[figure])} ({listed(names[:2], len(names))})"

    opening = f"In the {'first ' if answer.truncated else ''}{len(answer.rows):,} rows, the {_title(answer, figure)}"
    highest, lowest = max(row[figure] for row in rows), min(row[figure] for row in rows)
    if highest == lowest:
        return f"{opening} is {holders(highest)}."
    return f"{opening} runs from {holders(highest)} down to {holders(lowest)}."


def main_figure(answer: Answer, shape: Shape) -> int:
    """The figure that the rows are ranked by, or else the last."""
    for at in reversed(shape.figures):
        values = [row[at] for row in answer.rows if row[at] is not None]
        is_sorted = values in (sorted(values), sorted(values, reverse=True))
        # With no other name for the rows, the first figure is what they are grouped by.
        is_the_group = at == 0 and not shape.labels and not shape.periods
        if is_sorted and len(set(values)) > 1 and not is_the_group:
            return at
    return shape.figures[-1]


def _title(answer: Answer, column: int) -> str:
    """As it stands inside a sentence. An abbreviation keeps its capitals."""
    title, unit = answer.titles[column], answer.units[column]
    if is_currency_sign(unit):
        title = title.removesuffix(f" ({unit})")  # The figures have it.
    return title if title[:2].isupper() else title[:1].lower() + title[1:]


def _short(text: str) -> str:
    text = masked(text)  # Once it is cut, a credential might no longer be known for one.
    return text if len(text) <= LONGEST_TEXT else text[: LONGEST_TEXT - 1] + "…"
