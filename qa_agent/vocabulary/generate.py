"""Asks a model for the graph's vocabulary, a piece of the schema at a time."""

from collections.abc import Iterator
from dataclasses import dataclass

from qa_agent.catalog import Catalog, Edge, ElementType
from qa_agent.catalog.describe import describe_owner, describe_property
from qa_agent.files import shipped
from qa_agent.models import Model, ModelError, json_in
from qa_agent.vocabulary.model import Vocabulary, entries
from qa_agent.vocabulary.validation import Fault, sound

PIECE_SIZE = 130  # labels, properties and edges in one request
REPLY_TOKENS = 16_000


@dataclass(frozen=True)
class Piece:
    items: list[str]
    messages: list[dict[str, str]]


def pieces(catalog: Catalog, known: Vocabulary, values: bool) -> list[Piece]:
    """The requests for whatever has no vocabulary yet. Neighbouring labels go together, so that paths can be named."""
    done = {*known.get("covered", ()), *(key for key, _ in entries(known, "labels", "properties", "links"))}
    missing = [item for item in _items(catalog) if item[0] not in done]
    count = -(-len(missing) // PIECE_SIZE)
    size = -(-len(missing) // count) if count else 1
    return [_piece(missing[at : at + size], catalog, values) for at in range(0, len(missing), size)]


def learn(piece: Piece, model: Model, catalog: Catalog) -> tuple[Vocabulary, list[Fault]]:
    reply = model.complete(piece.messages, max_tokens=REPLY_TOKENS)
    given = json_in(reply.text)
    vocabulary, faults = sound(given or {}, catalog)
    if not any(vocabulary.values()):
        raise ModelError(
            f"{model.name} sent {'a cut-off reply' if reply.cut_off else 'no usable vocabulary'}. Try a larger model."
        )
    return vocabulary | {"covered": piece.items}, faults


_Item = tuple[str, ElementType | Edge, str]


def _items(catalog: Catalog) -> Iterator[_Item]:
    def of(owner: ElementType) -> Iterator[_Item]:
        for one in owner.properties.values():
            if one.kind != "vector" and not catalog.inherits(owner, one.name) and not one.name.startswith("qa_"):
                yield f"{owner.name}.{one.name}", owner, one.name

    waiting, met = sorted(catalog.labels, reverse=True), set()
    while waiting:
        name = waiting.pop()
        if name not in met:
            met.add(name)
            yield name, catalog.labels[name], ""
            yield from of(catalog.labels[name])
            for edge in (edge for edge in catalog.edges if edge.start == name):
                yield str(edge.hop._replace(way=">")), edge, ""
                if f"[{edge.type}]" not in met:
                    met.add(f"[{edge.type}]")
                    yield from of(catalog.types[edge.type])
            waiting += [hop.target for hop in catalog.hops_from(name)]


def _piece(items: list[_Item], catalog: Catalog, values: bool) -> Piece:
    labels: dict[ElementType, list[str]] = {}
    edges = []
    for key, about, name in items:
        if isinstance(about, Edge):
            edges.append(f"{key} ({about.count:,})")
        else:
            labels.setdefault(about, []).extend(
                [describe_property(about, about.properties[name], values)] if name else []
            )
    text = ""
    for title, is_type in (("Labels", False), ("Properties of relationships", True)):
        blocks = [
            "\n  ".join([describe_owner(owner), *lines]) for owner, lines in labels.items() if owner.is_type == is_type
        ]
        text += "\n".join([f"# {title}", *blocks, "\n"]) if blocks else ""
    text += "\n".join(["# Edges", *edges]) if edges else ""
    rules = (shipped("prompts") / "vocabulary.md").read_text(encoding="utf-8")
    return Piece(
        [key for key, *_ in items], [{"role": "system", "content": rules}, {"role": "user", "content": text.strip()}]
    )
