"""Keeps a graph's knowledge current: indexes when it must, learns vocabulary, and stays in step with the bank."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qa_agent import progress
from qa_agent.bank.knowledge import Knowledge
from qa_agent.bank.snapshot import Shelf, Snapshot, modified
from qa_agent.bank.vocabulary import SECTIONS, Vocabulary, entries, merged, overruled, without
from qa_agent.catalog.profile import signature
from qa_agent.errors import QaError, UsageError
from qa_agent.files import read_text, shipped, write_whole
from qa_agent.graph import Graph, open_bank
from qa_agent.settings import Settings

if TYPE_CHECKING:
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


class Keeper:
    def __init__(self, graph: Graph, settings: Settings) -> None:
        self.graph, self.settings = graph, settings
        self.definitions = settings.definitions
        self.shelf = Shelf(settings.home, graph.key)
        self._lock = threading.RLock()
        self._known: Knowledge | None = None
        self._stamp: tuple[int, ...] = ()
        self._same_schema_at = ""

    def current(self) -> tuple[Knowledge, bool]:
        """The knowledge, and whether the graph has changed since it was indexed."""
        fingerprint = self.graph.fingerprint()
        with self._lock:
            known = self._load()
            if known is None or self._outdated(known.snapshot, fingerprint):
                with self.shelf.locked():
                    snapshot = self.shelf.snapshot()  # Another process may have just built it.
                    if snapshot is None or self._outdated(snapshot, fingerprint):
                        progress.tell(f"Indexing {self.graph.name}.")
                        snapshot = self.shelf.build(self.graph)
                    if self.shelf.learnt() is None:
                        self.shelf.keep(*self._gathered(snapshot, self._has_bank()))
                known = self._load()
            if known is None:
                raise QaError(f"The index in {self.shelf.folder} cannot be read back. Check the disk.")
            return known, known.snapshot.fingerprint != fingerprint

    def learnt(self) -> Vocabulary:
        """The vocabulary without the user's definitions."""
        return (self.shelf.learnt() or ({}, {}))[0]

    def hidden_names(self) -> frozenset[str]:
        """The names that the definitions hide. With no definitions there is no need to index."""
        if not self.definitions:
            return frozenset()
        with self._lock:
            return (self._load() or self.current()[0]).hidden_names

    def index(self, model: "Model | None" = None, vocabulary: Path | None = None) -> Indexed:
        from qa_agent.bank import store
        from qa_agent.bank.pairs import answered_pairs

        with self._lock, self.shelf.locked():
            snapshot = self.shelf.build(self.graph)
            learnt, approved = self._gathered(snapshot, self._has_bank())
            report = Indexed(len(snapshot.catalog.labels), len(snapshot.catalog.edges))
            if vocabulary:
                learnt = self._imported(vocabulary, snapshot, learnt, report)
            self.shelf.keep(learnt, approved)
            if model:
                learnt = self._taught(model, learnt, approved, report)
            known = self._load()
            assert known is not None
            pairs = answered_pairs(self.graph, known.catalog, known.vocabulary)
            if not self.settings.no_bank:
                with progress.bar("Writing the bank"), open_bank(self.settings) as bank:
                    store.publish(bank, self.graph.key, pairs, learnt, approved | known.approved)
            report.pairs, report.entries = len(pairs), len(list(entries(known.vocabulary, *SECTIONS)))
            return report

    def define(self, section: str, key: str, entry: Any) -> Path:
        """Add an entry to the definitions file, which is left alone if the entry does not fit."""
        from qa_agent.bank.definitions import Source, read_definitions, with_entry

        with self._lock:
            known, _ = self.current()
            path = (self.definitions or Path("qa-agent.yaml")).resolve()
            with self.shelf.locked():
                text = with_entry(Source(path, None if path.exists() else ""), section, key, entry)
                read_definitions(Source(path, text), known.snapshot.catalog, self.learnt())
                mode = path.stat().st_mode if path.exists() else 0o600
                write_whole(path, text)
                path.chmod(mode)
            self.definitions = path
            return path

    def share(self, approved: dict[str, Any]) -> None:
        """Put approved questions in the bank."""
        from qa_agent.bank import store

        if not self.settings.no_bank:
            with open_bank(self.settings) as bank:
                store.publish(bank, self.graph.key, None, {}, approved)

    def _outdated(self, snapshot: Snapshot, fingerprint: str) -> bool:
        if fingerprint == snapshot.fingerprint or (fingerprint == self._same_schema_at and not snapshot.rested):
            return False
        if snapshot.rested or signature(self.graph) != snapshot.signature:
            return True
        self._same_schema_at = fingerprint
        return False

    def _load(self) -> Knowledge | None:
        stamp = (*self.shelf.stamp(), modified(self.definitions))
        if stamp != self._stamp or self._known is None:
            snapshot, held = self.shelf.snapshot(), self.shelf.learnt()
            self._known = self._knowledge(snapshot, *held) if snapshot and held else None
            self._stamp = stamp
        return self._known

    def _knowledge(self, snapshot: Snapshot, learnt: Vocabulary, approved: dict[str, Any]) -> Knowledge:
        if not self.definitions:
            return Knowledge(snapshot, snapshot.catalog, learnt, approved)
        from qa_agent.bank.definitions import Source, read_definitions

        source = Source(self.definitions)
        if str(source.data.get("graph", self.graph.name)).casefold() != self.graph.name.casefold():
            progress.tell(f"{self.definitions} is for the graph {source.data['graph']}, so only what it hides is used.")
            listed = source.data.get("hidden") or []
            hidden = [str(key).rpartition(".")[2] for key in (listed if isinstance(listed, list) else [listed])]
            return Knowledge(snapshot, without(snapshot.catalog, hidden), learnt, approved)
        own = read_definitions(source, snapshot.catalog, learnt)
        visible = without(snapshot.catalog, own.hidden)
        return Knowledge(snapshot, visible, overruled(learnt, own.vocabulary), approved | own.approved)

    def _has_bank(self) -> bool:
        """A managed bank is started only if it has been written to for this graph."""
        from qa_agent.server import Managed

        managed = Managed.bank(self.settings.home).store() is not None
        return not self.settings.no_bank and bool(self.settings.bank_uri or managed)

    def _gathered(self, snapshot: Snapshot, from_bank: bool) -> tuple[Vocabulary, dict[str, Any]]:
        """What the sample ships, what the bank holds, and what this home has learnt."""
        from qa_agent.bank import store
        from qa_agent.bank.checks import sound
        from qa_agent.bank.definitions import Source

        layers, approved = [], {}
        sample = shipped("datasets") / self.graph.key / "vocabulary.yaml"
        if sample.exists():
            layers.append(sound(Source(sample).data, snapshot.catalog)[0])
        if from_bank:
            with open_bank(self.settings) as bank:
                shared, approved = store.fetch(bank, self.graph.key)
            layers.append(shared)
        learnt, kept = self.shelf.learnt() or ({}, {})
        # Only a team's bank hands on approved questions. Otherwise one deleted from the file would come back.
        return merged(*layers, learnt), kept | approved if self.settings.bank_uri else {}

    def _imported(self, path: Path, snapshot: Snapshot, learnt: Vocabulary, report: Indexed) -> Vocabulary:
        import json

        from qa_agent.bank.checks import sound
        from qa_agent.bank.definitions import Source
        from qa_agent.models import json_in

        text = read_text(path)
        pasted = text.lstrip().startswith("{") or "```" in text
        source = Source(path, json.dumps(found, ensure_ascii=False) if pasted and (found := json_in(text)) else text)
        brought, faults = sound(source.data, snapshot.catalog, learnt)
        if not any(brought.values()):
            raise (
                source.error(faults[0])
                if faults
                else UsageError(f"{path} holds no vocabulary. See docs/definitions.md.")
            )
        report.dropped += [str(source.error(fault)) for fault in faults]
        kept = {name: {k: v for k, v in entries(learnt, name) if k not in brought.get(name, {})} for name in SECTIONS}
        return merged(learnt | kept, brought)

    def _taught(self, model: "Model", learnt: Vocabulary, approved: dict[str, Any], report: Indexed) -> Vocabulary:
        from qa_agent.bank.teaching import learn, pieces
        from qa_agent.models import ModelError

        known = self._load()
        assert known is not None
        wanted = pieces(known.visible, learnt, not self.settings.no_values)
        with progress.bar(f"Asking {model.name} for vocabulary", len(wanted)) as advance:
            for piece in wanted:
                report.calls += 1
                try:
                    taught, faults = learn(piece, model, known.visible)
                except ModelError as error:
                    report.failures.append(str(error))
                else:
                    learnt = merged(taught, learnt)
                    self.shelf.keep(learnt, approved)
                    report.dropped += [f"{' > '.join(map(str, fault.at))}: {fault.message}" for fault in faults]
                advance(1)
        return learnt
