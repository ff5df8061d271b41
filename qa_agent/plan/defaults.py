"""What a Plan means without saying so. Each function makes one rule of docs/plan.md explicit in the checked stage."""

from dataclasses import replace

from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.mirrors import mirrors_differ
from qa_agent.plan.terms import Term, test
from qa_agent.plan.zeros import zero_counts


def is_yes_no(stage: CheckedStage) -> bool:
    return [(term.kind, term.is_list) for term in stage.columns.values()] == [("boolean", False)]


def one_boolean(stage: CheckedStage, last: bool) -> None:
    """A lone true-or-false column is one answer: whether it holds of anything that matches."""
    name, term = next(iter(stage.columns.items()))
    if last and is_yes_no(stage) and not term.aggregates() and (stage.within(CORE) or stage.earlier):
        stage.columns[name] = Term("whether", "boolean", (term,))
        stage.order, stage.per, stage.top = [], [], 0


def namesakes_apart(stage: CheckedStage, last: bool) -> None:
    """A name that fits several nodes adds its step to the group."""
    counted = [total.args[0] for term in stage.columns.values() for total in term.aggregates() if total.op == "count"]
    for place in () if is_yes_no(stage) else stage.within(CORE):
        mentions = stage.mentions_of(place.id)
        shared = any(one.count > 1 and place.label.is_named_by(set(one.properties)) for one in mentions)
        if not shared or place.node in counted:
            continue
        if not stage.column_of(place.node):
            stage.columns = {place.id: place.node} | stage.columns
            stage.added.append(place.id)
            stage.per += [place.id] if stage.top and stage.order else []
        stage.apart.append(stage.column_of(place.node))


def sole_value_present(stage: CheckedStage, last: bool) -> None:
    """A missing value is not a row of the answer."""
    value = next(iter(stage.columns.values()))
    if last and len(stage.columns) == 1 and value.op == "property" and stage.branch_of(value) == CORE:
        stage.conditions.append(replace(test("present", value), name="implied"))


def likeness_explained(stage: CheckedStage, last: bool) -> None:
    """A thing is not like itself, and a likeness comes with the shared neighbours behind it."""
    stage.likeness = next((term for term in stage.columns.values() if term.op == "similar"), None)
    if stage.likeness:
        stage.differ.append(test("!=", *stage.likeness.args))
        if last and not stage.totals():
            stage.columns["in common"] = Term("shared", "text", stage.likeness.args, is_list=True)


DEFAULTS = (one_boolean, namesakes_apart, zero_counts, mirrors_differ, sole_value_present, likeness_explained)
