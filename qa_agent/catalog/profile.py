"""Learns the catalog from a scan of the graph."""

import hashlib
import marshal
from collections import Counter, defaultdict
from dataclasses import replace
from typing import Any

from qa_agent.catalog.kinds import CATEGORY_VALUES, SHARED_BY, classify
from qa_agent.catalog.model import Catalog, Edge, ElementType, Property
from qa_agent.catalog.naming import with_naming
from qa_agent.catalog.relations import named_relations
from qa_agent.catalog.scan import Join, Labels, Scan, items_of, scan_graph
from qa_agent.catalog.schema_words import ends_as, listed, suggests
from qa_agent.errors import QaError
from qa_agent.graph import Graph
from qa_agent.secrecy import Secrecy, credentials_among, may_be_sent

DIGESTED_FROM = 5000  # Fewer values are classified again in a few milliseconds.
_LONG_KEY = 20  # A bare `key` or `hash` is an identifier when it is shorter, as in a tracker's PROJ-12.


def profile(
    graph: Graph, scan: Scan | None = None, secrecy: Secrecy | None = None, earlier: Catalog | None = None
) -> Catalog:
    """Of a hidden property, the catalog holds only the name. `earlier` spares classifying what has not changed."""
    scan, secrecy, earlier = scan or scan_graph(graph), secrecy or Secrecy(), earlier or Catalog()
    sizes: Counter[str] = Counter()
    for group, count in scan.nodes.items():
        sizes.update(dict.fromkeys(group, count))
    if not sizes:
        raise QaError(f"{graph.name} holds no labelled nodes. Load data into it, or check NEO4J_DATABASE.")

    umbrellas = _umbrellas(scan.nodes, sizes)
    edges = _edges(scan.joins, sizes, umbrellas)
    labels = {
        label.name: _with_properties(label, scan, secrecy, earlier) for label in _labels(scan.nodes, sizes, umbrellas)
    }
    types = {type_.name: _with_properties(type_, scan, secrecy, earlier) for type_ in _types(edges)}
    people = {name for name, label in labels.items() if label.person}
    labels |= {name: replace(label, person=True) for name, label in labels.items() if people & set(label.within)}
    labels |= _classes(graph, scan, labels, edges)

    relations = named_relations(scan, types)
    # The general type, which holds relations of every direction, is left to say only that two things are related.
    general = {relation.stored_type for relation in relations.types.values()}
    edges = tuple(replace(edge, mutual=edge.start == edge.end) if edge.type in general else edge for edge in edges)
    return Catalog(labels, types | relations.types, edges + _edges(relations.joins, sizes, umbrellas))


def without_hidden(catalog: Catalog, secrecy: Secrecy) -> Catalog:
    """What an older catalog would be with more hidden, for when the graph is not to be read again."""

    def reduced(owner: ElementType) -> ElementType:
        labels = owner.name, *owner.overlaps
        hidden = [name for name in owner.properties if secrecy.hides(name, labels, kind="other")]
        shown = {name: prop for name, prop in owner.properties.items() if name not in hidden}
        return with_naming(replace(owner, properties=shown, hidden=(*owner.hidden, *hidden))) if hidden else owner

    labels = {name: reduced(label) for name, label in catalog.labels.items()}
    return Catalog(labels, {name: reduced(type_) for name, type_ in catalog.types.items()}, catalog.edges)


def is_secret(name: str, values: list[Any]) -> bool:
    """Whether a property with this name and such values is hidden, unless the user says otherwise."""
    prop = classify(name, values)
    return Secrecy().hides(name, (), prop.kind, _holds_credentials(prop, values))


def _with_properties(owner: ElementType, scan: Scan, secrecy: Secrecy, earlier: Catalog) -> ElementType:
    properties, hidden = {}, []
    known = earlier.owners[owner.key].properties if owner.key in earlier.owners else {}
    for name in scan.property_names(owner.key):
        values = scan.column(owner.key, name).values
        digest = _digest(values) if len(values) >= DIGESTED_FROM else ""
        if digest and name in known and known[name].digest == digest:
            prop = known[name]
        else:
            prop = replace(classify(name, values, on_nodes=not owner.is_type), digest=digest)
        # Labels can share nodes, so what is hidden under one is hidden under the others.
        if secrecy.hides(name, (owner.name, *owner.overlaps), prop.kind, _holds_credentials(prop, values)):
            hidden.append(name)
        else:
            properties[name] = prop
    return with_naming(replace(owner, properties=properties, hidden=tuple(hidden)))


def _digest(values: list[Any]) -> str:
    # Later versions of marshal also write which values are the same object, and that differs from run to run.
    return hashlib.sha256(marshal.dumps(values, 2)).hexdigest()[:32]


def _holds_credentials(prop: Property, values: list[Any]) -> bool:
    """A stray key among many names or documents is withheld by itself, and does not hide the rest."""
    if prop.kind != "text":
        return False
    if ends_as(prop.name, "credential") and len(prop.shape) >= _LONG_KEY:
        return True
    if set(map(type, values)) != {str}:
        values = [str(item) for value in values for item in items_of(value)]
    share = 0.5 if prop.role == "prose" else 0.1
    return len(credentials_among(values)) >= max(1, share * prop.distinct)


def _labels(groups: Counter[Labels], sizes: Counter[str], umbrellas: set[str]) -> list[ElementType]:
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


def _umbrellas(groups: Counter[Labels], sizes: Counter[str]) -> set[str]:
    """Labels such as Entity, which nodes have beside the one that says what they are."""

    def is_umbrella(name: str) -> bool:
        is_seldom_alone = groups[frozenset([name])] < 0.1 * sizes[name]
        kinds_under_it = sum(len(group) == 2 and name in group for group in groups)
        if name in listed("base_label"):
            return is_seldom_alone and kinds_under_it >= 2
        return is_seldom_alone and kinds_under_it >= 3 and sizes[name] >= 0.9 * groups.total()

    return set(filter(is_umbrella, sizes))


def _edges(joins: Counter[Join], sizes: Counter[str], umbrellas: set[str]) -> tuple[Edge, ...]:
    def widest(labels: Labels) -> str:
        return max(labels - umbrellas or labels, key=lambda name: (sizes[name], name))

    def narrowest(groups: list[Labels]) -> str:
        return min(frozenset.intersection(*groups), key=lambda name: (sizes[name], name))

    families: dict[tuple[str, str, str], list[Join]] = defaultdict(list)
    for join in joins:
        # A label that was made during the scan is left for the next one.
        if join.starts and join.ends and join.starts | join.ends <= sizes.keys():
            families[widest(join.starts), join.type, widest(join.ends)].append(join)
    covered: dict[tuple[str, str, str], list[Join]] = defaultdict(list)
    for (_, type_, _), family in families.items():
        start, end = narrowest([join.starts for join in family]), narrowest([join.ends for join in family])
        covered[start, type_, end] += family
    edges = []
    for (start, type_, end), family in sorted(covered.items()):
        starts = tuple(sorted({name for join in family for name in join.starts}))
        ends = tuple(sorted({name for join in family for name in join.ends}))
        mutual = start == end and suggests(type_, "mutual")
        edges.append(Edge(start, type_, end, sum(joins[join] for join in family), starts, ends, mutual))
    return tuple(edges)


def _classes(
    graph: Graph, scan: Scan, labels: dict[str, ElementType], edges: tuple[Edge, ...]
) -> dict[str, ElementType]:
    """A few nodes that many others point at, such as genres, are a category: their names are its values."""
    pointed_at = {edge.end for edge in edges if labels[edge.start].count >= 5 * labels[edge.end].count}
    columns = {name: scan.column(name, labels[name].naming[0]) for name in pointed_at if _may_be_class(labels[name])}
    if not columns:
        return {}
    query = f"UNWIND $ids AS id MATCH (n) WHERE id(n) = id AND COUNT {{ (n)<--() }} >= {SHARED_BY} RETURN collect(id)"
    [[shared]] = graph.read_piece(query, {"ids": [id_ for column in columns.values() for id_ in column.ids]})
    classes = {}
    for name, column in columns.items():
        label = labels[name]
        prop = label.properties[label.naming[0]]
        values = {str(item) for id_, value in zip(*column, strict=True) if id_ in shared for item in items_of(value)}
        prop = replace(prop, role="category", values=tuple(filter(may_be_sent, sorted(values - set(prop.blanks)))))
        classes[name] = replace(label, properties=label.properties | {prop.name: prop})
    return classes


def _may_be_class(label: ElementType) -> bool:
    if label.count > CATEGORY_VALUES or label.person or len(label.naming) != 1:
        return False
    name = label.properties[label.naming[0]]
    return name.kind == "text" and not name.role
