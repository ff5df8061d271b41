"""What a stage may not say, because it would have no one meaning. Each rule raises a PlanError that says what to do."""

from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.model import PlanError


def tests_stand_outside_their_branch(stage: CheckedStage) -> None:
    for term in (*stage.conditions, *stage.differ):
        branch = stage.branch_of(term)
        for step in (part.name for part in term.walk() if part.op == "has"):
            if step in stage.branches(branch):
                raise PlanError("Write a `has` test and the conditions on its steps as separate conditions.")
            if stage.branches(step)[1] != branch:
                raise PlanError("One condition cannot compare two separate `has` or optional branches.")


def tested_steps_are_not_shown(stage: CheckedStage) -> None:
    for term in (*stage.columns.values(), *stage.having):
        for variable in sorted(stage.needs(term)):
            if any(one and stage.places[one].branch == "has" for one in stage.branches(stage.step_of(variable))):
                raise PlanError(f"{variable} is inside a `has` test, so it cannot be shown or counted.")


def second_starts_are_named(stage: CheckedStage) -> None:
    starts = {place.id for place in stage.within(CORE) if not place.parent}
    tested = {stage.lineage(stage.step_of(one))[-1] for term in stage.tests(CORE) for one in stage.needs(term)}
    if len(starts - tested) > 1:
        raise PlanError("A second start must be named by a condition. Otherwise reach it by an edge.")


def connections_join_named_steps(stage: CheckedStage) -> None:
    tested = {*stage.earlier, *(min(term.variables()) for term in stage.conditions if len(term.variables()) == 1)}
    for place in (place for place in stage.places.values() if place.connects):
        if not {place.id, place.parent} <= tested:
            raise PlanError(f"Step {place.id}: both ends of a connection must be named by conditions.")
        if stage.branch_at(place.id) != CORE:
            raise PlanError(f"Step {place.id}: a connection cannot be optional or inside `has`. Show hops({place.id}).")


def havings_have_a_group(stage: CheckedStage) -> None:
    """`count(c)` where `count(o) > 5` looks like the customers with over five orders, but would count them all."""
    shown = {total for term in stage.columns.values() for total in term.aggregates()}
    if not set(stage.totals()) <= shown and all(term.aggregates() for term in stage.columns.values()):
        raise PlanError(
            "A condition on an aggregate tests each group, and this stage has none. "
            "Show the thing that must pass, and count or add those up in a second stage."
        )


RULES = (
    tests_stand_outside_their_branch,
    tested_steps_are_not_shown,
    second_starts_are_named,
    connections_join_named_steps,
    havings_have_a_group,
)
