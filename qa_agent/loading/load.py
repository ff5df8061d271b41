"""Loading files into a managed graph. They go into a new store, so a failed load leaves the old graph as it was."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from qa_agent.errors import QaError, UsageError
from qa_agent.files import private_folder
from qa_agent.graph.graph import Graph
from qa_agent.graph.local import LocalGraph
from qa_agent.loading import admin_csv, apoc, arrows, dump, elements, graphml, script
from qa_agent.loading.formats import Export, Format, identify
from qa_agent.server import Managed, Store
from qa_agent.settings import Settings

if TYPE_CHECKING:
    from qa_agent.loading.tables.job import TableJob

MAX_JSON_DOCUMENT = 200_000_000
_LARGE_BYTES = 100_000_000
_LARGE_ITEMS = 500_000
_GZIP_RATIO = 10

Fill = Callable[[Graph], None]


class Size(NamedTuple):
    nodes: int
    relationships: int


def load(path: Path | str, name: str, settings: Settings, types: Path | None = None) -> Size:
    """Replace the graph `name` with what the path holds. Tables follow the kept mapping, or else the proposed one."""
    export = identify(Path(path).expanduser())
    if export.format is Format.TABLES:
        with load_tables(export.files, name, settings) as job:
            pass
        return Size(*job.size)
    managed = Managed.named(settings.home, name)
    build = _builder(export, types, managed)
    with managed.loading(), managed.replacement() as store:
        return _finish(store, build(store))


@contextmanager
def load_tables(
    files: list[Path], name: str, settings: Settings, mapping: Path | None = None, afresh: bool = False
) -> "Iterator[TableJob]":
    """Yield the job, for the user to review. If the block ends well, the job is run and replaces the graph."""
    from qa_agent.loading.tables.job import TableJob

    managed = Managed.named(settings.home, name)
    with (
        managed.loading(),
        managed.replacement() as store,
        closing(TableJob(files, store.folder / "staging")) as job,
    ):
        job.choose_mapping(mapping, None if afresh else _current_store(managed), settings)
        yield job
        job.run(store)
        _finish(store, Size(*job.size))


def replace(managed: Managed, fill: Fill, sample: str | None = None, large: bool = False) -> Size:
    """Make the graph anew by queries. The caller holds `managed.loading()`."""
    with managed.replacement(sample) as store:
        return _finish(store, _by_queries(managed, fill, large, store))


def reader(path: Path, types: Path | None = None) -> Fill:
    """What fills an empty graph from a script, or from a file that lists nodes and relationships."""
    format_ = identify(path).format
    if format_ is Format.SCRIPT:
        return partial(script.fill, path, script.statements(path))
    if format_ is Format.GRAPHML:
        return partial(elements.write, path, graphml.read(path))
    beside = path.with_name("types.json")
    known_types = apoc.read_types(types or (beside if beside.is_file() else None))
    if format_ is Format.JSON_LINES:
        return partial(apoc.fill, path, known_types)
    document = _json_document(path)
    if arrows.is_drawing(document):
        return partial(elements.write, path, arrows.read(path, document))
    return partial(elements.write, path, apoc.read_document(path, document, known_types))


def _builder(export: Export, types: Path | None, managed: Managed) -> Callable[[Store], Size]:
    """What fills an empty store. Making it finds every mistake that can be found without a server."""
    path = export.files[0]
    large = path.stat().st_size * (_GZIP_RATIO if path.suffix.lower() == ".gz" else 1) > _LARGE_BYTES
    match export.format:
        case Format.ADMIN_CSV:
            return lambda store: Size(*admin_csv.build(export.files, store))
        case Format.DUMP:
            return partial(_from_dump, managed, path)
        case Format.SCRIPT:
            return partial(_from_script, managed, path, script.statements(path), large)
    return partial(_by_queries, managed, reader(path, types), large)


def _by_queries(managed: Managed, fill: Fill, large: bool, store: Store) -> Size:
    if large:
        store.expect_large()
    with LocalGraph(managed.name, lambda: (store, store.start(managed.title)), timeout=0) as graph:
        try:
            fill(graph)
        except QaError:
            store.check_room()  # Neo4j tells its client only that a write failed.
            raise
        return Size(*graph.read("RETURN COUNT { () }, COUNT { ()-->() }").rows[0])


def _from_script(managed: Managed, path: Path, statements: list[script.Statement], large: bool, store: Store) -> Size:
    if not script.reads_files(statements):
        return _by_queries(managed, partial(script.fill, path, statements), large, store)
    fill = partial(script.fill, path, statements, import_folder=private_folder(store.import_folder))
    size = _by_queries(managed, fill, large, store)
    # The server's next start, with no import folder, reads no files again.
    store.stop()
    shutil.rmtree(store.import_folder)
    return size


def _from_dump(managed: Managed, path: Path, store: Store) -> Size:
    dump.unpack(path, store)
    store.start(managed.title)
    try:
        return _by_queries(managed, lambda graph: graph.run_alone("CALL db.awaitIndexes(3600)"), False, store)
    except QaError:
        store.check_room()
        raise dump.cannot_open(path, "its database does not start") from None


def _finish(store: Store, size: Size) -> Size:
    if not size.nodes:
        raise UsageError("The file creates no nodes, so nothing was loaded. Check its content.")
    if size.nodes + size.relationships > _LARGE_ITEMS:
        store.expect_large()
        store.stop()  # This also gives back the gigabytes of heap that loading by queries takes.
    return size


def _current_store(managed: Managed) -> Store | None:
    try:
        return managed.store()
    except QaError:
        return None  # Loading again is the way to mend a damaged record.


def _json_document(path: Path) -> Any:
    try:
        return json.loads(elements.read_whole(path, MAX_JSON_DOCUMENT))
    except json.JSONDecodeError as error:
        cause = f"the JSON is damaged or cut off ({error.msg}, column {error.colno})"
        raise elements.mistake(path, f"line {error.lineno}", cause) from None
    except (ValueError, RecursionError):
        raise UsageError(f"{path} has a number that is too long, or nesting too deep. Nothing was loaded.") from None
