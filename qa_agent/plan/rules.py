"""What a stage may not say, because it would have no one meaning. Each rule raises a PlanError that says what to do."""

from dataclasses import replace

from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Chain,
    Each,
    Has,
    Item,
    NetworkMeasure,
    Node,
    OverEarlierRows,
    OverPath,
)
from qa_agent.plan.grouping import group_of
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
    for step in (step for step in stage.steps.values() if step.connects):
        if not stage.is_narrowed(step.parent):
            raise PlanError(f"Step {step.id}: a connection must start at a step that a condition names.")
        reads_chains = any(
            isinstance(part, Chain | OverPath) and part.path == step.link for part in stage.expressions()
        )
        counts_chains = any(aggregate.subject == step.link for aggregate in stage.find(Aggregate))
        assert step.hop is not None
        if not stage.is_narrowed(step.id) and (reads_chains or counts_chains or step.hop.banned):
            raise PlanError(f"Step {step.id}: a connection to any {step.label.name} gives only hops(). Name its end.")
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


def overall_keeps_to_one_stage(stage: CheckedStage) -> None:
    for total in stage.find(OverEarlierRows):
        if not total.value.variables() <= set(stage.earlier):
            raise PlanError("An overall() that reads a column of the stage before can read nothing but such columns.")


def values_are_not_compared_with_themselves(stage: CheckedStage) -> None:
    """In `p.price > avg(p.price)`, the price joins the group, so the average would be of that one price."""
    for output in stage.outputs():
        beside = set(output.outside_aggregates())
        for aggregate in output.aggregates():
            if aggregate.subject in beside and aggregate.subject.kind != "node" and not aggregate.function.is_additive:
                raise PlanError(
                    f"{aggregate.function}() would see only the one value beside it. Take it over all, as in "
                    "overall(avg(p.price)), or over each group of them, as in each(c, avg(p.price))."
                )


def ranked_things_are_totalled_later(stage: CheckedStage) -> None:
    """`avg(o.total)` where `rank(o.date, c) == 1` would give a row for each order, and not one average."""
    if not any(column.aggregates() for column in stage.columns.values()):
        return
    shown = replace(stage, window_conditions=[])
    if not set(group_of(stage)) <= set(group_of(shown)):
        raise PlanError(
            "A condition on rank() or the like picks among this stage's rows, so show what is ranked. "
            "Count or add up those rows in a later stage."
        )


def likeness_is_to_a_named_step(stage: CheckedStage) -> None:
    for call in (call for call in stage.find(Call) if call.function is functions.LIKENESS):
        named = call.find(Node)[0].name
        if named not in stage.steps or not stage.own_tests(named):
            raise PlanError("In likeness(a, b), a must be a step of this stage that a condition names: a == M1.")


RULES = (
    overall_keeps_to_one_stage,
    values_are_not_compared_with_themselves,
    ranked_things_are_totalled_later,
    tests_stand_outside_their_branch,
    tested_steps_are_not_shown,
    second_starts_are_named,
    connections_join_named_steps,
    havings_have_a_group,
    likeness_is_to_a_named_step,
)
