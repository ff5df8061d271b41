"""The files of questions that training reads, and their linked form."""

import pickle
import zlib
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from training import graphs
from training.chains.lines import generate
from training.chains.schema import read_schemas
from training.invented import CORPUS
from training.linking import link_graph, read_vocabulary
from training.notation import read_examples

CHAINED_LINES = 70  # for each graph
HELD_OUT = ("inv14_3", "inv15_3", *(f"inv{writer}_3" for writer in range(19, 28)))


class Source(NamedTuple):
    """One writer's questions on one graph. `graph` is a schema of the corpus, or a folder of Spider."""

    writer: str
    graph: Path
    read_lines: Callable[[], list[str]]

    @property
    def name(self) -> str:
        return f"{self.writer}.{self.graph.stem}"

    @property
    def is_held_out(self) -> bool:
        return self.graph.stem in HELD_OUT

    def matches(self, patterns: Sequence[str]) -> bool:
        return any(Path(self.graph.stem).match(pattern) for pattern in patterns)

    def is_drawn(self, share: float) -> bool:
        """Whether its graph is in a fixed random share of all the graphs."""
        return zlib.crc32(self.graph.stem.encode()) % 1000 < 1000 * share


def find_sources(spider: Path | None, folders: Sequence[Path]) -> Iterator[Source]:
    """`folders` hold questions on the graphs in `spider`."""
    for path in sorted(CORPUS.glob("*.txt")):
        yield Source("corpus", path.with_suffix(".json"), partial(_lines, path))
    schemas = read_schemas(CORPUS)
    for schema in schemas:
        if schema.name not in HELD_OUT:
            yield Source("chains", CORPUS / f"{schema.name}.json", partial(generate, schema, schemas, CHAINED_LINES))
    never_trained_on = (Path(__file__).parent / "spider" / "held_out.txt").read_text().split()
    for folder in folders:
        for path in sorted(folder.glob("*.txt")):
            if spider and (spider / path.stem).is_dir() and path.stem not in never_trained_on:
                yield Source(folder.name, spider / path.stem, partial(_lines, path))


def link_sources(sources: Sequence[Source], work: Path) -> None:
    """Writes the file that `linked_path` names for each source that lacks it."""
    missing = [source for source in sources if not linked_path(source, work).exists()]
    if not missing:
        return
    (work / "linked").mkdir(parents=True, exist_ok=True)
    with graphs.scratch_graph(work) as graph:
        for source in missing:
            print(f"Linking {source.name}", flush=True)
            snapshot = graphs.stored_snapshot(source.graph, work) or graphs.build_snapshot(source.graph, graph, work)
            vocabulary = read_vocabulary(CORPUS / f"{source.graph.stem}.vocabulary.json")
            linked = link_graph(source.name, snapshot, list(read_examples(source.read_lines())), vocabulary)
            linked_path(source, work).write_bytes(pickle.dumps(linked))


def linked_path(source: Source, work: Path) -> Path:
    return work / "linked" / f"{source.name}.pickle"


def _lines(path: Path) -> list[str]:
    return path.read_text(encoding="utf-8").splitlines()
