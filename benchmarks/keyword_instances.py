"""Damaged graphs with their queries and gold answers: the paper's own, and ones made here in the same way."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.files import read_lines
from qa_agent.search.index import Index
from qa_agent.search.links import Links

TOP = 100
DAMAGE = ((30, 0), (70, 0), (30, 30), (50, 30), (70, 30), (50, 50))
"""Per cent of nodes without keywords, and of edges missing."""
LENGTHS = (3, 9)
QUERIES = 100


@dataclass(frozen=True)
class Query:
    words: list[str]
    gold: set[int]


@dataclass(frozen=True)
class Damaged:
    """All that a method may see."""

    texts: list[str | None]
    edges: np.ndarray
    directed: bool = False

    def links(self) -> Links:
        return (Links.along if self.directed else Links.between)(len(self.texts), *self.edges.T)

    def index(self) -> Index:
        arrays = GraphArrays.of(len(self.texts), *self.edges.T)
        return Index.build(arrays, ((node, "text", text) for node, text in enumerate(self.texts) if text))


class Dataset:
    def __init__(self, folder: Path, arrows: bool = True, seed: int = 2027) -> None:
        self.folder, self.seed = folder, seed
        self.released = (folder / "released").is_dir()
        self.arrows = arrows and (folder / "arcs.tsv.gz").exists()
        self.keywords = [_numbers(line)[1:] for line in read_lines(folder / "keywords.tsv.gz")]
        self.edges = _table(folder / "edges.tsv.gz")

    def damaged(self, bare: int, missing: int) -> Damaged:
        edges, random = self.edges, np.random.default_rng([self.seed, bare, missing])
        if self.released:
            hidden = set(_table(self.folder / f"released/hidden_nodes_{bare}.txt.gz").ravel().tolist())
            edges = _table(self.folder / f"released/edges_{missing}.tsv.gz") if missing else edges
        else:
            hidden = set(random.permutation(len(self.keywords))[: len(self.keywords) * bare // 100].tolist())
            edges = random.permutation(edges)[len(edges) * missing // 100 :]
        texts = [None if node in hidden else " ".join(_words(held)) for node, held in enumerate(self.keywords)]
        # The authors' files of surviving edges have no directions, so only the undamaged edges have them.
        if self.arrows and not missing:
            return Damaged(texts, _table(self.folder / "arcs.tsv.gz"), directed=True)
        return Damaged(texts, edges)

    def queries(self, length: int) -> list[Query]:
        if not self.released:
            return list(self._drawn(length))
        lines = (line.split("\t") for line in read_lines(self.folder / f"released/test_{length}.tsv.gz"))
        return [Query(_words(_numbers(words)), set(_numbers(gold))) for words, gold in lines]

    def _drawn(self, length: int) -> Iterator[Query]:
        """Words drawn evenly from the vocabulary. Gold is the whole graph's cheapest nodes, with all their ties."""
        count, random = len(self.keywords), np.random.default_rng([self.seed, length])
        one_way = sparse.csr_array((np.ones(len(self.edges)), tuple(self.edges.T)), shape=(count, count))
        graph = one_way + one_way.T
        holders: dict[int, list[int]] = {}
        for node, held in enumerate(self.keywords):
            for word in held:
                holders.setdefault(word, []).append(node)
        for _ in range(QUERIES):
            words = random.choice(sorted(holders), length, replace=False).tolist()
            hops = [dijkstra(graph, indices=holders[word], min_only=True, unweighted=True) for word in words]
            cost = np.minimum(hops, count).sum(axis=0)
            yield Query(_words(words), set(np.flatnonzero(cost <= np.sort(cost)[TOP - 1]).tolist()))


def _words(numbers: list[int]) -> list[str]:
    return [f"w{number}" for number in numbers]


def _numbers(line: str) -> list[int]:
    return [int(number) for number in line.split()]


def _table(path: Path) -> np.ndarray:
    return np.loadtxt(path, np.int32, ndmin=2)
