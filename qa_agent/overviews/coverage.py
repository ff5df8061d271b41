"""The answer to "What can I ask?": what the graph holds, the dates that it spans, and questions that it answers."""

import math
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from qa_agent.bank.pairs import edge_pairs
from qa_agent.catalog import TIMES, ElementType, Hop, Property
from qa_agent.catalog.stored import link_pattern, name_of
from qa_agent.cypher.text import quote
from qa_agent.errors import QaError, Refused
from qa_agent.execution import Answer, Status
from qa_agent.execution.runner import Runner
from qa_agent.execution.selection import select
from qa_agent.morphology import counted, plural
from qa_agent.planners import Past, Source
from qa_agent.text import listed, words_of

MOST_LABELS = 15
MOST_LINKS = 20
MOST_PROPERTIES = 10
MOST_PAIRS_TRIED = 12
SAMPLE_SECONDS = 2
QUICK_TO_TOTAL = 100_000  # nodes. A suggestion is run before it is made, so larger labels are not totalled.


def coverage(question: str, runner: Runner, only: ElementType | None = None) -> Answer:
    """With `only`, what the graph holds of that label."""
    catalog = runner.graph_index.catalog
    kinds_of_link = Counter(end for edge in catalog.edges for end in {edge.start, edge.end})
    central_first = sorted(
        catalog.labels.values(), key=lambda label: -kinds_of_link[label.name] * math.log1p(label.count)
    )
    every_label = [only] if only else central_first
    if not every_label:
        raise Refused("The graph is empty. `qa-agent load` fills one, and NEO4J_URI names another.")
    labels = every_label[:MOST_LABELS]
    edges = [edge for edge in catalog.edges if any(label.name in (edge.start, edge.end) for label in labels)]
    edges.sort(key=lambda edge: -edge.count)
    owners = [*labels, *dict.fromkeys(catalog.types[edge.type] for edge in edges[:MOST_LINKS])]

    rows: list[list[Any]] = [["things", counted(label.count, label.noun), _facts(label)] for label in labels]
    for edge in edges[:MOST_LINKS]:
        link = f"{catalog.labels[edge.start].noun} – {words_of(edge.type)} – {catalog.labels[edge.end].noun}"
        rows.append(["links", link, _facts(catalog.types[edge.type]) or counted(edge.count, "link")])
    for owner in owners:
        rows += [["dates", f"{owner.noun}: {words_of(prop.name)}", _span(prop)] for prop in _dates(owner)]
    for owner in owners:
        formulas = [prop for prop in owner.properties.values() if prop.formula]
        rows += [["definitions", words_of(prop.name), prop.formula] for prop in formulas]
    rows += [["try", suggestion, None] for suggestion in _good_questions(runner, labels, only)]

    notes = []
    if len(every_label) > MOST_LABELS or len(edges) > MOST_LINKS:
        notes.append("Only the main labels and links are listed. `qa-agent schema` lists them all.")
    return Answer(
        question,
        Status.ANSWERED,
        " ".join(notes),
        notes,
        summary=_summary(every_label),
        reading="Describe what the graph holds, and suggest questions that it answers.",
        columns=["section", "item", "detail"],
        kinds=["text", "text", "text"],
        rows=rows,
        planner=Source.LOCAL,
    )


def suggestions(runner: Runner, count: int = 4) -> list[str]:
    """Kept questions, then one-hop questions that the local planner answers, then counts. No model is called."""
    graph_index = runner.graph_index
    questions = _kept_questions(runner)[: count // 2]
    questions += islice(_one_hop_questions(runner, None), count - len(questions))
    largest = sorted(graph_index.catalog.labels.values(), key=lambda label: -label.count)
    return [*questions, *(f"How many {plural(label.noun)} are there?" for label in largest)][:count]


def _summary(labels: list[ElementType]) -> str:
    counts = [counted(label.count, label.noun) for label in labels]
    sentence = f"The graph holds {listed(counts[:5], len(counts), 'more kinds') if len(counts) > 6 else listed(counts)}"
    for label in labels:
        if main_date := next((prop for prop in _dates(label) if prop.name == label.date), None):
            return f"{sentence}, with {plural(label.noun)} from {_span(main_date)}."
    return f"{sentence}."


def _facts(owner: ElementType) -> str:
    names = [words_of(prop.name) for prop in owner.properties.values() if not prop.formula and prop.kind != "vector"]
    return listed(names[:MOST_PROPERTIES], len(names))


def _dates(owner: ElementType) -> list[Property]:
    return [prop for prop in owner.properties.values() if prop.kind in (*TIMES, "year") and prop.low is not None]


def _span(prop: Property) -> str:
    return f"{str(prop.low)[:10]} to {str(prop.high)[:10]}"


def _good_questions(runner: Runner, labels: list[ElementType], only: ElementType | None) -> list[str]:
    questions = [] if only else _kept_questions(runner)[:3]
    totals = (question for label in labels[:3] if label.count <= QUICK_TO_TOTAL for question in _totals(label))
    questions += islice((question for question in totals if _is_answered(question, runner)), 4)
    questions += islice(_one_hop_questions(runner, only), 3)
    for label in sorted(labels, key=lambda label: not label.person):
        if _has_readable_names(label) and (name := _sample_name(runner, label, None)):
            questions.append(f"Tell me about {name}")
            break
    for label in labels:
        date = label.properties.get(label.date)
        if date and date.kind in TIMES and date.low and str(date.low)[:4] < str(date.high)[:4]:
            year = int(str(date.high)[:4])
            questions.append(f"Why did the number of {plural(label.noun)} change from {year - 1} to {year}?")
            break
    return questions


def _kept_questions(runner: Runner) -> list[str]:
    return [entry["question"] for entry in runner.graph_index.approved.values() if not entry.get("follow_up")]


def _totals(label: ElementType) -> Iterator[str]:
    things, properties = plural(label.noun), label.properties.values()
    category = next((prop for prop in properties if prop.role == "category" and 1 < prop.distinct <= 20), None)
    number = next((prop for prop in properties if prop.kind in ("integer", "float") and not prop.role), None)
    if category:
        yield f"How many {things} are there by {words_of(category.name)}?"
    if label.date and label.properties[label.date].kind in TIMES:
        yield f"How many {things} are there per year?"
    if number:
        yield f"What is the average {words_of(number.name)} of the {things}?"


def _one_hop_questions(runner: Runner, only: ElementType | None) -> Iterator[str]:
    """The bank's pairs, about a stored name. People and titles make better examples than identifiers do."""
    labels = runner.graph_index.catalog.labels
    pairs = edge_pairs(runner.graph_index.catalog, runner.graph_index.vocabulary)

    def dullness(hop: Hop) -> tuple[bool, ...]:
        source, target = labels[hop.source], labels[hop.target]
        return not _has_readable_names(source), not source.person, not _has_readable_names(target)

    hops = [hop for hop in pairs if labels[hop.source].has_names]
    if only:
        hops = [hop for hop in hops if only.name in (hop.source, hop.target)]
    used_types = set()
    for hop in sorted(hops, key=dullness)[:MOST_PAIRS_TRIED]:
        if hop.types in used_types:
            continue
        name = _sample_name(runner, labels[hop.source], hop)
        if name and _is_answered(pairs[hop].about(name), runner):
            used_types.add(hop.types)
            yield pairs[hop].about(name)


def _has_readable_names(label: ElementType) -> bool:
    return label.has_names and label.properties[label.naming[0]].role != "key"


def _sample_name(runner: Runner, label: ElementType, hop: Hop | None) -> str:
    link = f"{link_pattern(hop, runner.graph_index.catalog, 'r')}(:{quote(hop.target)})" if hop else ""
    query = f"MATCH (a:{quote(label.name)}){link} RETURN {name_of('a', label)} LIMIT 1"
    with suppress(QaError):
        for [name] in runner.graph.read(query, timeout=SAMPLE_SECONDS).rows:
            return " ".join(str(name or "").split())
    return ""


def _is_answered(question: str, runner: Runner) -> bool:
    from qa_agent.planners.local import LocalPlanner

    try:
        proposal = LocalPlanner().propose(runner.link(question), runner.graph_index, Past())
        result = select(proposal.candidates, runner).result
    except QaError:
        return False
    return result is not None and not result.empty
