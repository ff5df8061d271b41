"""What a graph says about a pair of nodes: their vectors, the paths between them, their degrees and labels."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from qa_agent.embed import methods, paths, rules
from qa_agent.embed.holdout import Relation, pair_keys
from qa_agent.embed.recipe import Recipe
from qa_agent.embed.rng import seeded_state
from qa_agent.embed.walks import walk

CHUNK = 10_000
MOST_COSINES = 2_000_000_000


class Evidence:
    def __init__(self, relation: Relation, recipe: Recipe, ranks: np.ndarray) -> None:
        self.relation, self.recipe, self.graph = relation, recipe, relation.graph
        self.steps = paths.steps_of(relation, ranks)

    @cached_property
    def vectors(self) -> np.ndarray:
        return methods.learn(self.graph, self.recipe).table(self.graph.count)

    def features(self, pairs: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        """A row for each pair. No column depends on the vectors' axes, so a model carries over to other vectors."""
        return np.concatenate(
            [self._features(part, shapes) for part in np.split(pairs, range(CHUNK, len(pairs), CHUNK))]
        )

    def degrees(self, pairs: np.ndarray) -> np.ndarray:
        """For each end: its links of the type, out and in, and all its edges."""
        return np.column_stack([degree[pairs] for degree in (self._out, self._in, np.diff(self.steps.start))])

    def candidates(self, heads: np.ndarray, tails: np.ndarray, per_head: int) -> np.ndarray:
        """Unlinked pairs worth scoring: for each head, about `per_head` tails that are near by walks or by vectors."""
        if len(tails) <= per_head:
            pairs = np.column_stack([heads.repeat(len(tails)), np.tile(tails, len(heads))])
        else:
            found = [self._met(heads, tails, per_head)]
            if len(heads) * len(tails) <= MOST_COSINES:
                found.append(self._nearest(heads, tails, per_head // 2))
            pairs = np.concatenate(found)
        pairs = pairs[self.relation.unlinked(pairs)]
        return pairs[np.unique(pair_keys(pairs), return_index=True)[1]].astype(np.int32)

    def _met(self, heads: np.ndarray, tails: np.ndarray, per_head: int) -> np.ndarray:
        walks = walk(rules.subgraph(self.graph), heads.repeat(4 * per_head), 4, seeded_state(self.recipe.seed))
        pairs = np.column_stack([walks[:, 0].repeat(3), walks[:, 1:].ravel()])
        pairs = pairs[np.isin(pairs[:, 1], tails)]
        pairs = pairs[self.relation.unlinked(pairs)]
        met = csr_array((np.ones(len(pairs)), pairs.T), (self.graph.count,) * 2)
        head = np.arange(self.graph.count).repeat(np.diff(met.indptr))
        oftenest = met.indices[np.lexsort((-met.data, head))]
        return np.column_stack([head, oftenest])[np.arange(len(head)) - met.indptr[head] < per_head - per_head // 2]

    def _nearest(self, heads: np.ndarray, tails: np.ndarray, per_head: int) -> np.ndarray:
        targets, step, found = self._units[tails].T, 1 + 4_000_000 // len(tails), []
        for at in range(0, len(heads), step):
            part = heads[at : at + step]
            cosines = self._units[part] @ targets
            cosines[self._either_way[part][:, tails].nonzero()] = -2
            found.append(np.argpartition(cosines, -per_head, axis=1)[:, -per_head:])
        return np.column_stack([heads.repeat(per_head), tails[np.concatenate(found).ravel()]])

    def _features(self, pairs: np.ndarray, shapes: np.ndarray) -> np.ndarray:
        head, tail = pairs.T
        counts, weights = paths.count_paths(self.steps, pairs, shapes)
        a, b = self._units[head], self._units[tail]
        cosine = _dots(a, b)
        theirs = [_unit(self._either_way[end] @ self._units) for end in (head, tail)]
        by_vectors = [
            cosine,
            cosine * self._lengths[head] * self._lengths[tail],
            self._lengths[head],
            self._lengths[tail],
        ]
        # Is each end like the nodes that the other is linked to already?
        by_company = [_dots(theirs[0], b), _dots(theirs[1], a), _dots(*theirs)]
        amounts = np.column_stack([self.degrees(pairs), counts.sum(axis=1), 10 * weights.sum(axis=1), 10 * weights])
        return np.column_stack([*by_vectors, *by_company, self._label_fit(head, tail), np.log1p(amounts)]).astype("f4")

    def _label_fit(self, head: np.ndarray, tail: np.ndarray) -> np.ndarray:
        """How much more often than by chance the type joins these two labels."""
        kind, joined = self._kinds
        expected = joined.sum(axis=1)[kind[head]] * joined.sum(axis=0)[kind[tail]] / joined.sum()
        return np.log((joined[kind[head], kind[tail]] + 1) / (expected + 1))

    @cached_property
    def _kinds(self) -> tuple[np.ndarray, np.ndarray]:
        kind, labels = rules.kinds(self.graph)
        links = self.relation.links
        return kind, csr_array((np.ones(len(links)), kind[links].T), (len(labels),) * 2).toarray()

    @cached_property
    def _lengths(self) -> np.ndarray:
        return np.sqrt(_dots(self.vectors, self.vectors))

    @cached_property
    def _units(self) -> np.ndarray:
        return _unit(self.vectors)

    @cached_property
    def _either_way(self) -> csr_array:
        links = self.relation.links
        return csr_array((np.ones(2 * len(links), "f4"), np.r_[links, links[:, ::-1]].T), (self.graph.count,) * 2)

    @cached_property
    def _out(self) -> np.ndarray:
        return np.bincount(self.relation.links[:, 0], minlength=self.graph.count)

    @cached_property
    def _in(self) -> np.ndarray:
        return np.bincount(self.relation.links[:, 1], minlength=self.graph.count)


def _dots(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", a, b)


def _unit(rows: np.ndarray) -> np.ndarray:
    return rows / np.sqrt(_dots(rows, rows)).clip(min=1e-12)[:, None]
