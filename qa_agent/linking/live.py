"""Asks the graph itself about names, for when it has changed since the name index was built."""

from collections.abc import Iterator
from dataclasses import replace

from qa_agent.catalog import Catalog
from qa_agent.catalog.properties import pattern
from qa_agent.graph import Graph
from qa_agent.linking.names import CANDIDATES, Entry, fields
from qa_agent.plan import Mention


def recounted(graph: Graph, catalog: Catalog, mentions: list[Mention]) -> list[Mention]:
    """The mentions that still fit something, each with today's count."""
    counts: dict[tuple[str, object], int] = {}
    for key, names in {(one.owner, one.properties) for one in mentions}:
        owner = catalog.owners[key]
        wanted = list({one.tests for one in mentions if (one.owner, one.properties) == (key, names)})
        second = "n[$names[1]]" if len(names) > 1 else "null"
        query = f"""
            MATCH {pattern(owner.name, owner.is_type)} UNWIND [] + n[$names[0]] AS v
            WITH n, v WHERE v IN $values RETURN v, {second}, count(*)"""
        values = [value for tests in wanted for value in tests[0][1]]
        rows = graph.read(query, {"names": list(names), "values": values}).rows
        for tests in wanted:
            fitting = [row[2] for row in rows if all(row[at] in held for at, (_, held) in enumerate(tests))]
            counts[key, tests] = max(fitting, default=0)
    return [
        replace(one, count=counts[one.owner, one.tests], ids=()) for one in mentions if counts[one.owner, one.tests]
    ]


def containing(graph: Graph, catalog: Catalog, parts: list[str]) -> Iterator[Entry]:
    """Today's values that hold the most of these lower-case words."""
    for owner, one in fields(catalog):
        second = owner.naming[1] if len(owner.naming) == 2 and one.name == owner.naming[0] else ""
        query = f"""
            MATCH {pattern(owner.name, owner.is_type)} UNWIND [] + n[$name] AS v
            WITH v, n[$second] AS w, toLower(toStringOrNull(v)) AS text WHERE any(part IN $parts WHERE text CONTAINS part)
            WITH v, w, text, count(*) AS c
            RETURN v, w, c ORDER BY size([part IN $parts WHERE text CONTAINS part]) DESC, size(text) LIMIT {CANDIDATES}"""
        rows = graph.read(query, {"name": one.name, "second": second or " ", "parts": parts}).rows
        for value in {row[0] for row in rows}:
            yield Entry(owner.key, ((one.name, (value,)),), sum(row[2] for row in rows if row[0] == value))
        for value, last, count in rows:
            if last is not None:
                yield Entry(owner.key, ((one.name, (value,)), (second, (last,))), count)
