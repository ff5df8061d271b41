"""Rule 2 of docs/plan.md: a path that goes out and comes back does not return to where it began."""

from itertools import combinations

from qa_agent.catalog import Hop
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.terms import COMPARISONS, test


def mirrors_differ(stage: CheckedStage, last: bool) -> None:
    """Steps at the two ends of an out-and-back path are different nodes, if either is named or comes first."""
    nodes = {name: term for name, term in stage.earlier.items() if term.op == "node"}
    anchors = {*nodes, *list(stage.places)[:1], *(step for step in stage.places if stage.mentions_of(step))}
    nodes |= {step: place.node for step, place in stage.places.items()}
    compared = (term for term in stage.terms() if term.op in COMPARISONS and all(arg.op == "node" for arg in term.args))
    stated = {frozenset(term.variables()) for term in compared}
    for one, other in combinations(nodes, 2):
        pair = frozenset((one, other))
        if (
            pair & anchors
            and pair not in stated
            and _goes_out_and_back(stage, one, other)
            and not _is_lifted(stage, one, other)
        ):
            outer, inner = sorted((one, other), key=lambda step: len(stage.branches(step)))
            if stage.branch_at(outer) in stage.branches(inner) and not _is_free_inside_has(stage, outer, inner):
                stage.differ.append(test("!=", nodes[other], nodes[one]))


def _goes_out_and_back(stage: CheckedStage, one: str, other: str) -> bool:
    path = _path(stage, one, other)
    return bool(path) and len(path) % 2 == 0 and all(map(Hop.mirrors, path, reversed(path)))


def _is_lifted(stage: CheckedStage, one: str, other: str) -> bool:
    """By the flag `self`, or because both steps are given the same name."""
    flagged = any(stage.places[step].lifted for step in (one, other) if step in stage.places)
    return flagged or stage.mentions_of(one) == stage.mentions_of(other) != []


def _is_free_inside_has(stage: CheckedStage, outer: str, inner: str) -> bool:
    """Across the edge of a `has`, only a bare step must differ, since it would otherwise always match."""
    crossed = [branch for branch in stage.branches(inner) if branch not in stage.branches(outer)]
    bare = not any(inner in term.variables() for term in stage.conditions)
    bare = bare and not any(place.parent == inner for place in stage.places.values())
    return any(stage.places[branch].branch == "has" for branch in crossed) and not bare


def _path(stage: CheckedStage, one: str, other: str) -> list[Hop]:
    up, down = stage.lineage(one), stage.lineage(other)
    places = [stage.places[step] for step in set(up) ^ set(down) if step in stage.places]
    if up[-1] != down[-1] or any(place.depth != 1 for place in places):
        return []
    hops = {place.id: place.hop for place in places if place.hop}
    return [hops[step].back() for step in up if step in hops] + [hops[step] for step in down[::-1] if step in hops]
