"""Nodes that are known by element id: what to call them, and how a Plan can name them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from qa_agent.catalog import Catalog, ElementType
from qa_agent.catalog.hops import spell
from qa_agent.catalog.stored import name_of, value_of
from qa_agent.cypher.text import quote
from qa_agent.graph import Graph
from qa_agent.graph.values import plain
from qa_agent.plan import Mention, Plan, Stage, Step

MOST_DETAILS = 12
_MATCH_IDS = "MATCH (n) WHERE elementId(n) IN $ids"


class Described(NamedTuple):
    label: str
    name: str
    details: dict[str, Any]


def describe(graph: Graph, catalog: Catalog, ids: Iterable[str]) -> dict[str, Described]:
    """Only what the catalog lists is read, so nothing hidden is."""
    described = dict.fromkeys(ids, Described("", "(unnamed)", {}))
    for label, label_ids in _by_label(graph, catalog, list(described)):
        stored = [prop.name for prop in label.properties.values() if not prop.formula and prop.kind != "vector"]
        names = list(dict.fromkeys([*label.show, *stored]))[:MOST_DETAILS]
        values = ", ".join(value_of("n", label.properties[name]) for name in names)
        query = f"{_MATCH_IDS} RETURN elementId(n), {name_of('n', label)}, [{values}]"
        for element_id, name, cells in graph.read(query, {"ids": label_ids}).rows:
            details = {key: plain(cell) for key, cell in zip(names, cells, strict=True) if cell is not None}
            described[element_id] = Described(label.name, _title(label, plain(name), details), details)
    return described


def mentions_of(graph: Graph, catalog: Catalog, ids: list[str]) -> list[Mention | None]:
    """For each node, stored values that fit it alone. An exported query holds no ids, so the values must do."""
    mentions: dict[str, Mention] = {}
    for label, label_ids in _by_label(graph, catalog, ids):
        for names in _identifying_properties(label):
            left = [element_id for element_id in label_ids if element_id not in mentions]
            if not left:
                break
            values = f"[{', '.join(f'n.{quote(name)}' for name in names)}]"
            query = f"""
                {_MATCH_IDS} WITH collect({values}) AS wanted
                MATCH (n:{quote(label.name)}) WHERE {values} IN wanted
                WITH {values} AS cells, collect(elementId(n)) AS ids WHERE size(ids) = 1 RETURN ids[0], cells"""
            for element_id, cells in graph.read(query, {"ids": left}).rows:
                if all(isinstance(cell, str | int | float) for cell in cells):
                    tests = tuple((name, (cell,)) for name, cell in zip(names, cells, strict=True))
                    mentions[element_id] = Mention("", label.key, tests, ids=(element_id,), pointed=True)
    return [mentions.get(element_id) for element_id in ids]


def plan_listing(label: str, mentions: Sequence[Mention]) -> Plan:
    """A Plan that lists just these nodes, for a follow-up to build on."""
    numbered = {f"M{number}": mention for number, mention in enumerate(mentions, 1)}
    condition = "a == M1" if len(numbered) == 1 else f"a in [{', '.join(numbered)}]"
    return Plan((Stage((Step("a", "", spell(label)),), (condition,), ("a",)),), numbered)


def _title(label: ElementType, name: Any, details: dict[str, Any]) -> str:
    """An identifier says little, so what describes the node goes before it."""
    if any(label.properties[part].role != "key" for part in label.naming):
        return f"({label.noun})" if name is None else str(name).strip()
    keys_last = sorted(label.show, key=lambda part: label.properties[part].role == "key")
    return " ".join(str(details[part]) for part in keys_last if part in details) or f"({label.noun})"


def _identifying_properties(label: ElementType) -> Iterator[tuple[str, ...]]:
    """The sets of properties that may pick out one node, the most readable first."""
    if label.has_names:
        yield label.naming
    for prop in label.properties.values():
        if prop.role == "key":
            yield (prop.name,)
    for name in (label.date, *label.show):
        if name and name not in label.naming:
            yield (*label.naming, name)


def _by_label(graph: Graph, catalog: Catalog, ids: list[str]) -> list[tuple[ElementType, list[str]]]:
    """Each node goes under its widest label that has names, which is the one that the name index uses."""
    groups = []
    for names, group in graph.read(f"{_MATCH_IDS} RETURN labels(n), collect(elementId(n))", {"ids": ids}).rows:
        if labels := [catalog.labels[name] for name in names if name in catalog.labels]:
            groups.append((min(labels, key=lambda label: (not label.naming, bool(label.within), label.count)), group))
    return groups
