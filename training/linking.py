"""Links each graph's questions with the product's own linker, with and without the graph's vocabulary."""

import json
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from qa_agent.catalog import Catalog
from qa_agent.errors import UsageError
from qa_agent.index.graph_index import GraphIndex
from qa_agent.index.store import Snapshot
from qa_agent.linking import Linked
from qa_agent.vocabulary.model import Vocabulary
from qa_agent.vocabulary.validation import validate
from training.notation import Example

TODAY = date(2026, 6, 17)  # as the corpus has it


@dataclass
class View:
    """A graph as it is seen with one vocabulary, and each example's question as it is linked there."""

    catalog: Catalog
    vocabulary: Vocabulary
    linked: list[Linked | None]


@dataclass
class LinkedGraph:
    name: str
    examples: list[Example]
    plain: View
    taught: View | None


def link_graph(name: str, snapshot: Snapshot, examples: list[Example], written: dict[str, Any]) -> LinkedGraph:
    """`written` is the vocabulary as it stands in its file."""
    vocabulary, _ = validate(written, snapshot.catalog)
    taught = _view(snapshot, vocabulary, examples) if written else None
    return LinkedGraph(name, examples, _view(snapshot, {}, examples), taught)


def read_vocabulary(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}


def _view(snapshot: Snapshot, vocabulary: Vocabulary, examples: list[Example]) -> View:
    graph_index = GraphIndex(snapshot, snapshot.catalog, vocabulary, {})
    return View(graph_index.catalog, vocabulary, [_link(example.question, graph_index) for example in examples])


def _link(question: str, graph_index: GraphIndex) -> Linked | None:
    try:
        linked = graph_index.linker.link(question, TODAY)
    except UsageError:
        return None
    mentions = [replace(mention, ids=()) for mention in linked.mentions]
    return replace(linked, mentions=mentions)
