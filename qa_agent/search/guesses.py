"""For each result and word, the likeliest lost holder that is nearer than the stored one."""

from typing import NamedTuple

import numpy as np

from qa_agent.algorithms.arrays import distinct
from qa_agent.search.exact import Ranking
from qa_agent.search.links import HUB, Links, spans

GUESS_HOPS = 2
LEAST_CHANCE = 0.2
BATCH = 100


class Guess(NamedTuple):
    holder: int
    hops: int
    chance: float
    """That any node this near held the word."""


def guesses(ranking: Ranking, links: Links) -> list[dict[int, Guess]]:
    """One entry a result, keyed by the word's place in the query."""
    found: list[dict[int, Guess]] = [{} for _ in ranking.nodes]
    if ranking.chances is not None:
        for start in range(0, len(found), BATCH):
            nodes = ranking.nodes[start : start + BATCH]
            _fill(found[start : start + BATCH], nodes, ranking.hops[:, nodes], ranking.chances, links.inward)
    return found


def _fill(
    found: list[dict[int, Guess]], nodes: np.ndarray, stored: np.ndarray, chances: np.ndarray, links: Links
) -> None:
    """Widen a ring round every result at once. A ring is a sorted list of `result * count + member`."""
    count, undecided = links.count, np.ones(stored.shape, bool)
    ring = seen = np.arange(len(nodes)) * count + nodes
    unlikeliness = np.ones(stored.shape)
    for hops in range(GUESS_HOPS + 1):
        undecided &= stored > hops
        if hops:
            result, member = np.divmod(ring, count)
            onward = np.take(undecided.any(axis=0), result) & (links.starts[member + 1] - links.starts[member] <= HUB)
            edges, sizes = spans(links.starts, member[onward])
            ring = distinct(np.repeat(result[onward], sizes) * count + links.ends[edges])
            ring = ring[~np.isin(ring, seen, assume_unique=True, kind="sort")]
            seen = np.concatenate([seen, ring])
        if not len(ring):
            return
        result, member = np.divmod(ring, count)
        bounds = np.searchsorted(result, np.arange(len(nodes) + 1))
        present, near = np.flatnonzero(np.diff(bounds)), chances.take(member, axis=1)
        unlikeliness[:, present] *= np.multiply.reduceat(1 - near, bounds[present], axis=1)
        likely = undecided & (unlikeliness <= 1 - LEAST_CHANCE)
        for word, place in np.argwhere(likely).tolist():
            holder = member[bounds[place] + near[word, bounds[place] : bounds[place + 1]].argmax()]
            found[place][word] = Guess(int(holder), hops, float(1 - unlikeliness[word, place]))
        undecided &= ~likely
