"""Tables that a visitor sends: first the graph that they would make, and then, once that is accepted, the load."""

import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO, NamedTuple

from qa_agent.errors import QaError, Refused, UsageError
from qa_agent.files import write_whole
from qa_agent.loading import formats
from qa_agent.loading.load import Size, load_tables
from qa_agent.web.graphs import Graphs

# Not .gz, since a limit on the size of an upload would then limit nothing.
ENDINGS = (*formats.TEXT_TABLES, *formats.WORKBOOKS, *formats.PARQUET, *formats.SQLITE)
_PLAIN_NAME = re.compile(r"[^./\\:\x00-\x1f][^/\\:\x00-\x1f]*")
_MAPPING = ".mapping"  # No visitor's file starts with a dot, and such files are not read as tables.
_LONGEST_NAME = 200  # bytes


class Review(NamedTuple):
    report: list[str]  # the graph that would be made, and what is odd in the tables
    mapping: str


class _OnlyReviewed(Exception):
    """Leaves a load once its mapping is known, so that nothing is replaced."""


def plain_name(name: str) -> str:
    """A file's name from a visitor, which must not lead to any folder."""
    if not _PLAIN_NAME.fullmatch(name) or len(name.encode(errors="replace")) > _LONGEST_NAME:
        raise Refused("Give just a short name for the file, such as review.xlsx. No path on the server can be named.")
    return name


@contextmanager
def without_folder(folder: Path) -> Iterator[None]:
    """Takes the folder out of a failure's message, since a visitor knows a file by its name alone."""
    try:
        yield
    except QaError as error:
        message = re.sub(rf"{re.escape(str(folder))}[/\\]?", "", str(error))
        message = re.sub(f"^{re.escape(_MAPPING)}", "The mapping", message).replace(f" {_MAPPING}", " the mapping")
        raise UsageError(message) from None


class Upload:
    """The files lie in a private temporary folder, which goes when this object does."""

    def __init__(self, graphs: Graphs, name: str, files: Sequence[tuple[str, BinaryIO]]) -> None:
        self._graphs = graphs
        self._target = graphs.target_of_load(name)
        self.name, self.replaces = self._target.name, self._target.store() is not None
        self._temporary = TemporaryDirectory(prefix="qa-agent-upload-")
        self._tables = Path(self._temporary.name)
        self._mapping = self._tables / _MAPPING
        for file_name, content in files:
            path = self._tables / plain_name(file_name)
            if path.suffix.lower() not in ENDINGS:
                raise Refused(f"{path.name} is not a table. Send a workbook, or CSV, Parquet or SQLite files.")
            if path.exists():
                raise UsageError(f"Two files are called {path.name}. Rename one.")
            with path.open("wb") as file:
                shutil.copyfileobj(content, file)

    def review(self, edited: str = "", afresh: bool = False) -> Review:
        """It follows the `edited` mapping if there is one. Otherwise `afresh` passes over the graph's kept mapping."""
        given = self._mapping if edited.strip() else None
        write_whole(self._mapping, edited)
        with (
            without_folder(self._tables),
            suppress(_OnlyReviewed),
            load_tables(self._files(), self.name, self._graphs.settings, given, afresh) as job,
        ):
            review = Review(job.report(), job.mapping.as_yaml())
            raise _OnlyReviewed
        write_whole(self._mapping, review.mapping)
        return review

    def load(self) -> Size:
        """Follows the very mapping that was reviewed."""
        if self._graphs.target_of_load(self.name).store() is not None and not self.replaces:
            raise Refused(f'Someone has just loaded another graph called "{self.name}". Choose another name.')
        with (
            without_folder(self._tables),
            load_tables(self._files(), self.name, self._graphs.settings, self._mapping) as job,
        ):
            pass
        self._graphs.mark_uploaded(self._target)
        return Size(*job.size)

    def _files(self) -> list[Path]:
        export = formats.identify(self._tables)
        if export.format is not formats.Format.TABLES:
            raise Refused("These files hold an exported graph, not tables. The server's owner can load them.")
        return export.files
