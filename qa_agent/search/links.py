"""The graph without types, loops or repeated edges, and distances on it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from qa_agent.algorithms.arrays import distinct

UNREACHED = np.iinfo(np.int32).max
# A step through a busier node says next to nothing, and such steps would make the work quadratic.
HUB = 500


def spans(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In a compressed sparse table, the positions of these rows' entries, and how many each row has."""
    first = starts[rows]
    sizes = starts[rows + 1] - first
    return np.repeat(first - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum()), sizes


@dataclass(frozen=True, eq=False)
class Links:
    """Node u's links lead to ends[starts[u]:starts[u + 1]]. With no `reverse`, every link runs both ways."""

    starts: np.ndarray
    ends: np.ndarray
    reverse: "Links | None" = None

    @classmethod
    def between(cls, count: int, source: np.ndarray, target: np.ndarray) -> "Links":
        return cls(*_table(count, np.concatenate([source, target]), np.concatenate([target, source])))

    @classmethod
    def along(cls, count: int, source: np.ndarray, target: np.ndarray) -> "Links":
        return cls(*_table(count, source, target), cls(*_table(count, target, source)))

    @property
    def inward(self) -> "Links":
        return self.reverse or self

    @property
    def count(self) -> int:
        return len(self.starts) - 1

    @property
    def degrees(self) -> np.ndarray:
        return np.diff(self.starts)

    def hops(self, groups: list[np.ndarray]) -> np.ndarray:
        """For each of up to 32 groups of nodes, a row with every node's hops to the nearest member."""
        reached = np.zeros(self.count, np.uint32)
        for bit, group in enumerate(groups):
            reached[group] |= np.uint32(1 << bit)
        levels = list(self.waves(reached))
        hops = np.full((len(groups), self.count), UNREACHED, np.int32)
        if levels:
            nodes, bits = map(np.concatenate, zip(*levels, strict=True))
            level = np.repeat(np.arange(len(levels), dtype=np.int32), [len(frontier) for frontier, _ in levels])
            for bit, row in enumerate(hops):
                chosen = np.flatnonzero(bits & np.uint32(1 << bit) != 0)
                row[nodes[chosen]] = level[chosen]
        return hops

    def waves(self, reached: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Many breadth-first searches at once, a bit each. For each hop: the nodes reached, and their new bits."""
        frontier = np.flatnonzero(reached != 0)
        news, arriving = reached[frontier], np.zeros_like(reached)
        while len(frontier):
            yield frontier, news
            frontier = self._step(frontier, reached, arriving)
            news = arriving[frontier] & ~reached[frontier]
            reached[frontier] |= news

    def nearest(self, hops: np.ndarray, nodes: np.ndarray) -> np.ndarray:
        """For each node and each row of `hops`, the member of the group that lies downhill from it, or -1."""
        row, at = np.tile(np.arange(len(hops)), len(nodes)), np.repeat(nodes, len(hops))
        at[hops[row, at] == UNREACHED] = -1
        while len(moving := np.flatnonzero((at >= 0) & (hops[row, at] > 0))):
            edges, sizes = spans(self.inward.starts, at[moving])
            walker, onward = np.repeat(moving, sizes), self.inward.ends[edges]
            downhill = hops[row[walker], onward] < hops[row[walker], at[walker]]
            at[walker[downhill][::-1]] = onward[downhill][::-1]
        return at.reshape(len(nodes), len(hops))

    def _step(self, frontier: np.ndarray, reached: np.ndarray, arriving: np.ndarray) -> np.ndarray:
        """Pass the frontier's bits on, and give the nodes that get a new one.

        A large frontier is pulled from by every node. A tiny one, as on a long chain, must cost no pass over them all.
        """
        if (self.starts[frontier + 1] - self.starts[frontier]).sum() * 3 > len(self.ends) + 4 * self.count:
            linked = np.flatnonzero(self.inward.degrees != 0)
            arriving[linked] = np.bitwise_or.reduceat(reached.take(self.inward.ends), self.inward.starts[linked])
        else:
            edges, sizes = spans(self.starts, frontier)
            touched = self.ends[edges]
            np.bitwise_or.at(arriving, touched, np.repeat(reached[frontier], sizes))
            if len(touched) * 50 < self.count:
                return distinct(touched[arriving[touched] & ~reached[touched] != 0])
        return np.flatnonzero(arriving & ~reached != 0)


def _table(count: int, source: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    pairs = distinct((source.astype(np.int64) * count + target)[source != target])
    return np.searchsorted(pairs, np.arange(count + 1) * count), (pairs % max(count, 1)).astype(np.int32)
