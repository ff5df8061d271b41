"""The answer to "Why did FIGURE change from A to B?": every grouping within reach is tried, and its groups ranked.

A group's contribution is its part of the change, and the parts of one grouping add up to the whole. A large group
always has a large part, so groups are ranked by how far their part exceeds what their size alone would give.
"""

import math
import re
import time
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import timedelta
from statistics import NormalDist
from typing import Any, NamedTuple

from qa_agent.errors import Refused
from qa_agent.execution import Answer, Status
from qa_agent.execution.runner import Runner
from qa_agent.execution.summary import figure_text
from qa_agent.graph import QueryTimeout
from qa_agent.morphology import counted
from qa_agent.overviews.change_question import DENOMINATOR, NUMERATOR, ChangeQuestion, Condition, Period
from qa_agent.overviews.reach import MOST_NODES, Dimension
from qa_agent.plan import Mention, Plan, PlanError, Stage, check
from qa_agent.plan.parser import attribute
from qa_agent.planners import Source
from qa_agent.text import listed, words_of

MOST_ROWS = 10
MOST_OF_ONE_DIMENSION = 3
PATIENCE_SECONDS = 30
SIGNIFICANCE = 0.05
FEWEST_TO_JUDGE = 10  # In a smaller group, chance does not follow the normal curve.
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


class Driver(NamedTuple):
    dimension: str
    group: str
    tallies: Tallies
    contribution: float
    excess: float  # how much of that is beyond what its size would give
    size: float  # its share of the things in both periods
    surprise: float  # the excess, in standard errors


def explain_change(question: ChangeQuestion, runner: Runner) -> Answer:
    is_mean = question.is_mean
    try:
        whole = (_tallies(question, None, runner) or {}).get("", (Tally(), Tally()))
    except PlanError as error:
        raise Refused(f"That figure cannot be split among groups. {error}") from None
    for period, tally in zip((question.before, question.after), whole, strict=True):
        # A total of nothing is 0, but only where the data reach.
        is_covered = question.stored.start < period.end and period.start < question.stored.end
        if not tally.count and (is_mean or not is_covered):
            raise Refused(f"There are no {question.things} to go on in {period}. {_dates_stored(question)}")
    before, after = (tally.figure(is_mean) or 0 for tally in whole)

    drivers: list[Driver] = []
    tried, skipped = [], []
    deadline = time.monotonic() + PATIENCE_SECONDS
    for dimension in _dimensions(question):
        try:
            groups = _tallies(question, dimension, runner) if time.monotonic() < deadline else None
        except (QueryTimeout, PlanError):
            groups = None
        if groups is None:
            skipped.append(dimension.title)
        else:
            tried.append(dimension.title)
            drivers += [_driver(dimension.title, group, tallies, whole, is_mean) for group, tallies in groups.items()]

    change = after - before
    ranked = _ranked(drivers, change)
    notes = _notes(question, change, tried, skipped)
    return Answer(
        question.text,
        Status.ANSWERED,
        " ".join(notes),
        notes,
        summary=_summary(question, before, after, ranked, len(drivers)),
        reading=_reading(question),
        assumptions=question.assumptions,
        columns=[
            "dimension",
            "group",
            str(question.before),
            str(question.after),
            "share of rows %",
            "share of change %",
            "contribution",
            "contribution beyond its size",
        ],
        kinds=["text", "text", "float", "float", "float", "float", "float", "float"],
        rows=[_row(driver, change, is_mean) for driver in ranked],
        planner=Source.LOCAL,
    )


def _dimensions(question: ChangeQuestion) -> list[Dimension]:
    """A figure is not explained by itself."""
    own: set[str] = {question.measured.name} if question.measured else set()
    own.update(re.findall(r"\w+", " ".join(question.sides)))
    if condition := question.counted:
        own |= {condition.prop.name} if condition.prop else set(condition.mentions[0].properties)
    return [
        dimension
        for dimension in question.subject.dimensions()
        if not (dimension.prop and dimension.prop.name in own and dimension.place.owner is question.subject.owner)
    ]


def _tallies(question: ChangeQuestion, dimension: Dimension | None, runner: Runner) -> dict[str, Tallies] | None:
    """Each group's tallies, or None if there are too many. With no dimension there is one group, with no name."""
    found = runner.read(check(_plan(question, dimension), question.catalog), limit=2 * MOST_NODES + 2)
    if found.truncated:
        return None
    groups: dict[str, Tallies] = defaultdict(lambda: (Tally(), Tally()))
    for is_later, count, total, squares, *cells in found.rows:
        name = _group_name(cells) if dimension else ""
        tally = groups[name][1 if is_later else 0]
        tally.count += count or 0
        tally.total += total or 0
        tally.squares += squares or 0
    return groups


def _group_name(cells: list[Any]) -> str:
    parts = [{True: "yes", False: "no"}[cell] if isinstance(cell, bool) else cell for cell in cells if cell is not None]
    return " ".join(map(str, parts)) or NO_VALUE


def _plan(question: ChangeQuestion, dimension: Dimension | None) -> Plan:
    subject, mentions = question.subject.variable, dict[str, Mention]()
    steps = [*question.subject.steps, *question.date_place.steps("t")]
    date = attribute(question.date_place.variable("t"), question.date.name)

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
    if dimension:
        steps += dimension.place.steps("d", optional=True)
        show.append(f"part = {dimension.expression('d')}")
    return Plan((Stage(tuple(steps), tuple(where), tuple(show)),), mentions)


def _driver(dimension: str, group: str, tallies: Tallies, whole: Tallies, is_mean: bool) -> Driver:
    (old, new), (all_old, all_new) = tallies, whole
    size = (old.count + new.count) / (all_old.count + all_new.count)
    if is_mean:
        # Measured from the old mean, a group counts both for moving and for growing while above or below the rest.
        mean = all_old.total / all_old.count
        contribution = (new.total - mean * new.count) / all_new.count - (old.total - mean * old.count) / all_old.count
        change = all_new.total / all_new.count - mean
        variance = sum(
            (tally.squares / tally.count - (tally.total / tally.count) ** 2) / tally.count for tally in whole
        )
        weight = size
    else:
        contribution, change = new.total - old.total, all_new.total - all_old.total
        variance = all_old.squares + all_new.squares
        weight = (abs(old.total) + abs(new.total)) / (abs(all_old.total) + abs(all_new.total) or 1)
    # With values that never vary there is no noise, and any excess stands out.
    error = math.sqrt(max(variance, 1e-12) * weight * (1 - weight)) if 0 < weight < 1 else math.inf
    excess = contribution - weight * change
    trust = min(1, (old.count + new.count) / FEWEST_TO_JUDGE) if is_mean else 1  # A mean of a few says little.
    return Driver(dimension, group, tallies, contribution, excess, size, trust * excess / error)


def _ranked(drivers: list[Driver], change: float) -> list[Driver]:
    """The groups that pushed the way that the whole went. Of groups with the very same things, the nearest is kept."""
    direction = -1 if change < 0 else 1
    pushing = [driver for driver in drivers if direction * driver.contribution > 1e-12 and driver.size < 1]
    ranked: list[Driver] = []
    shown: Counter[str] = Counter()
    for driver in sorted(pushing, key=lambda driver: round(-direction * driver.surprise, 6)):
        is_repeat = any((driver.group, driver.tallies) == (other.group, other.tallies) for other in ranked)
        if shown[driver.dimension] < MOST_OF_ONE_DIMENSION and not is_repeat and len(ranked) < MOST_ROWS:
            shown[driver.dimension] += 1
            ranked.append(driver)
    return ranked


def _row(driver: Driver, change: float, is_mean: bool) -> list[Any]:
    figures = [tally.figure(is_mean) for tally in driver.tallies]
    share = 100 * driver.contribution / change if change else None
    return [driver.dimension, driver.group, *figures, 100 * driver.size, share, driver.contribution, driver.excess]


def _summary(question: ChangeQuestion, before: float, after: float, ranked: list[Driver], groups: int) -> str:
    figure = f"The {question.figure}"
    if math.isclose(before, after):
        return f"{figure} was {figure_text(before)} in both {question.before} and {question.after}."
    moved = f"{figure} {'rose' if after > before else 'fell'} from {figure_text(before)} in {question.before}"
    moved += f" to {figure_text(after)} in {question.after}"
    if not ranked:
        return f"{moved}."
    top = ranked[0]
    group = f'{top.dimension} "{top.group}"'
    # Among many groups, one is bound to look odd, so the bar rises with their number.
    bar = NormalDist().inv_cdf(1 - SIGNIFICANCE / groups)
    share = top.contribution / (after - before)
    old, new = (figure_text(tally.figure(question.is_mean)) for tally in top.tallies)
    if question.is_defined_total:  # How much it varies by chance is not known.
        return f"{moved}, led by {group}, with {share:.0%} of the change ({old} to {new})."
    if abs(top.surprise) < bar or sum(tally.count for tally in top.tallies) < FEWEST_TO_JUDGE:
        return f"{moved}, led by {group}, but no group stands out by more than chance would allow."
    return f"{moved}, and {group} stands out, with {share:.0%} of the change ({old} to {new})."


def _reading(question: ChangeQuestion) -> str:
    conditions = f", where {' and '.join(map(str, question.conditions))}," if question.conditions else ""
    date = f"the {question.date_place.owner.noun}'s {words_of(question.date.name)}"
    return (
        f"Compare the {question.figure}{conditions} in {question.before} and {question.after}, going by {date}. "
        "Split the change by each dimension, and rank the groups by how far their part of it exceeds their size."
    )


def _notes(question: ChangeQuestion, change: float, tried: list[str], skipped: list[str]) -> list[str]:
    notes = []
    if change and question.said_to_rise is not None and question.said_to_rise != (change > 0):
        notes.append(f"In fact it {'rose' if change > 0 else 'fell'}.")
    notes.append(
        "These show where the change lies, and are not proofs of cause. Groups overlap, so shares do not add up."
    )
    stored = question.stored
    if not question.is_mean and (question.before.start < stored.start or stored.end < question.after.end):
        notes.append(f"A period may not be whole. {_dates_stored(question)}")
    notes.append(f"Tried {counted(len(tried), 'dimension')}: {listed(tried[:30], len(tried)) or 'none is in reach'}.")
    if skipped:
        notes.append(f"Too slow or too large to try: {listed(skipped[:10], len(skipped))}.")
    return notes


def _dates_stored(question: ChangeQuestion) -> str:
    first, last = question.stored.start, question.stored.end - timedelta(1)
    return f"The dates in {words_of(question.date.name)} run from {first} to {last}."
