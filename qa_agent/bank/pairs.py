"""One-hop question/answer pairs: one for each edge in each direction, and one for each property."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from qa_agent import progress
from qa_agent.catalog import Catalog, ElementType, Hop, Property
from qa_agent.catalog.properties import shares_queries
from qa_agent.compiler.emit import name_of, value_of
from qa_agent.cypher.text import quote
from qa_agent.graph import Graph
from qa_agent.graph.values import plain
from qa_agent.text import name_words
from qa_agent.verbalize.sentences import edge_phrase
from qa_agent.vocabulary.model import Vocabulary

SAMPLE_ANSWERS = 3


@dataclass(frozen=True)
class Pair:
    """The question has a slot, such as {Actor}. `subject` is a sample for the slot, and `answer` is that sample's."""

    source: str
    via: str  # an edge as walked, or Owner.property
    target: str
    question: str
    subject: str = ""
    answer: tuple[Any, ...] = ()

    def about(self, name: str) -> str:
        return self.question.replace(f"{{{self.source}}}", name)


def edge_pairs(catalog: Catalog, vocabulary: Vocabulary) -> dict[Hop, Pair]:
    pairs: dict[Hop, Pair] = {}
    for edge in catalog.edges:
        links = vocabulary.get("links", {})
        worded = [*links.get(str(edge.hop), links.get(str(edge.hop._replace(way=">")), {})).get("asks", ()), "", ""]
        start, end, phrase = catalog.labels[edge.start].noun, catalog.labels[edge.end].noun, edge_phrase(edge)
        templates = f"{{{edge.start}}} {phrase} which {end}?", f"Which {start} {phrase} {{{edge.end}}}?"
        for hop, asked, template in zip((edge.hop, edge.hop.back()), worded, templates, strict=False):
            pairs.setdefault(
                hop, Pair(hop.source, str(hop), hop.target, asked if f"{{{hop.source}}}" in asked else template)
            )
    return pairs


def property_pairs(owner: ElementType, vocabulary: Vocabulary) -> dict[str, Pair]:
    pairs = {}
    for one in owner.properties.values():
        key, slot = f"{owner.name}.{one.name}", f"{{{owner.name}}}"
        asked = vocabulary.get("properties", {}).get(key, {}).get("asks", "")
        template = f"What is the {' '.join(name_words(one.name)) or one.name} of {slot}?"
        if one.kind != "vector" and not one.formula and one.name not in owner.naming:
            pairs[one.name] = Pair(owner.name, key, owner.name, asked if slot in asked else template)
    return pairs


def answered_pairs(graph: Graph, catalog: Catalog, vocabulary: Vocabulary) -> list[Pair]:
    """Every pair, each with a sample answer that a query filled in."""
    samples = list(_samples(catalog, vocabulary))
    pairs = []
    with progress.bar("Finding sample answers", len(samples)) as advance:
        for pair, query, parameters in samples:
            pairs += [_filled(pair, *row) for row in graph.read(query, parameters, timeout=0).rows]
            advance(1)
    return pairs


class _Text:
    """Pieces of one query, with names as parameters, so that the server plans few queries for many pairs."""

    def __init__(self, shared: bool) -> None:
        self.shared = shared
        self.parameters: dict[str, str] = {}

    def token(self, name: str) -> str:
        """A label or a type."""
        return f"$({self._given(name)})" if self.shared else quote(name)

    def value(self, variable: str, one: Property) -> str:
        text = value_of(variable, replace(one, name="value"))
        return text.replace(f"{variable}.value", f"{variable}[{self._given(one.name)}]")

    def name(self, variable: str, label: ElementType) -> str:
        if len(label.naming) == 1:
            return self.value(variable, label.properties[label.naming[0]])
        return name_of(variable, label)

    def _given(self, name: str) -> str:
        key = f"name{len(self.parameters)}"
        self.parameters[key] = name
        return f"${key}"


def _samples(catalog: Catalog, vocabulary: Vocabulary) -> Iterator[tuple[Pair, str, dict[str, str]]]:
    shared = shares_queries(catalog)
    for hop, pair in edge_pairs(catalog, vocabulary).items():
        source, target, text = catalog.labels[hop.source], catalog.labels[hop.target], _Text(shared)
        arrow = f"{'<' * (hop.way == '<')}-[:{text.token(hop.types[0])}]-{'>' * (hop.way == '>')}"
        link = f"{arrow}(b:{text.token(target.name)})"
        query = f"""
            MATCH (a:{text.token(source.name)}){link} WITH a LIMIT 1
            RETURN {text.name("a", source)},
                COLLECT {{ MATCH (a){link} RETURN DISTINCT {text.name("b", target)} LIMIT {SAMPLE_ANSWERS} }}"""
        yield pair, query, text.parameters
    for owner in catalog.owners.values():
        edge = next((edge for edge in catalog.edges if owner.is_type and edge.type == owner.name), None)
        for name, pair in property_pairs(owner, vocabulary).items():
            text = _Text(shared)
            if edge:
                match = f"(a:{text.token(edge.start)})-[n:{text.token(edge.type)}]->(b:{text.token(edge.end)})"
                ends = text.name("a", catalog.labels[edge.start]), text.name("b", catalog.labels[edge.end])
                subject = f"toStringOrNull({ends[0]}) + ' to ' + toStringOrNull({ends[1]})"
            else:
                match, subject = f"(n:{text.token(owner.name)})", text.name("n", owner)
            value = text.value("n", owner.properties[name])
            yield pair, f"MATCH {match} WHERE {value} IS NOT NULL RETURN {subject}, [{value}] LIMIT 1", text.parameters


def _filled(pair: Pair, subject: Any, answers: list[Any]) -> Pair:
    return replace(pair, subject=str(plain(subject)).strip(), answer=tuple(str(plain(one))[:200] for one in answers))
