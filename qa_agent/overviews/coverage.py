"""The answer to "What can I ask?": what the graph holds, the dates that it spans, and questions that it answers."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from qa_agent.catalog import TIMES, ElementType, Property
from qa_agent.errors import QaError, Refused
from qa_agent.execution import Answer, Status
from qa_agent.execution.answer import Turn
from qa_agent.execution.runner import Runner
from qa_agent.morphology import counted, plural
from qa_agent.overviews import answer_overview
from qa_agent.overviews.suggestions import (
    QUICK_TO_TOTAL,
    central_first,
    has_readable_names,
    kept_questions,
    one_hop_questions,
    sample_name,
    total_questions,
)
from qa_agent.planners import Source
from qa_agent.text import listed, words_of

MOST_LABELS = 15
MOST_LINKS = 20
MOST_PROPERTIES = 10
MOST_OVERVIEWS_TRIED = 2


def coverage(question: str, runner: Runner, only: ElementType | None = None) -> Answer:
    """With `only`, what the graph holds of that label."""
    catalog = runner.graph_index.catalog
    every_label = [only] if only else central_first(catalog)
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
        turn=Turn(is_guide=only is None),
    )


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
    questions = [] if only else kept_questions(runner)[:3]
    questions += islice(total_questions(runner, labels), 4)
    questions += islice(one_hop_questions(runner, only), 3)
    named = [label for label in sorted(labels, key=lambda label: not label.person) if has_readable_names(label)]
    profiles = (f"Tell me about {name}" for label in named if (name := sample_name(runner, label)))
    questions += _first_answered(profiles, runner)
    changes = (question for label in labels if label.count <= QUICK_TO_TOTAL and (question := _why_question(label)))
    questions += _first_answered(changes, runner)
    return questions


def _why_question(label: ElementType) -> str:
    date = label.properties.get(label.date)
    if not (date and date.kind in TIMES and date.low and str(date.low)[:4] < str(date.high)[:4]):
        return ""
    year = int(str(date.high)[:4])
    return f"Why did the number of {plural(label.noun)} change from {year - 1} to {year}?"


def _first_answered(questions: Iterator[str], runner: Runner) -> list[str]:
    """Of questions that ask for another overview. The list is empty if none of the first few is answered."""
    for question in islice(questions, MOST_OVERVIEWS_TRIED):
        with suppress(QaError):
            answer = answer_overview(question, runner.link(question), runner)
            if answer and answer.answered:
                return [question]
    return []
