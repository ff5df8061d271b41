"""One-hop question/answer pairs: one for each edge in each direction, and one for each property."""

from dataclasses import dataclass, replace
from typing import Any

from qa_agent.bank.vocabulary import Vocabulary
from qa_agent.catalog import Catalog, Hop, Owner
from qa_agent.graph import Graph
from qa_agent.graph.cypher import quote
from qa_agent.graph.values import plain
from qa_agent.plan.emit import name_of, value_of
from qa_agent.plan.reading import edge_phrase
from qa_agent.text import name_words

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


def property_pairs(owner: Owner, vocabulary: Vocabulary) -> dict[str, Pair]:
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
    pairs = []
    for hop, pair in edge_pairs(catalog, vocabulary).items():
        source, target = catalog.labels[hop.source], catalog.labels[hop.target]
        link = f"{'<' * (hop.way == '<')}-[:{quote(hop.types[0])}]-{'>' * (hop.way == '>')}(b:{quote(target.name)})"
        query = f"""
            MATCH (a:{quote(source.name)}){link} WITH a LIMIT 1
            RETURN {name_of("a", source)},
                COLLECT {{ MATCH (a){link} RETURN DISTINCT {name_of("b", target)} LIMIT {SAMPLE_ANSWERS} }}"""
        pairs += [_filled(pair, *row) for row in graph.read(query, timeout=0).rows]
    for owner in catalog.owners.values():
        edge = next((edge for edge in catalog.edges if owner.is_type and edge.type == owner.name), None)
        match, subject = f"(n:{quote(owner.name)})", name_of("n", owner)
        if edge:
            match = f"(a:{quote(edge.start)})-[n:{quote(edge.type)}]->(b:{quote(edge.end)})"
            ends = name_of("a", catalog.labels[edge.start]), name_of("b", catalog.labels[edge.end])
            subject = f"toStringOrNull({ends[0]}) + ' to ' + toStringOrNull({ends[1]})"
        for name, pair in property_pairs(owner, vocabulary).items():
            # With the name as a parameter, the server plans most of a label's queries once.
            value = value_of("n", replace(owner.properties[name], name="value")).replace("n.value", "n[$name]")
            query = f"MATCH {match} WHERE {value} IS NOT NULL RETURN {subject}, [{value}] LIMIT 1"
            pairs += [_filled(pair, *row) for row in graph.read(query, {"name": name}, timeout=0).rows]
    return pairs


def _filled(pair: Pair, subject: Any, answers: list[Any]) -> Pair:
    return replace(pair, subject=str(plain(subject)).strip(), answer=tuple(str(plain(one))[:200] for one in answers))
