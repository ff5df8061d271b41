"""Loads each graph in turn into one scratch server, and keeps its index, so that later steps need no server."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from qa_agent.graph import Graph, open_graph
from qa_agent.index.store import IndexStore, Snapshot
from qa_agent.loading import apoc
from qa_agent.server import Managed
from qa_agent.settings import Settings
from training import invented

SCRATCH = "training"


@contextmanager
def scratch_graph(work: Path) -> Iterator[Graph]:
    managed = Managed.named(work, SCRATCH)
    if not managed.folder.exists():
        with managed.loading(), managed.replacement():
            pass
    with open_graph(Settings.load(home=work, graph=SCRATCH, timeout=600)) as graph:
        yield graph


def load(source: Path, graph: Graph) -> None:
    """Replace the graph's content. `source` is a schema of the corpus, or a folder with APOC's JSON lines."""
    while graph.write("MATCH (n) WITH n LIMIT 5000 DETACH DELETE n RETURN count(*)").rows[0][0]:
        pass
    if source.is_dir():
        apoc.fill(source / "graph.jsonl.gz", apoc.read_types(source / "types.json"), graph)
    else:
        invented.fill(source, graph)


def stored_snapshot(source: Path, work: Path) -> Snapshot | None:
    return IndexStore(work, source.stem).snapshot()


def build_snapshot(source: Path, graph: Graph, work: Path) -> Snapshot:
    load(source, graph)
    store = IndexStore(work, source.stem)
    with store.locked():
        return store.build(graph)
