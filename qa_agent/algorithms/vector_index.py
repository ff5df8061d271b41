"""The Neo4j vector index over one of our properties. It has the property's name."""

from collections.abc import Sequence
from contextlib import suppress

from qa_agent.cypher.text import quote
from qa_agent.graph.faults import QueryError
from qa_agent.graph.graph import Graph


def indexed(graph: Graph) -> set[str]:
    return {
        name
        for (name,) in graph.read(
            "SHOW VECTOR INDEXES YIELD name, properties WHERE properties = [name] RETURN name"
        ).rows
    }


def drop_index(graph: Graph, name: str) -> None:
    if name in indexed(graph):
        graph.write(f"DROP INDEX {name} IF EXISTS")


def create_index(
    graph: Graph, name: str, labels: Sequence[str], dimensions: int, trial: bool = False
) -> tuple[str, ...]:
    """Returns the labels covered: all of them, or only the first on a server that allows an index just one."""

    def create(language: str, covered: Sequence[str]) -> tuple[str, ...]:
        with graph.transaction() as transaction:
            transaction.run(
                f"{language}CREATE VECTOR INDEX {name} IF NOT EXISTS FOR (n:{'|'.join(map(quote, covered))}) "
                f"ON n.{name} OPTIONS {{indexConfig: "
                f"{{`vector.dimensions`: {dimensions}, `vector.similarity_function`: 'cosine'}}}}"
            )
            if trial:
                transaction.rollback()
        return tuple(covered)

    if len(labels) > 1:
        with suppress(QueryError):
            return create("CYPHER 25 ", labels)
    return create("", labels[:1]) if labels else ()
