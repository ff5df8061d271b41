"""Learns the catalog by scanning the graph. db.schema.visualization invents edges, so it is not used."""

import hashlib
from collections import Counter, defaultdict
from dataclasses import replace

from qa_agent import progress
from qa_agent.catalog.model import Catalog, Edge, Owner
from qa_agent.catalog.naming import with_naming
from qa_agent.catalog.properties import CATEGORY_VALUES, SHARED_BY, learn_properties, pattern
from qa_agent.catalog.schema_words import suggests
from qa_agent.errors import QaError
from qa_agent.graph import Graph
from qa_agent.graph.cypher import quote
from qa_agent.graph.labels import is_tool_label


def signature(graph: Graph) -> str:
    """Changes when the database is replaced, or gains a label, a type or a property name."""
    query = """
        CALL db.info() YIELD id
        RETURN id, COLLECT { CALL db.labels() YIELD label RETURN label ORDER BY label },
            COLLECT { CALL db.relationshipTypes() YIELD relationshipType AS type RETURN type ORDER BY type },
            COLLECT { CALL db.propertyKeys() YIELD propertyKey AS key RETURN key ORDER BY key }"""
    return hashlib.sha256(repr(graph.read(query).rows).encode()).hexdigest()[:16]


def profile(graph: Graph) -> Catalog:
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
    totals: Counter[str] = Counter()
    for edge in edges:
        totals[edge.type] += edge.count
    owners = [Owner(name, count, {}, is_type=True) for name, count in sorted(totals.items())]
    for name, count in sorted(sizes.items()):
        holding = [group for group in groups if name in group]
        overlaps = frozenset.union(*holding) - {name}
        within = {
            other for other in frozenset.intersection(*holding) - umbrellas if (sizes[other], other) > (count, name)
        }
        owners.append(Owner(name, count, {}, overlaps=tuple(sorted(overlaps)), within=tuple(sorted(within))))
    learnt = []
    with progress.bar("Learning the schema", len(owners)) as advance:
        for owner in owners:
            properties, secrets = learn_properties(graph, pattern(owner.name, owner.is_type))
            learnt.append(with_naming(replace(owner, properties=properties, hidden=secrets)))
            advance(1)
    people = {owner.name for owner in learnt if owner.person}
    learnt = [replace(one, person=True) if people & set(one.within) else one for one in learnt]
    labels = {one.name: _with_classes(graph, one, edges, sizes) for one in learnt if not one.is_type}
    return Catalog(labels, {one.name: one for one in learnt if one.is_type}, edges)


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

    families = defaultdict(list)
    for starts, type_, ends, count in graph.stream(
        "MATCH (a)-[r]->(b) RETURN labels(a), type(r), labels(b), count(*)", {}
    ):
        starts, ends = _own_labels(starts), _own_labels(ends)
        if starts and ends:
            families[widest(starts), type_, widest(ends)].append((starts, ends, count))
    covered = defaultdict(list)
    for (_, type_, _), rows in families.items():
        covered[narrowest([row[0] for row in rows]), type_, narrowest([row[1] for row in rows])] += rows
    edges = []
    for (start, type_, end), rows in sorted(covered.items()):
        starts, ends = (tuple(sorted(frozenset.union(*(row[side] for row in rows)))) for side in (0, 1))
        mutual = start == end and suggests(type_, "mutual")
        edges.append(Edge(start, type_, end, sum(row[2] for row in rows), starts, ends, mutual))
    return tuple(edges)


def _with_classes(graph: Graph, label: Owner, edges: tuple[Edge, ...], sizes: Counter[str]) -> Owner:
    """A few nodes that many others point at, such as genres, are a category: their names are its values."""
    sorts = [edge for edge in edges if edge.end == label.name and sizes[edge.start] >= 5 * label.count]
    if label.count > CATEGORY_VALUES or label.person or len(label.naming) != 1 or not sorts:
        return label
    name = label.properties[label.naming[0]]
    if name.kind != "text" or name.role:
        return label
    query = f"MATCH (n:{quote(label.name)}) WHERE COUNT {{ (n)<--() }} >= {SHARED_BY} RETURN DISTINCT n[$name]"
    values = sorted(str(value) for (value,) in graph.stream(query, {"name": name.name}) if value is not None)
    return replace(
        label, properties=label.properties | {name.name: replace(name, role="category", values=tuple(values))}
    )
