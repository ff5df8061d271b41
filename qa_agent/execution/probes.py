"""Short queries that explain an answer: what emptied it, and what it left out for lack of a value or a link."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from qa_agent.execution.runner import Result, Runner
from qa_agent.graph import QueryTimeout
from qa_agent.linking import Linked
from qa_agent.morphology import counted
from qa_agent.plan import Checked
from qa_agent.plan.checked import CORE, Branch, CheckedStage
from qa_agent.plan.expressions import (
    Aggregate,
    Conditional,
    Element,
    Expression,
    Has,
    IsMention,
    IsMissing,
    Item,
    Literal,
    Not,
    PropertyValue,
    Window,
    is_present,
    with_filter,
)
from qa_agent.plan.grouping import group_of
from qa_agent.plan.operations import call
from qa_agent.verbalize import StageVerbalizer

PROBES = 6
PROBE_SECONDS = 2


def cause(result: Result, runner: Runner, linked: Linked | None) -> str | None:
    """Why nothing matches, if that can be said. None if things do match, and the total is simply 0."""
    plan = result.plan
    stage, last = plan.stages[0], plan.stages[-1]
    if not stage.within(CORE):
        return ""
    matches = replace(stage.ungrouped({}), late_conditions=[])
    if _has_match(plan, matches, runner):
        tests = [*last.late_conditions, *last.having, *last.window_conditions]
        if last is not stage:
            tests += last.conditions
        if tests:
            said = map(StageVerbalizer(last, plan.catalog).claim, tests)
            return f"there are matches, but none where {' and '.join(said)}"
        return None if result.rows.rows else ""
    verbalizer = StageVerbalizer(stage, plan.catalog)
    naming = verbalizer.referring.naming
    for test in stage.implied:
        if isinstance(test, IsMissing) and _has_match(plan, replace(matches, implied=[]), runner):
            return f"{verbalizer.say(test.subject)} is not stored"
    # A name is the least likely to be at fault, and the last condition the most.
    suspects = sorted(stage.conditions, key=lambda test: test not in naming)[::-1]
    for test in suspects[:PROBES]:
        others = [other for other in stage.conditions if other is not test]
        if not _has_match(plan, replace(matches, conditions=others), runner):
            continue
        if test not in naming:
            return f"there are matches, but none where {verbalizer.claim(test)}{_stored_elsewhere(test, linked)}"
        (step,) = test.variables()
        if _has_match(plan, _around(stage, step, test), runner):
            return f"there are matches, but none with {verbalizer.referring.one(step)}"
        return f"{verbalizer.referring.one(step)} has no such link in the graph"
    return "no single condition is to blame" if stage.conditions else ""


def _around(stage: CheckedStage, step: str, naming: Expression) -> CheckedStage:
    """A named step with only its own edges."""
    beyond = [other.id for other in stage.steps.values() if other.parent == step and not other.branch]
    steps = stage.subtree({step, stage.steps[step].parent, *beyond} - {""})
    plain = {name: replace(other, branch=None) for name, other in steps.items() if not other.connects}
    return CheckedStage(plain if step in plain else stage.subtree({step}), {}, conditions=[naming])


def _has_match(plan: Checked, stage: CheckedStage, runner: Runner) -> bool:
    first = stage.within(CORE)[0]
    return bool(_probe(plan, replace(stage, columns={first.id: first.node}, top=1), runner))


def _probe(plan: Checked, stage: CheckedStage, runner: Runner) -> list[list[int]]:
    return runner.read(replace(plan, stages=(stage,)), timeout=PROBE_SECONDS).rows


def _stored_elsewhere(test: Expression, linked: Linked | None) -> str:
    """Where a value that matched nothing is in fact stored."""
    texts = {constant.value.casefold() for constant in test.find(Literal) if constant.kind == "text"}
    found = [mention for mention in (linked.mentions if linked else ()) if mention.shown.casefold() in texts]
    places = list(dict.fromkeys(f"{mention.owner}.{mention.properties[0]}" for mention in found))[:4]
    return f'. "{found[0].shown}" is stored under {", ".join(places)}' if found else ""


def missing_values(plan: Checked, runner: Runner) -> Iterator[str]:
    """A line for each property that is tested, ranked or totalled, and that some of the things in question lack."""
    for stage in plan.stages:
        for value, removes in _needed_values(stage).items():
            owner = value.thing.element_type
            if value.stored.present >= owner.count:
                continue
            present, total = _count_present(plan, stage, value, runner)
            if present == total:
                continue
            things = counted(total, f"{owner.name} link" if owner.is_type else owner.noun)
            scope = " in question" if total < owner.count else ""
            have = f"{'has' if present == 1 else 'have'} a value for {value.stored.name}"
            is_one = total - present == 1
            if removes:
                fate = f"{'is' if is_one else 'are'} left out"
            else:
                fate = f"{'counts' if is_one else 'count'} as not meeting the condition"
            yield f"{present:,} of {things}{scope} {have}. The other {total - present:,} {fate}."


def _needed_values(stage: CheckedStage) -> dict[PropertyValue, bool]:
    """The properties that the answer depends on, each with whether a thing that lacks it is left out.

    Where it is only tested inside a count or a sum, such a thing is still part of a percentage's whole. Where the
    question itself asks whether the value is missing, no word is needed.
    """
    required = [*stage.conditions, *(item.value for item in stage.find(Item))]
    required += [part for test in (*stage.having, *stage.window_conditions) for part in _outside_aggregates(test)]
    required += [part for name, _ in stage.order if stage.top for part in _outside_aggregates(stage.columns[name])]
    for window in stage.find(Window):
        required += [part for key in stage.frame_of(window).order for part in _outside_aggregates(key.value)]
    if stage.timeline:
        required += [part for column in stage.timeline.parts.values() for part in _outside_aggregates(column)]
    tested = []
    for aggregate in stage.find(Aggregate):
        subject = aggregate.subject
        if aggregate.when:
            tested.append(aggregate.when)
        if aggregate.function.is_additive and isinstance(subject, Conditional):
            tested.append(subject.test)
            required += [subject.then, subject.otherwise]
        else:
            (tested if aggregate.function.is_additive and subject.kind == "boolean" else required).append(subject)
    asked = {test.subject for test in stage.find(IsMissing)}
    needed = {value: False for whole in tested for value in _values_read(whole)}
    needed |= {value: True for whole in required for value in _values_read(whole)}
    return {value: removes for value, removes in needed.items() if value not in asked}


def _outside_aggregates(expression: Expression) -> list[Expression]:
    return [part for part in expression.outside_aggregates() if isinstance(part, PropertyValue | IsMention)]


def _values_read(expression: Expression) -> Iterator[PropertyValue]:
    """A name or an identifier picks one thing out, so it does not matter how many others lack one."""
    for part in expression.walk():
        if isinstance(part, PropertyValue):
            yield part
        elif isinstance(part, IsMention):
            owner, names = part.thing.element_type, part.mention.properties
            if not set(names) <= set(owner.naming) and owner.properties[names[0]].role != "key":
                yield PropertyValue(part.thing, owner.properties[names[0]])


def _count_present(plan: Checked, stage: CheckedStage, value: PropertyValue, runner: Runner) -> tuple[int, int]:
    """How many have a value, out of how many: of those that meet the other conditions, if that is quick to say."""
    dropped = [test for test in stage.conditions if value in _values_read(test)]
    others = [test for test in stage.conditions if test not in dropped]
    is_matched_outright = stage is plan.stages[0] and stage.branch_at(value.thing.name) == CORE
    is_separable = all(stage.branch_of(test) == CORE and not test.contains(Has) for test in dropped)
    if others and is_matched_outright and is_separable:
        total = call("count", value.thing)
        counts = stage.ungrouped({"present": with_filter(total, is_present(value)), "total": total})
        with suppress(QueryTimeout):
            [[present, found]] = _probe(
                plan, replace(counts, conditions=others, implied=[], late_conditions=[]), runner
            )
            return present, found
    return value.stored.present, value.thing.element_type.count


def missing_links(plan: Checked, runner: Runner) -> Iterator[str]:
    """In a breakdown such as tickets by team, a line for the tickets that have no team."""
    stage = plan.stages[0]
    if len(plan.stages) > 1 or stage.top or stage.having or stage.late_conditions:
        return
    grouped = stage.ends_of(name for key in group_of(stage) for name in key.variables())
    totalled = (aggregate.subject for aggregate in stage.aggregates() if aggregate.function.is_additive)
    things = stage.ends_of(thing.name for subject in totalled for thing in subject.find(Element))
    for group in sorted(name for name in grouped - things if stage.branch_at(name) == CORE):
        nearest = min(sorted(things), key=lambda thing: len(stage.span({thing, group})), default=None)
        if nearest and (unlinked := _without_link(stage, nearest, group)):
            with suppress(QueryTimeout):
                [[number]] = _probe(plan, unlinked, runner)
                if number:
                    noun, lacked = (stage.steps[step].label.noun for step in (nearest, group))
                    have = "has no {} and is" if number == 1 else "have no {} and are"
                    yield f"{counted(number, noun)} {have.format(lacked)} left out."


def _without_link(stage: CheckedStage, thing: str, group: str) -> CheckedStage | None:
    """Counts the things that lead to no group. There is no such stage where a condition picks among the groups."""
    if not stage.can_start_at(thing) or stage.lineage(thing)[-1] != stage.lineage(group)[-1]:
        return None
    turned = replace(stage.ungrouped({}), steps=stage.subtree(stage.steps), differ=[])
    turned.start_at(thing)
    first = turned.lineage(group)[-2]
    beyond = {step for step in turned.steps if first in turned.lineage(step)}
    read = (name for test in turned.match_conditions() for name in turned.needs(test))
    is_branching = len(beyond) != len(turned.lineage(group)) - 1
    if is_branching or beyond & {turned.step_of(name) for name in read}:
        return None
    turned.steps[first].branch = Branch.HAS
    turned.conditions = [*turned.conditions, Not(Has(first))]
    turned.columns = {"count": call("count", turned.steps[thing].node)}
    return turned
