"""Writes hops and connections as Cypher."""

from collections.abc import Sequence

from qa_agent.catalog import Catalog, Hop
from qa_agent.catalog.stored import any_name
from qa_agent.cypher.text import quote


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


def chain_of(path: str, hop: Hop, catalog: Catalog) -> str:
    """A path as text, such as `Ann -KNOWS-> Bo <-CALLED|TEXTED- Cy`.

    Every link between two neighbours is named at once, so paths over the same nodes give one chain. Where those links
    run both ways there is no arrowhead.
    """
    types = _types(allowed_types(hop, catalog))
    links = f"COLLECT {{ MATCH (near_)-[by_{types}]-(far_) RETURN DISTINCT type(by_) AS type_ ORDER BY type_ }}"
    named = f"substring(reduce(sum_ = '', item IN {links} | sum_ + '|' + item), 1)"
    tail = f"CASE WHEN EXISTS {{ (near_)-[{types}]->(far_) }} THEN ' -' ELSE ' <-' END"
    head = f"CASE WHEN EXISTS {{ (near_)<-[{types}]-(far_) }} THEN '- ' ELSE '-> ' END"
    between = f"[near_ IN [nodes({path})[i]] | [far_ IN [nodes({path})[i + 1]] | {tail} + {named} + {head}][0]][0]"
    joined = f"reduce(ms = part[0], i IN range(0, length({path}) - 1) | ms + {between} + part[i + 1])"
    return f"[part IN [[item IN nodes({path}) | {any_name('item', catalog)}]] | {joined}][0]"
