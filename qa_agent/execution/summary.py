"""One sentence about an answer, computed from its rows. It claims nothing about rows that were cut."""

from typing import Any

from qa_agent.execution.answer import Answer
from qa_agent.execution.shape import Shape, date_part, skips_periods
from qa_agent.execution.summary_words import name_of, subject_of, title_of, when
from qa_agent.text import is_currency_sign, listed, two_places

NAMES_SHOWN = 3
FIGURES_SHOWN = 4


def summarize(answer: Answer) -> str:
    sentence = _summary(answer)
    return sentence.removesuffix(".") if sentence.endswith(("..", "….")) else sentence


def _summary(answer: Answer) -> str:
    if not answer.rows:
        return "Nothing matches."
    shape = Shape.of(answer)
    if len(answer.rows) == 1 and not answer.truncated:
        return _of_one_row(answer, shape)
    if shape.figures and _is_one_scale_of_time(answer, shape) and not shape.labels:
        return _of_a_trend(answer, shape)
    if shape.figures and (shape.labels or shape.periods or len(shape.figures) > 1):
        return _of_groups(answer, shape)
    names = [
        _figure(answer, row, 0) if shape.figures else name_of(answer, shape, row, with_titles=False)
        for row in answer.rows[:NAMES_SHOWN]
    ]
    if answer.truncated:
        return f"There are {answer.size} results, starting with {listed(names)}."
    return f"There are {answer.size} results: {listed(names, len(answer.rows))}."


def figure_text(value: Any, unit: str = "") -> str:
    """A number as it is said in a sentence. Of units, only a currency sign or % is written with it."""
    if value is None:
        return "none"
    if unit == "%":
        return f"{figure_text(value)}%"
    if is_currency_sign(unit):
        amount = two_places(abs(value)) if 0.01 <= abs(value) < 1 else figure_text(abs(value))
        return f"{'-' if value < 0 else ''}{unit}{amount}"
    if value and abs(value) < 1:
        return f"{value:.3g}"
    return two_places(value).removesuffix(".00") if isinstance(value, float) else f"{value:,}"


def _figure(answer: Answer, row: list[Any], column: int) -> str:
    return figure_text(row[column], answer.units[column])


def _sentence(text: str) -> str:
    first = 1 if text.startswith('"') else 0
    return f"{text[:first]}{text[first].upper()}{text[first + 1 :]}."


def _of_one_row(answer: Answer, shape: Shape) -> str:
    [row] = answer.rows
    if len(row) == 1 and isinstance(row[0], bool):
        return "Yes." if row[0] else "No."
    if not shape.figures and len(row) > 1:
        return f"There is one result: {name_of(answer, shape, row, with_titles=False)}."
    if not shape.figures:
        value = "not stored" if row[0] is None else name_of(answer, shape, row, with_titles=False)
        return _sentence(f"{subject_of(answer, 0).with_verb('is', 'are')} {value}")
    shown = shape.figures[-FIGURES_SHOWN:]
    facts = listed([f"{subject_of(answer, at).with_verb('is', 'are')} {_figure(answer, row, at)}" for at in shown])
    if any(row[at] is not None for at in shape.labels + shape.periods):
        return f"For {name_of(answer, shape, row)}, {facts}."
    return _sentence(facts)


def _is_one_scale_of_time(answer: Answer, shape: Shape) -> bool:
    """One column of periods, or a year and then its month or quarter."""
    parts = [date_part(answer.columns[at], [row[at] for row in answer.rows]) for at in shape.periods]
    return len(parts) == 1 or parts in (["year", "month"], ["year", "quarter"])


def _of_a_trend(answer: Answer, shape: Shape) -> str:
    figure = shape.figures[0]

    def period(row: list[Any]) -> list[Any]:
        return [row[at] for at in shape.periods]

    def point(row: list[Any]) -> str:
        return f"{_figure(answer, row, figure)} {when(answer, shape, row)}"

    rows = sorted((row for row in answer.rows if None not in (*period(row), row[figure])), key=period)
    if len(rows) < 2 or len({tuple(period(row)) for row in rows}) < len(rows):
        return _of_groups(answer, shape)
    opening = "in the rows shown, " if answer.truncated else ""
    text = f"{opening}{subject_of(answer, figure).with_verb('goes', 'go')} from {point(rows[0])} to {point(rows[-1])}"
    ends = rows[0][figure], rows[-1][figure]
    highest, lowest = max(rows, key=lambda row: row[figure]), min(rows, key=lambda row: row[figure])
    turns = [f"a high of {point(highest)}"] if highest[figure] > max(ends) else []
    turns += [f"a low of {point(lowest)}"] if lowest[figure] < min(ends) else []
    if turns:
        text += f", with {listed(turns)}"
    if skips_periods([answer.columns[at] for at in shape.periods], list(map(period, answer.rows))):
        text += ", but some periods in between have no row"
    return _sentence(text)


def _of_groups(answer: Answer, shape: Shape) -> str:
    figure = main_figure(answer, shape)
    rows = [row for row in answer.rows if row[figure] is not None]
    is_grouped = len({shape.label_of(row) for row in rows}) < len(rows)

    def name(row: list[Any]) -> str:
        if not shape.labels and not shape.periods:
            other = next(at for at in shape.figures if at != figure)
            return f"{title_of(answer, other)} {_figure(answer, row, other)}"
        label = name_of(answer, shape, row)
        return f"{label} {when(answer, shape, row)}" if is_grouped and shape.labels and shape.periods else label

    def holders(first: list[Any]) -> str:
        tied = [row for row in rows if row[figure] == first[figure]]
        return f"{_figure(answer, first, figure)} ({listed([name(row) for row in tied[:2]], len(tied))})"

    opening, subject = (
        f"In the {'first ' if answer.truncated else ''}{len(answer.rows):,} rows,",
        subject_of(answer, figure),
    )
    highest, lowest = max(rows, key=lambda row: row[figure]), min(rows, key=lambda row: row[figure])
    if highest[figure] == lowest[figure]:
        return f"{opening} {subject.with_verb('is', 'are')} {holders(highest)}."
    return f"{opening} {subject.with_verb('runs', 'run')} from {holders(highest)} down to {holders(lowest)}."


def main_figure(answer: Answer, shape: Shape) -> int:
    """The figure that the answer points at, or that the rows are ranked by, or else the last."""
    if answer.turn.main_figure in shape.figures:
        return answer.turn.main_figure
    for at in reversed(shape.figures):
        values = [row[at] for row in answer.rows if row[at] is not None]
        is_sorted = values in (sorted(values), sorted(values, reverse=True))
        # With no other name for the rows, the first figure is what they are grouped by.
        is_the_group = at == 0 and not shape.labels and not shape.periods
        if is_sorted and len(set(values)) > 1 and not is_the_group:
            return at
    return shape.figures[-1]
