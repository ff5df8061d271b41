"""Questions to suggest. Each is answered once, by the local planner, before anyone sees it."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from qa_agent.catalog import TIMES, Catalog, Edge, ElementType, Hop, Property
from qa_agent.catalog.schema_words import ends_as
from qa_agent.catalog.stored import link_pattern, name_of
from qa_agent.cypher.text import quote
from qa_agent.errors import QaError
from qa_agent.execution.runner import Result, Runner
from qa_agent.execution.selection import select
from qa_agent.index import GraphIndex
from qa_agent.morphology import countable, plural, singular
from qa_agent.planners import Past
from qa_agent.text import is_currency_sign, words_of
from qa_agent.verbalize import edge_phrase

MOST_TRIED = 10  # of each kind of question
MOST_GROUPS = 20
FEWEST_YEARS = 4  # A shorter history is counted by month.
SAMPLE_SECONDS = 2
QUICK_TO_TOTAL = 100_000  # nodes. A suggestion is run before it is made, so larger labels are not totalled.
_PLURAL_VERBS = {"is": "are", "was": "were", "has": "have"}


def suggestions(runner: Runner, count: int = 4) -> list[str]:
    """Kept questions, then one-hop questions and totals in equal parts, then counts. No model is called."""
    labels = central_first(runner.graph_index.catalog)
    questions = kept_questions(runner)[: count // 2]
    questions += islice(one_hop_questions(runner), math.ceil((count - len(questions)) / 2))
    questions += islice(total_questions(runner, labels), count - len(questions))
    counts = (f"How many {plural(label.noun)} are there?" for label in labels)
    questions += islice(_answered(counts, runner), count - len(questions))
    return list(dict.fromkeys(questions))


def central_first(catalog: Catalog) -> list[ElementType]:
    kinds_of_link = Counter(end for edge in catalog.edges for end in {edge.start, edge.end})
    return sorted(catalog.labels.values(), key=lambda label: -kinds_of_link[label.name] * math.log1p(label.count))


def kept_questions(runner: Runner) -> list[str]:
    return [entry["question"] for entry in runner.graph_index.approved.values() if not entry.get("follow_up")]


def total_questions(runner: Runner, labels: list[ElementType]) -> Iterator[str]:
    questions = (question for label in labels[:3] if label.count <= QUICK_TO_TOTAL for question in _totals(label))
    return _answered(questions, runner)


def one_hop_questions(runner: Runner, only: ElementType | None = None) -> Iterator[str]:
    """One for each type, about a stored name. People and titles make better examples than identifiers do."""
    catalog = runner.graph_index.catalog

    def dullness(hop: Hop) -> tuple[bool, ...]:
        source, target = catalog.labels[hop.source], catalog.labels[hop.target]
        return not has_readable_names(source), not source.person, not has_readable_names(target)

    hops = [hop for edge in catalog.edges for hop in (edge.hop, edge.hop.back())]
    hops = [hop for hop in dict.fromkeys(hops) if catalog.labels[hop.source].has_names]
    if only:
        hops = [hop for hop in hops if only.name in (hop.source, hop.target)]
    used_types = set()
    for hop in sorted(hops, key=dullness)[:MOST_TRIED]:
        name = "" if hop.types in used_types else sample_name(runner, catalog.labels[hop.source], hop)
        if not name:
            continue
        question = hop_question(hop, name, runner.graph_index)
        result = _result_of(question, runner)
        if result and _walks(result, hop):
            used_types.add(hop.types)
            yield question


def hop_question(hop: Hop, name: str, graph_index: GraphIndex) -> str:
    """What a hop leads to from the named thing, as a question. The vocabulary's wording comes first."""
    catalog = graph_index.catalog
    edge, goes_along = edge_walked(hop, catalog)
    links = graph_index.vocabulary.get("links", {})
    entry = links.get(str(edge.hop)) or links.get(str(edge.hop._replace(way=">"))) or {}
    along, against = [*entry.get("asks", ()), "", ""][:2]
    worded, slot = along if goes_along else against, f"{{{hop.source}}}"
    if slot in worded:
        return worded.replace(slot, name)
    if goes_along:
        return _about_a_start(edge, name, catalog)
    return _about_an_end(edge, name, catalog)


def edge_walked(hop: Hop, catalog: Catalog) -> tuple[Edge, bool]:
    """The edge that the hop was made from, and whether the hop runs from its start."""
    edges = catalog.edges_of(hop)
    edge = next((edge for edge in edges if hop in (edge.hop, edge.hop.back())), edges[0])
    return edge, hop.way == ">" or (hop.way == "~" and hop.source == edge.start)


def has_readable_names(label: ElementType) -> bool:
    return label.has_names and label.properties[label.naming[0]].role != "key"


def sample_name(runner: Runner, label: ElementType, hop: Hop | None = None) -> str:
    link = f"{link_pattern(hop, runner.graph_index.catalog, 'r')}(:{quote(hop.target)})" if hop else ""
    query = f"MATCH (a:{quote(label.name)}){link} RETURN {name_of('a', label)} LIMIT 1"
    with suppress(QaError):
        for [name] in runner.graph.read(query, timeout=SAMPLE_SECONDS).rows:
            return " ".join(str(name or "").split())
    return ""


def _about_a_start(edge: Edge, name: str, catalog: Catalog) -> str:
    """Such as "Which products does Acme supply?"."""
    end, has_several = catalog.labels[edge.end], edge.count > catalog.labels[edge.start].count
    things = plural(end.noun) if has_several else countable(end.noun)
    verb, rest = _verb_of(edge)
    if verb == "has" and _is_a_role(rest):
        if has_several:
            return f"Which {plural(rest or end.noun)} does {name} have?"
        return f"{'Who' if end.person else 'What'} is the {rest or things} of {name}?"
    if verb in ("is", "was"):
        words = [verb, name, rest]
    elif verb == "has" or verb.endswith("ed"):
        words = ["has", name, rest if verb == "has" else f"{verb} {rest}"]
    elif verb.endswith("s"):
        words = ["does", name, _without_third_person(verb), rest]
    else:
        return f"{name} {edge_phrase(edge)} which {things}?"
    return f"Which {things} {' '.join(words).strip()}?"


def _about_an_end(edge: Edge, name: str, catalog: Catalog) -> str:
    """Such as "Which suppliers supply Green Tea?"."""
    start, end = catalog.labels[edge.start], catalog.labels[edge.end]
    verb, rest = _verb_of(edge)
    if edge.count <= end.count and start.count < end.count:
        if verb == "has" and rest and _is_a_role(rest):
            return f"Which {countable(start.noun)} has {name} as its {rest}?"
        return f"Which {countable(start.noun)} {' '.join(filter(None, [verb, rest, name]))}?"
    things = plural(start.noun)
    if verb == "has" and _is_a_role(rest):
        if rest:
            return f"Which {things} have {name} as their {rest}?"
        # Where each job has one customer, a customer has jobs. Where each film has several tags, a tag has no films.
        return f"Which {things} does {name} have?" if edge.count <= start.count else f"Which {things} have {name}?"
    return f"Which {things} {' '.join(filter(None, [_without_third_person(verb), rest, name]))}?"


def _verb_of(edge: Edge) -> tuple[str, str]:
    """The first word of the edge's phrase, and the rest. A job is assigned to someone, and does not assign."""
    phrase = edge_phrase(edge)
    if re.fullmatch(r"\w+ed to", phrase) and not edge.reads:
        return "is", phrase
    verb, _, rest = phrase.partition(" ")
    return verb, rest


def _is_a_role(after_has: str) -> bool:
    """Whether these words name the far end, as in "has manager", and are no verb, as in "has worked at"."""
    return not after_has.partition(" ")[0].endswith("ed")


def _without_third_person(verb: str) -> str:
    """A verb loses its -s as a noun does: supplies, watches, owns."""
    return _PLURAL_VERBS.get(verb) or (singular(verb) if verb.endswith("s") else verb)


def _totals(label: ElementType) -> Iterator[str]:
    things, properties = plural(label.noun), label.properties.values()
    category = next(filter(_makes_good_groups, properties), None)
    numbers = [prop for prop in properties if prop.kind in ("integer", "float") and not prop.role]
    money = next((prop for prop in numbers if is_currency_sign(prop.unit)), None)
    date = label.properties.get(label.date)
    if category:
        yield f"How many {things} are there by {words_of(category.name)}?"
    if date and date.kind in TIMES and date.low:
        years = int(str(date.high)[:4]) - int(str(date.low)[:4]) + 1
        yield f"How many {things} are there per {'year' if years >= FEWEST_YEARS else 'month'}?"
    if numbers:
        by_group = f"by {words_of(category.name)}" if category else f"of the {things}"
        yield f"What is the average {words_of((money or numbers[0]).name)} {by_group}?"


def _makes_good_groups(prop: Property) -> bool:
    return prop.role == "category" and 1 < prop.distinct <= MOST_GROUPS and not ends_as(prop.name, "free_text")


def _answered(questions: Iterable[str], runner: Runner) -> Iterator[str]:
    return (question for question in islice(questions, MOST_TRIED) if _result_of(question, runner))


def _result_of(question: str, runner: Runner) -> Result | None:
    """None if the question would get an offer, a decline or no rows."""
    from qa_agent.planners.local import LocalPlanner

    try:
        proposal = LocalPlanner().propose(runner.link(question), runner.graph_index, Past())
        result = select(proposal, runner).result
    except QaError:
        return None
    return result if result and not result.empty else None


def _walks(result: Result, hop: Hop) -> bool:
    """Whether the question was read as it was meant."""
    walked = [step.hop for stage in result.plan.stages for step in stage.steps.values() if step.hop]
    return len(walked) == 1 and set(hop.types) <= set(walked[0].types)
