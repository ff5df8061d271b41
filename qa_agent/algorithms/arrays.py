"""The graph's shape as arrays, read once for search and embeddings and kept until the graph changes."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from qa_agent import progress
from qa_agent.algorithms.array_files import load_arrays, save_arrays
from qa_agent.errors import UsageError
from qa_agent.graph.graph import Graph
from qa_agent.graph.identity import TRAITS, digest
from qa_agent.graph.labels import is_tool_label
from qa_agent.home import Home

VERSION = 1
BATCH = 20_000
_COLUMNS = ("ids", "digests", "label_set", "source", "target", "type")

# Lists cross the wire ten times faster than rows, and batches keep them small on the server.
_NUMBERS = f"MATCH (n) WITH id(n) AS number RETURN number / {BATCH} AS batch, collect(number) ORDER BY batch"
_NODES = f"""UNWIND $numbers AS number MATCH (n) WHERE id(n) = number
RETURN labels(n), collect(number), collect(elementId(n)), collect({TRAITS})"""
_EDGES = """UNWIND $numbers AS number MATCH (n)-[r]->(other) WHERE id(n) = number
RETURN type(r), collect(number), collect(id(other))"""


@dataclass(frozen=True, eq=False)
class GraphArrays:
    """Nodes are numbered from 0. There is one edge for each stored relationship, loops and repeats included."""

    fingerprint: str
    label_sets: tuple[tuple[str, ...], ...]
    types: tuple[str, ...]
    ids: np.ndarray
    digests: np.ndarray
    label_set: np.ndarray
    source: np.ndarray
    target: np.ndarray
    type: np.ndarray

    @classmethod
    def of(
        cls,
        count: int,
        source: Any,
        target: Any,
        type: Any = None,
        types: Sequence[str] = ("LINK",),
        label_set: Any = None,
        label_sets: Sequence[tuple[str, ...]] = (("Node",),),
    ) -> "GraphArrays":
        """A graph that is in no database."""
        return cls(
            "",
            tuple(label_sets),
            tuple(types),
            np.arange(count).astype("S"),
            np.zeros(count, np.int64),
            np.asarray(np.zeros(count) if label_set is None else label_set, np.int32),
            np.asarray(source, np.int32),
            np.asarray(target, np.int32),
            np.asarray(np.zeros(len(source)) if type is None else type, np.int32),
        )

    @property
    def count(self) -> int:
        return len(self.ids)

    @property
    def labels(self) -> list[str]:
        return sorted({label for labels in self.label_sets for label in labels})

    def id_of(self, node: int) -> str:
        return str(self.ids[node].decode())

    def ids_of(self, nodes: Any) -> list[str]:
        return [element_id.decode() for element_id in self.ids[nodes].tolist()]

    def positions(self, element_ids: Iterable[str]) -> np.ndarray:
        """Each element id's node, or -1."""
        return _find(self.ids, self._by_id, np.array([text.encode() for text in element_ids], "S"))

    def having(self, labels: Iterable[str]) -> np.ndarray:
        """A mask of the nodes with any of the labels, as a user typed them."""
        known, wanted = self.labels, set()
        for typed in labels:
            same = [typed] if typed in known else [name for name in known if name.casefold() == typed.casefold()]
            if not same:
                raise UsageError(f'No node has the label "{typed}". Choose from: {", ".join(known) or "none"}.')
            wanted.update(same)
        return np.array([not wanted.isdisjoint(label_set) for label_set in self.label_sets], bool)[self.label_set]

    def commonest_labels(self, nodes: np.ndarray) -> list[str]:
        """The labels of these nodes, the commonest first."""
        counts: Counter[str] = Counter()
        for labels, count in zip(self.label_sets, np.bincount(self.label_set[nodes]).tolist(), strict=False):
            counts.update(dict.fromkeys(labels, count))
        return [label for label, count in counts.most_common() if count]

    @cached_property
    def _by_id(self) -> np.ndarray:
        return np.argsort(self.ids)


def distinct(numbers: np.ndarray) -> np.ndarray:
    """Sorted. np.unique hashes first, which is ten times slower on millions of different numbers."""
    numbers = np.sort(numbers)
    return numbers[np.diff(numbers, prepend=-1) != 0]


def graph_size(graph: Graph) -> tuple[int, int]:
    """Nodes and relationships, with no scan."""
    nodes, edges = graph.read("RETURN COUNT { MATCH (n) }, COUNT { MATCH ()-[r]->() }").rows[0]
    return nodes, edges


def read_arrays(graph: Graph, home: Path) -> GraphArrays:
    # Taken first, so that a change during the read makes the cache stale.
    fingerprint = graph.fingerprint()
    path = Home(home).arrays(graph.login_key)
    if cached := load_arrays(path, version=VERSION, fingerprint=fingerprint):
        meta, columns = cached
        return GraphArrays(fingerprint, tuple(map(tuple, meta["label_sets"])), tuple(meta["types"]), **columns)
    arrays = _read(graph, fingerprint)
    meta = {"version": VERSION, "fingerprint": fingerprint, "label_sets": arrays.label_sets, "types": arrays.types}
    save_arrays(path, meta, **{name: getattr(arrays, name) for name in _COLUMNS})
    return arrays


def _read(graph: Graph, fingerprint: str) -> GraphArrays:
    nodes: list[tuple[np.ndarray, np.ndarray, np.ndarray, tuple[str, ...]]] = []
    edges: list[tuple[np.ndarray, np.ndarray, str]] = []
    # Within one transaction an id stays with its node.
    with graph.transaction(write=False) as transaction:
        batches = [np.array(numbers, np.int64) for _, numbers in transaction.run(_NUMBERS).rows]
        with progress.bar("Reading the graph", len(batches)) as advance:
            for batch in batches:
                parameters = {"numbers": batch.tolist()}
                for labels, numbers, ids, traits in transaction.run(_NODES, parameters).rows:
                    kept = tuple(sorted(label for label in labels if not is_tool_label(label)))
                    if kept or not labels:
                        digests = np.array([digest(labels, node_traits) for node_traits in traits], np.int64)
                        nodes.append((np.array(numbers, np.int64), np.array(ids, "S"), digests, kept))
                for name, sources, targets in transaction.run(_EDGES, parameters).rows:
                    edges.append((np.array(sources, np.int64), np.array(targets, np.int64), name))
                advance(1)
    return _assemble(fingerprint, nodes, edges)


def _assemble(fingerprint: str, nodes: list[Any], edges: list[Any]) -> GraphArrays:
    label_sets = {labels: place for place, labels in enumerate(sorted({part[3] for part in nodes}))}
    numbers = _joined([part[0] for part in nodes], np.int64)
    order = np.argsort(numbers)
    numbers, in_order = numbers[order], np.arange(len(order))
    kept = []
    for sources, targets, name in edges:
        source, target = _find(numbers, in_order, sources), _find(numbers, in_order, targets)
        if (inside := (source >= 0) & (target >= 0)).any():
            kept.append((source[inside], target[inside], name))
    types = {name: place for place, name in enumerate(sorted({part[2] for part in kept}))}
    return GraphArrays(
        fingerprint,
        tuple(label_sets),
        tuple(types),
        ids=_joined([part[1] for part in nodes], "S1")[order],
        digests=_joined([part[2] for part in nodes], np.int64)[order],
        label_set=_joined([np.full(len(part[0]), label_sets[part[3]], np.int32) for part in nodes], np.int32)[order],
        source=_joined([part[0] for part in kept], np.int32),
        target=_joined([part[1] for part in kept], np.int32),
        type=_joined([np.full(len(part[0]), types[part[2]], np.int32) for part in kept], np.int32),
    )


def _joined(parts: list[np.ndarray], kind_if_empty: Any) -> np.ndarray:
    return np.concatenate(parts) if parts else np.empty(0, kind_if_empty)


def _find(values: np.ndarray, order: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    if not len(values):
        return np.full(len(wanted), -1, np.int32)
    places = order[np.searchsorted(values, wanted, sorter=order).clip(max=len(values) - 1)]
    return np.where(values[places] == wanted, places, -1).astype(np.int32)
