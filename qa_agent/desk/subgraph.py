"""What a picture shows: the schema, or the nodes and links that answers rest on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from qa_agent.assistant import Assistant
from qa_agent.catalog import Catalog
from qa_agent.catalog.describe import describe_property
from qa_agent.cypher.text import literal
from qa_agent.desk.matches import raw_columns, select, unfolded
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.execution.networks import with_network_values
from qa_agent.execution.nodes import Described, describe
from qa_agent.graph import Graph
from qa_agent.plan import Checked, check
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.expressions import Expression, Node
from qa_agent.plan.grouping import keys_for

MOST_NODES = 120
MOST_LINKS = 400
MOST_MATCHES = 2000
_LINK = "[elementId(startNode({0})), type({0}), elementId(endNode({0}))]"


class Link(NamedTuple):
    """`style` is stored, mutual (meant both ways) or reached (over one or more links that are not drawn)."""

    start: str
    type: str
    end: str
    style: str = "stored"


@dataclass(frozen=True)
class Picture:
    """`marked` holds the nodes that a question named. `notes` gives the readings, and any cut."""

    title: str
    nodes: dict[str, Described]
    links: list[Link]
    marked: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    cut: str = ""


class _Match(NamedTuple):
    nodes: list[str]
    links: list[Link]
    named: Sequence[str] = ()
    turn: int = 0  # every row of an answer gets one match drawn before any row gets a second


def schema_picture(catalog: Catalog, graph_name: str) -> Picture:
    owners = sorted(catalog.labels.values(), key=lambda one: -one.count)[:MOST_NODES]
    nodes = {}
    for owner in owners:
        facts = {
            one.name: describe_property(owner, one, False).removeprefix(one.name).lstrip(": ")
            for one in owner.properties.values()
        }
        nodes[owner.name] = Described(f"{owner.count:,} nodes", owner.name, facts)
    links = [Link(edge.start, edge.type, edge.end, "mutual" if edge.mutual else "stored") for edge in catalog.edges]
    links += [Link(owner.name, "is also", wider, "reached") for owner in owners for wider in owner.within]
    drawn = [link for link in links if link.start in nodes and link.end in nodes][:MOST_LINKS]
    whole = len(nodes) == len(catalog.labels) and len(drawn) == len(links)
    cut = f"Cut: {len(nodes)} of {len(catalog.labels)} labels and {len(drawn)} of {len(links)} links are drawn."
    return Picture(f"The schema of {graph_name}", nodes, drawn, cut="" if whole else cut)


def answer_picture(assistant: Assistant, answers: Sequence[Answer]) -> Picture:
    """Whole matches are added until the picture is full, so that a cut leaves no chain half drawn."""
    graph, catalog = assistant.graph, assistant.catalog
    # Among real answers, search results that merely lie near some words would look like findings.
    answers = [answer for answer in answers if answer.cypher] or answers
    matches, cut = [], False
    for answer in answers:
        for found in _matches(assistant, answer):
            matches += found[:MOST_MATCHES]
            cut = cut or len(found) > MOST_MATCHES
        cut = cut or answer.truncated or len(answer.rows) > MOST_MATCHES
    ids: dict[str, None] = {}
    links: dict[Link, None] = {}
    for match in sorted(matches, key=lambda one: one.turn):
        if len(ids.keys() | match.nodes) > MOST_NODES or len(links.keys() | match.links) > MOST_LINKS:
            cut = True
        else:
            ids |= dict.fromkeys(match.nodes)
            links |= dict.fromkeys(match.links)
    if not ids:
        raise Refused("There are no nodes behind that answer, so there is nothing to draw.")
    mutual = {edge.type for edge in catalog.edges if edge.mutual}
    links = dict.fromkeys(
        Link(min(one.start, one.end), one.type, max(one.start, one.end), "mutual")
        if one.type in mutual and one.style == "stored"
        else one
        for one in links
    )
    alone = len(answers) == 1
    return Picture(
        answers[0].question if alone else f"{len(answers)} answers from {graph.name}",
        describe(graph, catalog, ids),
        list(links),
        frozenset(id_ for match in matches for id_ in match.named),
        tuple(one.reading if alone else f"{one.question} — {one.reading}" for one in answers),
        f"Cut: only {len(ids)} of the nodes are drawn. Ask a narrower question to see them all." * cut,
    )


def _matches(assistant: Assistant, answer: Answer) -> Iterator[list[_Match]]:
    if answer.plan:
        plan = with_network_values(check(answer.plan, assistant.catalog), assistant.graph)
        used: dict[str, list[str]] = {}
        for index in reversed(range(len(plan.stages))):
            found, used = _of_stage(assistant.graph, plan, index, used)
            yield found
    elif answer.cypher:
        from qa_agent.cypher.guard import guarded_read

        rows = guarded_read(assistant.graph, answer.cypher, answer.parameters, limit=MOST_MATCHES).rows
        yield [_returned(row) for row in rows]
    else:
        ids = [id_ for thing in answer.turn.things if thing for id_ in thing.ids]
        among = f"MATCH (a)-[r]->(b) WHERE elementId(a) IN $ids AND elementId(b) IN $ids RETURN {_LINK.format('r')}"
        links = [Link(*row[0]) for row in assistant.graph.read(among, {"ids": ids}, limit=MOST_LINKS).rows]
        yield [_Match(ids, links)]


def _of_stage(
    graph: Graph, plan: Checked, index: int, used: dict[str, list[str]]
) -> tuple[list[_Match], dict[str, list[str]]]:
    """The matches behind the stage's rows, and the earlier nodes in them. `used` is the same from the next stage."""
    whole = plan.stages[index]
    keys = _keys(whole)
    parts = (f"elementId(key{at})" if isinstance(term, Node) else f"key{at}" for at, term in enumerate(keys))
    key = f"[{', '.join(f'coalesce({part}, false)' for part in parts)}]"
    later = [f"elementId(key{keys.index(whole.columns[name])}) IN {literal(ids)}" for name, ids in used.items()]
    tail = f"WITH * WHERE {' AND '.join(later) or 'true'} RETURN {key} LIMIT {MOST_MATCHES}"
    rows = [
        row[0]
        for row in select(graph, plan, index, replace(whole, columns=raw_columns(keys, "key") | whole.columns), tail)
    ]

    stage = unfolded(whole)
    places = [place for place in stage.steps.values() if not stage.is_inside_has(place.id)]
    earlier = {name: term for name, term in stage.earlier.items() if isinstance(term, Node)}
    steps = earlier | {place.id: place.node for place in places}
    if not steps:
        return [], {}
    walked = [place for place in places if place.link and (place.connects or place.depth == 1)]
    links = [
        f"[r IN coalesce(relationships(link{at}), []) | {_LINK.format('r')}]"
        if place.connects
        else f"[{_LINK.format(f'link{at}')}]"
        for at, place in enumerate(walked)
    ]
    columns = (
        raw_columns(keys, "key")
        | raw_columns(steps.values(), "node")
        | raw_columns((one.link for one in walked if one.link), "link")
    )
    ids_ = ", ".join(f"elementId(node{at})" for at in range(len(steps)))
    tail = f"""
        WITH * WHERE {key} IN $kept_rows
        RETURN {key} AS answer_row, [{ids_}] AS node_ids, {" + ".join(links) or "[]"} AS links
        LIMIT {MOST_MATCHES + 1}"""
    found = select(graph, plan, index, stage.ungrouped(columns), tail, {"kept_rows": rows})

    rank = {repr(row): at for at, row in enumerate(rows)}
    turns: Counter[str] = Counter()
    matches, bindings = [], []
    for row, ids, stored in sorted(found, key=lambda one: (rank.get(repr(one[0]), 0), repr(one[1]))):
        at = {step: id_ for step, id_ in zip(steps, ids, strict=True) if id_}
        drawn = [Link(*link) for link in stored if link[1]]
        for place in (one for one in places if one.hop and one not in walked and one.id in at):
            assert place.hop is not None
            ends = (place.id, place.parent) if place.hop.way == "<" else (place.parent, place.id)
            drawn.append(Link(at[ends[0]], f"{'|'.join(place.hop.types)}…", at[ends[1]], "reached"))
        named = [id_ for step, id_ in at.items() if any(_names_one(stage, step, steps[step]))]
        nodes = [*at.values(), *(end for link in drawn for end in (link.start, link.end))]
        matches.append(_Match(nodes, drawn, named, turns[repr(row)]))
        turns[repr(row)] += 1
        bindings.append(at)
    return matches, {name: sorted({at[name] for at in bindings if name in at}) for name in earlier}


def _names_one(stage: CheckedStage, step: str, node: Node) -> Iterator[bool]:
    for one in stage.mentions_of(step):
        yield one.count == 1 or bool(node.owner and node.owner.is_named_by(set(one.properties)))


def _keys(stage: CheckedStage) -> list[Expression]:
    """What tells one of the stage's rows from another."""
    return keys_for(stage, (column for column in stage.columns.values() if column.is_per_match()))


def _returned(value: Any) -> _Match:
    """The nodes, relationships and paths in a row of free Cypher."""
    if hasattr(value, "start_node") and hasattr(value, "type"):
        link = Link(value.start_node.element_id, value.type, value.end_node.element_id)
        return _Match([link.start, link.end], [link])
    if hasattr(value, "element_id"):
        return _Match([value.element_id], [])
    if hasattr(value, "relationships"):
        value = [*value.nodes, *value.relationships]
    inner = [
        _returned(one)
        for one in (value.values() if isinstance(value, dict) else value if isinstance(value, list) else ())
    ]
    return _Match([id_ for one in inner for id_ in one.nodes], [link for one in inner for link in one.links])
