"""What is kept on disk for one graph, so that an ordinary question starts no second server and scans nothing."""

import json
import shutil
import tempfile
import time
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qa_agent.bank.vocabulary import VERSION as VOCABULARY_VERSION
from qa_agent.bank.vocabulary import Vocabulary
from qa_agent.catalog import Catalog
from qa_agent.catalog.profile import profile, signature
from qa_agent.errors import QaError
from qa_agent.files import private_folder, write_whole
from qa_agent.graph import Graph
from qa_agent.linking import Names, build_names

VERSION = 1
REST_SECONDS = 600
REST_FACTOR = 200


@dataclass(frozen=True)
class Snapshot:
    catalog: Catalog
    names: Names
    fingerprint: str
    signature: str
    built: float
    seconds: float

    @property
    def rested(self) -> bool:
        """Whether indexing again would be a small share of the time, however often the graph is written to."""
        return time.time() - self.built > max(REST_SECONDS, REST_FACTOR * self.seconds)


class Shelf:
    """A graph's folder. index.json and the names can be rebuilt; learnt.json is the copy of the bank's entries."""

    def __init__(self, home: Path, key: str) -> None:
        self.folder = home / "indexes" / key

    def locked(self) -> AbstractContextManager[Any]:
        from filelock import FileLock

        return FileLock(private_folder(self.folder) / "lock", mode=0o600)

    def stamp(self) -> tuple[int, ...]:
        return tuple(modified(self.folder / name) for name in ("index.json", "learnt.json"))

    def snapshot(self) -> Snapshot | None:
        """None if there is none, or it is damaged or of another format."""
        try:
            data = json.loads((self.folder / "index.json").read_bytes())
            names = self.folder / data.pop("names")
            if data.pop("version") != VERSION or data.pop("sizes") != _sizes(names):
                return None
            return Snapshot(Catalog.from_dict(data.pop("catalog")), Names(names), **data)
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None

    def build(self, graph: Graph) -> Snapshot:
        """Call with the lock held. The old index serves until the new one is whole."""
        started = time.time()
        state: dict[str, Any] = {"fingerprint": graph.fingerprint(), "signature": signature(graph)}
        catalog = profile(graph)
        names = Path(tempfile.mkdtemp(prefix="names-", dir=self.folder))
        try:
            build_names(graph, catalog, names)
            for file in names.iterdir():
                file.chmod(0o600)
            state |= {"built": time.time(), "seconds": time.time() - started}
            data = state | {
                "version": VERSION,
                "names": names.name,
                "sizes": _sizes(names),
                "catalog": catalog.to_dict(),
            }
            write_whole(self.folder / "index.json", json.dumps(data))
        except BaseException as error:
            shutil.rmtree(names, ignore_errors=True)
            if isinstance(error, ValueError):  # tantivy reports a full disk so
                raise QaError(
                    f"Cannot write the name index in {self.folder}: {error}. Check the free space."
                ) from error
            raise
        for old in set(self.folder.glob("names-*")) - {names}:
            shutil.rmtree(old, ignore_errors=True)
        return Snapshot(catalog, Names(names), **state)

    def learnt(self) -> tuple[Vocabulary, dict[str, Any]] | None:
        """The vocabulary and approved questions, or None if the file is missing or damaged."""
        try:
            data = json.loads((self.folder / "learnt.json").read_bytes())
            if data["version"] != VOCABULARY_VERSION:
                raise QaError(f"{self.folder} was written by a newer qa-agent. Upgrade this one.")
            return dict(data["vocabulary"]), dict(data["approved"])
        except (OSError, ValueError, LookupError, TypeError):
            return None

    def keep(self, vocabulary: Vocabulary, approved: dict[str, Any]) -> None:
        data = {"version": VOCABULARY_VERSION, "vocabulary": vocabulary, "approved": approved}
        write_whole(self.folder / "learnt.json", json.dumps(data))


def modified(path: Path | None) -> int:
    return path.stat().st_mtime_ns if path and path.exists() else 0


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir() if not file.name.startswith(".")}
