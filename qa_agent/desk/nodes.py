"""Nodes that are known by element id: what to call them, and how a Plan can name them."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from qa_agent.catalog import Catalog, ElementType
from qa_agent.catalog.stored import name_of, value_of
from qa_agent.cypher.text import quote
from qa_agent.desk.cells import cell_text
from qa_agent.graph import Graph
from qa_agent.graph.values import plain
from qa_agent.plan import Mention

MOST_DETAILS = 12
_EACH = "MATCH (n) WHERE elementId(n) IN $ids"


class Described(NamedTuple):
    label: str
    name: str
    details: dict[str, Any]


def describe(graph: Graph, catalog: Catalog, ids: Iterable[str]) -> dict[str, Described]:
    """Only what the catalog lists is read, so nothing hidden is."""
    found = dict.fromkeys(ids, Described("", "(unnamed)", {}))
    for owner, some in _by_label(graph, catalog, list(found)):
        stored = [one.name for one in owner.properties.values() if not one.formula and one.kind != "vector"]
        names = list(dict.fromkeys([*owner.show, *stored]))[:MOST_DETAILS]
        values = ", ".join(value_of("n", owner.properties[name]) for name in names)
        for id_, name, held in graph.read(
            f"{_EACH} RETURN elementId(n), {name_of('n', owner)}, [{values}]", {"ids": some}
        ).rows:
            details = {key: plain(value) for key, value in zip(names, held, strict=True) if value is not None}
            found[id_] = Described(owner.name, _title(owner, plain(name), details), details)
    return found


def _title(owner: ElementType, name: Any, details: dict[str, Any]) -> str:
    """An identifier says little, so what describes the node goes before it."""
    if any(owner.properties[one].role != "key" for one in owner.naming):
        return f"({owner.noun})" if name is None else str(name).strip()
    shown = sorted(owner.show, key=lambda one: owner.properties[one].role == "key")
    return " ".join(cell_text(details[one]) for one in shown if one in details) or f"({owner.noun})"


def mentions_of(graph: Graph, catalog: Catalog, ids: list[str]) -> list[Mention | None]:
    """For each node, stored values that fit it alone. An exported query holds no ids, so the values must do."""
    found: dict[str, Mention] = {}
    for owner, some in _by_label(graph, catalog, ids):
        keys = [one.name for one in owner.properties.values() if one.role == "key"]
        telling = [(*owner.naming, name) for name in (owner.date, *owner.show) if name and name not in owner.naming]
        for names in filter(None, [owner.naming * owner.has_names, *((key,) for key in keys), *telling]):
            if not (left := [id_ for id_ in some if id_ not in found]):
                break
            values = f"[{', '.join(f'n.{quote(name)}' for name in names)}]"
            query = f"""
                {_EACH} WITH collect({values}) AS wanted
                MATCH (n:{quote(owner.name)}) WHERE {values} IN wanted
                WITH {values} AS held, collect(elementId(n)) AS ids WHERE size(ids) = 1 RETURN ids[0], held"""
            for id_, held in graph.read(query, {"ids": left}).rows:
                if all(isinstance(value, str | int | float) for value in held):
                    tests = tuple((name, (value,)) for name, value in zip(names, held, strict=True))
                    found[id_] = Mention("", owner.key, tests, ids=(id_,), pointed=True)
    return [found.get(id_) for id_ in ids]


def _by_label(graph: Graph, catalog: Catalog, ids: list[str]) -> list[tuple[ElementType, list[str]]]:
    """Each node goes under its widest label that has names, which is the one that the name index uses."""
    groups = []
    for labels, some in graph.read(f"{_EACH} RETURN labels(n), collect(elementId(n))", {"ids": ids}).rows:
        if known := [catalog.labels[label] for label in labels if label in catalog.labels]:
            groups.append((min(known, key=lambda one: (not one.naming, bool(one.within), one.count)), some))
    return groups
