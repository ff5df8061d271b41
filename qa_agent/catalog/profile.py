"""Learns the catalog by scanning the graph. db.schema.visualization invents edges, so it is not used."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import replace
from typing import NamedTuple

from qa_agent import progress
from qa_agent.catalog.kinds import CATEGORY_VALUES, SHARED_BY
from qa_agent.catalog.model import Catalog, Edge, ElementType
from qa_agent.catalog.naming import with_naming
from qa_agent.catalog.properties import with_properties
from qa_agent.catalog.schema_words import suggests
from qa_agent.errors import QaError
from qa_agent.graph import Graph
from qa_agent.graph.labels import is_tool_label


class Joined(NamedTuple):
    """How many relationships of one type run between nodes with exactly these labels."""

    starts: frozenset[str]
    ends: frozenset[str]
    times: int


def signature(graph: Graph) -> str:
    """Changes when the database is replaced, or gains a label, a type or a property name."""
    query = """
        CALL db.info() YIELD id
        RETURN id, COLLECT { CALL db.labels() YIELD label RETURN label ORDER BY label },
            COLLECT { CALL db.relationshipTypes() YIELD relationshipType AS type RETURN type ORDER BY type },
            COLLECT { CALL db.propertyKeys() YIELD propertyKey AS key RETURN key ORDER BY key }"""
    return hashlib.sha256(repr(graph.read(query).rows).encode()).hexdigest()[:16]


def profile(graph: Graph) -> Catalog:
    progress.tell("Learning the schema...")
    groups: Counter[frozenset[str]] = Counter()
    for names, count in graph.stream("MATCH (n) RETURN labels(n), count(*)", {}):
        groups[_own_labels(names)] += count
    sizes: Counter[str] = Counter()
    for group, count in groups.items():
        sizes.update(dict.fromkeys(group, count))
    if not sizes:
        raise QaError(f"{graph.name} holds no labelled nodes. Load data into it, or check NEO4J_DATABASE.")
    umbrellas = _umbrellas(groups, sizes)
    edges = _edges(graph, sizes, umbrellas)
    labels, types = (
        {owner.name: with_naming(owner) for owner in with_properties(graph, owners)}
        for owners in (_labels(groups, sizes, umbrellas), _types(edges))
    )
    people = {name for name, label in labels.items() if label.person}
    labels |= {name: replace(label, person=True) for name, label in labels.items() if people & set(label.within)}
    return Catalog(labels | _classes(graph, labels, edges), types, edges)


def _labels(groups: Counter[frozenset[str]], sizes: Counter[str], umbrellas: set[str]) -> list[ElementType]:
    labels = []
    for name, count in sorted(sizes.items()):
        holding = [group for group in groups if name in group]
        overlaps = frozenset.union(*holding) - {name}
        always = frozenset.intersection(*holding) - umbrellas
        within = [other for other in always if (sizes[other], other) > (count, name)]
        labels.append(ElementType(name, count, {}, overlaps=tuple(sorted(overlaps)), within=tuple(sorted(within))))
    return labels


def _types(edges: tuple[Edge, ...]) -> list[ElementType]:
    sizes: Counter[str] = Counter()
    for edge in edges:
        sizes[edge.type] += edge.count
    return [ElementType(name, count, {}, is_type=True) for name, count in sorted(sizes.items())]


def _own_labels(names: list[str]) -> frozenset[str]:
    return frozenset(name for name in names if not is_tool_label(name))


def _umbrellas(groups: Counter[frozenset[str]], sizes: Counter[str]) -> set[str]:
    """Labels such as Entity, which nearly every node has beside the one that says what it is."""
    return {
        name
        for name, count in sizes.items()
        if count >= 0.9 * groups.total()
        and groups[frozenset([name])] < 0.1 * count
        and sum(len(group) == 2 and name in group for group in groups) >= 3
    }


def _edges(graph: Graph, sizes: Counter[str], umbrellas: set[str]) -> tuple[Edge, ...]:
    def widest(names: frozenset[str]) -> str:
        return max(names - umbrellas or names, key=lambda name: (sizes[name], name))

    def narrowest(groups: list[frozenset[str]]) -> str:
        return min(frozenset.intersection(*groups), key=lambda name: (sizes[name], name))

    families: dict[tuple[str, str, str], list[Joined]] = defaultdict(list)
    query = "MATCH (a)-[r]->(b) RETURN labels(a), type(r), labels(b), count(*)"
    for starts, type_, ends, count in graph.stream(query, {}):
        starts, ends = _own_labels(starts), _own_labels(ends)
        if starts and ends:
            families[widest(starts), type_, widest(ends)].append(Joined(starts, ends, count))
    covered: dict[tuple[str, str, str], list[Joined]] = defaultdict(list)
    for (_, type_, _), rows in families.items():
        covered[narrowest([row.starts for row in rows]), type_, narrowest([row.ends for row in rows])] += rows
    edges = []
    for (start, type_, end), rows in sorted(covered.items()):
        starts = tuple(sorted({name for row in rows for name in row.starts}))
        ends = tuple(sorted({name for row in rows for name in row.ends}))
        mutual = start == end and suggests(type_, "mutual")
        edges.append(Edge(start, type_, end, sum(row.times for row in rows), starts, ends, mutual))
    return tuple(edges)


def _classes(graph: Graph, labels: dict[str, ElementType], edges: tuple[Edge, ...]) -> dict[str, ElementType]:
    """A few nodes that many others point at, such as genres, are a category: their names are its values."""
    sorting = {edge.end for edge in edges if labels[edge.start].count >= 5 * labels[edge.end].count}
    naming = {name: labels[name].naming[0] for name in sorting if _may_be_class(labels[name])}
    query = f"""
        MATCH (n) UNWIND labels(n) AS label WITH n, label WHERE $naming[label] IS NOT NULL
        WITH label, CASE WHEN COUNT {{ (n)<--() }} >= {SHARED_BY} THEN toStringOrNull(n[$naming[label]]) END AS value
        RETURN label, collect(DISTINCT value)"""
    classes = {}
    for name, values in graph.stream(query, {"naming": naming}) if naming else ():
        label = labels[name]
        one = label.properties[naming[name]]
        one = replace(one, role="category", values=tuple(sorted(set(values) - set(one.blanks))))
        classes[name] = replace(label, properties=label.properties | {one.name: one})
    return classes


def _may_be_class(label: ElementType) -> bool:
    if label.count > CATEGORY_VALUES or label.person or len(label.naming) != 1:
        return False
    name = label.properties[label.naming[0]]
    return name.kind == "text" and not name.role
