"""Asks the graph itself about names, for when it has changed since the name index was built."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from qa_agent.catalog import Catalog
from qa_agent.catalog.properties import pattern
from qa_agent.graph import Graph
from qa_agent.linking.names import CANDIDATES, Entry, fields
from qa_agent.plan import Mention
from qa_agent.text import fold

OPENING = 4


def recounted(graph: Graph, catalog: Catalog, mentions: list[Mention]) -> list[Mention]:
    """The mentions that still fit something, each with today's count and today's spellings of its value."""
    rows = {}
    for key, names in {(one.owner, one.properties) for one in mentions}:
        owner = catalog.owners[key]
        query = f"""
            MATCH {pattern(owner.name, owner.is_type)} UNWIND [] + n[$names[0]] AS v
            WITH n, v WHERE v IN $values OR toLower(trim(toStringOrNull(v))) IN $folded
            RETURN v, {"n[$names[1]]" if len(names) > 1 else "null"}, count(*) ORDER BY count(*) DESC, v"""
        values = [value for one in mentions if (one.owner, one.properties) == (key, names) for value in one.tests[0][1]]
        given = {"names": list(names), "values": values, "folded": list(map(_folded, values))}
        rows[key, names] = graph.read(query, given).rows
    return [now for one in mentions if (now := _as_of(one, rows[one.owner, one.properties]))]


def _as_of(mention: Mention, rows: list[list[Any]]) -> Mention | None:
    """As in the name index, a value stands for those that differ from it only in case and outer spaces."""
    tests = mention.tests
    if len(tests) == 1 and not mention.pointed:
        [(name, held)] = tests
        spellings = [row[0] for row in rows if isinstance(row[0], str | int) and _folded(row[0]) == _folded(held[0])]
        tests = ((name, tuple(dict.fromkeys([*held, *spellings]))),)
    counts = [row[2] for row in rows if all(row[at] in values for at, (_, values) in enumerate(tests))]
    return replace(mention, tests=tests, count=max(counts), ids=()) if counts else None


def _folded(value: Any) -> str:
    return str(value).strip().lower()


def containing(graph: Graph, catalog: Catalog, parts: list[str]) -> Iterator[Entry]:
    """Today's values that hold the most of these words, or their openings, which outlast a slip or a plural."""
    parts = list({*map(fold, parts), *(fold(part)[:OPENING] for part in parts)})
    for owner, one in fields(catalog):
        second = owner.naming[1] if len(owner.naming) == 2 and one.name == owner.naming[0] else ""
        query = f"""
            MATCH {pattern(owner.name, owner.is_type)} UNWIND [] + n[$name] AS v
            WITH v, n[$second] AS w, normalize(toLower(toStringOrNull(v)), NFKD) AS text
            WHERE any(part IN $parts WHERE text CONTAINS part)
            WITH v, w, text, count(*) AS c
            RETURN v, w, c
            ORDER BY size([part IN $parts WHERE text CONTAINS part]) DESC, size(text) LIMIT {CANDIDATES}"""
        rows = graph.read(query, {"name": one.name, "second": second or " ", "parts": parts}).rows
        for value in {row[0] for row in rows}:
            yield Entry(owner.key, ((one.name, (value,)),), sum(row[2] for row in rows if row[0] == value))
        for value, last, count in rows:
            if last is not None:
                yield Entry(owner.key, ((one.name, (value,)), (second, (last,))), count)
