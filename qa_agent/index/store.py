"""What is kept on disk for one graph, so that an ordinary question starts no second server and scans nothing."""

import json
import shutil
import tempfile
import time
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qa_agent import progress
from qa_agent.catalog import Catalog
from qa_agent.catalog.profile import profile
from qa_agent.catalog.scan import scan_graph
from qa_agent.errors import QaError
from qa_agent.files import private_folder, write_whole
from qa_agent.graph import Graph
from qa_agent.home import VOCABULARY_COPIES, Home
from qa_agent.linking import Names, build_names
from qa_agent.secrecy import Secrecy
from qa_agent.vocabulary.model import VERSION as VOCABULARY_VERSION
from qa_agent.vocabulary.model import Vocabulary

VERSION = 3
ALWAYS_SUMMED = 8_000_000  # a larger file is read through only if it has been touched since it was written


@dataclass(frozen=True)
class Snapshot:
    """A graph's catalog and names. It holds every write that was committed before the time `built`."""

    catalog: Catalog
    names: Names
    secrecy: Secrecy  # the user's lists, as they were applied
    fingerprint: str
    built: float


class IndexStore:
    """A graph's folder. The index can be rebuilt. What was learnt may exist nowhere else, so it has a spare."""

    def __init__(self, home: Path, key: str) -> None:
        self.folder = Home(home).index(key)

    def locked(self) -> AbstractContextManager[None]:
        from qa_agent.server.locks import wait_for_lock

        with self._writing():
            return wait_for_lock(
                private_folder(self.folder) / "lock", "Waiting for another command to index this graph"
            )

    def stamp(self) -> tuple[object, ...]:
        """Differs after any of the files has changed."""
        files = [self.folder / "index.json", self.folder / VOCABULARY_COPIES[0], *self.folder.glob("names-*/[!.]*")]
        return tuple(map(file_stamp, files))

    def snapshot(self) -> Snapshot | None:
        """None if there is none, or it is damaged or of another format."""
        try:
            data = _unsealed(self.folder / "index.json")
            names = self.folder / data["names"]
            if data["version"] != VERSION or data["sizes"] != _sizes(names):
                return None
            if not all(_is_intact(names / name, *marks) for name, marks in data["sums"].items()):
                return None
            return Snapshot(
                Catalog.from_dict(data["catalog"]),
                Names(names, data["id_prefix"]),
                Secrecy.of(*data["secrecy"]),
                data["fingerprint"],
                data["built"],
            )
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None

    def build(self, graph: Graph, secrecy: Secrecy | None = None, earlier: Snapshot | None = None) -> Snapshot:
        """Call with the lock held. The old index serves until the new one is whole.

        The whole graph is read, since Neo4j keeps no record of what changed. `earlier` spares working on the rest.
        """
        from qa_agent.loading.units import with_loaded_units

        secrecy = secrecy or Secrecy()
        started, fingerprint = time.time(), graph.fingerprint()
        scan = scan_graph(graph)
        catalog = with_loaded_units(profile(graph, scan, secrecy, earlier.catalog if earlier else None), graph)
        with self._writing(), self._new_names() as names:
            build_names(scan, catalog, names, earlier.names.folder if earlier else None)
            for file in names.iterdir():
                file.chmod(0o600)
            sizes = _sizes(names)
            record = {
                "version": VERSION,
                "fingerprint": fingerprint,
                "built": started,
                "secrecy": [sorted(secrecy.hidden), sorted(secrecy.unhidden), secrecy.any_label],
                "names": names.name,
                "id_prefix": scan.id_prefix,
                "sizes": sizes,
                "sums": {name: ((names / name).stat().st_mtime_ns, _checksum(names / name)) for name in sizes},
                "catalog": catalog.to_dict(),
            }
            write_whole(self.folder / "index.json", _sealed(record))
        return Snapshot(catalog, Names(names, scan.id_prefix), secrecy, fingerprint, started)

    def remove_snapshot(self) -> None:
        (self.folder / "index.json").unlink(missing_ok=True)
        for names in self.folder.glob("names-*"):
            shutil.rmtree(names, ignore_errors=True)

    def learnt(self) -> tuple[Vocabulary, dict[str, Any]] | None:
        """The vocabulary and a team's kept questions, or None if both copies are missing or damaged."""
        for name in VOCABULARY_COPIES:
            try:
                data = _unsealed(self.folder / name)
                if data["version"] != VOCABULARY_VERSION:
                    raise QaError(f"{self.folder} was written by a newer qa-agent. Upgrade this one.")
                return dict(data["vocabulary"]), dict(data["approved"])
            except (OSError, ValueError, LookupError, TypeError):
                continue
        return None

    def keep(self, vocabulary: Vocabulary, approved: dict[str, Any]) -> None:
        """Call with the lock held."""
        text = _sealed({"version": VOCABULARY_VERSION, "vocabulary": vocabulary, "approved": approved})
        first = self.folder / VOCABULARY_COPIES[0]
        with self._writing():
            if first.exists() and self.learnt() is None:
                aside = first.replace(first.with_name(f"learnt-damaged-{int(time.time())}.json"))
                progress.tell(f"The stored vocabulary was damaged, and is set aside as {aside}.")
            for name in VOCABULARY_COPIES:
                write_whole(self.folder / name, text)

    @contextmanager
    def _new_names(self) -> Iterator[Path]:
        """A folder that outlasts the others if the block ends well. What a killed command left goes with them."""
        names = Path(tempfile.mkdtemp(prefix="names-", dir=self.folder))
        try:
            yield names
        except BaseException:
            shutil.rmtree(names, ignore_errors=True)
            raise
        for old in set(self.folder.glob("names-*")) - {names}:
            shutil.rmtree(old, ignore_errors=True)
        for unfinished in self.folder.glob(".*.json.*"):
            unfinished.unlink(missing_ok=True)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # tantivy reports a full disk as a ValueError
            cause = str(getattr(error, "strerror", None) or error).rstrip(".")
            raise QaError(
                f"Cannot write the index in {self.folder}: {cause}. Check the free space and the permissions."
            ) from error


def file_stamp(path: Path | None) -> tuple[int, ...]:
    """Differs after any write to the file, even within one tick of the clock if it was replaced or resized."""
    try:
        found = path.stat() if path else None
    except OSError:
        return ()
    return (found.st_mtime_ns, found.st_size, found.st_ino) if found else ()


def _sealed(data: dict[str, Any]) -> str:
    return json.dumps(data | {"seal": zlib.crc32(json.dumps(data).encode())})


def _unsealed(path: Path) -> dict[str, Any]:
    """Raises ValueError if a byte has changed, since a changed byte is mostly still valid JSON."""
    text = path.read_bytes()
    data = dict(json.loads(text))
    if "seal" in data and data.pop("seal") != zlib.crc32(text.rpartition(b', "seal": ')[0] + b"}"):
        raise ValueError(f"{path} is damaged")
    return data


def _sizes(folder: Path) -> dict[str, int]:
    return {file.name: file.stat().st_size for file in folder.iterdir() if not file.name.startswith(".")}


def _checksum(path: Path) -> int:
    total = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            total = zlib.crc32(block, total)
    return total


def _is_intact(path: Path, written: int, checksum: int) -> bool:
    found = path.stat()
    return (found.st_size > ALWAYS_SUMMED and found.st_mtime_ns == written) or _checksum(path) == checksum
