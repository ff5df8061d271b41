"""Keeps a graph's index current, learns its vocabulary, and stays in step with the bank."""

import shutil
import threading
import time
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qa_agent import progress
from qa_agent.algorithms.ledger import Ledger
from qa_agent.bank.purging import without_hidden_values
from qa_agent.catalog import Catalog
from qa_agent.catalog.profile import without_hidden
from qa_agent.errors import QaError, UsageError
from qa_agent.files import shipped, write_whole
from qa_agent.graph import Graph
from qa_agent.graph.identity import EMBEDDING
from qa_agent.home import Home
from qa_agent.index.graph_index import GraphIndex, assemble
from qa_agent.index.store import IndexStore, Snapshot, file_stamp
from qa_agent.secrecy import Secrecy
from qa_agent.settings import Settings
from qa_agent.vocabulary.model import SECTIONS, Vocabulary, entries, merged

if TYPE_CHECKING:
    from qa_agent.bank.store import Bank
    from qa_agent.models import Model
    from qa_agent.vocabulary.definitions import Source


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


@dataclass
class _Files:
    """What was read from disk, kept until its stamp changes."""

    stamp: object
    source: "Source | None"
    secrecy: Secrecy
    snapshot: Snapshot | None
    index: GraphIndex | None = None


class Indexer:
    def __init__(self, graph: Graph, settings: Settings) -> None:
        self.graph, self.settings = graph, settings
        self.definitions = settings.definitions
        self._home = Home(settings.home)
        self._lock = threading.RLock()
        self._files: _Files | None = None

    @cached_property
    def store(self) -> IndexStore:
        return IndexStore(self.settings.home, self.graph.login_key)

    def current(self) -> GraphIndex:
        """The index of the graph as it is now. After any write, the graph is read again first."""
        asked, fingerprint = time.time(), self.graph.fingerprint()

        def is_current(files: _Files) -> bool:
            if files.snapshot is None or files.snapshot.secrecy != files.secrecy:
                return False
            # Under steady writes, questions that waited together share the next scan.
            return files.snapshot.fingerprint == fingerprint or asked < files.snapshot.built <= time.time()

        with self._lock:
            files = self._read_files()
            if is_current(files) and (index := self._assembled(files)):
                return index
            with self.store.locked():
                files = self._read_files()  # Another process may have just built it.
                snapshot = files.snapshot
                if snapshot is None or not is_current(files):
                    progress.tell(f"{'Updating the index of' if snapshot else 'Indexing'} {self.graph.name}.")
                    snapshot = self._build(files, earlier=snapshot)
                if self.store.learnt() is None:
                    self._keep(*self._gather(snapshot.catalog), snapshot.catalog)
                return self._read_back()

    def secrecy(self, check_names: bool = False) -> Secrecy:
        """What is hidden, as far as can be told without reading the graph.

        A misspelt name hides nothing. With `check_names` it is refused, which takes an index.
        """
        with self._lock:
            files = self._read_files()
            fits = files.snapshot is not None and files.snapshot.secrecy == files.secrecy
            if check_names and files.secrecy.hidden:
                return ((fits and self._assembled(files)) or self.current()).secrecy
            return files.snapshot.catalog.secrecy(files.secrecy) if files.snapshot and fits else files.secrecy

    def learnt(self) -> Vocabulary:
        """The vocabulary without the user's definitions."""
        return (self.store.learnt() or ({}, {}))[0]

    def index(self, model: "Model | None" = None, vocabulary: Path | None = None) -> Indexed:
        from qa_agent.bank.pairs import answered_pairs
        from qa_agent.vocabulary.importing import imported

        with self._lock, self.store.locked():
            catalog = self._build(self._read_files(), earlier=None).catalog
            learnt, approved = self._gather(catalog)
            report = Indexed(len(catalog.labels), len(catalog.edges))
            if vocabulary:
                learnt, report.dropped = imported(vocabulary, catalog, learnt)
            self._keep(learnt, approved, catalog)
            if model:
                self._generate(model, approved, report)
            index = self._read_back()
            pairs = answered_pairs(self.graph, index.catalog, index.vocabulary)
            self._bank().publish(pairs, self.learnt(), index.approved, catalog)
            report.pairs, report.entries = len(pairs), len(list(entries(index.vocabulary, *SECTIONS)))
            return report

    def define(self, section: str, key: str, entry: Any) -> Path:
        """Add an entry to the definitions file, which is left alone if the entry does not fit."""
        from qa_agent.vocabulary.definitions import Source, read_definitions
        from qa_agent.vocabulary.editing import with_entry

        with self._lock:
            catalog = self.current().visible
            path = (self.definitions or Path("qa-agent.yaml")).resolve()
            with self.store.locked():
                source = Source(path, None if path.exists() else "")
                if not source.is_for(self.graph.name):
                    other = source.data["graph"]
                    raise UsageError(f"{path} is for the graph {other}. Name another file with --definitions.")
                text = with_entry(source, section, key, entry)
                own = read_definitions(Source(path, text), catalog, self.learnt())
                if section == "approved" and key in own.unfit:
                    raise UsageError(own.unfit[key])
                _rewrite(path, text)
            self.definitions = path
            return path

    def share(self, approved: dict[str, Any]) -> None:
        """Put kept questions in the bank."""
        self._bank().share(approved)

    def _bank(self) -> "Bank":
        from qa_agent.bank.store import Bank

        return Bank(self.graph, self.settings)

    def _read_files(self) -> _Files:
        stamp = self.store.stamp(), self.definitions, file_stamp(self.definitions), self._has_partial_embedding()
        if self._files is None or self._files.stamp != stamp or self._files.snapshot is None:
            source, secrecy = None, Secrecy()
            if self.definitions:
                from qa_agent.vocabulary.definitions import Source

                source = Source(self.definitions)
                secrecy = source.secrecy(self.graph.name)
            self._files = _Files(stamp, source, secrecy, self.store.snapshot())
        return self._files

    def _assembled(self, files: _Files) -> GraphIndex | None:
        if files.index is None and files.snapshot and (stored := self.store.learnt()):
            snapshot = files.snapshot
            if self.settings.no_values:
                snapshot = replace(snapshot, catalog=snapshot.catalog.without_relations())
            if self._has_partial_embedding():
                snapshot = replace(snapshot, catalog=without_hidden(snapshot.catalog, Secrecy.of([EMBEDDING])))
            files.index = assemble(snapshot, *stored, files.source, self.graph.name)
        return files.index

    def _has_partial_embedding(self) -> bool:
        """After `embed` was cut short, only some nodes have a vector, and no question may rank by them."""
        record = Ledger(self._home.writes(self.graph.key)).get(EMBEDDING)
        return record is not None and not record.finished

    def _read_back(self) -> GraphIndex:
        if index := self._assembled(self._read_files()):
            return index
        raise QaError(f"The index in {self.store.folder} cannot be read back. Check the disk.")

    def _build(self, files: _Files, earlier: Snapshot | None) -> Snapshot:
        """A new snapshot. What the home holds of a property that has just been hidden goes with the old one."""
        snapshot = self.store.build(self.graph, files.secrecy, earlier)
        hidden_before = files.snapshot.catalog.secrecy().hidden if files.snapshot else frozenset()
        if not snapshot.catalog.secrecy().hidden <= hidden_before:
            if stored := self.store.learnt():
                self._keep(*stored, snapshot.catalog)
            for path in self._home.phrase_vectors(self.graph.login_key):
                path.unlink(missing_ok=True)
            if files.snapshot or files.secrecy.hidden:
                shutil.rmtree(self._home.search(self.graph.login_key), ignore_errors=True)
        return snapshot

    def _keep(self, learnt: Vocabulary, approved: dict[str, Any], catalog: Catalog) -> None:
        kept = without_hidden_values(learnt | {"approved": approved}, catalog)
        approved = kept.pop("approved")
        self.store.keep(kept, approved)

    def _gather(self, catalog: Catalog) -> tuple[Vocabulary, dict[str, Any]]:
        """What the sample ships, what the bank holds, and what this home has learnt."""
        layers = []
        sample = shipped("datasets") / self.graph.key / "vocabulary.yaml"
        if sample.exists():
            from qa_agent.vocabulary.definitions import Source
            from qa_agent.vocabulary.validation import validate

            layers.append(validate(Source(sample).data, catalog)[0])
        shared, approved = self._bank().fetch()
        stored = self.store.learnt() or self._learnt_by_any_login() or ({}, {})
        if self.settings.no_bank and self.settings.bank_uri:
            approved = stored[1]
        return merged(*layers, shared, stored[0]), approved

    def _learnt_by_any_login(self) -> tuple[Vocabulary, dict[str, Any]] | None:
        """Format 1 had one folder for all the logins of a caller's own driver. Its words stay, and its index goes."""
        if self.graph.key == self.graph.login_key:
            return None
        shared = IndexStore(self.settings.home, self.graph.key)
        shared.remove_snapshot()
        return shared.learnt()

    def _generate(self, model: "Model", approved: dict[str, Any], report: Indexed) -> None:
        """Ask the model for the words that are missing. Each reply is stored as it comes."""
        from qa_agent.vocabulary.generate import chunks, generate

        catalog, learnt = self._read_back().visible, self.learnt()
        wanted = chunks(catalog, learnt, not self.settings.no_values)
        with progress.bar(f"Asking {model.name} for vocabulary", len(wanted)) as advance:
            for chunk in wanted:
                for generated in generate(chunk, model, catalog):
                    report.calls += 1
                    report.dropped += map(str, generated.dropped)
                    if generated.failure:
                        report.failures.append(generated.failure)
                    if generated.vocabulary:
                        learnt = merged(generated.vocabulary, learnt)
                        self.store.keep(learnt, approved)
                advance(1)


def _rewrite(path: Path, text: str) -> None:
    """The file keeps its permissions and its line ends, so that git shows only the entry."""
    mode = path.stat().st_mode if path.exists() else 0o600
    if path.exists() and b"\r\n" in path.read_bytes():
        text = text.replace("\n", "\r\n")
    write_whole(path, text)
    path.chmod(mode)
