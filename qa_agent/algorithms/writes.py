"""The only writes to a user's graph: our own `qa_` properties on nodes, and on request a vector index."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qa_agent import progress
from qa_agent.algorithms.ledger import Ledger, Record
from qa_agent.algorithms.vector_index import create_index, drop_index, indexed
from qa_agent.errors import QaError, Refused, UsageError
from qa_agent.files import private_folder
from qa_agent.graph.graph import Graph, Transaction
from qa_agent.graph.identity import EACH, EMBEDDING, OURS, SEARCH_RANK, SEARCH_SCORE, SEARCH_VECTOR, TRAITS, digest
from qa_agent.home import Home

if TYPE_CHECKING:
    import numpy as np

    from qa_agent.algorithms.arrays import GraphArrays

__all__ = ["EMBEDDING", "SEARCH_RANK", "SEARCH_SCORE", "SEARCH_VECTOR", "Record", "Stored", "Writer", "Written"]

# Sizes are counted in numbers, and a node's own overhead in a transaction is about that of 128.
NODE_SIZE = 128
BATCH_SIZE = 640_000
TRANSACTION_SIZE = 8_000_000
REMOVALS = 5_000


@dataclass(frozen=True)
class Written:
    names: tuple[str, ...]
    count: int
    skipped: int
    indexed_labels: tuple[str, ...] = ()

    def __str__(self) -> str:
        text = f"Stored {' and '.join(self.names)} on {self.count:,} nodes."
        if self.skipped:
            text += f" {self.skipped:,} more were changed or deleted meanwhile: run this again to cover them."
        if self.indexed_labels:
            text += f" The vector index covers {', '.join(self.indexed_labels)}."
        return text


@dataclass(frozen=True)
class Stored:
    """One of our properties, as the graph holds it now. It has no record if it was written from another home."""

    name: str
    nodes: int
    indexed: bool
    record: Record | None


class Writer:
    def __init__(self, graph: Graph, home: Path) -> None:
        self.graph = graph
        self._ledger = Ledger(Home(home).writes(graph.key))

    def record(self, name: str) -> Record | None:
        return self._ledger.get(name)

    def is_unfinished(self, name: str) -> bool:
        """Whether the last write was cut short, so that only some nodes have their values."""
        record = self.record(name)
        return record is not None and not record.finished

    def stored(self) -> list[Stored]:
        counts = ", ".join(f"count(n.{name})" for name in OURS)
        nodes = self.graph.read(f"MATCH (n) RETURN {counts}", timeout=0).rows[0]
        indexes = indexed(self.graph)
        return [
            Stored(name, count, name in indexes, self.record(name))
            for name, count in zip(OURS, nodes, strict=True)
            if count or name in indexes
        ]

    def check(self, arrays: "GraphArrays", names: Iterable[str], vector_index: bool = False) -> None:
        """Try the write and take it back, so that an account that may not write is found out before long work."""
        names = check_ours(names)
        with self.graph.transaction() as transaction:
            settings = ", ".join(f"n.{name} = 0" for name in names)
            transaction.run(f"{EACH} SET {settings}", {"ids": arrays.ids_of(slice(1))})
            transaction.rollback()
        if vector_index and arrays.labels:
            create_index(self.graph, names[0], arrays.labels[:1], 1, trial=True)

    def replace(
        self,
        arrays: "GraphArrays",
        nodes: "np.ndarray",
        columns: Mapping[str, "np.ndarray"],
        origin: str,
        details: Mapping[str, Any] | None = None,
        vector_index: bool = False,
    ) -> Written:
        """Give these nodes the values, a number or a vector each, and take the old values off every node.

        Old and new values never stand together. A write that fits in one transaction happens whole or not at all.
        A larger one removes the old values first, and its record says that it is unfinished until the last batch.
        """
        import numpy as np

        names = check_ours(columns)
        if not all(np.isfinite(column.sum(dtype=float)) for column in columns.values()):
            raise QaError(f"Some values of {' and '.join(names)} are not finite, so none were stored.")
        size = NODE_SIZE + sum(column[:1].size for column in columns.values())
        step = max(1, BATCH_SIZE // size)
        batches = [slice(start, start + step) for start in range(0, len(nodes), step)]
        record = Record(origin, time.time(), False, dict(details or {}))
        count = 0
        with self._alone(), progress.bar(f"Storing {' and '.join(names)}", len(batches)) as advance:
            old = self._holders(names)
            if max(len(nodes), len(old)) * size <= TRANSACTION_SIZE:
                with self.graph.transaction() as transaction:
                    kept: set[str] = set()
                    for batch in batches:
                        kept.update(_store(transaction, arrays, nodes, columns, batch))
                        advance(1)
                    _remove(transaction, names, [element_id for element_id in old if element_id not in kept])
                    # If we are killed during the commit, we cannot know whose values the graph holds.
                    self._note(names, record)
                count = len(kept)
            else:
                self._note(names, record)
                self._clear(names, old)
                for batch in batches:
                    with self.graph.transaction() as transaction:
                        count += len(_store(transaction, arrays, nodes, columns, batch))
                    advance(1)
            self._note(names, replace(record, finished=True))
            labels = self._index(arrays, nodes, columns, vector_index)
        return Written(names, count, len(nodes) - count, labels)

    def undo(self, names: Iterable[str] = OURS) -> int:
        """Remove the properties and their index. Returns how many nodes had one."""
        names = check_ours(names)
        with self._alone():
            old = self._holders(names)
            for name in indexed(self.graph).intersection(names):
                drop_index(self.graph, name)
            if len(old) > REMOVALS:
                with self.graph.transaction() as transaction:
                    _remove(transaction, names, old[:1])
                    transaction.rollback()
                self._note(names, Record("writes undo", time.time(), False))
            self._clear(names, old)
            for name in names:
                self._ledger.forget(name)
        return len(old)

    def vectors(self, name: str) -> tuple[list[str], "np.ndarray"]:
        """The element ids of the nodes that hold the vector, and a row for each."""
        import numpy as np

        if (record := self.record(name)) and not record.finished:
            raise Refused(f"The last write of {name} ({record.origin}) did not finish. Run it again.")
        holders, ids = self._holders(check_ours([name])), []
        parts: list[np.ndarray] = []
        for start in range(0, len(holders), REMOVALS):
            cypher = f"{EACH} AND n.{name} IS NOT NULL RETURN collect($ids[i]), collect(n.{name})"
            found, vectors = self.graph.read(cypher, {"ids": holders[start : start + REMOVALS]}, timeout=0).rows[0]
            ids += found
            try:
                parts.append(np.array(vectors, np.float32).reshape(len(found), parts[0].shape[1] if parts else -1))
            except (ValueError, TypeError):
                raise QaError(f"The values of {name} are not vectors of one length. Store them again.") from None
        return ids, np.concatenate(parts) if parts else np.empty((0, 0), np.float32)

    def _holders(self, names: Sequence[str]) -> list[str]:
        has_any = " OR ".join(f"n.{name} IS NOT NULL" for name in names)
        cypher = f"MATCH (n) WHERE {has_any} RETURN id(n) / 20000 AS batch, collect(elementId(n))"
        return [element_id for _, ids in self.graph.read(cypher, timeout=0).rows for element_id in ids]

    def _clear(self, names: Sequence[str], ids: list[str]) -> None:
        for start in range(0, len(ids), REMOVALS):
            with self.graph.transaction() as transaction:
                _remove(transaction, names, ids[start : start + REMOVALS])

    def _note(self, names: Sequence[str], record: Record) -> None:
        for name in names:
            self._ledger.put(name, record)

    def _index(
        self, arrays: "GraphArrays", nodes: "np.ndarray", columns: Mapping[str, "np.ndarray"], wanted: bool
    ) -> tuple[str, ...]:
        """An index that was asked for earlier is built again, since the vectors' length or labels may have changed."""
        for name, column in columns.items():
            if column.ndim == 2 and (wanted or name in indexed(self.graph)):
                drop_index(self.graph, name)
                return create_index(self.graph, name, arrays.commonest_labels(nodes), column.shape[1])
        return ()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        from filelock import FileLock, Timeout

        try:
            with FileLock(private_folder(self._ledger.folder) / "lock", timeout=0, mode=0o600):
                yield
        except Timeout:
            raise QaError(f"Another qa-agent is writing to {self.graph.name}. Try again when it has ended.") from None


def check_ours(names: Iterable[str]) -> tuple[str, ...]:
    names = tuple(names)
    for name in names:
        if name not in OURS:
            raise UsageError(f'"{name}" is not a property that qa-agent writes. Choose from: {", ".join(OURS)}.')
    return names


def _remove(transaction: Transaction, names: Sequence[str], ids: list[str]) -> None:
    if ids:
        transaction.run(f"{EACH} REMOVE {', '.join(f'n.{name}' for name in names)}", {"ids": ids})


def _store(
    transaction: Transaction,
    arrays: "GraphArrays",
    nodes: "np.ndarray",
    columns: Mapping[str, "np.ndarray"],
    batch: slice,
) -> list[str]:
    """Write to the nodes that are still the ones that were read. Until the transaction ends, no id changes hands."""
    from qa_agent.algorithms.float_text import vector_texts

    ids, digests = arrays.ids_of(nodes[batch]), arrays.digests[nodes[batch]].tolist()
    now = transaction.run(f"{EACH} RETURN labels(n), collect(i), collect({TRAITS})", {"ids": ids}).rows
    same = sorted(
        place
        for labels, places, traits in now
        for place, node_traits in zip(places, traits, strict=True)
        if digest(labels, node_traits) == digests[place]
    )
    parameters: dict[str, Any] = {"ids": [ids[place] for place in same]}
    clauses = []
    for name, column in columns.items():
        values = column[batch][same]
        if values.ndim == 1:
            parameters[name] = values.tolist()
            clauses.append(f"SET n.{name} = ${name}[i]")
        else:
            parameters[name] = vector_texts(values.astype("float32"))
            # The procedure stores 32-bit floats, which take half the room.
            clauses.append(f"CALL db.create.setNodeVectorProperty(n, '{name}', toFloatList(split(${name}[i], ',')))")
    transaction.run(f"{EACH} {' WITH n, i '.join(clauses)}", parameters)
    return list(parameters["ids"])
