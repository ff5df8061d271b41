"""What qa-agent keeps on disk, and its removal."""

import hashlib
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from qa_agent.errors import QaError
from qa_agent.home import Home
from qa_agent.settings import Settings

PARTS = {
    "indexes": "copies of names and text from the graph; rebuilt when needed",
    "history": "the lines typed in the chat",
    "vocabulary": "the bank and its snapshot; a model's words would have to be asked for again",
    "writes": "where stored qa_ values came from; `writes undo` removes the values themselves",
    "graphs": "the managed graphs' data; your own would have to be loaded again",
    "downloads": "Neo4j itself, shared by all homes; fetched again when needed",
}


class Holding(NamedTuple):
    part: str
    paths: list[Path]
    size: int


def history_file(settings: Settings) -> Path:
    """Known without connecting, so that the prompt need not wait."""
    if settings.uri:
        address = hashlib.sha256(f"{settings.uri} {settings.database}".encode()).hexdigest()[:16]
        return Home(settings.home).history(f"_{address}")
    from qa_agent.server import Managed

    return Home(settings.home).history(Managed.named(settings.home, settings.graph or "").name)


def holdings(settings: Settings, one_graph: bool = False) -> list[Holding]:
    """Everything in the home, or only what belongs to the graph that the settings name."""
    from qa_agent.server import jars

    home, key = Home(settings.home), _key(settings) if one_graph else "*"
    found = {
        "indexes": home.index_files(key),
        "history": [history_file(settings)] if one_graph else home.histories(),
        "vocabulary": home.vocabulary_files(key),
        "writes": home.write_records(key),
        "graphs": home.graphs(key),
        "downloads": [] if one_graph else [jars.cache()],
    }
    existing = {part: sorted(path for path in paths if path.exists()) for part, paths in found.items()}
    return [Holding(part, paths, sum(map(_size, paths))) for part, paths in existing.items() if paths]


def remove(settings: Settings, chosen: Iterable[Holding]) -> None:
    from qa_agent.server import all_managed

    for holding in chosen:
        for managed in all_managed(settings.home):
            if holding.part == "downloads" or managed.folder in [path.resolve() for path in holding.paths]:
                managed.stop()
        for path in holding.paths:
            try:
                shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink(missing_ok=True)
            except OSError as error:
                raise QaError(
                    f"Cannot remove {path}: {error.strerror}. Check its permissions, and try again."
                ) from None


def _key(settings: Settings) -> str:
    from qa_agent.loading.samples import open_graph_or_sample
    from qa_agent.server import Managed

    if not settings.uri:
        return Managed.named(settings.home, settings.graph or "").name
    with open_graph_or_sample(settings) as graph:  # Nothing is sent until the first query.
        return graph.key


def _size(path: Path) -> int:
    total = 0
    for file in (path, *path.rglob("*")):
        with suppress(OSError):  # A running server's files come and go.
            total += file.lstat().st_size * file.is_file()
    return total
