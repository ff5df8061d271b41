"""Writes a hop as a Cypher pattern."""

from collections.abc import Sequence

from qa_agent.catalog import Catalog, Hop
from qa_agent.graph.cypher import quote


def arrow(hop: Hop, variable: str, depth: int) -> str:
    repeat = "" if depth == 1 else f"*1..{depth or ''}"
    return f"{'<' * (hop.way == '<')}-[{variable}{_types(hop.types)}{repeat}]-{'>' * (hop.way == '>')}"


def shortest(hop: Hop, depth: int, path: str, start: str, end: str, catalog: Catalog) -> str:
    """What follows MATCH to find the shortest chains between two bound nodes."""
    limit = f"..{depth}" if depth > 1 else ""
    pattern = f"{path} = allShortestPaths(({start})-[{_types(allowed_types(hop, catalog))}*{limit}]-({end}))"
    if avoided := "|".join(quote(name) for name in hop.banned if name in catalog.labels):
        return f"{pattern} WHERE none(item IN nodes({path}) WHERE item:{avoided} AND item <> {start} AND item <> {end})"
    return pattern


def allowed_types(hop: Hop, catalog: Catalog) -> list[str]:
    """The types that a connection may use. Where it names none and bans none, the list is empty."""
    if not set(hop.banned) & set(catalog.types):
        return list(hop.wanted)
    return [name for name in hop.wanted or catalog.types if name not in hop.banned]


def _types(names: Sequence[str]) -> str:
    return ":" + "|".join(map(quote, names)) if names else ""
