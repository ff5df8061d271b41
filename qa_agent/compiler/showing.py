"""Compiles the last stage's columns to a RETURN."""

from typing import NamedTuple

from qa_agent.catalog import ElementType
from qa_agent.catalog.stored import name_of, value_of
from qa_agent.compiler.emit import Emitter
from qa_agent.cypher.text import quote
from qa_agent.plan.checked import CheckedStage
from qa_agent.text import unused

SORTED_CELLS = 3


class Cell(NamedTuple):
    """A column of the result. A Plan's `column` that is a node may take several, one for each property `shown`."""

    column: str
    title: str
    text: str
    shown: str = ""


def returned(stage: CheckedStage, emit: Emitter) -> tuple[list[str], list[Cell]]:
    # Neo4j 5.26 takes the COLLECT of shared neighbours for an aggregate, so its nodes must stand beside it.
    lines = [emit.keep(term, "common") for term in stage.columns.values() if term.op == "shared"]
    cells: list[Cell] = []
    titles: dict[str, str] = {}  # of each column's first cell
    for cell in (cell for name in stage.columns for cell in _cells(stage, name, emit)):
        shown = next((one for one in cells if one.text == cell.text and (one.shown or cell.shown)), None)
        if not shown:
            taken = [one.title for one in cells]
            wanted = f"{cell.column} {cell.title}" if cell.title in taken else cell.title
            cells.append(shown := cell._replace(title=unused(wanted, taken, " ")))
        titles.setdefault(cell.column, quote(shown.title))
    lines.append(f"RETURN {', '.join(aliased(cell.text, quote(cell.title)) for cell in cells)}")
    if order := _order(stage, titles, cells):
        lines.append(f"ORDER BY {', '.join(order)}")
    return lines, cells


def aliased(text: str, variable: str) -> str:
    return text if text == variable else f"{text} AS {variable}"


def _order(stage: CheckedStage, titles: dict[str, str], cells: list[Cell]) -> list[str]:
    """The Plan's order with missing values last, and then enough to give the same order each time."""
    order = {titles[name]: titles[name] for name in stage.per}
    for name, descends in stage.order:
        title = titles[name]
        may_lack = not stage.top and stage.columns[name].op not in ("count", "sum")
        order.setdefault(title, f"{title} IS NULL, " * may_lack + f"{title} DESC" if descends else title)
    if not all(term.aggregates() for term in stage.columns.values()):
        for cell in cells[:SORTED_CELLS]:
            order.setdefault(quote(cell.title), quote(cell.title))
    return list(order.values())


def _cells(stage: CheckedStage, name: str, emit: Emitter) -> list[Cell]:
    term = stage.columns[name]
    label, text = term.owner, emit(term)
    if term.kind != "node" or label is None:
        return [Cell(name, name, text)]
    title = label.noun if name in (*stage.places, *stage.earlier, term.op) else name
    if term.is_list:
        return [Cell(name, title, f"[item IN {text} | {name_of('item', label)}]")]
    cells = [
        Cell(name, title if (one,) == label.naming else one, value_of(text, label.properties[one]), one)
        for one in _properties_shown(stage, name, label)
    ]
    return cells or [Cell(name, title, f"elementId({text})")]


def _properties_shown(stage: CheckedStage, name: str, label: ElementType) -> list[str]:
    naming = list(label.naming or label.show[:1])
    if name in stage.apart:
        telling = [label.date, *label.show, *(one.name for one in label.properties.values() if one.role == "key")]
        return naming + [one for one in telling if one and one not in naming][:1]
    alone = len(stage.columns) <= 2 and sum(one.kind == "node" for one in stage.columns.values()) == 1
    return list(label.show) if alone else naming
