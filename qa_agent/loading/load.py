"""Loading a file into a managed graph. It goes into a new store, so a failed load leaves the old graph as it was."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

from qa_agent.errors import QaError, UsageError
from qa_agent.files import read_lines
from qa_agent.graph.graph import Graph
from qa_agent.graph.local import LocalGraph
from qa_agent.loading import apoc, script
from qa_agent.server import Managed
from qa_agent.settings import Settings

_LARGE_BYTES = 100_000_000
_LARGE_ITEMS = 500_000
_SUFFIXES = (".cypher", ".cql", ".cyp", ".jsonl", ".ndjson", ".json")


def load(path: Path | str, name: str, settings: Settings, types: Path | None = None) -> tuple[int, int]:
    """Replace the graph `name` with the file's content, and return how many nodes and relationships it has."""
    managed = Managed.named(settings.home, name)
    path = _graph_file(Path(path).expanduser())
    fill = reader(path, types)
    with managed.loading():
        packing = 10 if path.suffix.lower() == ".gz" else 1
        return replace(managed, fill, large=path.stat().st_size * packing > _LARGE_BYTES)


def replace(
    managed: Managed, fill: Callable[[Graph], None], sample: str | None = None, large: bool = False
) -> tuple[int, int]:
    with managed.replacement(sample) as store:
        if large:
            store.expect_large()
        with LocalGraph(managed.name, lambda: (store, store.start(managed.title)), timeout=0) as graph:
            try:
                fill(graph)
            except QaError:
                store.check_room()  # Neo4j tells its client only that a write failed.
                raise
            nodes, relationships = graph.read("RETURN COUNT { () }, COUNT { ()-->() }").rows[0]
        if not nodes:
            raise UsageError("The file creates no nodes, so nothing was loaded. Check its content.")
        if nodes + relationships > _LARGE_ITEMS:
            store.expect_large()
            store.stop()  # Which also gives back the gigabytes of heap that loading took.
    return nodes, relationships


def reader(path: Path, types: Path | None = None) -> Callable[[Graph], None]:
    """What fills a graph from this file. It is chosen by content, before any server is started."""
    with closing(read_lines(path)) as lines:  # type: ignore[type-var]
        first = next((line.strip() for line in lines if line.strip()), None)
    if first is None:
        raise UsageError(f"{path} is empty, so nothing was loaded. Check the file.")
    if first.startswith(("{", "[")):
        beside = path.with_name("types.json")
        return partial(apoc.fill, path, apoc.read_types(types or (beside if beside.is_file() else None)))
    if {".csv", ".tsv", ".xlsx", ".dump", ".graphml"} & set(map(str.lower, path.suffixes)):
        raise UsageError(f"{path} is not a kind of file that can be loaded. Give a Cypher script or APOC JSON lines.")
    return partial(script.fill, path, script.statements(path))


def _graph_file(path: Path) -> Path:
    if not path.is_dir():
        return path
    names = {each: each.name.lower().removesuffix(".gz") for each in sorted(path.iterdir())}
    found = [each for each, name in names.items() if name.endswith(_SUFFIXES) and name != "types.json"]
    found = [each for each in found if names[each].startswith("graph.")] or found
    if len(found) != 1:
        raise UsageError(f"{path} holds {len(found)} graph files. Name the one .cypher or .jsonl file to load.")
    return found[0]
