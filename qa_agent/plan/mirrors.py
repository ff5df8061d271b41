"""Rule 2 of docs/plan.md: a path that goes out and comes back does not return to where it began."""

from itertools import combinations

from qa_agent.catalog import Hop
from qa_agent.plan.checked import Branch, CheckedStage
from qa_agent.plan.expressions import Comparison, Node


def mirrors_differ(stage: CheckedStage, is_last: bool) -> None:
    """Steps at the two ends of an out-and-back path are different nodes, if either is named or comes first."""
    nodes = {name: column for name, column in stage.earlier.items() if isinstance(column, Node)}
    anchors = {*nodes, *list(stage.steps)[:1], *(step for step in stage.steps if stage.mentions_of(step))}
    nodes |= {step.id: step.node for step in stage.steps.values()}
    compared = [
        test.variables()
        for test in stage.find(Comparison)
        if isinstance(test.left, Node) and isinstance(test.right, Node)
    ]
    for first, second in combinations(nodes, 2):
        pair = {first, second}
        if not pair & anchors or pair in compared:
            continue
        if not _goes_out_and_back(stage, first, second) or _may_be_the_same(stage, first, second):
            continue
        outer, inner = sorted((first, second), key=lambda step: len(stage.branches(step)))
        if stage.branch_at(outer) in stage.branches(inner) and not _is_free_inside_has(stage, outer, inner):
            stage.differ.append(Comparison("!=", nodes[second], nodes[first]))


def _goes_out_and_back(stage: CheckedStage, first: str, second: str) -> bool:
    path = _path(stage, first, second)
    return bool(path) and len(path) % 2 == 0 and all(map(Hop.mirrors, path, reversed(path)))


def _may_be_the_same(stage: CheckedStage, first: str, second: str) -> bool:
    """By the flag `self`, or because both steps are given the same name."""
    if any(stage.steps[step].allows_self for step in (first, second) if step in stage.steps):
        return True
    return bool(stage.mentions_of(first)) and stage.mentions_of(first) == stage.mentions_of(second)


def _is_free_inside_has(stage: CheckedStage, outer: str, inner: str) -> bool:
    """Across the edge of a `has`, only a bare step must differ, since it would otherwise always match."""
    crossed = [branch for branch in stage.branches(inner) if branch not in stage.branches(outer)]
    is_tested = any(inner in condition.variables() for condition in stage.conditions)
    leads_on = any(step.parent == inner for step in stage.steps.values())
    return (is_tested or leads_on) and any(stage.steps[branch].branch is Branch.HAS for branch in crossed)


def _path(stage: CheckedStage, first: str, second: str) -> list[Hop]:
    """The hops from one step to the other. There are none if an edge on the way repeats, or if nothing joins them."""
    up, down = stage.lineage(first), stage.lineage(second)
    between = [stage.steps[step] for step in set(up) ^ set(down) if step in stage.steps]
    if up[-1] != down[-1] or any(step.depth != 1 for step in between):
        return []
    hops = {step.id: step.hop for step in between if step.hop}
    return [hops[step].back() for step in up if step in hops] + [hops[step] for step in down[::-1] if step in hops]
