"""Resolves a name, typed on its own, to one node."""

from typing import NamedTuple

from qa_agent.catalog.properties import pattern
from qa_agent.compiler.emit import value_of
from qa_agent.errors import Refused, UsageError
from qa_agent.graph import Graph
from qa_agent.graph.values import plain
from qa_agent.linking.linker import Linked, Linker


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
    fits = [one for one in linked.mentions if one.span[0] == 0 and one.owner in catalog.labels]
    fits = [one for one in fits if not wanted or catalog.overlap(wanted, one.owner)]
    found: dict[str, tuple[float, Node]] = {}
    for one in sorted(fits, key=lambda one: one.score):
        owner, rest = catalog.labels[one.owner], linked.text[linked.tokens[one.span[1] - 1].end :].strip(" (),.!?\"'")
        telling = [
            name for name in (owner.date, *(p.name for p in owner.properties.values() if p.role == "key")) if name
        ][:2]
        query = f"""
            MATCH {pattern(wanted or owner.name, False)} WHERE all(test IN $tests WHERE n[test[0]] IN test[1])
            RETURN elementId(n), [{", ".join(value_of("n", owner.properties[name]) for name in telling)}] LIMIT 20"""
        for id_, marks in graph.read(query, {"tests": [[name, list(values)] for name, values in one.tests]}).rows:
            marks = [str(plain(mark)) for mark in marks if mark is not None]
            if not rest or rest in marks or any(mark.startswith(f"{rest}-") for mark in marks):
                name = f"{one.shown} ({marks[0]})" if one.count > 1 and marks else one.shown
                naming = set(one.properties) <= set(owner.naming)
                found[id_] = one.score + 0.1 * naming - 0.05 * bool(rest), Node(wanted or owner.name, id_, name)
    top = max((score for score, _ in found.values()), default=0)
    best = [node for score, node in found.values() if score > top - 0.02]
    if len(best) == 1:
        return best[0]
    if best:
        listed = "; ".join(sorted(f"{node.name}, a {node.label}" for node in best)[:9])
        raise Refused(f'"{linked.text}" fits several: {listed}. Give one in full, or its label.')
    nearest = linker.nearest(linked.text)
    raise Refused(f'Nothing is called "{linked.text}".' + f" Nearest: {', '.join(nearest)}." * bool(nearest))
