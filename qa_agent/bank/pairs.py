"""One-hop question/answer pairs: one for each edge in each direction, and one for each property."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from qa_agent import progress
from qa_agent.catalog import Catalog, ElementType, Hop, Property
from qa_agent.catalog.stored import is_selective, link_pattern, name_of, value_of
from qa_agent.cypher.text import quote
from qa_agent.graph import Graph, QueryTimeout
from qa_agent.graph.values import plain
from qa_agent.secrecy import masked
from qa_agent.text import name_words
from qa_agent.verbalize import edge_phrase
from qa_agent.vocabulary.model import Vocabulary

SAMPLE_ANSWERS = 3
LONGEST_ANSWER = 200
MANY_LABELS = 50
QUICK_TO_SCAN = 200_000  # nodes and relationships together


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
            question = asked if f"{{{hop.source}}}" in asked else template
            pairs.setdefault(hop, Pair(hop.source, str(hop), hop.target, question))
    return pairs


def property_pairs(owner: ElementType, vocabulary: Vocabulary) -> dict[str, Pair]:
    pairs = {}
    for prop in owner.properties.values():
        key, slot = f"{owner.name}.{prop.name}", f"{{{owner.name}}}"
        asked = vocabulary.get("properties", {}).get(key, {}).get("asks", "")
        template = f"What is the {' '.join(name_words(prop.name)) or prop.name} of {slot}?"
        if prop.kind != "vector" and not prop.formula and prop.name not in owner.naming:
            pairs[prop.name] = Pair(owner.name, key, owner.name, asked if slot in asked else template)
    return pairs


def answered_pairs(graph: Graph, catalog: Catalog, vocabulary: Vocabulary) -> list[Pair]:
    """Every pair, each with a sample answer that a query filled in."""
    samples = list(_samples(catalog, vocabulary))
    pairs = []
    with progress.bar("Finding sample answers", len(samples)) as advance:
        for pair, query, parameters in samples:
            try:
                pairs += [_filled(pair, *row) for row in graph.read_piece(query, parameters, patience=0)]
            except QueryTimeout:  # A rare edge may take longer to find than the server allows.
                pairs.append(pair)
            advance(1)
    return pairs


def _shares_queries(catalog: Catalog) -> bool:
    """Whether to pass labels and types as parameters, so that one planned query serves them all.

    Neo4j 5 then scans the whole graph, which is quicker than planning only where the graph is small.
    """
    size = sum(owner.count for owner in catalog.owners.values())
    return len(catalog.labels) >= MANY_LABELS and size <= QUICK_TO_SCAN


class _Text:
    """Pieces of one query, with names as parameters, so that the server plans few queries for many pairs."""

    def __init__(self, shared: bool) -> None:
        self.shared = shared
        self.parameters: dict[str, str] = {}

    def token(self, name: str) -> str:
        """A label or a type."""
        return f"$({self._given(name)})" if self.shared else quote(name)

    def value(self, variable: str, prop: Property) -> str:
        text = value_of(variable, replace(prop, name="value"))
        return text.replace(f"{variable}.value", f"{variable}[{self._given(prop.name)}]")

    def name(self, variable: str, label: ElementType) -> str:
        if len(label.naming) == 1 and not label.properties[label.naming[0]].is_list:
            return self.value(variable, label.properties[label.naming[0]])
        return name_of(variable, label)

    def _given(self, name: str) -> str:
        key = f"name{len(self.parameters)}"
        self.parameters[key] = name
        return f"${key}"


def _samples(catalog: Catalog, vocabulary: Vocabulary) -> Iterator[tuple[Pair, str, dict[str, str]]]:
    shared = _shares_queries(catalog)
    for hop, pair in edge_pairs(catalog, vocabulary).items():
        source, target, text = catalog.labels[hop.source], catalog.labels[hop.target], _Text(shared)
        arrow = {">": "-[:{}]->", "<": "<-[:{}]-", "~": "-[:{}]-"}[hop.way].format(text.token(hop.types[0]))
        if is_selective(hop, catalog):
            arrow = link_pattern(hop, catalog, "r")
        link = f"{arrow}(b:{text.token(target.name)})"
        query = f"""
            MATCH (a:{text.token(source.name)}){link} WITH a LIMIT 1
            RETURN {text.name("a", source)},
                COLLECT {{ MATCH (a){link} RETURN DISTINCT {text.name("b", target)} LIMIT {SAMPLE_ANSWERS} }}"""
        yield pair, query, text.parameters
    for owner in catalog.without_relations().owners.values():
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
    texts = [str(masked(plain(value))) for value in (subject, *answers)]
    return replace(pair, subject=texts[0].strip(), answer=tuple(text[:LONGEST_ANSWER] for text in texts[1:]))
