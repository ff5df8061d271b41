"""What a picture shows: the schema, or the nodes and links that answers rest on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from typing import Any, NamedTuple

from qa_agent.assistant import Assistant
from qa_agent.catalog import Catalog
from qa_agent.catalog.describe import describe_property
from qa_agent.cypher.text import literal
from qa_agent.desk.matches import raw_columns, select, unfolded
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.execution.nodes import Described, describe
from qa_agent.execution.shape import Shape
from qa_agent.graph import Graph
from qa_agent.plan import Checked, check
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.expressions import Expression, Node
from qa_agent.plan.grouping import keys_for
from qa_agent.text import words_of
from qa_agent.verbalize import edge_phrase

MOST_NODES = 120
MOST_LINKS = 400
MOST_MATCHES = 2000
MOST_WORDED_ALIKE = 12
MOST_OF_A_KIND = 8


class LinkStyle(StrEnum):
    STORED = "stored"
    MUTUAL = "mutual"  # meant both ways
    REACHED = "reached"  # over one or more links that are not drawn


class Link(NamedTuple):
    """In the picture of an answer, `type` is put into words: "acted in" for ACTED_IN."""

    start: str
    type: str
    end: str
    style: LinkStyle = LinkStyle.STORED


@dataclass(frozen=True)
class Picture:
    """`marked` holds the nodes that a question named. `notes` gives the readings."""

    title: str
    nodes: dict[str, Described]
    links: list[Link]
    marked: frozenset[str] = frozenset()
    notes: tuple[str, ...] = ()
    cut: str = ""
    is_schema: bool = False

    @cached_property
    def unworded(self) -> frozenset[Link]:
        """Links that `key` speaks for: there are many between the same two labels, and they all say the same."""
        by_labels: dict[frozenset[str], list[Link]] = {}
        for link in self.links:
            by_labels.setdefault(frozenset(self.nodes[end].label for end in (link.start, link.end)), []).append(link)
        alike = [links for links in by_labels.values() if len(set(map(self._sentence, links))) == 1]
        return frozenset(
            link for links in alike if len(links) > MOST_WORDED_ALIKE and not self.is_schema for link in links
        )

    @property
    def key(self) -> str:
        sentences = dict.fromkeys(self._sentence(link) for link in self.links if link in self.unworded)
        return f"A line with no words means: {'; '.join(sentences)}." if sentences else ""

    def _sentence(self, link: Link) -> str:
        return f"{self.nodes[link.start].label} {link.type} {self.nodes[link.end].label}"


class _Match(NamedTuple):
    nodes: list[str]
    links: list[Link]
    named: Sequence[str] = ()
    turn: int = 0  # Every row of an answer gets one match drawn before any row gets a second.
    is_surplus: bool = False  # It only shows that there are more than are drawn.


def schema_picture(catalog: Catalog, graph_name: str) -> Picture:
    labels = sorted(catalog.labels.values(), key=lambda label: -label.count)[:MOST_NODES]
    nodes = {}
    for label in labels:
        facts = {
            name: describe_property(label, prop, False).removeprefix(name).lstrip(": ")
            for name, prop in label.properties.items()
        }
        nodes[label.name] = Described(f"{label.count:,} nodes", label.name, facts)
    links = [
        Link(edge.start, edge.type, edge.end, LinkStyle.MUTUAL if edge.mutual else LinkStyle.STORED)
        for edge in catalog.edges
    ]
    links += [Link(label.name, "is also", wider, LinkStyle.REACHED) for label in labels for wider in label.within]
    drawn = [link for link in links if link.start in nodes and link.end in nodes][:MOST_LINKS]
    cut = ""
    if len(nodes) < len(catalog.labels) or len(drawn) < len(links):
        cut = f"Cut: {len(nodes)} of {len(catalog.labels)} labels and {len(drawn)} of {len(links)} links are drawn."
    return Picture(f"The schema of {graph_name}", nodes, drawn, cut=cut, is_schema=True)


def answer_picture(assistant: Assistant, answers: Sequence[Answer]) -> Picture:
    """Whole matches are added until the picture is full, so that a cut leaves no chain half drawn."""
    graph, catalog = assistant.graph, assistant.catalog
    findings = [answer for answer in answers if _is_a_finding(answer, catalog)] or answers
    left_out = [f"Not drawn: {answer.question}" for answer in answers if answer not in findings]
    answers = findings
    matches: list[_Match] = []
    is_cut = any(answer.truncated or len(answer.rows) > MOST_MATCHES for answer in answers)
    for answer in answers:
        for found in _matches(assistant, answer):
            matches += found[:MOST_MATCHES]
            is_cut = is_cut or len(found) > MOST_MATCHES
    ids: dict[str, None] = {}
    links: dict[Link, None] = {}
    for match in sorted(matches, key=lambda match: match.turn):
        if (
            match.is_surplus
            or len(ids.keys() | match.nodes) > MOST_NODES
            or len(links.keys() | match.links) > MOST_LINKS
        ):
            is_cut = True
        else:
            ids |= dict.fromkeys(match.nodes)
            links |= dict.fromkeys(match.links)
    if not ids:
        raise Refused("There are no nodes behind that answer, so there is nothing to draw.")

    if len(answers) == 1:
        title, notes = answers[0].question, [answers[0].reading]
    else:
        title = f"{len(answers)} answers from {graph.name}"
        notes = [f"{answer.question} — {answer.reading}" for answer in answers]
    nodes = describe(graph, catalog, ids)
    return Picture(
        title,
        nodes,
        list(dict.fromkeys(_in_words(link, nodes, catalog) for link in links)),
        frozenset(node_id for match in matches for node_id in match.named),
        (*notes, *left_out),
        f"Cut: only {len(ids)} of the nodes are drawn. Ask a narrower question to see them all." if is_cut else "",
    )


def _is_a_finding(answer: Answer, catalog: Catalog) -> bool:
    """In a picture of several answers, search results and the nodes behind a broad total would pass for findings."""
    if not answer.cypher:
        return answer.turn.basis is not None
    if not Shape.of(answer).labels:
        return False
    if answer.plan is None or answer.plan.mentions:
        return True
    last = check(answer.plan, catalog).stages[-1]
    return bool(answer.plan.stages[-1].top) or all(column.is_per_match() for column in last.columns.values())


def _in_words(link: Link, nodes: dict[str, Described], catalog: Catalog) -> Link:
    """The vocabulary's words for the edge between the link's own labels, which read along the arrow."""
    start, end = nodes[link.start].label, nodes[link.end].label
    phrases, is_mutual = [], False
    for link_type in link.type.split("|") if link.style == LinkStyle.REACHED else [link.type]:
        edges = [edge for edge in catalog.edges if edge.type == link_type]
        edge = next((edge for edge in edges if edge.joins(start, ">", end)), None)
        phrases.append(edge_phrase(edge) if edge else words_of(link_type))
        is_mutual = edge is not None and edge.mutual
    words = " or ".join(phrases) + ("…" if link.style == LinkStyle.REACHED else "")
    if is_mutual and link.style == LinkStyle.STORED:
        return Link(min(link.start, link.end), words, max(link.start, link.end), LinkStyle.MUTUAL)
    return link._replace(type=words)


def _matches(assistant: Assistant, answer: Answer) -> Iterator[list[_Match]]:
    if answer.plan:
        plan = assistant.runner().prepare(answer.plan)
        used_later: dict[str, list[str]] = {}
        for index in reversed(range(len(plan.stages))):
            found, used_later = _matches_of_stage(assistant.graph, plan, index, used_later)
            yield found
    elif answer.cypher:
        from qa_agent.cypher.guard import guarded_read

        rows = guarded_read(assistant.graph, answer.cypher, answer.parameters, limit=MOST_MATCHES).rows
        yield [_returned(row) for row in rows]
    else:
        things = answer.turn.basis.mentions.values() if answer.turn.basis else answer.turn.things
        ids = [node_id for thing in things if thing for node_id in thing.ids]
        yield _among(assistant.graph, ids) if answer.turn.is_search else _around(assistant.graph, ids)


def _among(graph: Graph, ids: list[str]) -> list[_Match]:
    """Search results, with the links among them."""
    query = (
        f"MATCH (a)-[r]->(b) WHERE elementId(a) IN $ids AND elementId(b) IN $ids RETURN DISTINCT {_link_as_list('r')}"
    )
    links = [Link(*link) for [link] in graph.read(query, {"ids": ids}, limit=MOST_MATCHES + 1).rows]
    return [_Match(ids, []), *(_Match([link.start, link.end], [link]) for link in links)]


def _around(graph: Graph, ids: list[str]) -> list[_Match]:
    """One thing with a few of each kind of neighbour, so that its commonest kind of link does not hide the others."""
    query = f"""
        MATCH (a)-[r]-(b) WHERE elementId(a) IN $ids
        WITH type(r) AS type, startNode(r) = a AS is_outgoing, labels(b) AS labels, collect(DISTINCT r) AS links
        RETURN [r IN links[..{MOST_OF_A_KIND + 1}] | {_link_as_list("r")}] ORDER BY type"""
    matches = [_Match(ids, [], ids)]
    for [links] in graph.read(query, {"ids": ids}).rows:
        for turn, (start, link_type, end) in enumerate(links):
            matches.append(_Match([start, end], [Link(start, link_type, end)], (), turn, turn == MOST_OF_A_KIND))
    return matches


def _matches_of_stage(
    graph: Graph, plan: Checked, index: int, used_later: dict[str, list[str]]
) -> tuple[list[_Match], dict[str, list[str]]]:
    """The matches behind the stage's rows, and which nodes of the stage before they use, by column."""
    row_keys = _row_keys(graph, plan, index, used_later)
    keys, stage = _keys(plan.stages[index]), unfolded(plan.stages[index])
    steps = [step for step in stage.steps.values() if not stage.is_inside_has(step.id)]
    earlier = {name: column for name, column in stage.earlier.items() if isinstance(column, Node)}
    nodes = earlier | {step.id: step.node for step in steps}
    if not nodes:
        return [], {}

    # A repeated step keeps no relationships, so it is drawn as one dashed line.
    walked = [step for step in steps if step.link and (step.connects or step.depth == 1)]
    link_lists = [
        f"[r IN coalesce(relationships(link{at}), []) | {_link_as_list('r')}]"
        if step.connects
        else f"[{_link_as_list(f'link{at}')}]"
        for at, step in enumerate(walked)
    ]
    columns = raw_columns(keys, "key") | raw_columns(nodes.values(), "node")
    columns |= raw_columns((step.link for step in walked if step.link), "link")
    node_ids = ", ".join(f"elementId(node{at})" for at in range(len(nodes)))
    tail = f"""
        WITH * WHERE {_key_as_list(keys)} IN $kept_rows
        RETURN {_key_as_list(keys)} AS answer_row, [{node_ids}] AS node_ids, {" + ".join(link_lists) or "[]"} AS links
        LIMIT {MOST_MATCHES + 1}"""
    found = select(graph, plan, index, stage.ungrouped(columns), tail, {"kept_rows": row_keys})

    place_of = {repr(key): at for at, key in enumerate(row_keys)}
    found.sort(key=lambda row: (place_of.get(repr(row[0]), 0), repr(row[1])))
    turns: Counter[str] = Counter()
    matches, bindings = [], []
    for key, ids, stored_links in found:
        bound = {name: node_id for name, node_id in zip(nodes, ids, strict=True) if node_id}
        links = [Link(start, link_type, end) for start, link_type, end in stored_links if link_type]
        for step in steps:
            if step.hop and step not in walked and step.id in bound:
                start, end = (step.id, step.parent) if step.hop.way == "<" else (step.parent, step.id)
                links.append(Link(bound[start], "|".join(step.hop.types), bound[end], LinkStyle.REACHED))
        named = [node_id for name, node_id in bound.items() if _is_named(stage, name, nodes[name])]
        on_links = [end for link in links for end in (link.start, link.end)]
        matches.append(_Match([*bound.values(), *on_links], links, named, turns[repr(key)]))
        turns[repr(key)] += 1
        bindings.append(bound)
    return matches, {name: sorted({bound[name] for bound in bindings if name in bound}) for name in earlier}


def _row_keys(graph: Graph, plan: Checked, index: int, used_later: dict[str, list[str]]) -> list[Any]:
    """The key of each of the stage's rows that the next stage goes on from."""
    stage = plan.stages[index]
    keys = _keys(stage)
    tests = [f"elementId(key{keys.index(stage.columns[name])}) IN {literal(ids)}" for name, ids in used_later.items()]
    tail = f"WITH * WHERE {' AND '.join(tests) or 'true'} RETURN {_key_as_list(keys)} LIMIT {MOST_MATCHES}"
    with_keys = replace(stage, columns=raw_columns(keys, "key") | stage.columns)
    return [key for [key] in select(graph, plan, index, with_keys, tail)]


def _keys(stage: CheckedStage) -> list[Expression]:
    """What tells one of the stage's rows from another."""
    return keys_for(stage, (column for column in stage.columns.values() if column.is_per_match()))


def _key_as_list(keys: list[Expression]) -> str:
    """A list that holds null equals no other, so false stands in for it."""
    parts = (f"elementId(key{at})" if isinstance(key, Node) else f"key{at}" for at, key in enumerate(keys))
    return f"[{', '.join(f'coalesce({part}, false)' for part in parts)}]"


def _link_as_list(variable: str) -> str:
    return f"[elementId(startNode({variable})), type({variable}), elementId(endNode({variable}))]"


def _is_named(stage: CheckedStage, step: str, node: Node) -> bool:
    return any(
        mention.count == 1 or (node.owner and node.owner.is_named_by(set(mention.properties)))
        for mention in stage.mentions_of(step)
    )


def _returned(value: Any) -> _Match:
    """The nodes, relationships and paths in a row of free Cypher."""
    if hasattr(value, "start_node") and hasattr(value, "type"):
        link = Link(value.start_node.element_id, value.type, value.end_node.element_id)
        return _Match([link.start, link.end], [link])
    if hasattr(value, "element_id"):
        return _Match([value.element_id], [])
    if hasattr(value, "relationships"):
        items = [*value.nodes, *value.relationships]
    elif isinstance(value, dict):
        items = list(value.values())
    else:
        items = value if isinstance(value, list) else []
    inner = [_returned(item) for item in items]
    return _Match([node for match in inner for node in match.nodes], [link for match in inner for link in match.links])
