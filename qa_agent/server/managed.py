"""A named graph: a folder of stores, and one small file that says which is the graph and which it replaced."""

import json
import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qa_agent.errors import QaError, UsageError
from qa_agent.files import private_folder, write_whole
from qa_agent.home import BANK, Home
from qa_agent.server.locks import try_lock, wait_for_lock
from qa_agent.server.store import Login, Store

FORMAT = 1
Entry = dict[str, str | None]  # a store's folder name, and the checksum of the sample that it holds


@dataclass(frozen=True)
class Managed:
    folder: Path

    @classmethod
    def named(cls, home: Path, name: str) -> "Managed":
        if not re.fullmatch(r"[^\W_][\w.-]{0,59}", name):
            raise UsageError(f'"{name[:80]}" cannot name a graph. Use up to 60 letters, digits, "-", "_" and ".".')
        # One spelling, because some file systems ignore case.
        return cls(Home(home).servers / name.lower())

    @classmethod
    def bank(cls, home: Path) -> "Managed":
        return cls(Home(home).servers / BANK)

    @property
    def name(self) -> str:
        return self.folder.name

    def store(self) -> Store | None:
        """None until a load has finished."""
        name = self._record().get("store")
        return Store(self.folder / name) if name else None

    def previous(self) -> Store | None:
        """The store that the last load replaced, which `undo` brings back."""
        previous = self._record().get("previous")
        return Store(self.folder / previous["store"]) if previous else None

    def sample(self) -> str | None:
        """The checksum of the shipped sample that this graph was made from, if it was."""
        return self._record().get("sample")

    def start(self) -> tuple[Store, Login]:
        while store := self.store():
            try:
                if not store.folder.is_dir():
                    raise QaError(f'The files of "{self.name}" are gone from {self.folder}. Load it again.')
                return store, store.start(self.title)
            except (QaError, OSError):
                if self.store() == store:  # Otherwise a load replaced it meanwhile.
                    raise
        raise QaError(f'The graph "{self.name}" is gone from {self.folder}. Load it again.')

    @property
    def title(self) -> str:
        return "the bank's Neo4j" if self.name == BANK else f'Neo4j for "{self.name}"'

    def stop(self, patience: float = 60) -> None:
        for store in self._stores():
            store.stop(patience)

    def status(self) -> str:
        try:
            store = self.store()
        except QaError as error:
            return str(error)
        if store is None:
            return "not loaded"
        if process := store.process():
            return f"running at {store.login().uri} (process {process.pid}, {process.memory_info().rss / 1e6:.0f} MB)"
        return "stopped"

    @contextmanager
    def loading(self) -> Iterator[None]:
        """The right to call `replacement`, which one command has at a time."""
        with wait_for_lock(
            private_folder(self.folder) / "load.lock", f'Waiting for another command to load "{self.name}"'
        ):
            yield

    @contextmanager
    def replacement(self, sample: str | None = None) -> Iterator[Store]:
        """An empty store, which becomes the graph in one step if the block ends well."""
        store = Store(private_folder(self.folder / f"store-{os.urandom(6).hex()}"))
        try:
            yield store
            self._make_current({"store": store.folder.name, "sample": sample}, self._to_keep(sample))
        finally:
            self._sweep()

    def undo(self) -> None:
        """Swap the graph with the one that it replaced, so that a second undo loses nothing either."""
        if self.previous() is None:
            raise UsageError(f'"{self.name}" has not replaced an earlier graph, so there is nothing to undo.')
        with self.loading():
            record = self._record()
            self._make_current(record["previous"], _entry(record))
            self._sweep()

    def sweep_if_abandoned(self) -> None:
        """Clear away what a killed load left."""
        with try_lock(self.folder / "load.lock") as locked:
            if locked:
                self._sweep()

    def _to_keep(self, sample: str | None) -> Entry | None:
        """The graph that `undo` should bring back after this load."""
        try:
            record = self._record()
        except QaError:
            return None  # Loading again is the way to mend a damaged record.
        if self.name == BANK:
            return None  # It is replaced only in order to leave nothing of its old files.
        if sample or not record:
            return record.get("previous")  # A sample that updates itself must not push out a graph of the user's.
        return _entry(record)

    def _make_current(self, current: Entry, previous: Entry | None) -> None:
        write_whole(self.folder / "graph.json", json.dumps({"format": FORMAT, **current, "previous": previous}))

    def _sweep(self) -> None:
        try:
            current, previous = self.store(), self.previous()
        except QaError:
            return  # With no readable record, any of the stores may be the graph.
        for store in self._stores():
            if store == previous:
                store.stop(patience=10)
            elif store != current:
                store.stop(patience=0)
                shutil.rmtree(store.folder, ignore_errors=True)

    def _stores(self) -> list[Store]:
        return [Store(folder) for folder in self.folder.glob("store-*")]

    def _record(self) -> dict[str, Any]:
        path = self.folder / "graph.json"
        try:
            record = dict(json.loads(path.read_text()))
        except FileNotFoundError:
            return {}
        except (ValueError, TypeError):
            raise QaError(f"{path} is damaged. Load the graph again, or delete its folder.") from None
        if record.get("format") != FORMAT:
            raise QaError(f"{path} was written by another version of qa-agent. Use that version, or load it again.")
        return record


def _entry(record: dict[str, Any]) -> Entry:
    return {"store": record["store"], "sample": record.get("sample")}


def all_managed(home: Path) -> list[Managed]:
    return [Managed(folder) for folder in sorted(Home(home).servers.glob("*/"))]
