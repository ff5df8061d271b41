"""Lowers the last stage's columns to the query's result."""

from typing import NamedTuple

from qa_agent.catalog import NUMBERS, ElementType
from qa_agent.compiler.operators import Binding, NodeName, NodeProperty, ResultColumn, Return, template
from qa_agent.compiler.pipeline import Pipeline
from qa_agent.compiler.ranking import in_own_order, may_be_missing
from qa_agent.plan import functions
from qa_agent.plan.checked import CheckedStage, SortKey
from qa_agent.plan.expressions import Comparison, Expression, Node, PropertyValue, SharedNeighbours, Window, literal
from qa_agent.text import unused

SORTED_CELLS = 3


class Cell(NamedTuple):
    """A column of the result. A Plan's `column` that is a node may take several, one for each property `shown`."""

    column: str
    title: str
    value: Expression
    shown: str = ""


def lower_result(pipeline: Pipeline, sort: bool) -> list[Cell]:
    stage = pipeline.stage
    for column in stage.columns.values():
        # Neo4j 5.26 takes the COLLECT of shared neighbours for an aggregate, so its nodes must stand beside it.
        if isinstance(column, SharedNeighbours):
            pipeline.compute(column)
    cells: list[Cell] = []
    first_cells: dict[str, Cell] = {}
    for cell in (cell for name in stage.columns for cell in _cells(pipeline, name)):
        # A node's property that is a column of its own too is shown once.
        shown = next((other for other in cells if other.value == cell.value and (other.shown or cell.shown)), None)
        if not shown:
            taken = [other.title for other in cells]
            wanted = f"{cell.column} {cell.title}" if cell.title in taken else cell.title
            shown = cell._replace(title=unused(wanted, taken, " "))
            cells.append(shown)
        first_cells.setdefault(cell.column, shown)
    order = _order(stage, first_cells, cells) if sort or stage.order else []
    bindings = tuple(Binding(cell.title, cell.value) for cell in cells)
    pipeline.operators.append(Return(bindings, order=tuple(order), is_result=True))
    return cells


def _order(stage: CheckedStage, first_cells: dict[str, Cell], cells: list[Cell]) -> list[SortKey]:
    """The Plan's order with missing values last, and then enough to give the same order each time."""
    wanted = [(first_cells[name], False) for name in stage.per]
    wanted += [(first_cells[name], descends) for name, descends in stage.order]
    wanted += [(first_cells[name], False) for name in _natural_order(stage)]
    if not all(column.aggregates() for column in stage.columns.values()):
        wanted += [(cell, False) for cell in cells[:SORTED_CELLS]]
    keys: dict[str, list[SortKey]] = {}
    for cell, descends in wanted:
        column, title = stage.columns[cell.column], ResultColumn(cell.title)
        key = SortKey(in_own_order(column, title), descends)
        has_gaps = descends and not stage.top and may_be_missing(column)  # Cypher sorts null as the highest.
        keys.setdefault(cell.title, [SortKey(template("{0} IS NULL", title)), key] if has_gaps else [key])
    return [key for several in keys.values() for key in several]


def _natural_order(stage: CheckedStage) -> list[str]:
    """The columns by which the rows of a sequence or a ranking are best read."""
    values: list[Expression] = []
    for window in stage.find(Window):
        frame = stage.frame_of(window)
        if window.function is functions.RANK:
            values += [*frame.within, window]
        elif window.function.is_sequential:
            values += [*frame.within, *(key.value for key in frame.order if not key.descends)]
            if window.function.adds_up:
                values.append(window)
    return [name for value in values if (name := stage.column_of(value))]


def _cells(pipeline: Pipeline, name: str) -> list[Cell]:
    stage = pipeline.stage
    column = stage.columns[name]
    label, value = column.owner, pipeline.resolve(column)
    if column.kind != "node" or label is None:
        return [Cell(name, name, value)]
    is_united = isinstance(column, Node) and bool(column.any_of)
    has_own_name = name not in (*stage.steps, *stage.earlier) and (name in stage.aliases or not column.is_list)
    title = name if has_own_name else "name" if is_united else label.noun
    if column.is_list or (is_united and not label.naming):
        return [Cell(name, title, NodeName(value))]
    cells = []
    for shown in _properties_shown(stage, name, label):
        stored = label.properties[shown]
        read = PropertyValue(value, stored) if isinstance(value, Node) else NodeProperty(value, stored)
        if (shown,) == label.naming:
            cells.append(Cell(name, title, NodeName(value) if stored.is_list else read, shown))
        else:
            cells.append(Cell(name, shown, read, shown))
    # With nothing to show, as when its only property is hidden, a node is told from the others by its number.
    numbered = template("({0} + last(split(elementId({1}), ':')))", literal(f"{label.noun} #"), value)
    return cells or [Cell(name, title, numbered)]


def _properties_shown(stage: CheckedStage, name: str, label: ElementType) -> list[str]:
    """A node's name, and where names repeat, something that tells such nodes apart."""
    naming = list(label.naming or label.show[:1])
    keys = [prop.name for prop in label.properties.values() if prop.role == "key" and prop.unique]
    if name in stage.apart:
        return naming + [other for other in (label.date, *label.show, *keys) if other and other not in naming][:1]
    is_alone = len(stage.columns) <= 2 and sum(column.kind == "node" for column in stage.columns.values()) == 1
    shown = list(label.show) if is_alone else naming
    if (name in stage.look_alike or not label.has_names) and not set(shown) & set(keys):
        shown += [other for other in (*keys, label.date) if other and other not in shown][:1]
    is_record = not label.has_names or set(shown) & set(keys)  # Its name alone says little about it.
    if is_alone and is_record:
        shown += [prop for prop in _limited_properties(stage, stage.columns[name]) if prop not in shown]
    return shown


def _limited_properties(stage: CheckedStage, node: Expression) -> list[str]:
    """The node's numbers that a condition holds above or below something, as the amount in "claims over 1,000"."""
    limits = (test for test in stage.conditions if isinstance(test, Comparison) and test.sign[0] in "<>")
    values = (test.left for test in limits if isinstance(test.left, PropertyValue) and test.left.kind in NUMBERS)
    return list(dict.fromkeys(value.stored.name for value in values if value.thing == node))
