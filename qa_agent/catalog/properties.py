"""Reads the stored values of properties, in few scans and with few query texts, since each new text must be planned."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from qa_agent import progress
from qa_agent.catalog.kinds import LONGEST_NAME, NAN, Seen, from_number, from_text, from_types, is_credential
from qa_agent.catalog.model import Catalog, ElementType, Property
from qa_agent.cypher.text import quote
from qa_agent.graph import Graph
from qa_agent.secrecy import looks_secret

BATCH_VALUES = 200_000  # the server holds a batch's distinct values in memory
MANY_LABELS = 50
QUICK_TO_SCAN = 200_000  # nodes and relationships together
_CHUNKS = "UNWIND range(0, size(found), 20000) AS i"  # rows travel ten times faster in lists
_VALUE = f"""
    CASE WHEN v IS :: STRING THEN left(v, {LONGEST_NAME + 1})
         WHEN v IS :: INTEGER | FLOAT | BOOLEAN THEN v ELSE toStringOrNull(v) END"""

Field = tuple[str, str]  # an owner's name and a property's


def pattern(name: str, is_type: bool) -> str:
    return f"()-[n:{quote(name)}]->()" if is_type else f"(n:{quote(name)})"


def shares_queries(catalog: Catalog) -> bool:
    """Whether to pass labels and types as parameters, so that one planned query serves them all.

    Neo4j 5 then scans the whole graph, which is quicker than planning only where the graph is small.
    """
    return len(catalog.labels) >= MANY_LABELS and sum(one.count for one in catalog.owners.values()) <= QUICK_TO_SCAN


def stored_values(
    graph: Graph, owner: ElementType, one: Property, ids: int = 0, shared: bool = False
) -> Iterator[list[Any]]:
    """Each distinct value with its count and up to `ids` element ids."""
    match = "(n:$($label))" if shared and not owner.is_type else pattern(owner.name, owner.is_type)
    items = "UNWIND n[$name] AS v" if one.is_list else "WITH n, n[$name] AS v"
    kept = f"collect(elementId(n))[..{ids}]" if ids else "[]"
    query = f"""
        MATCH {match} {items} WITH n, v WHERE v = v AND v IS :: STRING | INTEGER | FLOAT | BOOLEAN
        WITH {_VALUE} AS v, count(*) AS c, {kept} AS ids
        WITH collect([v, c, ids]) AS found {_CHUNKS} RETURN found[i..i + 20000]"""
    for (chunk,) in graph.stream(query, {"label": owner.name, "name": one.name}):
        yield from chunk


def with_properties(graph: Graph, owners: list[ElementType]) -> list[ElementType]:
    """The owners, all labels or all types, with their properties and the names of those withheld as secrets."""
    if not owners:
        return []
    scan = _Scan(graph, owners[0].is_type)
    seen = scan.types([owner.name for owner in owners])
    found = {field: from_types(field[1], rows) for field, rows in seen.items() if not looks_secret(field[1])}
    texts = {field: one for field, one in found.items() if one.kind == "text"}
    numbers = {field: one for field, one in found.items() if one.kind in ("integer", "float") and not one.is_list}
    integers = {field: one for field, one in numbers.items() if one.kind == "integer" and not scan.of_types}
    title = f"Learning the {'relationships' if scan.of_types else 'nodes'}"
    with progress.bar(title, len(texts) + len(integers)) as advance:
        for batch in _batches(texts, advance):
            counts = scan.values(batch)
            found |= {field: from_text(texts[field], counts[field]) for field in batch}
        for batch in _batches(integers, advance):
            numbers |= {field: replace(numbers[field], distinct=count) for field, count in scan.distinct(batch)}
    found |= {field: from_number(one) for field, one in numbers.items()}

    properties: dict[str, dict[str, Property]] = defaultdict(dict)
    hidden: dict[str, tuple[str, ...]] = defaultdict(tuple)
    for owner, name in seen:
        if (owner, name) in found and not is_credential(found[owner, name]):
            properties[owner][name] = found[owner, name]
        else:
            hidden[owner] += (name,)
    return [replace(owner, properties=properties[owner.name], hidden=hidden[owner.name]) for owner in owners]


def _batches(fields: dict[Field, Property], advance: Callable[[int], None]) -> Iterator[list[Field]]:
    batches: list[list[Field]] = []
    room = 0
    for field, one in sorted(fields.items(), key=lambda item: item[1].present > BATCH_VALUES):
        if one.present > room:
            batches.append([])
            room = BATCH_VALUES
        batches[-1].append(field)
        room -= one.present
    for batch in batches:
        yield batch
        advance(len(batch))


class _Scan:
    """Queries over all nodes, or all relationships, that answer for many owners at once."""

    def __init__(self, graph: Graph, of_types: bool) -> None:
        self.graph, self.of_types = graph, of_types

    def types(self, owners: list[str]) -> dict[Field, list[Seen]]:
        """The types that each property is stored as, commonest first."""
        query = f"""
            {self._match(owners)} UNWIND keys(n) AS name WITH owner, name, n[name] AS v
            WITH owner, name, CASE WHEN v IS :: FLOAT AND v <> v THEN '{NAN}' ELSE valueType(v) END AS type,
                 CASE WHEN v IS :: STRING THEN 0 WHEN v IS :: LIST<ANY> THEN size(v) ELSE v END AS v
            RETURN owner, name, type, count(*), min(v), max(v) ORDER BY owner, name, count(*) DESC, type"""
        seen = defaultdict(list)
        for owner, name, type_, *figures in self.graph.stream(query, {"names": dict.fromkeys(owners, [])}):
            seen[owner, name].append(Seen(type_.replace(" NOT NULL", ""), *figures))
        return seen

    def values(self, fields: list[Field]) -> dict[Field, dict[Any, int]]:
        """How often each value of each field is stored."""
        rest = f"""
            UNWIND n[name] AS v WITH * WHERE v = v WITH owner, name, {_VALUE} AS v, count(*) AS c
            WITH owner, name, collect([v, c]) AS found {_CHUNKS} RETURN owner, name, found[i..i + 20000]"""
        counts: dict[Field, dict[Any, int]] = defaultdict(dict)
        for owner, name, chunk in self._each(fields, rest):
            counts[owner, name].update(chunk)
        return counts

    def distinct(self, fields: list[Field]) -> Iterator[tuple[Field, int]]:
        for owner, name, count in self._each(fields, "RETURN owner, name, count(DISTINCT n[name])"):
            yield (owner, name), count

    def _each(self, fields: list[Field], rest: str) -> Iterator[list[Any]]:
        names = defaultdict(list)
        for owner, name in fields:
            names[owner].append(name)
        return self.graph.stream(f"{self._match(list(names))} UNWIND $names[owner] AS name {rest}", {"names": names})

    def _match(self, owners: list[str]) -> str:
        """Binds `n` and `owner`, for the owners that are keys of $names."""
        if len(owners) == 1:
            return f"MATCH {pattern(owners[0], self.of_types)} WITH n, keys($names)[0] AS owner"
        every = "()-[n]->() WITH n, type(n) AS owner" if self.of_types else "(n) UNWIND labels(n) AS owner"
        return f"MATCH {every} WITH n, owner WHERE $names[owner] IS NOT NULL"
