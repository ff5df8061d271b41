"""Keeps a graph's knowledge current: indexes when it must, learns vocabulary, and stays in step with the bank."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qa_agent import progress
from qa_agent.errors import QaError, UsageError
from qa_agent.files import private_folder, shipped, write_whole
from qa_agent.graph import Graph, open_bank
from qa_agent.index.freshness import shape
from qa_agent.index.graph_index import GraphIndex, assembled
from qa_agent.index.store import IndexStore, Snapshot, modified
from qa_agent.secrecy import looks_secret
from qa_agent.settings import Settings
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, entries, merged

if TYPE_CHECKING:
    from qa_agent.bank.pairs import Pair
    from qa_agent.models import Model


@dataclass
class Indexed:
    """What `index` did. `failures` names each piece of vocabulary that did not come."""

    labels: int
    edges: int
    pairs: int = 0
    entries: int = 0
    calls: int = 0
    dropped: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)


class Indexer:
    def __init__(self, graph: Graph, settings: Settings) -> None:
        self.graph, self.settings = graph, settings
        self.definitions = settings.definitions
        self.shelf = IndexStore(settings.home, graph.key)
        self._key = graph.name.lower()  # In the bank, a graph is the same whoever logs in to it.
        self._lock = threading.RLock()
        self._stamp: object = None
        self._snapshot: Snapshot | None = None
        self._known: GraphIndex | None = None
        self._same_shape: tuple[str, str] | None = None

    def current(self, unfit: Snapshot | None = None) -> tuple[GraphIndex, bool]:
        """The knowledge, and whether the graph has changed since it was indexed. An `unfit` snapshot is replaced."""
        fingerprint = self.graph.fingerprint()

        def serves(snapshot: Snapshot | None) -> bool:
            if snapshot is None or (unfit and snapshot.built == unfit.built):
                return False
            return not self._outdated(snapshot, fingerprint)

        with self._lock:
            if not (serves(self._shelved()) and (known := self._knowledge())):
                with self.shelf.locked():
                    snapshot = self._shelved()  # Another process may have just built it.
                    if snapshot is None or not serves(snapshot):
                        progress.tell(f"Indexing {self.graph.name}.")
                        snapshot = self.shelf.build(self.graph)
                    if self.shelf.learnt() is None:
                        self.shelf.keep(*self._gathered(snapshot))
                    known = self._read_back()
            return known, known.snapshot.fingerprint != fingerprint

    def learnt(self) -> Vocabulary:
        """The vocabulary without the user's definitions."""
        return (self.shelf.learnt() or ({}, {}))[0]

    def hidden_names(self) -> frozenset[str]:
        """The names that the definitions hide. With no definitions there is no need to index."""
        if not self.definitions:
            return frozenset()
        with self._lock:
            self._shelved()
            return (self._known or self.current()[0]).hidden_names

    def hiding(self) -> Callable[[str], bool]:
        """Whether a property's name is hidden, as far as can be told without indexing."""
        with self._lock:
            snapshot = self._shelved()
        secrets = {name for owner in snapshot.catalog.owners.values() for name in owner.hidden} if snapshot else set()
        if not self.definitions:
            return lambda name: name in secrets or looks_secret(name)
        from qa_agent.vocabulary.definitions import Source

        source = Source(self.definitions)
        return lambda name: name in secrets or looks_secret(name) or source.hides(name)

    def index(self, model: "Model | None" = None, vocabulary: Path | None = None) -> Indexed:
        from qa_agent.bank.pairs import answered_pairs
        from qa_agent.vocabulary.importing import imported

        with self._lock, self.shelf.locked():
            snapshot = self.shelf.build(self.graph)
            learnt, approved = self._gathered(snapshot)
            report = Indexed(len(snapshot.catalog.labels), len(snapshot.catalog.edges))
            if vocabulary:
                learnt, report.dropped = imported(vocabulary, snapshot.catalog, learnt)
            self.shelf.keep(learnt, approved)
            if model:
                learnt = self._taught(model, learnt, approved, report)
            known = self._read_back()
            pairs = answered_pairs(self.graph, known.catalog, known.vocabulary)
            self._publish(pairs, learnt, known.approved)
            report.pairs, report.entries = len(pairs), len(list(entries(known.vocabulary, *SECTIONS)))
            return report

    def define(self, section: str, key: str, entry: Any) -> Path:
        """Add an entry to the definitions file, which is left alone if the entry does not fit."""
        from qa_agent.vocabulary.definitions import Source, read_definitions
        from qa_agent.vocabulary.editing import with_entry

        with self._lock:
            known, _ = self.current()
            path = (self.definitions or Path("qa-agent.yaml")).resolve()
            with self.shelf.locked():
                source = Source(path, None if path.exists() else "")
                if not source.is_for(self.graph.name):
                    other = source.data["graph"]
                    raise UsageError(f"{path} is for the graph {other}. Name another file with --definitions.")
                text = with_entry(source, section, key, entry)
                own = read_definitions(Source(path, text), known.snapshot.catalog, self.learnt())
                if section == "approved" and key in own.unfit:
                    raise UsageError(own.unfit[key])
                _rewrite(path, text)
            self.definitions = path
            return path

    def share(self, approved: dict[str, Any]) -> None:
        """Put approved questions in the bank."""
        self._publish(None, {}, approved)

    def _outdated(self, snapshot: Snapshot, fingerprint: str) -> bool:
        if fingerprint == snapshot.fingerprint:
            return False
        if self._same_shape != (fingerprint, snapshot.signature):
            if shape(self.graph) != snapshot.signature:
                return True
            self._same_shape = fingerprint, snapshot.signature
        return snapshot.rested

    def _shelved(self) -> Snapshot | None:
        """The snapshot on disk, read again only if a file has changed."""
        stamp = self.shelf.stamp(), self.definitions, modified(self.definitions)
        if stamp != self._stamp or self._snapshot is None:
            self._snapshot, self._known, self._stamp = self.shelf.snapshot(), None, stamp
        return self._snapshot

    def _knowledge(self) -> GraphIndex | None:
        if self._known is None and self._snapshot and (held := self.shelf.learnt()):
            self._known = assembled(self._snapshot, *held, self.definitions, self.graph.name)
        return self._known

    def _read_back(self) -> GraphIndex:
        if self._shelved() and (known := self._knowledge()):
            return known
        raise QaError(f"The index in {self.shelf.folder} cannot be read back. Check the disk.")

    @property
    def _banked(self) -> Path:
        """Exists once the managed bank holds this graph. Until then, asking has no cause to start it."""
        from qa_agent.server import Managed

        return Managed.bank(self.settings.home).folder / "graphs" / self.graph.key

    @contextmanager
    def _bank(self) -> Iterator[Graph]:
        with open_bank(self.settings) as bank:
            query = "CALL db.info() YIELD id, name RETURN id, name"
            if self.settings.bank_uri and bank.read(query).rows == self.graph.read(query).rows:
                raise UsageError(
                    "QA_AGENT_BANK_URI names the graph's own database, and the bank would be written among your data. "
                    "Name another server, or set QA_AGENT_BANK_DATABASE."
                )
            yield bank

    def _publish(self, pairs: "list[Pair] | None", learnt: Vocabulary, approved: dict[str, Any]) -> None:
        from qa_agent.bank import store

        if self.settings.no_bank:
            return
        with progress.bar("Writing the bank"), self._bank() as bank:
            store.publish(bank, self._key, pairs, learnt, approved)
        if not self.settings.bank_uri:
            private_folder(self._banked.parent)
            self._banked.touch(0o600)

    def _gathered(self, snapshot: Snapshot) -> tuple[Vocabulary, dict[str, Any]]:
        """What the sample ships, what the bank holds, and what this home has learnt."""
        layers = []
        learnt, approved = self.shelf.learnt() or ({}, {})
        sample = shipped("datasets") / self.graph.key / "vocabulary.yaml"
        if sample.exists():
            from qa_agent.vocabulary.definitions import Source
            from qa_agent.vocabulary.validation import validate

            layers.append(validate(Source(sample).data, snapshot.catalog)[0])
        if not self.settings.no_bank and (self.settings.bank_uri or self._banked.exists()):
            from qa_agent.bank import store

            with self._bank() as bank:
                shared, approved = store.fetch(bank, self._key)
            layers.append(shared)
        # Only a team's bank hands on approved questions. Otherwise one deleted from the file would come back.
        return merged(*layers, learnt), approved if self.settings.bank_uri else {}

    def _taught(self, model: "Model", learnt: Vocabulary, approved: dict[str, Any], report: Indexed) -> Vocabulary:
        from qa_agent.vocabulary.generate import chunks, generate

        visible = self._read_back().visible
        wanted = chunks(visible, learnt, not self.settings.no_values)
        with progress.bar(f"Asking {model.name} for vocabulary", len(wanted)) as advance:
            for chunk in wanted:
                for generated in generate(chunk, model, visible):
                    report.calls += 1
                    report.dropped += map(str, generated.dropped)
                    if generated.failure:
                        report.failures.append(generated.failure)
                    if generated.vocabulary:
                        learnt = merged(generated.vocabulary, learnt)
                        self.shelf.keep(learnt, approved)
                advance(1)
        return learnt


def _rewrite(path: Path, text: str) -> None:
    """The file keeps its permissions and its line ends, so that git shows only the entry."""
    mode, windows = (path.stat().st_mode, b"\r\n" in path.read_bytes()) if path.exists() else (0o600, False)
    write_whole(path, text.replace("\n", "\r\n") if windows else text)
    path.chmod(mode)
