"""Which kind of export a path holds. It is told before any server is started."""

import re
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from qa_agent import progress
from qa_agent.errors import UsageError
from qa_agent.files import read_start
from qa_agent.loading import admin_csv, dump

TEXT_TABLES = (".csv", ".tsv", ".tab", ".psv")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".pq")
SQLITE = (".sqlite", ".sqlite3", ".db")
_TABLES = (*TEXT_TABLES, *WORKBOOKS, *PARQUET, *SQLITE)
_GRAPHS = (".cypher", ".cql", ".cyp", ".jsonl", ".ndjson", ".json", ".graphml", ".dump")
_JSON_DOCUMENT = re.compile(r'\[|\{\s*\n|\{\s*"(nodes|rels|relationships|style|graph)"')
_TABLE_HEADER = re.compile(r"[\w\"][^\n({]*[\t,;|][^\n({;]+\n")


class Format(Enum):
    SCRIPT = auto()
    JSON_LINES = auto()
    JSON_DOCUMENT = auto()
    GRAPHML = auto()
    DUMP = auto()
    ADMIN_CSV = auto()
    TABLES = auto()


class Export(NamedTuple):
    format: Format
    files: list[Path]  # Only tables and the importer's CSV come as several.


def identify(path: Path) -> Export:
    files = _files_in(path) if path.is_dir() else [path]
    for file in files:
        if not file.is_file():
            raise UsageError(f"Cannot read {file}: there is no such file. Check the path.")
        if file.stat().st_size == 0:
            raise UsageError(f"{file} is empty, so nothing was loaded. Check the file.")
        if extension(file) in TEXT_TABLES and read_start(file).replace('"', "").startswith("_id,_labels,"):
            raise UsageError(f"{file} is APOC's CSV, which loses every type. Export with apoc.export.json.all instead.")
    if any(extension(file) in TEXT_TABLES and admin_csv.has_admin_header(file) for file in files):
        return Export(Format.ADMIN_CSV, [file for file in files if extension(file) in TEXT_TABLES])
    if extension(files[0]) in _TABLES or is_sqlite(files[0]):
        return Export(Format.TABLES, files)
    return Export(_graph_format(files[0]), files)


def extension(path: Path) -> str:
    """In lower case, and looking past .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_sqlite(path: Path) -> bool:
    return _first_bytes(path).startswith(b"SQLite format 3")


def _graph_format(path: Path) -> Format:
    if extension(path) in (".dump", ".backup") or _first_bytes(path).startswith(dump.MARKS):
        return Format.DUMP
    if _first_bytes(path).startswith(b"PK\x03\x04"):
        raise UsageError(f"{path} is a zip archive. Unpack it, and load the folder.")
    if extension(path) == ".sql":
        raise UsageError(f"{path} is an SQL script. Export its tables as CSV files, or load it into SQLite first.")
    start = read_start(path).lstrip()
    if not start:
        raise UsageError(f"{path} is empty, so nothing was loaded. Check the file.")
    if start.startswith("<"):
        if "<graphml" not in start:
            raise UsageError(f"{path} is XML, but not GraphML. Export it as GraphML or CSV.")
        return Format.GRAPHML
    if extension(path) == ".txt" and _TABLE_HEADER.match(start):
        raise UsageError(f"{path} looks like a table. Change its ending to .csv, and load it again.")
    if _JSON_DOCUMENT.match(start):
        return Format.JSON_DOCUMENT
    return Format.JSON_LINES if start.startswith("{") else Format.SCRIPT


def _files_in(folder: Path) -> list[Path]:
    """The folder's one graph file, or else all its tables. Names that start with . or ~$ are other programs' own."""
    entries = [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "~$"))]
    files = [path for path in entries if path.is_file()]
    tables = [file for file in files if extension(file) in _TABLES]
    graphs = [file for file in files if extension(file) in _GRAPHS and file.name.lower() != "types.json"]
    if named_graph := [file for file in graphs if file.name.lower().startswith("graph.")]:
        graphs = named_graph
    elif tables:
        graphs = [file for file in graphs if extension(file) != ".json"]  # Beside tables, it describes them.
    if len(graphs) > 1 or not (graphs or tables):
        raise UsageError(f"{folder} holds {len(graphs)} graph files and {len(tables)} tables. Name the file to load.")
    if not graphs and (others := [path.name for path in entries if path not in tables]):
        progress.tell(f"Not read, since they are not tables: {', '.join(others[:10])}{', ...' if others[10:] else ''}")
    return graphs or tables


def _first_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)
