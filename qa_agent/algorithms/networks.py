"""Centrality, components, communities and triangles of a network given as pairs of ids, by way of NetworkX."""

from collections.abc import Callable, Iterable, Mapping, Sequence

import networkx

from qa_agent.errors import Refused

MOST_LINKS = 200_000
# Betweenness and closeness search from every node, so their work grows as nodes times links. Each link counts twice.
MOST_SEARCH_STEPS = 30_000_000
DIGITS = 10  # Nodes in the same position then tie, whatever the order in which floats were added.

Links = Sequence[tuple[str, str]]


def measure(name: str, links: Links) -> Mapping[str, float]:
    """Each node's value. The same links give the same values, in whatever order they come."""
    if len(links) > MOST_LINKS:
        raise Refused(f"That network has over {MOST_LINKS:,} links. Add a condition that selects a part of it.")
    return _MEASURES[name](sorted(links))


def _undirected(links: Links) -> networkx.Graph:
    network = networkx.Graph(links)
    network.remove_edges_from(list(networkx.selfloop_edges(network)))
    return network


def _searchable(links: Links) -> networkx.Graph:
    network = _undirected(links)
    parts = networkx.connected_components(network)
    if sum(len(part) * sum(degree for _, degree in network.degree(part)) for part in parts) > MOST_SEARCH_STEPS:
        size = f"{len(network):,} nodes and {network.size():,} links"
        raise Refused(f"A network of {size} is too large for that. Add a condition, or ask for its PageRank.")
    return network


def _rounded(values: Mapping[str, float]) -> dict[str, float]:
    return {node: round(value, DIGITS) for node, value in values.items()}


def _numbered(groups: Iterable[set[str]]) -> dict[str, int]:
    """Group 1 is the largest."""
    by_size = sorted(groups, key=lambda group: (-len(group), min(group)))
    return {node: number for number, group in enumerate(by_size, 1) for node in group}


def _pagerank(links: Links) -> dict[str, float]:
    """The second of each pair gives its weight to the first."""
    network = networkx.DiGraph((giver, taker) for taker, giver in links)
    return _rounded(networkx.pagerank(network, tol=1e-12, max_iter=1000))


_MEASURES: dict[str, Callable[[Links], Mapping[str, float]]] = {
    "pagerank": _pagerank,
    "betweenness": lambda links: _rounded(networkx.betweenness_centrality(_searchable(links), normalized=False)),
    "closeness": lambda links: _rounded(networkx.closeness_centrality(_searchable(links))),
    "triangles": lambda links: networkx.triangles(_undirected(links)),
    "component": lambda links: _numbered(networkx.connected_components(_undirected(links))),
    "community": lambda links: _numbered(networkx.community.louvain_communities(_undirected(links), seed=0)),
}
