"""A model that builds a graph names one relation in many ways: WORKS_AT, WORKS_FOR, EMPLOYED_BY."""

from collections import defaultdict
from dataclasses import replace
from functools import cache

from qa_agent.catalog import Catalog, Edge
from qa_agent.catalog.schema_words import listed
from qa_agent.morphology import root
from qa_agent.text import name_words

Phrase = tuple[str, ...]


def with_synonyms(catalog: Catalog) -> Catalog:
    """Each edge learns the other types that say the same between the same labels, in the same direction.

    In a graph that people designed, two such types were meant to differ, so it is left alone.
    """
    if not catalog.is_extracted:
        return catalog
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
