"""Resolves a name, typed on its own, to one node."""

from collections.abc import Iterator
from typing import NamedTuple

from qa_agent.catalog import ElementType
from qa_agent.catalog.stored import pattern, value_of
from qa_agent.errors import Refused, UsageError
from qa_agent.graph import Graph
from qa_agent.graph.values import plain
from qa_agent.linking.linker import Linked, Linker
from qa_agent.plan import Mention

MOST_NAMESAKES = 20
MOST_LISTED = 9


class Node(NamedTuple):
    label: str
    element_id: str
    name: str


def find_node(linked: Linked, linker: Linker, graph: Graph, label: str | None) -> Node:
    """Namesakes are told apart by what follows the name, such as a year or an identifier: `Hamlet 1996`."""
    catalog = linker.catalog
    wanted = next((name for name in catalog.labels if label and name.casefold() == label.casefold()), None)
    if label and not wanted:
        raise UsageError(f"There is no label {label}. The labels are: {', '.join(catalog.labels)}.")
    found: dict[str, tuple[float, Node]] = {}
    for mention in sorted(linked.mentions, key=lambda mention: mention.score):
        owner = catalog.labels.get(mention.owner)
        if owner and mention.span[0] == 0 and (not wanted or catalog.overlap(wanted, owner.name)):
            for score, node in _nodes(mention, linked, owner, wanted or owner.name, graph):
                found[node.element_id] = score, node
    top = max((score for score, _ in found.values()), default=0)
    best = [node for score, node in found.values() if score > top - 0.02]
    if len(best) == 1:
        return best[0]
    if best:
        listed = "; ".join(sorted(f"{node.name}, a {node.label}" for node in best)[:MOST_LISTED])
        raise Refused(f'"{linked.text}" fits several: {listed}. Give one in full, or its label.')
    message = f'Nothing is called "{linked.text}".'
    if nearest := linker.nearest(linked.text):
        message += f" Nearest: {', '.join(nearest)}."
    raise Refused(message)


def _nodes(
    mention: Mention, linked: Linked, owner: ElementType, label: str, graph: Graph
) -> Iterator[tuple[float, Node]]:
    """Each node that fits the mention and whatever was typed after it, with its score."""
    rest = linked.text[linked.tokens[mention.span[1] - 1].end :].strip(" (),.!?\"'")
    score = mention.score
    if set(mention.properties) <= set(owner.naming):
        score += 0.1
    if rest:
        score -= 0.05

    keys = [prop.name for prop in owner.properties.values() if prop.role == "key"]
    telling = [value_of("n", owner.properties[name]) for name in (owner.date, *keys) if name][:2]
    seek = "elementId(n) IN $ids AND" if mention.ids else ""
    query = f"""
        MATCH {pattern(label, False)}
        WHERE {seek} all(test IN $tests WHERE any(item IN [] + n[test[0]] WHERE item IN test[1]))
        RETURN elementId(n), [{", ".join(telling)}] LIMIT {MOST_NAMESAKES}"""
    for element_id, values in graph.read(query, {"tests": mention.tests, "ids": mention.ids}).rows:
        marks = [str(plain(value)) for value in values if value is not None]
        if not rest or rest in marks or any(mark.startswith(f"{rest}-") for mark in marks):
            name = f"{mention.shown} ({marks[0]})" if mention.count > 1 and marks else mention.shown
            yield score, Node(label, element_id, name)
