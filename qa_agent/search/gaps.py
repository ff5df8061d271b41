"""Where text is missing, and the chance that a node without it held a given word."""

from dataclasses import dataclass

import numpy as np

from qa_agent.algorithms.arrays import distinct
from qa_agent.search.index import Index
from qa_agent.search.links import spans

LEAST_SHARE = 0.2
"""A property that fewer of a label's nodes have is an optional extra. The others have not lost it."""
MOST_FIELDS = 16
PRIOR_HOLDERS = 2
SHARPNESS = 1.5


@dataclass(frozen=True, eq=False)
class Gap:
    """One field that some nodes have lost.

    A word's weight at a node has two parts. The local part is lent by the word's holders: holder v lends
    lent[starts[v]:starts[v + 1]] to the same slice of `borrowers`. The other is `background` for each holder.
    """

    bare: np.ndarray
    starts: np.ndarray
    borrowers: np.ndarray
    lent: np.ndarray
    background: np.ndarray
    unseen: np.ndarray
    """By the number of visible holders, the expected number of lost ones."""
    scatter: np.ndarray
    """The share of a node's words that its surroundings do not explain."""
    text_lost: np.ndarray
    edges_lost: np.ndarray

    @property
    def steadiness(self) -> float:
        """The shape of the gamma distribution of lost holders over worlds. Words that cluster vary most."""
        return round(float(0.5 + 4 * self.scatter**3), 2)

    @property
    def shortcuts(self) -> float:
        """The hops that lost edges and holders save a node, for each word and each unit of its log degree.

        Where words cluster, so do edges, and a lost one was seldom a shortcut. Nodes with no edges are no sign of
        damage unless a good deal of text is missing too.
        """
        damaged = min(1, self.text_lost / 0.25)
        return float(self.scatter**3 * (0.06 * self.text_lost + 0.5 * damaged * self.edges_lost**2))

    def chances(self, holders: np.ndarray) -> np.ndarray:
        """For each bare node, the chance that it held the word that these nodes hold."""
        entries, _ = spans(self.starts, holders)
        local = np.bincount(self.borrowers[entries], self.lent[entries], len(self.background))
        weights = local[self.bare] + self.background[self.bare] * len(holders) * self._own_scatter(holders, local)
        return np.minimum(weights * (self.unseen[len(holders)] / weights.sum()), 1)

    def _own_scatter(self, holders: np.ndarray, local: np.ndarray) -> float:
        """How much more than the usual word this one turns up far from its other holders."""
        count, near, anywhere = len(holders), local.sum(), self.background.sum(dtype=float)
        if count < 2 or not near:
            return 1.0
        if_near, if_anywhere = local[holders] / near * count / (count - 1), self.background[holders] / anywhere
        share = usual = anywhere * count / (anywhere * count + near)
        for _ in range(10):
            scattered = share * if_anywhere / (share * if_anywhere + (1 - share) * if_near)
            share = (scattered.sum() + PRIOR_HOLDERS * usual) / (count + PRIOR_HOLDERS)
        return float((share / (1 - share + 1e-9) / (usual / (1 - usual + 1e-9))) ** SHARPNESS)


def find_gaps(index: Index) -> list[tuple[int, np.ndarray, np.ndarray]]:
    """The fields that some nodes have lost, each with masks of the nodes that have it and of those that lost it."""
    count, sizes = index.links.count, np.bincount(index.label_set)
    pairs = distinct(index.fields.astype(np.int64) * count + index.holders)
    words_in = np.bincount(index.fields)
    bounds = np.searchsorted(pairs, np.arange(len(words_in) + 1) * count)
    found: list[tuple[int, np.ndarray, np.ndarray]] = []
    for field in np.argsort(-words_in, kind="stable").tolist():
        if index.is_optional_field[field]:
            continue
        nodes = pairs[bounds[field] : bounds[field + 1]] % count
        having = np.bincount(index.label_set[nodes], minlength=len(sizes))
        expected = having >= LEAST_SHARE * sizes
        if (expected & (having < sizes)).any() and len(found) < MOST_FIELDS:
            visible = np.zeros(count, bool)
            visible[nodes] = True
            found.append((field, visible, expected[index.label_set] & ~visible))
    return found


def lost_edge_share(degrees: np.ndarray) -> float:
    """The share r of edges that must have gone, if each of these nodes once had one.

    Losing edges at random turns the degrees' generating function G(z) into G(r + (1 - r)z). With G(0) = 0,
    the function that we can see has a root at -r / (1 - r).
    """
    counts = np.bincount(degrees, minlength=12)[:12] * 0.5 ** np.maximum(np.arange(12) - 8, 0)
    shares = np.linspace(0, 0.6, 31)
    past = np.polyval(counts[::-1], -shares / (1 - shares)) <= 0
    return float(shares[past.argmax()] if past.any() else shares[-1])
