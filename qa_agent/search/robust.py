"""A vote over plausible completions of the graph, in each of which some nodes have their lost words back."""

from dataclasses import fields
from functools import cache
from importlib import import_module
from types import ModuleType

import numpy as np

from qa_agent import progress
from qa_agent.search.exact import FAR, Exact, Ranking, best, closeness, stored_hops
from qa_agent.search.gaps import Gap, find_gaps
from qa_agent.search.index import Index
from qa_agent.search.links import Links

WORLDS = 64
ALL_WORLDS = ~np.uint64(0)
DRAWS = 512
SOFTNESS = 0.25
FULL_VOTE = 2**44
MOST_HEAD_START = 2


class Robust:
    def __init__(self, index: Index, learnt: dict[str, np.ndarray]) -> None:
        self.index, self._searched = index, False
        self.gaps = {
            field: Gap(**{part.name: learnt[f"{field}.{part.name}"] for part in fields(Gap)})
            for field in learnt["fields"].tolist()
        }

    @staticmethod
    def learn(index: Index) -> dict[str, np.ndarray]:
        found = find_gaps(index)
        learnt = {"fields": np.array([field for field, _, _ in found], np.int32)}
        if found:
            with progress.bar("Learning what the missing text may have said", len(found)) as advance:
                from qa_agent.search.fitting import fit_gap

                for field, visible, bare in found:
                    gap = fit_gap(index, field, visible, bare)
                    learnt |= {f"{field}.{name}": part for name, part in vars(gap).items()}
                    advance(1)
        return learnt

    def rank(self, words: list[int], links: Links, allowed: np.ndarray, top: int) -> Ranking:
        chances, gap = self._chances(words)
        if gap is None or not allowed.any():
            return Exact(self.index).rank(words, links, allowed, top)
        loops = self._loops()

        # Nearness is the hops saved against the horizon, in units that let all the words share a byte.
        room = 255 // len(words)
        horizon = min(FAR, room - MOST_HEAD_START)
        unit = room // (horizon + MOST_HEAD_START)
        worth = unit * np.arange(horizon, 0, -1, dtype=np.uint64)
        head_start = np.minimum(gap.shortcuts * np.log1p(links.inward.degrees), MOST_HEAD_START) * unit * len(words)
        steps = (head_start * 8).astype(np.intp)
        nearness = _dithered().take(steps, axis=0)
        for word, chance in zip(words, chances, strict=True):
            sources = _worlds(chance, gap.steadiness, seed=word)
            sources[self.index.holders_of(word)] = ALL_WORLDS
            loops.spread(links, sources, worth, nearness.view(np.uint64))

        hops = stored_hops(self.index, words, links)
        votes = _votes(loops, nearness, np.flatnonzero(allowed), top, unit, SOFTNESS * len(words) ** 0.5)
        # No guess outranks a node that holds every word.
        nodes = best(votes + 2 * ~hops.any(axis=0), allowed, top)
        saved = (nearness[nodes] - _dithered()[steps[nodes]]).mean(axis=1) / unit / len(words)
        order = best(saved, saved > 0, top)
        return Ranking(nodes[order], closeness(horizon - saved[order]), hops, chances)

    def _loops(self) -> ModuleType:
        first, self._searched = not self._searched, True
        return import_module("qa_agent.search.plain_kernels" if first else "qa_agent.search.kernels")

    def _chances(self, words: list[int]) -> tuple[np.ndarray, Gap | None]:
        """A row for each word, and the gap in which most of their holders were lost."""
        chances = np.zeros((len(words), self.index.links.count), np.float32)
        lost = dict.fromkeys(self.gaps, 0.0)
        for field, gap in self.gaps.items():
            for word, row in zip(words, chances, strict=True):
                if len(holders := self.index.holders_of(word, field)):
                    found = gap.chances(holders)
                    row[gap.bare] += found * (1 - row[gap.bare])
                    lost[field] += found.sum()
        # Below this, no world would differ from the graph as it is.
        field = max((field for field in lost if lost[field] >= 1 / WORLDS), key=lost.__getitem__, default=None)
        return chances, None if field is None else self.gaps[field]


def _worlds(chances: np.ndarray, steadiness: float, seed: int) -> np.ndarray:
    """For each node, a bit for each world in which it holds the word: about 64 times its chance."""
    random = np.random.default_rng(seed)
    counts = np.diff((np.cumsum(chances, dtype=float) * WORLDS + random.random()).astype(np.int64), prepend=0)
    nodes = np.flatnonzero(counts != 0)
    masks = _masks(steadiness)[random.integers(DRAWS, size=len(nodes)), np.minimum(counts[nodes], WORLDS)]
    # Turned, so that each word has its own rich and poor worlds.
    turn = int(random.integers(1, WORLDS))
    worlds = np.zeros(len(chances), np.uint64)
    worlds[nodes] = masks << turn | masks >> (WORLDS - turn)
    return worlds


@cache
def _masks(steadiness: float) -> np.ndarray:
    """Random sets of 0 to 64 worlds. Lost holders come in clumps, so some worlds get many and some almost none."""
    random = np.random.default_rng(0)
    order = np.argsort(random.exponential(size=(DRAWS, WORLDS)) / random.gamma(steadiness, size=WORLDS), axis=1)
    return np.pad(np.cumsum(np.uint64(1) << order.astype(np.uint64), axis=1), ((0, 0), (1, 0)))


@cache
def _dithered() -> np.ndarray:
    """Row i holds a whole number for each world, and their mean is i / 8."""
    return ((np.arange(8 * 255)[:, None] + np.arange(WORLDS) % 8) // 8).astype(np.uint8)


def _votes(
    loops: ModuleType, nearness: np.ndarray, nodes: np.ndarray, top: int, unit: int, softness: float
) -> np.ndarray:
    """The share of worlds in which each node is among the top, ties included. A near miss counts for a little."""
    counts = np.zeros((256, WORLDS), np.int64)
    loops.tally(nearness, nodes, counts)
    last = (np.cumsum(counts[::-1], axis=0) >= min(top, len(nodes))).sum(axis=0) - 1
    hops_short = (last - np.arange(256)[:, None]) / unit - 0.5
    # Whole numbers, so that the sum does not depend on how it is taken.
    votes = np.zeros(len(nearness), np.int64)
    loops.vote(
        nearness, nodes, (FULL_VOTE / (1 + np.exp(np.minimum(hops_short / softness, 50)))).astype(np.int64), votes
    )
    return votes / (FULL_VOTE * WORLDS)
