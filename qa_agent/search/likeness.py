"""How like one node each other is: by the neighbours and the words that they share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.search.index import Index

# A node with few neighbours says little, so it is taken to have this many more, of each kind, drawn at random.
IMAGINED_NEIGHBOURS = 25
# Shared neighbours favour the well known. A node that is close in both its words and its links, as a sequel is, gains
# the product of the two cosines, times this.
KINSHIP_WEIGHT = 10
LEAST_LINK_COSINE = 0.01  # so that words count for a little where no neighbour is shared


@dataclass(frozen=True, eq=False)
class Traits:
    """Node nodes[i] has the trait traits[i], such as a word in its title, or a link to one neighbour."""

    nodes: np.ndarray
    traits: np.ndarray
    count: int  # of nodes in the graph

    @cached_property
    def holders(self) -> np.ndarray:
        """Beside `traits`: how many nodes have it."""
        return np.bincount(self.traits)[self.traits]

    @cached_property
    def _rarity(self) -> np.ndarray:
        """The squared inverse document frequency. What no other node has, such as an identifier, counts for nothing."""
        having = np.count_nonzero(np.bincount(self.nodes))
        return np.where(self.holders > 1, np.log((having + 1) / self.holders) ** 2, 0)

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.sqrt(self.total(self._rarity))

    @cached_property
    def _strength(self) -> np.ndarray:
        return 1 / np.sqrt(self.holders)

    @cached_property
    def _shared_by_chance(self) -> np.ndarray:
        return self.total(self._strength) / np.count_nonzero(np.bincount(self.traits))

    def total(self, weights: np.ndarray, among: np.ndarray | slice = slice(None)) -> np.ndarray:
        return np.bincount(self.nodes[among], weights[among], self.count).astype(float)

    def shared_with(self, node: int) -> np.ndarray:
        """The places of the traits that the node has too."""
        return np.flatnonzero(np.isin(self.traits, self.traits[self.nodes == node]))

    def cosines(self, node: int, shared: np.ndarray) -> np.ndarray:
        return self.total(self._rarity, shared) / np.maximum(self._lengths * self._lengths[node], 1e-9)

    def evidence(self, shared: np.ndarray) -> np.ndarray:
        """The shared traits, each counting for less the more nodes have it."""
        return self.total(self._strength, shared) + IMAGINED_NEIGHBOURS * self._shared_by_chance


class Likeness:
    def __init__(self, arrays: GraphArrays, index: Index) -> None:
        self._links = []  # for each relationship type, each node's neighbours
        for type_ in range(len(arrays.types)):
            source, target = (end[arrays.type == type_].astype(np.int64) for end in (arrays.source, arrays.target))
            pairs = np.unique(np.concatenate([source * arrays.count + target, target * arrays.count + source]))
            nodes, neighbours = np.divmod(pairs, arrays.count)
            self._links.append((nodes[nodes != neighbours], neighbours[nodes != neighbours]))
        # The index lists holders by word and then by property, and a word is a different trait in each property.
        is_new = np.diff(index.word_of_each, prepend=-1).astype(bool) | np.diff(index.fields, prepend=-1).astype(bool)
        self._words = index.holders, np.cumsum(is_new)
        self._last: tuple[bytes, Traits, list[Traits]] | None = None

    def scores(self, node: int, allowed: np.ndarray) -> np.ndarray:
        """For the allowed nodes, from 0 for nothing in common to 1 for the most alike."""
        words, links = self._traits_among(allowed | (np.arange(len(allowed)) == node))
        by_text = words.cosines(node, words.shared_with(node))
        evidence, cosines = np.zeros(len(allowed)), []
        for traits in links:
            if len(shared := traits.shared_with(node)):
                evidence += traits.evidence(shared)
                cosines.append(traits.cosines(node, shared))
        by_links = np.mean(cosines, axis=0) if cosines else np.zeros(len(allowed))
        alike = allowed & (by_text + by_links > 0)
        alike[node] = False
        kinship = by_text * np.maximum(by_links, LEAST_LINK_COSINE)
        return _scaled(_scaled(evidence, alike) + KINSHIP_WEIGHT * kinship, alike)

    def _traits_among(self, members: np.ndarray) -> tuple[Traits, list[Traits]]:
        """How rare a trait is depends on the nodes compared. They are seldom others than last time."""
        key, last = np.packbits(members).tobytes(), self._last
        if last is None or last[0] != key:
            words, *links = (
                Traits(nodes[members[nodes]], traits[members[nodes]], len(members))
                for nodes, traits in (self._words, *self._links)
            )
            last = self._last = key, words, links
        return last[1:]


def _scaled(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    return np.where(among, values, 0) / max(values.max(where=among, initial=0), 1e-9)
