"""Asks a model for the graph's vocabulary, a chunk of the schema at a time."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from qa_agent.catalog import Catalog, Edge, ElementType
from qa_agent.catalog.describe import describe_owner, describe_property
from qa_agent.files import shipped
from qa_agent.models import ContextTooSmall, Model, ModelError, json_in
from qa_agent.vocabulary.model import Vocabulary, entries
from qa_agent.vocabulary.validation import Problem, validate

CHUNK_SIZE = 130  # labels, properties and edges in one request
SMALLEST_CHUNK = 8
TOKENS_FOR_AN_ITEM = 100
TOKENS_FOR_THE_REST = 3000  # paths, measures, filters and words to ignore


class Item(NamedTuple):
    """A label, an edge, or a property with its owner."""

    key: str
    subject: ElementType | Edge
    property: str = ""


@dataclass(frozen=True)
class Chunk:
    items: list[Item]
    with_values: bool

    @property
    def messages(self) -> list[dict[str, str]]:
        rules = (shipped("prompts") / "vocabulary.md").read_text(encoding="utf-8")
        return [{"role": "system", "content": rules}, {"role": "user", "content": _describe(self)}]

    def halves(self) -> list["Chunk"]:
        middle = len(self.items) // 2
        return [Chunk(self.items[:middle], self.with_values), Chunk(self.items[middle:], self.with_values)]


@dataclass(frozen=True)
class Generated:
    """What came of one request. If it failed, the vocabulary is empty."""

    vocabulary: Vocabulary
    dropped: list[Problem]
    failure: str = ""


def chunks(catalog: Catalog, known: Vocabulary, with_values: bool) -> list[Chunk]:
    """The requests for whatever has no vocabulary yet. Neighbouring labels go together, so that paths can be named."""
    done = {*known.get("covered", ()), *(key for key, _ in entries(known, "labels", "properties", "links"))}
    missing = [item for item in _items(catalog) if item.key not in done]
    if not missing:
        return []
    size = math.ceil(len(missing) / math.ceil(len(missing) / CHUNK_SIZE))
    return [Chunk(missing[start : start + size], with_values) for start in range(0, len(missing), size)]


def generate(chunk: Chunk, model: Model, catalog: Catalog) -> Iterator[Generated]:
    """One result for each request. A chunk that is too much for the model is asked for again in halves."""
    waiting = [chunk]
    while waiting:
        chunk = waiting.pop(0)
        try:
            yield _request(chunk, model, catalog)
        except ModelError as error:
            if isinstance(error, ContextTooSmall) and len(chunk.items) > SMALLEST_CHUNK:
                yield Generated({}, [])
                waiting[:0] = chunk.halves()
            else:
                yield Generated({}, [], str(error))
                return  # The other halves would fail alike.


def _request(chunk: Chunk, model: Model, catalog: Catalog) -> Generated:
    reply = model.complete(chunk.messages, max_tokens=TOKENS_FOR_THE_REST + TOKENS_FOR_AN_ITEM * len(chunk.items))
    given = json_in(reply.text)
    if given is None and reply.cut_off:
        raise ContextTooSmall(f"{model.name} sent a cut-off reply. Try a larger model, or a larger context.")
    vocabulary, dropped = validate(given or {}, catalog)
    if not any(vocabulary.values()):
        raise ModelError(f"{model.name} sent no usable vocabulary. Try a larger model.")
    return Generated(vocabulary | {"covered": [item.key for item in chunk.items]}, dropped)


def _items(catalog: Catalog) -> Iterator[Item]:
    """Depth first from each label in turn, so that neighbours stay together."""
    waiting = sorted(catalog.labels, reverse=True)
    labels_met: set[str] = set()
    types_met: set[str] = set()
    while waiting:
        name = waiting.pop()
        if name in labels_met:
            continue
        labels_met.add(name)
        yield Item(name, catalog.labels[name])
        yield from _property_items(catalog.labels[name], catalog)
        for edge in catalog.edges:
            if edge.start != name:
                continue
            yield Item(str(edge.hop._replace(way=">")), edge)
            if edge.type not in types_met:
                types_met.add(edge.type)
                yield from _property_items(catalog.types[edge.type], catalog)
        waiting += [hop.target for hop in catalog.hops_from(name)]


def _property_items(owner: ElementType, catalog: Catalog) -> Iterator[Item]:
    for name, described in owner.properties.items():
        if described.kind != "vector" and not catalog.inherits(owner, name) and not name.startswith("qa_"):
            yield Item(f"{owner.name}.{name}", owner, name)


def _describe(chunk: Chunk) -> str:
    lines_of: dict[ElementType, list[str]] = {}
    edges = []
    for key, subject, name in chunk.items:
        if isinstance(subject, Edge):
            edges.append(f"{key} ({subject.count:,})")
            continue
        lines = lines_of.setdefault(subject, [describe_owner(subject)])
        if name:
            lines.append(describe_property(subject, subject.properties[name], chunk.with_values))
    sections = {
        "Labels": ["\n  ".join(lines) for owner, lines in lines_of.items() if not owner.is_type],
        "Properties of relationships": ["\n  ".join(lines) for owner, lines in lines_of.items() if owner.is_type],
        "Edges": edges,
    }
    return "\n\n".join("\n".join([f"# {title}", *blocks]) for title, blocks in sections.items() if blocks)
