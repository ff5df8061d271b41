"""Help with what to type: first questions from the bank, and the rest of a name."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from qa_agent.assistant import Assistant
from qa_agent.bank.pairs import edge_pairs
from qa_agent.catalog import ElementType, Hop
from qa_agent.catalog.stored import name_of
from qa_agent.cypher.text import quote
from qa_agent.errors import QaError
from qa_agent.index import GraphIndex
from qa_agent.morphology import plural
from qa_agent.planners import Past
from qa_agent.text import fold, name_words, printable, words

MOST_TRIED = 12
SAMPLE_SECONDS = 2
SHORTEST_START = 3
LONGEST_START = 5  # words
MOST_COMPLETIONS = 12


class Completion(NamedTuple):
    """`text` takes the place of the last `replaces` characters."""

    text: str
    replaces: int
    about: str


def suggestions(assistant: Assistant, count: int = 4) -> list[str]:
    """Approved questions, then pairs that the local planner is sure of. No model is called."""
    from qa_agent.planners.local import LocalPlanner

    graph_index = assistant.graph_index
    found = [entry["question"] for entry in graph_index.approved.values() if not entry.get("follow_up")][: count // 2]
    labels, seen = graph_index.catalog.labels, set()
    pairs = [
        one
        for one in edge_pairs(graph_index.catalog, graph_index.vocabulary).items()
        if labels[one[0].source].has_names
    ]
    for hop, pair in sorted(pairs, key=lambda one: _dullness(labels[one[0].source], labels[one[0].target]))[
        :MOST_TRIED
    ]:
        with suppress(QaError):
            if len(found) < count and hop.types not in seen and (name := _sample(assistant, hop)):
                candidates = (
                    LocalPlanner().propose(graph_index.linker.link(pair.about(name)), graph_index, Past()).candidates
                )
                best = min(candidates, key=lambda one: one.cost, default=None)
                if best and best.sure and not best.name:
                    found.append(pair.about(name))
                    seen.add(hop.types)
    largest = sorted(labels.values(), key=lambda one: -one.count)
    return [*found, *(f"How many {plural(one.noun)} are there?" for one in largest)][:count]


def completions(graph_index: GraphIndex, typed: str) -> list[Completion]:
    """The stored names, labels and properties that the end of the text could begin. The longest fit comes first."""
    starts = [found.start() for found in re.finditer(r"(?<![\w'])\w", typed)][-LONGEST_START:]
    for start in starts:
        if len(begun := typed[start:]) >= SHORTEST_START:
            found = [*_schema_words(graph_index, begun), *_names(graph_index, begun)]
            if found := [one for one in found if one.text != begun and printable(one.text) == one.text]:
                return list({one.text: one for one in reversed(found)}.values())[::-1][:MOST_COMPLETIONS]
    return []


def _schema_words(graph_index: GraphIndex, begun: str) -> Iterator[Completion]:
    owners = graph_index.catalog.owners.values()
    known = [(one.noun, "label") for one in owners if not one.is_type]
    known += [(" ".join(name_words(name)), f"of {one.name}") for one in owners for name in one.properties]
    return (Completion(text, len(begun), about) for text, about in known if text.startswith(fold(begun)))


def _names(graph_index: GraphIndex, begun: str) -> Iterator[Completion]:
    parts, wanted = words(begun), fold(begun)
    parts = parts if not parts or len(parts[-1]) >= SHORTEST_START else parts[:-1]
    entries = graph_index.snapshot.names.holding(parts) if parts else []
    for entry in sorted(
        entries, key=lambda one: (not fold(one.text).startswith(wanted), not one.text[:1].isalpha(), one.text)
    ):
        owner = graph_index.catalog.owners.get(entry.owner)
        # The name index was built before anything was hidden.
        visible = owner and all(name in owner.properties for name, _ in entry.tests)
        inner = len(parts) == 1 and begun[0].isupper() and f" {wanted}" in fold(entry.text)
        if owner and visible and (inner or fold(entry.text).startswith(wanted)):
            naming = entry.tests[0][0] in owner.naming
            yield Completion(entry.text, len(begun), owner.name if naming else f"{owner.name}.{entry.tests[0][0]}")


def _dullness(source: ElementType, target: ElementType) -> tuple[bool, ...]:
    """People and titles make better examples than identifiers do."""
    coded = [not one.has_names or one.properties[one.naming[0]].role == "key" for one in (source, target)]
    return coded[0], not source.person, coded[1]


def _sample(assistant: Assistant, hop: Hop) -> str:
    source = assistant.catalog.labels[hop.source]
    link = f"{'<' * (hop.way == '<')}-[:{quote(hop.types[0])}]-{'>' * (hop.way == '>')}(:{quote(hop.target)})"
    query = f"MATCH (a:{quote(source.name)}){link} RETURN {name_of('a', source)} LIMIT 1"
    rows = assistant.graph.read(query, timeout=SAMPLE_SECONDS).rows
    return " ".join(str(rows[0][0] or "").split()) if rows else ""
