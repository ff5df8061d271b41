"""What every method gives, and the plainest of them: distances on the graph as it is."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from qa_agent.search.index import Index
from qa_agent.search.links import UNREACHED, Links

FAR = 20
"""The least that a word costs a node with no path to it."""


@dataclass(frozen=True, eq=False)
class Ranking:
    nodes: np.ndarray
    """The best first."""
    scores: np.ndarray
    hops: np.ndarray
    """For each word, every node's hops to the nearest stored holder."""
    chances: np.ndarray | None = None
    """For each word, the chance that each node held it in text that is now missing."""
    inferred: np.ndarray | None = None
    """Which of the nodes owe their place to a guess. If None, that is judged from their distances."""


class Method(Protocol):
    def rank(self, words: list[int], links: Links, allowed: np.ndarray, top: int) -> Ranking:
        """The best nodes for these words of the index, among those in the mask, by paths over these links."""
        ...


@dataclass(frozen=True)
class Exact:
    index: Index

    def rank(self, words: list[int], links: Links, allowed: np.ndarray, top: int) -> Ranking:
        hops = stored_hops(self.index, words, links)
        cost = costs(hops)
        nodes = best(-cost, allowed & (hops != UNREACHED).any(axis=0), top)
        return Ranking(nodes, closeness(cost[nodes] / len(words)), hops)


def stored_hops(index: Index, words: list[int], links: Links) -> np.ndarray:
    return links.hops([index.holders_of(word) for word in words])


def costs(hops: np.ndarray) -> np.ndarray:
    """Each node's hops to all the words together."""
    longest = (hops * (hops != UNREACHED)).max(initial=0)
    return np.minimum(hops, max(FAR, longest + 1)).sum(axis=0)


def closeness(mean_hops: np.ndarray) -> np.ndarray:
    return 1 / (1 + mean_hops)


def best(merit: np.ndarray, allowed: np.ndarray, top: int) -> np.ndarray:
    """The allowed nodes of most merit. Ties keep the graph's own order."""
    nodes = np.flatnonzero(allowed)
    if len(nodes) > top:
        values = merit[nodes]
        nodes = nodes[values >= np.partition(values, -top)[-top]]
    return nodes[np.argsort(-merit[nodes], kind="stable")[:top]]
