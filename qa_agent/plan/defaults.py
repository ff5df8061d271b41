"""What a Plan means without saying so. Each function makes one rule of docs/plan.md explicit in the checked stage."""

import operator
from dataclasses import replace
from itertools import combinations

from qa_agent.catalog import Hop
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.terms import Term, literal, test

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
    if not last or not is_yes_no(stage) or term.aggregates() or not stage.needs(term):
        return
    if any(part.op == "has" for part in term.walk()):
        stage.columns[name] = test(">", Term("count", "integer", (term,)), literal(0))
    else:
        stage.columns[name] = Term("max", "boolean", (term,))


def namesakes_apart(stage: CheckedStage, last: bool) -> None:
    """A name that fits several nodes adds its step to the group."""
    columns = list(stage.columns.values())
    for place in stage.within(CORE):
        label = place.node.owner
        assert label is not None
        shared = any(one.count > 1 and label.is_named_by(set(one.properties)) for one in stage.mentions_of(place.id))
        counted = any(part.op == "count" and part.args == (place.node,) for term in columns for part in term.walk())
        if shared and not counted and not is_yes_no(stage):
            name = next((name for name, term in stage.columns.items() if term == place.node), place.id)
            if place.node not in columns:
                stage.columns = {name: place.node} | stage.columns
                stage.per += [name] * bool(stage.top and stage.order)
            stage.apart.append(name)


def zero_counts(stage: CheckedStage, last: bool) -> None:
    """Where none is a possible answer, the counted branch becomes optional."""
    low = [stage.columns[name] for name, descends in stage.order if not descends]
    low += [part for term in stage.having if _holds_at_zero(term) for part in term.aggregates()]
    grouped = {part.name for term in stage.columns.values() for part in term.outside_aggregates() if part.name}
    kept = {step for variable in grouped for step in stage.lineage(stage.step_of(variable))}
    for total in (term for term in low if term.op in ("count", "sum")):
        for variable in total.variables():
            beyond = [step for step in stage.lineage(stage.step_of(variable)) if step not in kept]
            place = stage.places.get(beyond[-1]) if beyond else None
            if place and place.parent and not place.branch and not place.connects:
                place.branch = "optional"
                stage.zeros.append(place.id)


def _holds_at_zero(term: Term) -> bool:
    if term.op in ("and", "or"):
        return (all if term.op == "and" else any)(map(_holds_at_zero, term.args))
    if term.op == "not":
        return not _holds_at_zero(term.args[0])
    if term.op in _HOLDS and term.args[0].op in ("count", "sum") and term.args[1].op == "literal":
        return bool(_HOLDS[term.op](0, term.args[1].about))
    return False


def mirrors_differ(stage: CheckedStage, last: bool) -> None:
    """Steps at the two ends of an out-and-back path are different nodes, if either is named or comes first."""
    nodes = {name: term for name, term in stage.earlier.items() if term.op == "node"}
    anchors = {*nodes, *list(stage.places)[:1], *(step for step in stage.places if stage.mentions_of(step))}
    nodes |= {step: place.node for step, place in stage.places.items()}
    stated = {frozenset(term.variables()) for term in stage.conditions if all(arg.op == "node" for arg in term.args)}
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
    values = [term for name, term in stage.columns.items() if name not in stage.apart]
    if (
        last
        and len(values) == 1
        and values[0].op == "property"
        and not stage.apart
        and stage.branch_of(values[0]) == CORE
    ):
        stage.conditions.append(replace(test("present", values[0]), name="implied"))


def likeness_explained(stage: CheckedStage, last: bool) -> None:
    """A thing is not like itself, and a likeness comes with the shared neighbours behind it."""
    for term in [term for term in stage.columns.values() if term.op == "similar"][:1]:
        stage.differ.append(test("!=", *term.args))
        if last and not any(column.aggregates() for column in stage.columns.values()):
            stage.columns["in common"] = Term("shared", "text", term.args, is_list=True)


DEFAULTS = (one_boolean, namesakes_apart, zero_counts, mirrors_differ, sole_value_present, likeness_explained)
