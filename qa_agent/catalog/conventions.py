"""What the tools and models that build graphs mean, beyond what they store."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

from qa_agent.catalog import Catalog, Edge, ElementType
from qa_agent.catalog.formats import FLAG
from qa_agent.catalog.schema_words import listed
from qa_agent.morphology import root
from qa_agent.text import name_words

Phrase = tuple[str, ...]


def with_conventions(catalog: Catalog) -> Catalog:
    """In a graph that people designed, every type and direction was meant, so its edges are left alone."""
    catalog = replace(catalog, labels={name: _with_flags(label) for name, label in catalog.labels.items()})
    return _with_synonyms(_with_general_edges(catalog)) if catalog.is_extracted else catalog


def _with_flags(label: ElementType) -> ElementType:
    """A truth value that is only ever true is set where it holds, so a node without it has it false."""
    flags = {
        name: replace(prop, stored=FLAG, present=label.count, distinct=2)
        for name, prop in label.properties.items()
        if prop.is_always_true and prop.present < label.count
    }
    return replace(label, properties=label.properties | flags) if flags else label


def _with_general_edges(catalog: Catalog) -> Catalog:
    """A type such as RELATED says nothing of its ends or its direction, so it is one edge between any two entities."""
    edges = list(catalog.edges)
    for name in catalog.types:
        if "".join(name_words(name)) not in (*listed("general_type"), *listed("undirected_type")):
            continue
        parts = [edge for edge in edges if edge.type == name]
        ends = [set(labels) for edge in parts for labels in (edge.starts, edge.ends)]
        base = next((label for label in listed("base_label") if ends and all(label in end for end in ends)), None)
        if base:
            labels, count = (base, *catalog.labels[base].overlaps), sum(edge.count for edge in parts)
            reads = next((edge.reads for edge in parts if edge.reads), "is related to")
            edges = [edge for edge in edges if edge.type != name]
            edges.append(Edge(base, name, base, count, labels, labels, mutual=True, reads=reads))
    return replace(catalog, edges=tuple(edges))


def _with_synonyms(catalog: Catalog) -> Catalog:
    """A model names one relation in many ways: WORKS_AT, WORKS_FOR, EMPLOYED_BY.

    Each edge learns the other types that say the same between the same labels, in the same direction.
    """
    by_phrase: dict[Phrase, list[Edge]] = defaultdict(list)
    for edge in catalog.edges:
        phrase = _phrase(edge.type)
        by_phrase[phrase].append(edge)
        if len(phrase) == 2 and phrase[1] == "at" and name_words(edge.type)[-2] in listed("job"):
            by_phrase["work", "at"].append(edge)  # An engineer at a firm works there, though not the other way round.

    def alike(edge: Edge) -> tuple[str, ...]:
        others = (other for phrase in _same_meaning(_phrase(edge.type)) for other in by_phrase.get(phrase, ()))
        parallel = {other.type for other in others if (other.start, other.end) == (edge.start, edge.end)}
        return tuple(sorted(parallel - {edge.type}))

    return replace(catalog, edges=tuple(replace(edge, synonyms=alike(edge)) for edge in catalog.edges))


def _phrase(type_: str) -> Phrase:
    return tuple(root(word) for word in name_words(type_) if word not in ("is", "are", "a", "an"))


def _same_meaning(phrase: Phrase) -> set[Phrase]:
    return next((group for group in _groups() if phrase in group), {phrase})


@cache
def _groups() -> list[set[Phrase]]:
    return [set(map(_phrase, line.split(","))) for line in listed("same_relation")]
