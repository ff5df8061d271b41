"""The answer to "Why did FIGURE change from A to B?": every grouping within reach is tried, and its groups ranked.

A group's contribution is its part of the change, and the parts of one grouping add up to the whole. A large group
always has a large part, so groups are ranked by how far their part exceeds what their size alone would give.
"""

import math
import re
import time
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from itertools import pairwise
from statistics import NormalDist, mean, stdev
from typing import Any, NamedTuple

from qa_agent.errors import Refused
from qa_agent.execution import Answer, Status
from qa_agent.execution.answer import Turn
from qa_agent.execution.runner import Runner
from qa_agent.execution.summary import figure_text
from qa_agent.graph import QueryTimeout
from qa_agent.morphology import counted
from qa_agent.overviews.change_periods import whole_periods_up_to
from qa_agent.overviews.change_question import ChangeQuestion, property_of
from qa_agent.overviews.change_tallies import Tallies, tally_groups, tally_periods, tally_whole
from qa_agent.overviews.reach import Dimension
from qa_agent.plan import PlanError
from qa_agent.planners import Source
from qa_agent.text import listed, words_of

MOST_ROWS = 10
MOST_OF_ONE_DIMENSION = 3
PATIENCE_SECONDS = 30
SIGNIFICANCE = 0.05
FEWEST_EARLIER_PERIODS = 6
SHORT_HISTORY = 1.5  # A spread that is known from so few periods needs a higher bar.
FEWEST_TO_JUDGE = 10  # In a smaller group, chance does not follow the normal curve.


class Driver(NamedTuple):
    dimension: str
    group: str
    tallies: Tallies
    contribution: float
    excess: float  # how much of that is beyond what its size would give, in the direction that the whole went
    size: float  # its share of the things in both periods
    surprise: float  # the excess, in standard errors

    breaks_its_pattern: bool = False  # whether it is far from where it stood in the periods before

    def __str__(self) -> str:
        return f'{self.dimension} "{self.group}"'

    def stands_out(self, bar: float) -> bool:
        is_large_enough = sum(tally.count for tally in self.tallies) >= FEWEST_TO_JUDGE
        return self.breaks_its_pattern or (self.surprise >= bar and is_large_enough)


def explain_change(question: ChangeQuestion, runner: Runner) -> Answer:
    is_mean = question.is_mean
    try:
        if question.searched:
            question = _with_largest_move(question, runner)
        whole = tally_whole(question, runner)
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
            groups = tally_groups(question, dimension, runner) if time.monotonic() < deadline else None
        except (QueryTimeout, PlanError):
            groups = None
        if groups is None:
            skipped.append(dimension.title)
        else:
            tried.append(dimension.title)
            drivers += [_driver(dimension.title, group, tallies, whole, is_mean) for group, tallies in groups.items()]

    change = after - before
    # Among many groups, one is bound to look odd, so the bar rises with their number.
    bar = NormalDist().inv_cdf(1 - SIGNIFICANCE / max(len(drivers), 1))
    ranked = _ranked(drivers, change, bar)
    if ranked and not ranked[0].stands_out(bar) and not question.is_defined_total:
        with suppress(QueryTimeout):
            ranked[0] = ranked[0]._replace(breaks_its_pattern=_breaks_its_pattern(question, ranked[0], bar, runner))
    notes = _notes(question, change, ranked, tried, skipped)
    return Answer(
        question.text,
        Status.ANSWERED,
        " ".join(notes),
        notes,
        summary=_summary(question, before, after, ranked, bar),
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
        turn=Turn(main_figure=6),  # the contribution
    )


def _with_largest_move(question: ChangeQuestion, runner: Runner) -> ChangeQuestion:
    """Of the recent periods, the two in a row between which the figure moved most, the way that was said if it did."""
    figures = [tally.figure(question.is_mean) for tally in tally_periods(question, question.searched, runner)]
    moves = {
        periods: new - old
        for periods, (old, new) in zip(pairwise(question.searched), pairwise(figures), strict=True)
        if old is not None and new is not None
    }
    unit = "month" if question.searched[0].months == 1 else "year"
    since = f"from one {unit} to the next since {question.searched[0]}"
    if not moves:
        raise Refused(f"There are too few {question.things} to compare {since}. Name two periods.")
    as_said = [periods for periods, move in moves.items() if move and (move > 0) == question.said_to_rise]
    before, after = max(reversed(as_said or moves), key=lambda periods: abs(moves[periods]))
    move = {True: "rise", False: "fall"}[moves[before, after] > 0] if as_said else "change"
    assumption = f"No period was given, so the largest {move} {since} is taken: {before} to {after}."
    return replace(question, before=before, after=after, searched=[], assumptions=[*question.assumptions, assumption])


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


def _driver(dimension: str, group: str, tallies: Tallies, whole: Tallies, is_mean: bool) -> Driver:
    (old, new), (all_old, all_new) = tallies, whole
    size = (old.count + new.count) / (all_old.count + all_new.count)
    if is_mean:
        # Measured from the old mean, a group counts both for moving and for growing while above or below the rest.
        old_mean = all_old.total / all_old.count
        contribution = (new.total - old_mean * new.count) / all_new.count
        contribution -= (old.total - old_mean * old.count) / all_old.count
        change = all_new.total / all_new.count - old_mean
        variance = sum(
            (tally.squares / tally.count - (tally.total / tally.count) ** 2) / tally.count for tally in whole
        )
        weight = size
        variance *= weight * (1 - weight)
    else:
        contribution, change = new.total - old.total, all_new.total - all_old.total
        weight = (abs(old.total) + abs(new.total)) / (abs(all_old.total) + abs(all_new.total) or 1)
        # The excess is the group's change times (1 - weight), less that of all the others times the weight.
        own = old.squares + new.squares
        variance = (1 - weight) ** 2 * own + weight**2 * (all_old.squares + all_new.squares - own)
    # With values that never vary there is no noise, and any excess stands out.
    error = math.sqrt(max(variance, 1e-12 * weight * (1 - weight))) if 0 < weight < 1 else math.inf
    excess = _direction(change) * (contribution - weight * change)
    trust = min(1, (old.count + new.count) / FEWEST_TO_JUDGE) if is_mean else 1  # A mean of a few says little.
    return Driver(dimension, group, tallies, contribution, excess, size, trust * excess / error)


def _breaks_its_pattern(question: ChangeQuestion, driver: Driver, bar: float, runner: Runner) -> bool:
    """Two periods cannot show that a group is steadier than chance would make it. The periods before them can."""
    periods = whole_periods_up_to(question.after, question.stored) if question.after.months else []
    if len(periods) <= FEWEST_EARLIER_PERIODS or periods[-1] != question.after or question.before not in periods:
        return False
    dimension = next(dimension for dimension in _dimensions(question) if dimension.title == driver.dimension)
    own, everyone = (
        tally_periods(question, periods, runner, dimension, driver.group),
        tally_periods(question, periods, runner),
    )
    standings = []  # its share of each period's total, or its distance from each period's average
    for tallies in zip(own, everyone, strict=True):
        figure, whole = (tally.figure(question.is_mean) for tally in tallies)
        if figure is None or not whole:
            return False
        standings.append(figure - whole if question.is_mean else figure / whole)
    *earlier, latest = standings
    has_a_pattern = sum(tally.count for tally in own[:-1]) >= FEWEST_TO_JUDGE
    return has_a_pattern and abs(latest - mean(earlier)) > SHORT_HISTORY * bar * stdev(earlier) + 1e-9


def _direction(change: float) -> int:
    return -1 if change < 0 else 1


def _ranked(drivers: list[Driver], change: float, bar: float) -> list[Driver]:
    """The groups that pushed the way that the whole went: those that stand out, and then the others by their excess.

    Of groups with the very same things, the nearest is kept.
    """

    def place(driver: Driver) -> tuple[float, float]:
        return round(-driver.surprise, 6) if driver.stands_out(bar) else 0, round(-driver.excess, 9)

    pushing = [driver for driver in drivers if _direction(change) * driver.contribution > 1e-12 and driver.size < 1]
    ranked: list[Driver] = []
    shown: Counter[str] = Counter()
    for driver in sorted(pushing, key=place):
        is_repeat = any((driver.group, driver.tallies) == (other.group, other.tallies) for other in ranked)
        if shown[driver.dimension] < MOST_OF_ONE_DIMENSION and not is_repeat and len(ranked) < MOST_ROWS:
            shown[driver.dimension] += 1
            ranked.append(driver)
    return ranked


def _row(driver: Driver, change: float, is_mean: bool) -> list[Any]:
    figures = [tally.figure(is_mean) for tally in driver.tallies]
    share = 100 * driver.contribution / change if change else None
    beyond = _direction(change) * driver.excess
    return [driver.dimension, driver.group, *figures, 100 * driver.size, share, driver.contribution, beyond]


def _summary(question: ChangeQuestion, before: float, after: float, ranked: list[Driver], bar: float) -> str:
    """Where the change lies is arithmetic, and is always said. Whether it could be chance is said beside it."""

    def amount(value: float | None) -> str:
        return figure_text(value, question.measured.unit if question.measured else "")

    def part_of(driver: Driver) -> str:
        old, new = (amount(tally.figure(question.is_mean)) for tally in driver.tallies)
        return f"{driver.contribution / (after - before):.0%} of the change ({old} to {new})"

    figure = f"Where {_conditions(question)}, the" if question.conditions else "The"
    figure += f" {question.figure}"
    if math.isclose(before, after):
        return f"{figure} was {amount(before)} in both {question.before} and {question.after}."
    moved = f"{figure} {'rose' if after > before else 'fell'} from {amount(before)} in {question.before}"
    moved += f" to {amount(after)} in {question.after}"
    if not ranked:
        return f"{moved}."
    top, largest = ranked[0], max(ranked, key=lambda driver: driver.excess)
    if question.is_defined_total:  # How much it varies by chance is not known.
        return f"{moved}, led by {top}, with {part_of(top)}."
    if not top.stands_out(bar):
        return f"{moved}, led by {top}, with {part_of(top)}, though a lead of that size could be chance."
    beside = f", while {largest} has {part_of(largest)}" if largest.excess > 2 * top.excess else ""
    return f"{moved}, and {top} stands out, with {part_of(top)}{beside}."


def _conditions(question: ChangeQuestion) -> str:
    return " and ".join(map(str, question.conditions))


def _reading(question: ChangeQuestion) -> str:
    conditions = f", where {_conditions(question)}," if question.conditions else ""
    date = f"the {property_of(question.date_place.owner, question.date.name)}"
    return (
        f"Compare the {question.figure}{conditions} in {question.before} and {question.after}, going by {date}. "
        "Split the change by each dimension, and rank the groups by how far their part of it exceeds their size."
    )


def _notes(
    question: ChangeQuestion, change: float, ranked: list[Driver], tried: list[str], skipped: list[str]
) -> list[str]:
    notes = []
    if change and question.said_to_rise is not None and question.said_to_rise != (change > 0):
        notes.append(f"In fact it {'rose' if change > 0 else 'fell'}.")
    notes.append(
        "These show where the change lies, and are not proofs of cause. Groups overlap, so shares do not add up."
    )
    if change and any(round(driver.contribution / change, 2) > 1 for driver in ranked):
        notes.append("Where a share is over 100%, the other groups together went the other way.")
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
