"""What a stage may not say, because it would have no one meaning. Each rule raises a PlanError that says what to do."""

from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expressions import Each, Has, Item, NetworkMeasure
from qa_agent.plan.model import PlanError


def tests_stand_outside_their_branch(stage: CheckedStage) -> None:
    for condition in stage.match_conditions():
        branch = stage.branch_of(condition)
        for test in condition.find(Has):
            if test.step in stage.branches(branch):
                raise PlanError("Write a `has` test and the conditions on its steps as separate conditions.")
            if stage.branches(test.step)[1] != branch:
                raise PlanError("One condition cannot compare two separate `has` or optional branches.")
        if branch != CORE and condition.find(Item):
            raise PlanError("A condition on item() cannot read a step that is optional or inside `has`.")


def tested_steps_are_not_shown(stage: CheckedStage) -> None:
    inner = [part for computed in (*stage.find(Each), *stage.find(Item)) for part in computed.inside()]
    inner += [measure.other for measure in stage.find(NetworkMeasure)]
    for expression in (*stage.outputs(), *stage.late_conditions, *inner):
        for variable in sorted(stage.needs(expression)):
            if stage.is_inside_has(variable):
                raise PlanError(f"{variable} is inside a `has` test, so it cannot be shown or counted.")


def second_starts_are_named(stage: CheckedStage) -> None:
    starts = {step.id for step in stage.within(CORE) if not step.parent}
    read = (variable for test in stage.tests(CORE) for variable in stage.needs(test))
    tested = {stage.lineage(stage.step_of(variable))[-1] for variable in read}
    if len(starts - tested) > 1:
        raise PlanError("A second start must be named by a condition. Otherwise reach it by an edge.")


def connections_join_named_steps(stage: CheckedStage) -> None:
    named = {*stage.earlier, *(min(test.variables()) for test in stage.conditions if len(test.variables()) == 1)}
    for step in (step for step in stage.steps.values() if step.connects):
        if not {step.id, step.parent} <= named:
            raise PlanError(f"Step {step.id}: both ends of a connection must be named by conditions.")
        if stage.branch_at(step.id) != CORE:
            raise PlanError(f"Step {step.id}: a connection cannot be optional or inside `has`. Show hops({step.id}).")


def havings_have_a_group(stage: CheckedStage) -> None:
    """`count(c)` where `count(o) > 5` looks like the customers with over five orders, but would count them all."""
    shown = {aggregate for column in stage.columns.values() for aggregate in column.aggregates()}
    if not set(stage.aggregates()) <= shown and all(column.aggregates() for column in stage.columns.values()):
        raise PlanError(
            "A condition on an aggregate tests each group, and this stage has none. "
            "To count the things that pass, test each of them: each(c, count(o)) > 5."
        )


RULES = (
    tests_stand_outside_their_branch,
    tested_steps_are_not_shown,
    second_starts_are_named,
    connections_join_named_steps,
    havings_have_a_group,
)
