"""What a Plan means without saying so. Each function makes one rule of docs/plan.md explicit in the checked stage."""

from datetime import date

from qa_agent.catalog import TIMES
from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expression_parser import ExpressionParser
from qa_agent.plan.expressions import (
    BOOLEAN,
    Aggregate,
    Call,
    Comparison,
    NetworkMeasure,
    Node,
    PropertyValue,
    Relationship,
    SharedNeighbours,
    Window,
    is_present,
    origin_of,
)
from qa_agent.plan.grouping import group_of
from qa_agent.plan.parser import attribute


def is_yes_no(stage: CheckedStage) -> bool:
    return [column.type for column in stage.columns.values()] == [BOOLEAN]


def lists_group_by_item(stage: CheckedStage, parser: ExpressionParser) -> None:
    """Beside an aggregate, a list gives a group for each item, unless the group is the list's own node."""
    if not stage.aggregates():
        return
    keys = group_of(stage)
    for name, column in stage.columns.items():
        if column.is_list and isinstance(column, PropertyValue) and column in keys:
            stage.columns[name] = parser.items_of(column)


def superseded_facts_are_left_out(stage: CheckedStage, parser: ExpressionParser) -> None:
    """Where a graph keeps facts that no longer hold, only current ones count, unless the Plan reads their dates."""
    dated = {value.thing.name for value in stage.find(PropertyValue) if value.kind in TIMES}
    for step in stage.steps.values():
        if step.link is None or step.link.name in dated:
            continue
        link = parser.path_links.get(step.link.name, step.link)
        if isinstance(link, Relationship) and (end := link.element_type.superseded_by):
            value = attribute(step.link.name, end.name)
            test, today = f"{value} is None", date.today().isoformat()
            if end.high is None or end.high > today:
                test += f" or {value} > {today!r}"
            stage.conditions.append(parser.read(test if link is step.link else f"along({step.id}, {test})"))


def lone_test_is_one_answer(stage: CheckedStage, is_last: bool) -> None:
    """A lone true-or-false column is one answer: whether it holds of anything that matches."""
    name, column = next(iter(stage.columns.items()))
    if is_last and is_yes_no(stage) and column.is_per_match() and (stage.within(CORE) or stage.earlier):
        stage.columns[name] = Aggregate(functions.WHETHER, column, BOOLEAN)
        stage.order, stage.per, stage.top = [], [], 0


def cycles_return(stage: CheckedStage, is_last: bool) -> None:
    """A repeated edge comes back to its start only where a condition says that the two are the same."""
    for step in stage.steps.values():
        for test in stage.conditions if step.depth != 1 else ():
            if isinstance(test, Comparison) and test.sign == "==" and test.left.kind == "node":
                step.is_cycle |= test.variables() == {step.id, step.parent}


def namesakes_stay_apart(stage: CheckedStage, is_last: bool) -> None:
    """A name that fits several nodes adds its step to the group."""
    aggregates = (aggregate for column in stage.columns.values() for aggregate in column.aggregates())
    counted = [aggregate.subject for aggregate in aggregates if aggregate.function is functions.COUNT]
    for step in () if is_yes_no(stage) else stage.within(CORE):
        mentions = stage.mentions_of(step.id)
        is_shared = any(mention.count > 1 and step.label.is_named_by(set(mention.properties)) for mention in mentions)
        if not is_shared or step.node in counted:
            continue
        if not stage.column_of(step.node):
            stage.columns = {step.id: step.node, **stage.columns}
            stage.added.append(step.id)
            if stage.top and stage.order:
                stage.per.append(step.id)
        stage.apart.append(stage.column_of(step.node))


def each_thing_has_a_row(stage: CheckedStage, is_last: bool) -> None:
    """Things that are listed by a name that repeats, or ranked by a value, are not merged where they look alike."""
    if not is_last or any(map(stage.is_measure, stage.columns)) or stage.having or stage.window_conditions:
        return
    ranked = [stage.columns[name] for name, _ in stage.order[:1] if stage.top > 1]
    shown: dict[Node, list[PropertyValue]] = {}
    for column in stage.columns.values():
        if isinstance(column, PropertyValue) and isinstance(column.thing, Node):
            shown.setdefault(column.thing, []).append(column)
    for node, values in shown.items():
        naming = set(node.element_type.naming)
        is_listed = bool(naming) and naming <= {value.stored.name for value in values}
        if (is_listed or any(value in ranked for value in values)) and node not in group_of(stage):
            stage.columns.setdefault(node.name, node)


def lone_value_is_present(stage: CheckedStage, is_last: bool) -> None:
    """A missing value is not a row of the answer."""
    value, *others = stage.columns.values()
    if is_last and not others and isinstance(value, PropertyValue) and stage.branch_of(value) == CORE:
        stage.implied.append(is_present(value))


def zero_is_not_central(stage: CheckedStage, is_last: bool) -> None:
    """A node that lies between no others is no broker, even if none lies between more."""
    ranked = [stage.columns[name] for name, descends in stage.order[:1] if descends and stage.top]
    for test in stage.window_conditions:
        match test:
            case Comparison("==" | "<" | "<=", Window(functions.RANK, value, descends=True)):
                ranked.append(value)
    for value in ranked:
        origin = origin_of(value)
        if isinstance(origin, NetworkMeasure) and origin.function.zero_means:
            stage.above_zero[value] = origin


def likeness_is_explained(stage: CheckedStage, is_last: bool) -> None:
    """A thing is not like itself, and a likeness comes with the shared neighbours behind it."""
    calls = (column for column in stage.columns.values() if isinstance(column, Call))
    stage.likeness = next((call for call in calls if call.function in (functions.SIMILAR, functions.LIKENESS)), None)
    if stage.likeness:
        stage.differ.append(Comparison("!=", *stage.likeness.arguments))
        if is_last and not stage.aggregates():
            stage.columns["in common"] = SharedNeighbours(stage.likeness.arguments)
