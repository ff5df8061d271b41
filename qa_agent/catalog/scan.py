"""Reads a whole graph in small pieces, so that no transaction's time or memory grows with the graph."""

import marshal
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from qa_agent import progress
from qa_agent.cypher.text import quote
from qa_agent.graph import Graph, QueryError, QueryTimeout
from qa_agent.graph.labels import is_tool_label

LONGEST_NAME = 200
FIRST_WIDTH = 1000
MOST_WIDTH = 25_000
PIECE_VALUES = 100_000  # about a third of a second, and a few megabytes, on the server
PIECES_BEFORE_GROWING = 8
PATIENCE_SECONDS = 30  # with the smallest piece, which may fail only because the server is still cold
COUNTED_FROM = 200_000  # With fewer relationships, scanning them is quicker than planning the queries that count them.
_ALL = 2**62

# The values of each property of some `elements`. Anything but text, a number or a truth value travels as a pair:
# its type, and as much of it as the catalog needs. Lists travel ten times faster than rows.
_COLUMNS = f"""COLLECT {{
    UNWIND elements AS element WITH id(element) AS id, properties(element) AS map
    UNWIND keys(map) AS name WITH id, name, map[name] AS v
    WITH name, collect(id) AS ids, collect(CASE
        WHEN v IS :: STRING THEN left(v, {LONGEST_NAME + 1})
        WHEN v IS :: INTEGER | FLOAT | BOOLEAN THEN v
        WHEN v IS :: LIST<STRING> THEN [valueType(v), [item IN v | left(item, {LONGEST_NAME + 1})]]
        WHEN v IS :: LIST<FLOAT> | LIST<INTEGER> THEN [valueType(v), [size(v)] + v[..4]]
        WHEN v IS :: LIST<ANY> THEN [valueType(v), []]
        ELSE [valueType(v), left(toStringOrNull(v), {LONGEST_NAME + 1})] END) AS values
    RETURN [name, ids, values] }}"""
# Only id() can page through nodes: element ids have no order, and SKIP reads all that it skips.
_NODES = f"""
    UNWIND range($first, $last) AS wanted MATCH (n) WHERE id(n) = wanted
    WITH labels(n) AS labels, collect(n) AS elements
    RETURN labels, [n IN elements | id(n)], elementId(elements[0]), {_COLUMNS}"""
_RELATIONSHIPS = f"""
    UNWIND $ids AS wanted MATCH (a) WHERE id(a) = wanted
    WITH a, labels(a) AS starts MATCH (a)-[r<types>]->(b) WITH starts, r, b SKIP $skip LIMIT $limit
    WITH starts, type(r) AS type, labels(b) AS ends, collect(r) AS elements
    RETURN starts, type, ends, size(elements), {_COLUMNS}"""

Labels = frozenset[str]


class Join(NamedTuple):
    """Relationships of one type, between nodes with exactly these labels."""

    starts: Labels
    type: str
    ends: Labels


class Column(NamedTuple):
    """One property's values, each beside the id of its node or relationship."""

    ids: list[int]
    values: list[Any]


@dataclass
class Scan:
    """All that a catalog and a name index are made from."""

    nodes: Counter[Labels] = field(default_factory=Counter)
    joins: Counter[Join] = field(default_factory=Counter)
    id_prefix: str | None = None  # what stands before a node's id in its element id, if the two are so related
    # By owner's key, property, and Labels or Join. Packed values take a quarter of the memory.
    _packed: dict[str, dict[str, dict[Any, list[bytes]]]] = field(default_factory=lambda: defaultdict(dict))

    def property_names(self, owner: str) -> list[str]:
        return sorted(self._packed[owner])

    def column(self, owner: str, name: str) -> Column:
        """The order does not depend on where the pieces were cut."""
        groups = self._packed[owner][name]
        return _unpacked(packed for group in sorted(groups, key=_sort_key) for packed in groups[group])

    def columns_by_join(self, owner: str, name: str) -> list[tuple[Join, Column]]:
        return [(join, _unpacked(packed)) for join, packed in self._packed[owner][name].items()]

    def add(self, owners: Labels, group: Labels | Join, columns: list[list[Any]]) -> int:
        """Gives the number of values added."""
        for name, ids, values in columns:
            packed = marshal.dumps((ids, values))
            for owner in owners:
                self._packed[owner].setdefault(name, {}).setdefault(group, []).append(packed)
        return sum(len(ids) for _, ids, _ in columns)


def _unpacked(pieces: Iterable[bytes]) -> Column:
    column = Column([], [])
    for ids, values in map(marshal.loads, pieces):
        column.ids.extend(ids)
        column.values.extend(values)
    return column


def _sort_key(group: Labels | Join) -> list[list[str]]:
    return [sorted(group.starts), sorted(group.ends)] if isinstance(group, Join) else [sorted(group)]


def items_of(value: Any) -> list[Any]:
    """The texts, numbers or truth values in one of a column's values."""
    if not isinstance(value, list):
        return [value]
    type_, content = value
    return content if type_.startswith("LIST<STRING") else []


def scan_graph(graph: Graph) -> Scan:
    scan = Scan()
    node_ids = _scan_nodes(graph, scan)
    [[relationships]] = graph.read_piece("MATCH ()-[r]->() RETURN count(r)")
    if relationships < COUNTED_FROM:
        _scan_relationships(graph, scan, node_ids if relationships else [], [])
    elif types := _count_simple_types(graph, scan):
        _scan_relationships(graph, scan, node_ids, types)
    return scan


class _Pace:
    """How many nodes a piece takes: as many as keep it small, and fewer after the server has refused one."""

    def __init__(self) -> None:
        self.width = FIRST_WIDTH
        self._wait = 0

    def read(self, graph: Graph, query: str, parameters: Callable[[int], dict[str, Any]]) -> list[list[Any]]:
        """`parameters` are those for a given width. Raises the server's error if even a width of 1 fails."""
        while True:
            is_last_try = self.width == 1
            try:
                return graph.read_piece(query, parameters(self.width), PATIENCE_SECONDS if is_last_try else 0)
            except (QueryTimeout, QueryError):
                if is_last_try:
                    raise
                self.width, self._wait = max(1, self.width // 4), PIECES_BEFORE_GROWING

    def adjust(self, values: int) -> None:
        """Size the next piece by the number of values in the last."""
        fitting = self.width * PIECE_VALUES // max(values, 1)
        self.width = max(1, min(fitting, MOST_WIDTH, self.width if self._wait else 4 * self.width))
        self._wait = max(0, self._wait - 1)


def _scan_nodes(graph: Graph, scan: Scan) -> list[int]:
    """Gives the id of every node."""
    total = _count_nodes(graph)
    node_ids: list[int] = []
    pace, first = _Pace(), 0

    def piece(width: int) -> dict[str, Any]:
        return {"first": first, "last": first + width - 1}

    with progress.bar("Reading the nodes", total) as advance:
        while True:
            rows = pace.read(graph, _NODES, piece)
            first += pace.width
            size = 0
            for names, ids, element_id, columns in rows:
                labels = _own_labels(names)
                scan.nodes[labels] += len(ids)
                scan.id_prefix = element_id.removesuffix(str(ids[0])) if element_id.endswith(f":{ids[0]}") else None
                size += len(ids) + scan.add(labels, labels, columns)
                node_ids += ids
                advance(len(ids))
            pace.adjust(size)
            if rows:
                continue
            # Deleted nodes leave gaps among the ids. Some may have been deleted just now, so they are counted again.
            is_complete = len(node_ids) >= total or len(node_ids) >= _count_nodes(graph)
            following = None if is_complete else _next_id(graph, first)
            if following is None:
                return sorted(node_ids)
            first = following


def _count_nodes(graph: Graph) -> int:
    return graph.read_piece("MATCH (n) RETURN count(n)")[0][0]


def _next_id(graph: Graph, first: int) -> int | None:
    """The first id after a gap."""
    try:
        [[following]] = graph.read_piece("MATCH (n) WHERE id(n) >= $id RETURN min(id(n))", {"id": first}, patience=0)
    except QueryTimeout:
        return first  # The gap is then crossed piece by piece.
    return following


def _scan_relationships(graph: Graph, scan: Scan, node_ids: list[int], types: list[str]) -> None:
    """Reads the relationships of these types, or of all if none is given, by the nodes where they start."""
    query = _RELATIONSHIPS.replace("<types>", f":{'|'.join(map(quote, types))}" if types else "")
    pace, done = _Pace(), 0

    def piece(width: int) -> dict[str, Any]:
        return {"ids": node_ids[done : done + width], "skip": 0, "limit": _ALL}

    with progress.bar("Reading the relationships", len(node_ids)) as advance:
        while done < len(node_ids):
            try:
                size = _add_relationships(scan, pace.read(graph, query, piece))
            except (QueryTimeout, QueryError):
                size = _scan_hub(graph, scan, query, node_ids[done])
            done += pace.width
            advance(pace.width)
            pace.adjust(size)


def _scan_hub(graph: Graph, scan: Scan, query: str, node_id: int) -> int:
    """Reads the relationships of a node that has too many for one piece."""
    pace, skip, total = _Pace(), 0, 0

    def piece(width: int) -> dict[str, Any]:
        return {"ids": [node_id], "skip": skip, "limit": width}

    while rows := pace.read(graph, query, piece):
        size = _add_relationships(scan, rows)
        skip, total = skip + pace.width, total + size
        pace.adjust(size)
    return total


def _add_relationships(scan: Scan, rows: list[list[Any]]) -> int:
    size = 0
    for starts, type_, ends, count, columns in rows:
        join = Join(_own_labels(starts), type_, _own_labels(ends))
        scan.joins[join] += count
        size += count + scan.add(frozenset([f"[{type_}]"]), join, columns)
    return size


def _count_simple_types(graph: Graph, scan: Scan) -> list[str]:
    """Takes from Neo4j's own counts each type that has no properties and one label at each end. Gives the others.

    db.schema.visualization pairs every label where a type starts with every label where it ends. That invents edges,
    but not where there is only one of each.
    """
    types = [type_ for (type_,) in graph.read_piece("CALL db.relationshipTypes()")]
    try:
        described = graph.read_piece("CALL db.schema.relTypeProperties() YIELD relType, propertyName", patience=0)
        drawn = graph.read_piece(
            """CALL db.schema.visualization() YIELD relationships UNWIND relationships AS r
               RETURN type(r), collect([labels(startNode(r))[0], labels(endNode(r))[0]])"""
        )
    except (QueryTimeout, QueryError):
        return types  # The first reads every relationship in one transaction, which the server need not allow.
    with_properties = {written for written, name in described if name is not None}
    bare = {written for written, _ in described} - with_properties
    for type_, pairs in drawn:
        if len(pairs) > 1 or f":`{type_}`" not in bare:
            continue
        [[start, end]], link = pairs, f"-[:{quote(type_)}]->"
        patterns = (f"(){link}()", f"(:{quote(start)}){link}()", f"(){link}(:{quote(end)})")
        counts = graph.read_piece(" UNION ".join(f"MATCH {pattern} RETURN count(*) AS n" for pattern in patterns))
        if len(counts) == 1 and type_ in types:  # The three agree, so no end lacks its label.
            scan.joins[Join(_own_labels([start]), type_, _own_labels([end]))] += counts[0][0]
            types.remove(type_)
    return types


def _own_labels(names: list[str]) -> Labels:
    return frozenset(name for name in names if not is_tool_label(name))
