"""The answer to "Tell me about X": its properties, its neighbours and its timeline."""

from collections import defaultdict
from dataclasses import replace
from typing import Any, NamedTuple

from qa_agent.catalog import TIMES, Catalog, ElementType, Hop, Property
from qa_agent.catalog.stored import link_pattern, name_of, value_of
from qa_agent.cypher.text import quote
from qa_agent.errors import Refused
from qa_agent.execution import Answer, Status
from qa_agent.execution.answer import Turn
from qa_agent.execution.building import build_answer
from qa_agent.execution.nodes import describe, mentions_of, plan_listing
from qa_agent.execution.runner import Runner
from qa_agent.execution.selection import Selection
from qa_agent.graph.values import plain
from qa_agent.linking import Linked
from qa_agent.linking.spelling import WHOLE
from qa_agent.morphology import counted, indefinite
from qa_agent.overviews.coverage import coverage
from qa_agent.overviews.suggestions import edge_walked, hop_question
from qa_agent.plan import Mention
from qa_agent.planners import Candidate, Proposal, Source
from qa_agent.text import listed, words_of
from qa_agent.verbalize import edge_phrase

NAMES_SHOWN = 5
EVENTS_SHOWN = 5  # of each kind of link: the first, and the latest few
MOST_LISTED = 50  # neighbours, of a thing that has nothing else to tell
MOST_CHOICES = 9


class Neighbours(NamedTuple):
    """The nodes at the end of one kind of link."""

    hop: Hop
    total: int
    first_ids: list[str]
    dated_by: str
    dated: int
    events: list[tuple[Any, str]]  # a date, and the node that it is of


def answer_about(linked: Linked, start: int, runner: Runner) -> Answer | None:
    """The tokens from `start` say what is asked about. Gives None if they are more than a name or a label."""
    catalog, end = runner.graph_index.catalog, len(linked.tokens)
    if linked.tokens[-1].word == "please":
        end -= 1
    mentions = [mention for mention in linked.mentions if _is_the_subject(mention, linked, start, end, runner)]
    labels = _labels_named(linked, start, end, runner)
    if len(labels) == 1 and not any(mention.score >= WHOLE for mention in mentions):
        return coverage(linked.text, runner, catalog.labels[labels.pop()])
    if not mentions:
        return None
    best_score = max(mention.score for mention in mentions)
    best = [mention for mention in mentions if mention.score > best_score - 0.035]
    best = [mention for mention in best if _is_a_name(mention, catalog)] or best
    names = {element_id: _name(mention, catalog) for mention in best for element_id in _ids_of(mention, runner)}
    if len(names) != 1:
        return _offer(linked.text, names, runner)
    element_id, name = names.popitem()
    says_describe = linked.tokens[start - 1].word == "describe"
    description = _description(linked.text, element_id, best[0].owner, runner) if says_describe else None
    answer = description or _profile(linked.text, element_id, name, runner)
    if not best[0].pointed and best[0].text.casefold() != best[0].shown.casefold():
        answer = replace(answer, assumptions=[f'"{best[0].text}" is taken as {best[0].shown}.'])
    return answer


def answer_about_choice(question: str, choice: Candidate, runner: Runner) -> Answer:
    mention = choice.plan.mentions["M1"]
    ids = _ids_of(mention, runner)
    if len(ids) != 1:
        raise Refused(f"{choice.name} has changed in the graph. Ask again.")
    return _profile(question, ids[0], mention.text, runner)


def _is_a_name(mention: Mention, catalog: Catalog) -> bool:
    return set(mention.properties) <= set(catalog.labels[mention.owner].naming)


def _name(mention: Mention, catalog: Catalog) -> str:
    """What to call a node that was found by something other than its name. Otherwise its own name is used."""
    label = catalog.labels[mention.owner]
    if label.properties[mention.properties[0]].role == "key":
        return f"{label.noun} {mention.shown}"
    return "" if _is_a_name(mention, catalog) else mention.shown


def _is_the_subject(mention: Mention, linked: Linked, start: int, end: int, runner: Runner) -> bool:
    """Whether the mention names nodes, with at most its own label beside it: "the Billing team", "ticket 42"."""
    catalog = runner.graph_index.catalog
    label = catalog.labels.get(mention.owner)
    if label is None or mention.span[0] < start or mention.span[1] > end:
        return False
    is_shared = label.properties[mention.properties[0]].role in ("category", "prose") or mention.count > MOST_CHOICES
    if is_shared and not _is_a_name(mention, catalog):
        return False
    for first, last in ((start, mention.span[0]), (mention.span[1], end)):
        named = _labels_named(linked, first, last, runner)
        if _content(linked, first, last) and not any(catalog.overlap(name, label.name) for name in named):
            return False
    return True


def _content(linked: Linked, start: int, end: int) -> tuple[str, ...]:
    idle = ("the", "a", "an", "our", "my", "called", "named", "number", "no", "id")
    return tuple(token.root for token in linked.tokens[start:end] if token.word not in idle)


def _labels_named(linked: Linked, start: int, end: int, runner: Runner) -> set[str]:
    senses = runner.graph_index.lexicon.senses(_content(linked, start, end))
    return {sense.labels[0] for sense in senses if sense.kind == "label"}


def _ids_of(mention: Mention, runner: Runner) -> list[str]:
    """The nodes that it fits, up to one more than can be offered."""
    query = f"""
        MATCH (n:{quote(mention.owner)})
        WHERE all(test IN $tests WHERE any(value IN [] + n[test[0]] WHERE value IN test[1]))
        RETURN elementId(n) LIMIT {MOST_CHOICES + 1}"""
    tests = [[name, list(values)] for name, values in mention.tests]
    return [element_id for [element_id] in runner.graph.read(query, {"tests": tests}).rows]


def _offer(question: str, names: dict[str, str], runner: Runner) -> Answer:
    graph, catalog, ids = runner.graph, runner.graph_index.catalog, list(names)
    nodes, mentions = describe(graph, catalog, ids), mentions_of(graph, catalog, ids)
    if not ids or not all(mentions):
        raise Refused("No stored value tells apart the things of that name. Ask for a list of them instead.")
    offers = []
    for element_id, mention in zip(ids, filter(None, mentions), strict=True):
        node, label = nodes[element_id], catalog.labels[mention.owner]
        name, marks = names[element_id] or node.name, [label.noun]
        if sum((names[other] or nodes[other].name, nodes[other].label) == (name, node.label) for other in ids) > 1:
            marks += [str(node.details[label.date])] if label.date in node.details else []
            marks += [
                str(values[0]) for _, values in mention.tests if str(values[0]) not in (*marks, *name.split(), name)
            ]
        plan = plan_listing(label.name, [replace(mention, text=name)])
        offers.append(Candidate(plan, name=f"{name} ({', '.join(marks)})"))
    offers = sorted(offers[:MOST_CHOICES], key=lambda offer: offer.name)
    more = " There are more than these, so give the name in full if it is not here." if len(ids) > MOST_CHOICES else ""
    return Answer(
        question,
        Status.AMBIGUOUS,
        f"That name fits several. Which do you mean?{more}",
        choices=[offer.name for offer in offers],
        planner=Source.LOCAL,
        turn=Turn(offers=tuple(offers), offers_profiles=True),
    )


def _description(question: str, element_id: str, label: str, runner: Runner) -> Answer | None:
    """Whoever says "describe" of a thing that has a stored description asks for that."""
    catalog = runner.graph_index.catalog
    stored = next((name for name in catalog.labels[label].properties if name.lower() == "description"), None)
    if stored is None:
        return None
    [mention] = mentions_of(runner.graph, catalog, [element_id])
    if mention is None:
        return None
    listing = plan_listing(mention.owner, [mention])
    plan = replace(listing, stages=(replace(listing.stages[0], show=(f"a.{stored}",)),))
    result = runner.run(plan)
    if not any(row[-1] for row in result.rows.rows):
        return None
    return build_answer(question, Proposal(Source.LOCAL), Selection(result), runner)


def _profile(question: str, element_id: str, name: str, runner: Runner) -> Answer:
    graph, catalog = runner.graph, runner.graph_index.catalog
    query = "MATCH (a) WHERE elementId(a) = $id RETURN labels(a), COLLECT { MATCH (a)-[r]-() RETURN DISTINCT type(r) }"
    [[label_names, types]] = graph.read(query, {"id": element_id}).rows
    labels = [catalog.labels[name] for name in sorted(label_names) if name in catalog.labels]
    hops = dict.fromkeys(hop for label in labels for hop in catalog.hops_from(label.name) if hop.types[0] in types)
    around = [neighbours for hop in hops if (neighbours := _neighbours(element_id, hop, runner)).total]
    around.sort(key=lambda neighbours: -neighbours.total)
    values = _values(element_id, labels, runner)
    has_facts = any(prop.role != "key" and all(prop.name not in label.naming for label in labels) for prop, _ in values)
    has_dates = any(neighbours.events for neighbours in around)
    # If links are all that is known of it, they are the answer, and are listed in full.
    is_only_links = not (has_facts or has_dates) and 0 < sum(neighbours.total for neighbours in around) <= MOST_LISTED
    if not is_only_links:
        around = [neighbours._replace(first_ids=neighbours.first_ids[:NAMES_SHOWN]) for neighbours in around]
    ids = [element_id]
    for neighbours in around:
        ids += [*neighbours.first_ids, *(event_id for _, event_id in neighbours.events)]
    nodes = describe(graph, catalog, ids)
    name = name or nodes[element_id].name

    rows: list[list[Any]] = [["property", _with_unit(prop), value] for prop, value in values]
    timeline = [(value, words_of(prop.name)) for prop, value in values if _is_a_date(prop)]
    for neighbours in around:
        hop, noun = neighbours.hop, catalog.labels[neighbours.hop.target].noun
        names = listed([nodes[other].name for other in neighbours.first_ids], neighbours.total)
        rows.append(["neighbours", hop_question(hop, name, runner.graph_index), names])
        timeline += [(date, f"{noun} {nodes[other].name}: {neighbours.dated_by}") for date, other in neighbours.events]
    rows += [
        ["timeline", str(date), event] for date, event in sorted(timeline, key=lambda pair: (str(pair[0]), pair[1]))
    ]

    notes = []
    if any(neighbours.dated > len(neighbours.events) for neighbours in around):
        notes.append(f"Of each kind of link, the timeline has only the first and the latest {EVENTS_SHOWN - 1}.")
    kind = indefinite(" and ".join(label.noun for label in labels))
    links = _neighbours_by_label(element_id, around, runner)
    if len(links) > 4:
        links = [*links[:4], "others"]
    [mention] = mentions_of(graph, catalog, [element_id])
    answer = Answer(
        question,
        Status.ANSWERED,
        " ".join(notes),
        notes,
        summary=f"{name} is {kind}, linked to {listed(links) or 'nothing'}.",
        reading=f'Describe "{name}", {kind}: its properties, its neighbours and its timeline.',
        columns=["section", "item", "detail"],
        kinds=["text", "text", "text"],
        rows=rows,
        planner=Source.LOCAL,
        turn=Turn(
            things=(mention,),
            basis=plan_listing(mention.owner, [mention]) if mention else None,
            subjects=tuple(label.noun for label in labels[:1]),
        ),
    )
    if not is_only_links:
        return answer
    links_by_id = _links_in_words(name, around, {other: node.name for other, node in nodes.items()}, catalog)
    listed_ids = sorted(links_by_id, key=lambda other: nodes[other].name)
    return replace(
        answer,
        reading=f'List all that "{name}", {kind}, is linked to.',
        columns=["name", "link"],
        titles=["Name", "Link"],
        kinds=["text", "text"],
        rows=[[nodes[other].name, links_by_id[other]] for other in listed_ids],
        turn=replace(answer.turn, things=tuple(mentions_of(graph, catalog, listed_ids))),
    )


def _links_in_words(name: str, around: list[Neighbours], names: dict[str, str], catalog: Catalog) -> dict[str, str]:
    """Each neighbour's links as sentences, by its element id."""
    facts: dict[str, dict[str, None]] = defaultdict(dict)
    for neighbours in around:
        edge, goes_along = edge_walked(neighbours.hop, catalog)
        for other in neighbours.first_ids:
            start, end = (name, names[other]) if goes_along else (names[other], name)
            facts[other][f"{start} {edge_phrase(edge)} {end}"] = None
    return {other: "; ".join(sentences) for other, sentences in facts.items()}


def _values(element_id: str, labels: list[ElementType], runner: Runner) -> list[tuple[Property, Any]]:
    """Only what the catalog lists is read, so nothing hidden is."""
    by_name = {prop.name: prop for label in labels for prop in label.properties.values()}
    properties = [prop for prop in by_name.values() if not prop.formula and prop.kind != "vector"]
    query = f"MATCH (a) WHERE elementId(a) = $id RETURN [{', '.join(value_of('a', prop) for prop in properties)}]"
    [[cells]] = runner.graph.read(query, {"id": element_id}).rows
    return [(prop, plain(cell)) for prop, cell in zip(properties, cells, strict=True) if cell is not None]


def _with_unit(prop: Property) -> str:
    return f"{words_of(prop.name)} ({prop.unit})" if prop.unit else words_of(prop.name)


def _is_a_date(prop: Property) -> bool:
    return prop.kind in (*TIMES, "year") and not prop.is_list


def _neighbours_by_label(element_id: str, around: list[Neighbours], runner: Runner) -> list[str]:
    """Such as "5 clients", however many kinds of link lead to them."""
    catalog, said = runner.graph_index.catalog, []
    for label in dict.fromkeys(neighbours.hop.target for neighbours in around):
        alike = [neighbours for neighbours in around if neighbours.hop.target == label]
        total = alike[0].total
        if len(alike) > 1:
            united = " UNION ".join(f"{_match(neighbours.hop, catalog)} RETURN b" for neighbours in alike)
            query = f"MATCH (a) WHERE elementId(a) = $id RETURN COUNT {{ {united} }}"
            [[total]] = runner.graph.read(query, {"id": element_id}).rows
        said.append(counted(total, catalog.labels[label].noun))
    return said


def _match(hop: Hop, catalog: Catalog) -> str:
    """Binds b to each neighbour of a by the hop, and r to a link that still holds."""
    match = f"MATCH (a){link_pattern(hop, catalog, 'r')}(b:{quote(hop.target)})"
    if ended := catalog.types[hop.types[0]].superseded_by:
        match += f" WHERE coalesce(date({value_of('r', ended)}) > date(), true)"
    return match


def _neighbours(element_id: str, hop: Hop, runner: Runner) -> Neighbours:
    """A link is dated by its own date. Failing that, the dates of its far ends are used if it has several."""
    catalog = runner.graph_index.catalog
    target, link_type = catalog.labels[hop.target], catalog.types[hop.types[0]]
    variable, owner = ("r", link_type) if link_type.date else ("b", target)
    date = owner.properties.get(owner.date)
    name = name_of("b", target)
    match = _match(hop, catalog)
    events = f"{match} WITH DISTINCT b, {value_of(variable, date) if date else 'null'} AS day WHERE day IS NOT NULL"
    event = f"{events} RETURN [day, elementId(b)] ORDER BY day"
    query = f"""
        MATCH (a) WHERE elementId(a) = $id
        RETURN COUNT {{ {match} RETURN DISTINCT b }},
            COLLECT {{ {match} WITH DISTINCT b RETURN elementId(b) ORDER BY {name} LIMIT {MOST_LISTED} }},
            COUNT {{ {events} RETURN b }},
            COLLECT {{ {event}, elementId(b) LIMIT 1 }}
                + COLLECT {{ {event} DESC, elementId(b) DESC LIMIT {EVENTS_SHOWN - 1} }}"""
    [[total, first_ids, dated, found]] = runner.graph.read(query, {"id": element_id}).rows
    if total == 1 and variable == "b":
        # When a ticket's agent was hired is no part of the ticket's story.
        return Neighbours(hop, total, first_ids, "", 0, [])
    dated_by = f"{link_type.noun} {words_of(owner.date)}" if owner.is_type else words_of(owner.date)
    return Neighbours(hop, total, first_ids, dated_by, dated, list({(plain(day), other) for day, other in found}))
