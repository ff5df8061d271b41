"""What a Plan means without saying so. Each function makes one rule of docs/plan.md explicit in the checked stage."""

import operator
from dataclasses import replace
from itertools import combinations

from qa_agent.catalog import Hop
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.operations import FLIPPED
from qa_agent.plan.terms import THINGS, Term, test

_HOLDS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def is_yes_no(stage: CheckedStage) -> bool:
    return [(term.kind, term.is_list) for term in stage.columns.values()] == [("boolean", False)]


def one_boolean(stage: CheckedStage, last: bool) -> None:
    """A lone true-or-false column is one answer: whether it holds of anything that matches."""
    name, term = next(iter(stage.columns.items()))
    if last and is_yes_no(stage) and not term.aggregates() and (stage.within(CORE) or stage.earlier):
        stage.columns[name] = Term("whether", "boolean", (term,))
        stage.order, stage.per, stage.top = [], [], 0


def namesakes_apart(stage: CheckedStage, last: bool) -> None:
    """A name that fits several nodes adds its step to the group."""
    counted = [total.args[0] for term in stage.columns.values() for total in term.aggregates() if total.op == "count"]
    for place in () if is_yes_no(stage) else stage.within(CORE):
        mentions = stage.mentions_of(place.id)
        shared = any(one.count > 1 and place.label.is_named_by(set(one.properties)) for one in mentions)
        if not shared or place.node in counted:
            continue
        if not stage.column_of(place.node):
            stage.columns = {place.id: place.node} | stage.columns
            stage.added.append(place.id)
            stage.per += [place.id] if stage.top and stage.order else []
        stage.apart.append(stage.column_of(place.node))


def zero_counts(stage: CheckedStage, last: bool) -> None:
    """Where none is a possible answer, the counted branch becomes optional."""
    low = [stage.columns[name] for name, descends in stage.order if not descends]
    low += [total for term in stage.having for total in term.aggregates() if _at_zero(term, total) is not False]
    grouped = {part.name for term in stage.columns.values() for part in term.outside_aggregates() if part.op in THINGS}
    kept = {step for variable in grouped for step in stage.lineage(stage.step_of(variable))}
    for total in (term for term in low if term.op in ("count", "sum")):
        for variable in sorted(total.variables()):
            beyond = [step for step in stage.lineage(stage.step_of(variable)) if step not in kept]
            place = stage.places.get(beyond[-1]) if beyond else None
            if place and place.parent and not place.branch and not place.connects:
                place.branch = "optional"
                stage.zeros.append(place.id)


def _at_zero(term: Term, total: Term) -> bool | None:
    """Whether a condition holds when the aggregate is 0, or None if that depends on something else."""
    if term.op == "not":
        inner = _at_zero(term.args[0], total)
        return None if inner is None else not inner
    if term.op in ("and", "or"):
        found, decisive = {_at_zero(arg, total) for arg in term.args}, term.op == "or"
        return decisive if decisive in found else None if None in found else not decisive
    if term.op not in _HOLDS or total not in term.args:
        return None
    sign, other = (term.op, term.args[1]) if term.args[0] == total else (FLIPPED[term.op], term.args[0])
    # A limit that is worked out, such as an average, is taken to be above zero.
    return bool(_HOLDS[sign](0, other.about if other.op == "literal" else 1))


def mirrors_differ(stage: CheckedStage, last: bool) -> None:
    """Steps at the two ends of an out-and-back path are different nodes, if either is named or comes first."""
    nodes = {name: term for name, term in stage.earlier.items() if term.op == "node"}
    anchors = {*nodes, *list(stage.places)[:1], *(step for step in stage.places if stage.mentions_of(step))}
    nodes |= {step: place.node for step, place in stage.places.items()}
    compared = (term for term in stage.terms() if term.op in _HOLDS and all(arg.op == "node" for arg in term.args))
    stated = {frozenset(term.variables()) for term in compared}
    for one, other in combinations(nodes, 2):
        lifted = any(stage.places[step].lifted for step in (one, other) if step in stage.places)
        if lifted or not {one, other} & anchors or frozenset((one, other)) in stated:
            continue
        path = _path(stage, one, other)
        if not path or len(path) % 2 or not all(out.mirrors(back) for out, back in zip(path, path[::-1], strict=True)):
            continue
        if stage.mentions_of(one) and stage.mentions_of(one) == stage.mentions_of(other):
            continue
        outer, inner = sorted((one, other), key=lambda step: len(stage.branches(step)))
        if stage.branches(outer)[0] in stage.branches(inner) and not _is_free_inside_has(stage, outer, inner):
            stage.differ.append(test("!=", nodes[other], nodes[one]))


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


def sole_value_present(stage: CheckedStage, last: bool) -> None:
    """A missing value is not a row of the answer."""
    value = next(iter(stage.columns.values()))
    if last and len(stage.columns) == 1 and value.op == "property" and stage.branch_of(value) == CORE:
        stage.conditions.append(replace(test("present", value), name="implied"))


def likeness_explained(stage: CheckedStage, last: bool) -> None:
    """A thing is not like itself, and a likeness comes with the shared neighbours behind it."""
    stage.likeness = next((term for term in stage.columns.values() if term.op == "similar"), None)
    if stage.likeness:
        stage.differ.append(test("!=", *stage.likeness.args))
        if last and not stage.totals():
            stage.columns["in common"] = Term("shared", "text", stage.likeness.args, is_list=True)


DEFAULTS = (one_boolean, namesakes_apart, zero_counts, mirrors_differ, sole_value_present, likeness_explained)
