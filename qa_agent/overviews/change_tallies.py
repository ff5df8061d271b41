"""Reads a figure's tallies for "Why did it change?": for the whole, for each group, or for each period."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from qa_agent.execution.runner import Runner
from qa_agent.overviews.change_periods import Period
from qa_agent.overviews.change_question import DENOMINATOR, NUMERATOR, ChangeQuestion, Condition
from qa_agent.overviews.reach import MOST_NODES, Dimension
from qa_agent.plan import Mention, Plan, Stage, Step, check
from qa_agent.plan.parser import attribute

NO_VALUE = "(none)"


@dataclass
class Tally:
    """One group in one period: how many things, and the sum of their values and of the squares.

    For a defined ratio, `count` is its denominator, `total` its numerator, and the squares are not known.
    """

    count: float = 0
    total: float = 0
    squares: float = 0

    def figure(self, is_mean: bool) -> float | None:
        if not is_mean:
            return self.total
        return self.total / self.count if self.count else None


Tallies = tuple[Tally, Tally]  # before and after


def tally_whole(question: ChangeQuestion, runner: Runner) -> Tallies:
    return (_tallies(question, runner) or {}).get(NO_VALUE, (Tally(), Tally()))


def tally_groups(question: ChangeQuestion, dimension: Dimension, runner: Runner) -> dict[str, Tallies] | None:
    """Each group's tallies, or None if there are too many."""
    return _tallies(question, runner, dimension.expression("d"), dimension.place.steps("d", optional=True))


def tally_periods(question: ChangeQuestion, runner: Runner) -> list[Tally]:
    """A tally for each of the months or years that are searched."""
    date = _date(question)
    month = f"month({date})" if question.searched[0].months == 1 else "1"
    found = _tallies(question, runner, f"year({date}) * 100 + {month}") or {}
    pairs = [found.get(str(start.year * 100 + start.month), (Tally(), Tally())) for start, _ in question.searched]
    return [pairs[0][0], *(later for _, later in pairs[1:])]


def _tallies(
    question: ChangeQuestion, runner: Runner, group: str = "", steps: tuple[Step, ...] = ()
) -> dict[str, Tallies] | None:
    """`group` is an expression, which may read the further `steps`. With none, all are in the group with no value."""
    found = runner.read(check(_plan(question, group, steps), question.catalog), limit=2 * MOST_NODES + 2)
    if found.truncated:
        return None
    groups: dict[str, Tallies] = defaultdict(lambda: (Tally(), Tally()))
    for is_later, count, total, squares, *cells in found.rows:
        tally = groups[_group_name(cells)][1 if is_later else 0]
        tally.count += count or 0
        tally.total += total or 0
        tally.squares += squares or 0
    return groups


def _group_name(cells: list[Any]) -> str:
    parts = [{True: "yes", False: "no"}[cell] if isinstance(cell, bool) else cell for cell in cells if cell is not None]
    return " ".join(map(str, parts)) or NO_VALUE


def _date(question: ChangeQuestion) -> str:
    return attribute(question.date_place.variable("t"), question.date.name)


def _plan(question: ChangeQuestion, group: str, further_steps: tuple[Step, ...]) -> Plan:
    subject, mentions = question.subject.variable, dict[str, Mention]()
    steps = [*question.subject.steps, *question.date_place.steps("t")]
    date = _date(question)

    def within(period: Period) -> str:
        first, last = period.start, period.end - timedelta(1)
        if question.date.kind == "year":
            return f"({date} >= {first.year} and {date} <= {last.year})"
        return f"({date} >= '{first}' and {date} <= '{last}')"

    def test(condition: Condition, prefix: str) -> str:
        variable = condition.place.variable(prefix)
        if condition.prop:
            return attribute(variable, condition.prop.name)
        names = [f"M{len(mentions) + number}" for number in range(1, len(condition.mentions) + 1)]
        mentions.update(zip(names, condition.mentions, strict=True))
        return f"{variable} in [{', '.join(names)}]"

    where = [f"{within(question.before)} or {within(question.after)}"]
    for number, condition in enumerate(question.conditions):
        steps += condition.place.steps(f"c{number}x")
        where.append(test(condition, f"c{number}x"))
    count = f"count({subject})"
    if question.is_defined_total:
        total, squares = attribute(subject, NUMERATOR), f"0 * {count}"
        count = attribute(subject, DENOMINATOR) if question.is_mean else count
    elif question.measured:
        value = attribute(subject, question.measured.name)
        where.append(f"{value} is not None")
        total, squares = f"sum({value})", f"sum(1.0 * {value} * {value})"
    elif question.counted:
        hits = f"count({subject} if {test(question.counted, '')} else None)"
        total, squares = f"100 * {hits}", f"10000 * {hits}"
    else:
        total, squares = f"1 * count({subject})", f"1.0 * count({subject})"
    show = [
        f"later = {within(question.after)}",
        f"things = {count}",
        f"total = {total}",
        f"squares = {squares}",
    ]
    if group:
        show.append(f"part = {group}")
    return Plan((Stage((*steps, *further_steps), tuple(where), tuple(show)),), mentions)
