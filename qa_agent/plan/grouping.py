"""What a stage's rows are grouped by, and what each of its aggregates counts once."""

from collections.abc import Iterable, Iterator

from qa_agent.plan import functions
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Chain,
    Column,
    Conditional,
    Each,
    Element,
    Expression,
    Formula,
    Has,
    IsMention,
    Literal,
    NetworkMeasure,
    Node,
    Overall,
    OverPath,
    PropertyValue,
    SharedNeighbours,
    Variable,
    Window,
)


def group_of(stage: CheckedStage) -> list[Expression]:
    """A node groups by identity and a property by value, but a naming property means its node."""
    values = [column for column in stage.columns.values() if column.is_per_match() and not column.find(Overall)]
    for output in stage.outputs():
        if output not in values:
            values += _beside_aggregates(output, stage)
    keys = keys_for(stage, values)
    return keys if keys or stage.aggregates() else values[:1]


def keys_for(stage: CheckedStage, values: Iterable[Expression]) -> list[Expression]:
    """The fewest keys that group the matches as these values do: the things, and the values that they do not fix."""
    values = list(values)
    things: list[Expression] = [value for value in values if isinstance(value, Element)]
    things += [node for value in values if isinstance(value, SharedNeighbours) for node in value.nodes]
    shown: dict[Node, set[str]] = {}
    for value in values:
        if isinstance(value, PropertyValue) and isinstance(value.thing, Node):
            shown.setdefault(value.thing, set()).add(value.stored.name)
    things += [node for node, names in shown.items() if node.element_type.is_named_by(names)]
    fixed = {name for thing in things for name in thing.variables()}
    return list(dict.fromkeys([*things, *(value for value in values if not stage.needs(value) <= fixed)]))


def partition_of(stage: CheckedStage, each: Each) -> list[Expression]:
    """An `each` is worked out within the row's group, where the stage has aggregates of its own to group.

    One whose keys are already part of that group is a subtotal, which spans all the rows with those keys.
    """
    counted = {aggregate.subject for aggregate in each.value.aggregates()}
    group = [key for key in group_of(stage) if not key.find(Each) and key not in counted] if stage.aggregates() else []
    is_aggregated = any(each in aggregate.subject.walk() for aggregate in stage.aggregates())
    if not is_aggregated and set(map(identity_of, each.keys)) <= set(group):
        group = []
    beside = _beside_aggregates(each.value, stage)
    return keys_for(stage, [*each.keys, *group, *beside])


def _beside_aggregates(expression: Expression, stage: CheckedStage) -> Iterator[Expression]:
    """The values that stand beside an aggregate, as the mean does in `count(o) > mean`."""
    if isinstance(expression, Aggregate | Overall):
        return
    is_key = _is_indivisible(expression) or stage.column_of(expression)
    if is_key and expression.is_per_match() and not expression.contains(Overall):
        yield expression
        return
    if isinstance(expression, Window):
        if expression.value.is_per_match():
            yield from expression.value.find(Element)  # Two things with the same value are two rows.
        for key in (expression.order, *expression.within):
            if key and key.is_per_match() and not key.find(Overall):
                yield key
    for child in _operands(expression):
        yield from _beside_aggregates(child, stage)


def _operands(expression: Expression) -> list[Expression]:
    """Its children, without a window's keys that are in the group as wholes."""
    if not isinstance(expression, Window):
        return expression.children()
    keys = [key for key in (expression.order, *expression.within) if key]
    return [expression.value, *(key for key in keys if not key.is_per_match() or key.find(Overall))]


def _is_indivisible(value: Expression) -> bool:
    if isinstance(value, Call):
        return value.function in (functions.HOPS, functions.SIMILAR, functions.LIKENESS)
    return isinstance(value, Variable | PropertyValue | Formula | Has | IsMention | Chain | OverPath | NetworkMeasure)


def counts_repeats(aggregate: Aggregate) -> bool:
    """Whether seeing a thing twice would change the result. A count of things or of different values is safe."""
    subject = aggregate.subject
    if aggregate.function is not functions.COUNT:
        return aggregate.function.counts_repeats
    if isinstance(subject, Column | Each) or (subject.kind == "boolean" and not subject.is_list):
        return True
    return isinstance(subject, Conditional) and isinstance(subject.then, Literal)


def counts_rows(aggregate: Aggregate) -> bool:
    """Whether it must see each row of the stage before once."""
    return counts_repeats(aggregate) and bool(aggregate.subject.find(Column))


def identity_of(value: Expression) -> Expression:
    """The node that a naming property stands for, and otherwise the value itself."""
    if isinstance(value, PropertyValue) and isinstance(value.thing, Node):
        return value.thing if value.thing.element_type.is_named_by({value.stored.name}) else value
    return value
