"""Hiding some links of a type, and drawing pairs that are not linked, to train and test a predictor on."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import minimum_spanning_tree

from qa_agent.algorithms.arrays import GraphArrays, distinct
from qa_agent.embed.rules import keep_edges

ATTEMPTS = 20
# A type is taken to allow a node one link if this share of at least so many linked nodes have no more.
FUNCTIONAL_SHARE = 0.98
FUNCTIONAL_NODES = 10


def pair_keys(pairs: np.ndarray) -> np.ndarray:
    """One number for each pair of nodes, the same for a pair and its mirror."""
    return pairs.min(axis=1).astype(np.int64) << 32 | pairs.max(axis=1)


@dataclass(frozen=True, eq=False)
class Relation:
    """One relationship type in a graph that has no loops."""

    graph: GraphArrays
    type: int

    @cached_property
    def stored(self) -> np.ndarray:
        chosen = self.graph.type == self.type
        return np.column_stack([self.graph.source[chosen], self.graph.target[chosen]])

    @cached_property
    def links(self) -> np.ndarray:
        """One row for each linked pair, however often and in whichever directions it is stored."""
        shuffled = np.random.default_rng(0).permutation(self.stored)
        return shuffled[np.unique(pair_keys(shuffled), return_index=True)[1]]

    @cached_property
    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """The nodes that could start such a link, and end one: connected, and labelled like one that does."""
        graph = self.graph
        connected = np.bincount(np.r_[graph.source, graph.target], minlength=graph.count) > 0
        heads, tails = (np.isin(graph.label_set, distinct(graph.label_set[end])) for end in self.stored.T)
        return np.flatnonzero(heads & connected), np.flatnonzero(tails & connected)

    @cached_property
    def link_counts(self) -> np.ndarray:
        """Two rows: for each node, how many different nodes it starts such a link to, and ends one from."""
        pairs = np.unique(self.stored, axis=0)
        return np.stack([np.bincount(end, minlength=self.graph.count) for end in pairs.T])

    @cached_property
    def functional(self) -> np.ndarray:
        """Two masks: the nodes whose labels allow them to start only one such link, and to end only one."""
        label_set, kinds = self.graph.label_set, len(self.graph.label_sets)
        masks = []
        for counts in self.link_counts:
            linked, single = np.bincount(label_set, counts > 0, kinds), np.bincount(label_set, counts == 1, kinds)
            masks.append(((linked >= FUNCTIONAL_NODES) & (single >= FUNCTIONAL_SHARE * linked))[label_set])
        return np.stack(masks)

    @cached_property
    def pairs_off(self) -> bool:
        """Whether no node has two partners, as in a marriage, which may be stored in either direction."""
        return len(self.links) >= FUNCTIONAL_NODES and len(distinct(self.links.ravel())) == self.links.size

    def open_ends(self, whole: "Relation") -> tuple[np.ndarray, np.ndarray]:
        """The `ends` that have room for another link, by the limits that the whole graph shows."""
        full = whole.functional & (self.link_counts > 0)
        if whole.pairs_off:
            full[:] = self.link_counts.any(axis=0)
        heads, tails = self.ends
        return heads[~full[0, heads]], tails[~full[1, tails]]

    def unlinked(self, pairs: np.ndarray) -> np.ndarray:
        """A mask of the pairs of two different nodes with no such link, either way."""
        keys = pair_keys(pairs)
        known = self._keys[np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)] == keys
        return ~known & (pairs[:, 0] != pairs[:, 1])

    def negatives(self, heads: np.ndarray, tails: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """Up to `count` unlinked pairs. A node listed twice is drawn twice as often."""
        found = np.empty((0, 2), np.int32)
        for _ in range(ATTEMPTS):
            pairs = np.column_stack([random.choice(heads, count), random.choice(tails, count)]).astype(np.int32)
            found = np.r_[found, pairs[self.unlinked(pairs)]]
            if len(found) >= count:
                break
        return found[:count]

    def random_negatives(self, count: int, random: np.random.Generator) -> np.ndarray:
        return self.negatives(*self.ends, count, random)

    def matched_negatives(self, links: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
        """The links' own ends, paired anew, so that how well connected a node is gives almost nothing away."""
        return self.negatives(links[:, 0], links[:, 1], count, random)

    @cached_property
    def _keys(self) -> np.ndarray:
        return pair_keys(self.links)


class Split(NamedTuple):
    rest: Relation
    hidden: np.ndarray


def hold_out(relation: Relation, share: float, random: np.random.Generator) -> Split:
    """Hide up to this share of the links, each with its mirror and repeats, and cut no node off from the rest."""
    graph, links = relation.graph, relation.links
    edges, of_type = np.column_stack([graph.source, graph.target]), graph.type == relation.type
    # Other types stay in any case, so the forest takes them first.
    pairs = np.r_[edges[~of_type], links]
    costs = np.r_[np.ones((~of_type).sum()), 2 + random.random(len(links))]
    first = np.unique(pair_keys(pairs), return_index=True)[1]
    tree = minimum_spanning_tree(coo_array((costs[first], pairs[first].T), (graph.count, graph.count))).tocoo()
    needed = pair_keys(np.column_stack(tree.coords)[tree.data > 1])
    hidden = random.permutation(links[~np.isin(pair_keys(links), needed)])[: round(share * len(links))]
    gone = of_type & np.isin(pair_keys(edges), pair_keys(hidden))
    return Split(Relation(keep_edges(graph, ~gone), relation.type), hidden)
