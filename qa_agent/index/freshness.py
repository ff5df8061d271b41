"""Tells whether a graph that has been written to still fits its catalog, at far less cost than indexing it again."""

import hashlib

from qa_agent.catalog import ElementType, Property
from qa_agent.catalog.kinds import Seen
from qa_agent.catalog.profile import signature
from qa_agent.catalog.properties import pattern
from qa_agent.catalog.stored import stored_value, value_of
from qa_agent.graph import Graph, QueryError

SCANNED_UP_TO = 20_000  # nodes and relationships together
_SIZE = "CALL () { MATCH (n) RETURN count(n) AS a } CALL () { MATCH ()-[r]->() RETURN count(r) AS b } RETURN a + b"
_SCANNED = """
    MATCH (a)-[r]->(b) RETURN labels(a) AS owner, type(r) AS name, labels(b) AS held
    UNION MATCH (n) UNWIND keys(n) + '' AS name RETURN labels(n) AS owner, name, valueType(n[name]) AS held
    UNION MATCH ()-[r]->() UNWIND keys(r) AS name RETURN type(r) AS owner, name, valueType(r[name]) AS held"""
# It invents edges, but needs no scan, and changes whenever a type starts or ends at one more label.
_COUNTED = """
    CALL db.schema.visualization() YIELD relationships UNWIND relationships AS r
    RETURN labels(startNode(r)), type(r), labels(endNode(r))"""
_STORED_AS = {"year": {"integer"}, "float": {"integer", "float"}}


def shape(graph: Graph) -> str:
    """Changes with the schema, such as a new kind of edge, and not with more data of the same kinds."""
    small = graph.read(_SIZE).rows[0][0] <= SCANNED_UP_TO
    facts = sorted(map(repr, graph.read(_SCANNED if small else _COUNTED, timeout=0).rows))
    return hashlib.sha256(repr([signature(graph), facts]).encode()).hexdigest()[:16]


def still_fits(graph: Graph, owner: ElementType, one: Property) -> bool:
    """Whether today's values of a property can all be read as the catalog says."""
    complete = bool(one.values) and len(one.values) == one.distinct and not one.is_list
    unknown = "NOT value IN $values" if complete else "false"
    query = f"""
        MATCH {pattern(owner.name, owner.is_type)}
        WITH {stored_value("n", one)} AS stored, {value_of("n", one)} AS value
        WHERE stored IS NOT NULL
        RETURN valueType(stored), count(CASE WHEN value IS NULL OR {unknown} THEN 1 END)"""
    try:
        rows = graph.read(query, {"values": list(one.values)}).rows
    except QueryError:  # The cast itself failed.
        return False
    return all(not strays and _is_stored_as(one, type_.replace(" NOT NULL", "")) for type_, strays in rows)


def _is_stored_as(one: Property, type_: str) -> bool:
    """A value that is cast has shown by the cast that it fits."""
    if one.stored or type_ == "LIST<NOTHING>":
        return True
    kinds = _STORED_AS.get(one.kind, {one.kind})
    return Seen(type_, 0, None, None).kind in kinds and type_.startswith("LIST") == one.is_list
