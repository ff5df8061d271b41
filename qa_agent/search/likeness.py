"""How like one node each other is: by the neighbours and the words that they share."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.search.index import Index

# Counts of shared neighbours are noisy, so they are drawn towards this many of the graph's main patterns of sharing.
PATTERNS = 16
PATTERN_ROUNDS = 5
EXPLAINED_SHARES = (0.4, 0.7)  # As the patterns explain more of the counts, through this range, they take over.
# Shared neighbours favour the well known. A node that is close in both its words and its links, as a sequel is, gains
# the product of the two cosines, times this.
KINSHIP_WEIGHT = 10
LEAST_LINK_COSINE = 0.01  # so that words count for a little where no neighbour is shared
NAME_WORD_WEIGHT = 0.1  # Dale Hall is hardly like Holt Hall for being a hall.
HALF_SURE = 2  # With this many things in common, a score is halved.


@dataclass(frozen=True, eq=False)
class Traits:
    """Node nodes[i] has the trait traits[i], such as a word in its title, or a link to one neighbour."""

    nodes: np.ndarray
    traits: np.ndarray
    count: int  # of nodes in the graph
    weights: np.ndarray  # beside `traits`: 1, or less for a trait that says little

    def among(self, members: np.ndarray) -> "Traits":
        kept = members[self.nodes]
        return Traits(self.nodes[kept], self.traits[kept], self.count, self.weights[kept])

    @cached_property
    def holders(self) -> np.ndarray:
        """Beside `traits`: how many nodes have it."""
        return np.bincount(self.traits)[self.traits]

    @cached_property
    def _rarity(self) -> np.ndarray:
        """The squared inverse document frequency. What no other node has, such as an identifier, counts for nothing."""
        having = np.count_nonzero(np.bincount(self.nodes))
        return np.where(self.holders > 1, self.weights * np.log((having + 1) / self.holders) ** 2, 0)

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.sqrt(self.total(self._rarity))

    def total(self, weights: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.bincount(self.nodes[among], weights[among], self.count).astype(float)

    def shared_with(self, node: int) -> np.ndarray:
        """The places of the traits that the node has too."""
        return np.flatnonzero(np.isin(self.traits, self.traits[self.nodes == node]))

    def cosines(self, node: int, shared: np.ndarray) -> np.ndarray:
        return self.total(self._rarity, shared) / np.maximum(self._lengths * self._lengths[node], 1e-9)


class Sharing:
    """The neighbours that nodes share, each counting for less the more nodes have it."""

    def __init__(self, links: list[Traits], count: int) -> None:
        nodes = np.concatenate([traits.nodes for traits in links])
        neighbours = np.concatenate([at * count + traits.traits for at, traits in enumerate(links)])
        is_shared = np.concatenate([traits.holders > 1 for traits in links])
        self._members, self._rows = np.unique(nodes[is_shared], return_inverse=True)
        _, self._columns, holders = np.unique(neighbours[is_shared], return_inverse=True, return_counts=True)
        self._strengths, self._count = 1 / np.sqrt(holders), count

    def with_node(self, node: int) -> np.ndarray:
        """How much each other node shares with it. The patterns are used only where they explain most of that."""
        evidence, is_the_node = np.zeros(self._count), self._members == node
        counts = np.where(is_the_node, 0, self._spread(is_the_node.astype(float)))
        if counts.any():
            smoothed = np.maximum(self._patterns @ (counts @ self._patterns), 0)
            trust = np.interp((smoothed @ smoothed) / (counts @ counts), EXPLAINED_SHARES, (0, 1))
            evidence[self._members] = np.where(counts > 0, trust * smoothed + (1 - trust) * counts, 0)
        return evidence

    @cached_property
    def _patterns(self) -> np.ndarray:
        """The leading eigenvectors of the matrix of shared neighbours, by subspace iteration."""
        patterns = np.random.default_rng(0).standard_normal((len(self._members), PATTERNS))
        for _ in range(PATTERN_ROUNDS):
            patterns = np.linalg.qr(np.column_stack([self._spread(pattern) for pattern in patterns.T]))[0]
        return patterns

    def _spread(self, values: np.ndarray) -> np.ndarray:
        """From the nodes to their neighbours, and back."""
        at_neighbours = self._strengths * np.bincount(self._columns, values[self._rows], len(self._strengths))
        return np.bincount(self._rows, at_neighbours[self._columns], len(self._members))


class _Compared(NamedTuple):
    """The traits of the nodes that are compared. How rare a trait is depends on which those are."""

    key: bytes
    words: Traits
    words_with_faint_names: Traits
    links: list[Traits]
    sharing: Sharing


class Likeness:
    def __init__(self, arrays: GraphArrays, index: Index) -> None:
        self._links = []  # for each relationship type, each node's neighbours
        for type_ in range(max(len(arrays.types), 1)):
            source, target = (end[arrays.type == type_].astype(np.int64) for end in (arrays.source, arrays.target))
            pairs = np.unique(np.concatenate([source * arrays.count + target, target * arrays.count + source]))
            nodes, neighbours = np.divmod(pairs, arrays.count)
            nodes, neighbours = nodes[nodes != neighbours], neighbours[nodes != neighbours]
            self._links.append(Traits(nodes, neighbours, arrays.count, np.ones(len(nodes), np.float32)))
        # The index lists holders by word and then by property, and a word is a different trait in each property.
        is_new = np.diff(index.word_of_each, prepend=-1).astype(bool) | np.diff(index.fields, prepend=-1).astype(bool)
        weights = np.where(index.is_name_field, np.float32(NAME_WORD_WEIGHT), np.float32(1))[index.fields]
        self._words = Traits(index.holders, np.cumsum(is_new), arrays.count, weights)
        self._last: _Compared | None = None

    def scores(self, node: int, allowed: np.ndarray) -> np.ndarray:
        """For the allowed nodes, from 0 for nothing in common. A score nears 1 only where much is."""
        compared = self._compared(allowed | (np.arange(len(allowed)) == node))
        words = compared.words_with_faint_names
        shared_words = words.shared_with(node)
        by_text = words.cosines(node, shared_words)
        in_common, cosines = words.total(words.weights, shared_words), []
        for traits in compared.links:
            if len(shared := traits.shared_with(node)):
                in_common += traits.total(traits.weights, shared)
                cosines.append(traits.cosines(node, shared))
        by_links = np.mean(cosines, axis=0) if cosines else np.zeros(len(allowed))
        alike = allowed & (by_text + by_links > 0)
        alike[node] = False
        if not alike.any():
            return np.zeros(len(allowed))

        # A name counts in full only where links bear it out, as a sequel's do.
        kinship = np.maximum(compared.words.cosines(node, shared_words) * by_links, by_text * LEAST_LINK_COSINE)
        ranking = _scaled(compared.sharing.with_node(node), alike) + KINSHIP_WEIGHT * kinship
        sureness = in_common / (in_common + HALF_SURE)
        ranking = _scaled(ranking * sureness, alike)
        # The first is only the best that there is, so its own overlap with the node sets the scale for all.
        first = ranking.argmax()
        overlap = 1 - (1 - by_text[first]) * (1 - by_links[first])
        return ranking * overlap * sureness[first]

    def _compared(self, members: np.ndarray) -> _Compared:
        """They are seldom others than last time."""
        key, last = np.packbits(members).tobytes(), self._last
        if last is None or last.key != key:
            faint, links = self._words.among(members), [traits.among(members) for traits in self._links]
            words = replace(faint, weights=np.ones_like(faint.weights))
            last = self._last = _Compared(key, words, faint, links, Sharing(links, len(members)))
        return last


def _scaled(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return np.where(among, values, 0) / max(values.max(where=among, initial=0), 1e-9)
