"""Reads a figure's tallies for "Why did it change?": for the whole, for each group, or for each period."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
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

    def add(self, count: float, total: float, squares: float) -> None:
        self.count += count
        self.total += total
        self.squares += squares

    def figure(self, is_mean: bool) -> float | None:
        if not is_mean:
            return self.total
        return self.total / self.count if self.count else None


Tallies = tuple[Tally, Tally]  # before and after


def tally_whole(question: ChangeQuestion, runner: Runner) -> Tallies:
    return (_tallies(question, runner) or {}).get(NO_VALUE, (Tally(), Tally()))


def tally_groups(question: ChangeQuestion, dimension: Dimension, runner: Runner) -> dict[str, Tallies] | None:
    """Each group's tallies, or None if there are too many."""
    return _tallies(question, runner, [dimension.expression("d")], dimension.place.steps("d", optional=True))


def tally_periods(
    question: ChangeQuestion, periods: list[Period], runner: Runner, dimension: Dimension | None = None, group: str = ""
) -> list[Tally]:
    """A tally for each of a run of periods made of whole months: of the whole, or of one group of a dimension."""
    day = _date(question)
    keys = [f"year({day}) * 100 + {'1' if question.date.kind == 'year' else f'month({day})'}"]
    steps: tuple[Step, ...] = ()
    if dimension:
        keys, steps = [*keys, dimension.expression("d")], dimension.place.steps("d", optional=True)
    spanning = replace(question, before=periods[0], after=Period(periods[1].start, periods[-1].end))
    tallies = [Tally() for _ in periods]
    for name, found in (_tallies(spanning, runner, keys, steps) or {}).items():
        month, _, own_group = name.partition(" ")
        start = date(*divmod(int(month), 100), 1)
        if not dimension or (own_group or NO_VALUE) == group:
            tally = next(tally for tally, period in zip(tallies, periods, strict=True) if start < period.end)
            for part in found:
                tally.add(part.count, part.total, part.squares)
    return tallies


def _tallies(
    question: ChangeQuestion, runner: Runner, keys: Sequence[str] = (), steps: tuple[Step, ...] = ()
) -> dict[str, Tallies] | None:
    """The `keys` are expressions, which may read the further `steps`. With none, all are in the group with no value."""
    found = runner.read(check(_plan(question, keys, steps), question.catalog), limit=2 * MOST_NODES + 2)
    if found.truncated:
        return None
    groups: dict[str, Tallies] = defaultdict(lambda: (Tally(), Tally()))
    for is_later, count, total, squares, *cells in found.rows:
        groups[_group_name(cells)][1 if is_later else 0].add(count or 0, total or 0, squares or 0)
    return groups


def _group_name(cells: list[Any]) -> str:
    parts = [{True: "yes", False: "no"}[cell] if isinstance(cell, bool) else cell for cell in cells if cell is not None]
    return " ".join(map(str, parts)) or NO_VALUE


def _date(question: ChangeQuestion) -> str:
    return attribute(question.date_place.variable("t"), question.date.name)


def _plan(question: ChangeQuestion, keys: Sequence[str], further_steps: tuple[Step, ...]) -> Plan:
    subject, mentions = question.subject.variable, dict[str, Mention]()
    steps = [*question.subject.steps, *question.date_place.steps("t")]
    day = _date(question)

    def within(period: Period) -> str:
        first, last = period.start, period.end - timedelta(1)
        if question.date.kind == "year":
            return f"({day} >= {first.year} and {day} <= {last.year})"
        return f"({day} >= '{first}' and {day} <= '{last}')"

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
    show += [f"part{number} = {key}" for number, key in enumerate(keys)]
    return Plan((Stage((*steps, *further_steps), tuple(where), tuple(show)),), mentions)
