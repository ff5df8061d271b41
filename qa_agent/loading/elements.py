"""Writes the nodes and relationships that a file lists, in whatever order it lists them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from qa_agent import progress
from qa_agent.cypher.text import quote
from qa_agent.errors import UsageError
from qa_agent.files import open_text
from qa_agent.graph.faults import QueryError
from qa_agent.graph.graph import Graph

BATCH = 20_000
_BATCH_CHARACTERS = 8_000_000

Conversions = tuple[tuple[str, str], ...]
"""Pairs of a property and the Cypher function that restores its type, such as ("born", "date")."""


class Node(NamedTuple):
    place: str  # where the file has it, such as "line 7"
    id: str
    labels: tuple[str, ...]
    properties: dict[str, Any]
    conversions: Conversions = ()


class Relationship(NamedTuple):
    place: str
    start: str
    type: str
    end: str
    properties: dict[str, Any]
    conversions: Conversions = ()


Element = Node | Relationship


def mistake(path: Path, place: str, cause: str) -> UsageError:
    return UsageError(f"{path}, {place}: {cause}. Nothing was loaded.")


def read_whole(path: Path, limit: int) -> str:
    """The text of a file that cannot be loaded a line at a time."""
    with open_text(path) as file:
        text = file.read(limit + 1)
    if len(text) > limit:
        raise UsageError(f"{path} is over {limit:,} characters. Export the graph as JSON lines or CSV instead.")
    return text


def write(path: Path, elements: Iterable[Element], graph: Graph) -> None:
    # One thread writes a batch while this one reads the next.
    pool = ThreadPoolExecutor(1)
    try:
        writer = _Writer(path, graph)
        writing: Future[None] = pool.submit(lambda: None)
        with progress.bar(f"Loading {path.name}"):
            for batch in _batches(elements):
                writing.result()
                writing = pool.submit(writer.write, batch)
            writing.result()
            writer.finish()
    finally:
        pool.shutdown(wait=False)


def _batches(elements: Iterable[Element]) -> Iterator[list[Element]]:
    batch: list[Element] = []
    characters = 0
    for element in elements:
        batch.append(element)
        for value in element.properties.values():
            if isinstance(value, str):
                characters += len(value)
            elif isinstance(value, list):
                characters += 20 * len(value)
        if len(batch) >= BATCH or characters > _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    yield batch


class _Writer:
    """Remembers the id that Neo4j gives each node, so that the graph needs no helper property or index."""

    def __init__(self, path: Path, graph: Graph) -> None:
        self._path, self._graph = path, graph
        self._node_ids: dict[str, int] = {}
        self._waiting: list[Relationship] = []

    def write(self, batch: list[Element]) -> None:
        nodes: dict[tuple[tuple[str, ...], Conversions], list[Node]] = defaultdict(list)
        for element in batch:
            if isinstance(element, Node):
                nodes[element.labels, element.conversions].append(element)
        for (labels, conversions), alike in nodes.items():
            self._create_nodes(labels, conversions, alike)

        relationships: dict[tuple[str, Conversions], list[Relationship]] = defaultdict(list)
        for element in batch:
            if isinstance(element, Relationship):
                if element.start in self._node_ids and element.end in self._node_ids:
                    relationships[element.type, element.conversions].append(element)
                else:
                    self._waiting.append(element)
        for (type_, conversions), links in relationships.items():
            self._create_relationships(type_, conversions, links)

    def finish(self) -> None:
        """Create the relationships that came before their nodes."""
        early, self._waiting = self._waiting, []
        for batch in _batches(early):
            self.write(batch)
        if self._waiting:
            link = self._waiting[0]
            missing = link.end if link.start in self._node_ids else link.start
            raise mistake(self._path, link.place, f'no node has the id "{missing}"')

    def _create_nodes(self, labels: tuple[str, ...], conversions: Conversions, nodes: list[Node]) -> None:
        pattern = "".join(f":{quote(label)}" for label in labels)
        statement = (
            f"UNWIND $rows AS p CREATE (made{pattern}) SET made = {_converted(conversions)} RETURN collect(id(made))"
        )
        new_ids = self._run(statement, [node.properties for node in nodes], [node.place for node in nodes])
        for node, new_id in zip(nodes, new_ids, strict=True):
            if self._node_ids.setdefault(node.id, new_id) != new_id:
                raise mistake(self._path, node.place, f'a second node has the id "{node.id}"')

    def _create_relationships(self, type_: str, conversions: Conversions, links: list[Relationship]) -> None:
        statement = (
            "UNWIND $rows AS row WITH row, row[0] AS p MATCH (a) WHERE id(a) = row[1] MATCH (b) WHERE id(b) = row[2] "
            f"CREATE (a)-[made:{quote(type_)}]->(b) SET made = {_converted(conversions)}"
        )
        rows = [[link.properties, self._node_ids[link.start], self._node_ids[link.end]] for link in links]
        self._run(statement, rows, [link.place for link in links])

    def _run(self, statement: str, rows: list[Any], places: list[str]) -> list[int]:
        """The ids that the statement returns, if any. When Neo4j refuses the rows, halving finds the one at fault."""
        try:
            result = self._graph.write(statement, {"rows": rows}).rows
        except QueryError as error:
            if len(rows) == 1:
                raise mistake(self._path, places[0], str(error).replace("the query", "it").rstrip(".")) from error
            half = len(rows) // 2
            return self._run(statement, rows[:half], places[:half]) + self._run(statement, rows[half:], places[half:])
        return list(result[0][0]) if result else []


def _converted(conversions: Conversions) -> str:
    """Cypher for the map `p`, with each of these properties restored to its type."""
    entries = []
    for name, function in conversions:
        value = f"p.{quote(name)}"
        entries.append(
            f"{quote(name)}: CASE WHEN {value} IS :: LIST<ANY> THEN [item IN {value} | {function}(item)]"
            f" ELSE {function}({value}) END"
        )
    return f"p {{.*, {', '.join(entries)}}}" if entries else "p"
