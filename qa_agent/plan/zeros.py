"""Rule 6 of docs/plan.md: where none is a possible answer, the counted branch becomes optional."""

import operator
from dataclasses import replace

from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.operations import FLIPPED
from qa_agent.plan.terms import THINGS, Term

_HOLDS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def zero_counts(stage: CheckedStage, last: bool) -> None:
    low = [stage.columns[name] for name, descends in stage.order if not descends]
    low += [total for term in stage.having for total in term.aggregates() if _at_zero(term, total) is not False]
    counted = sorted({name for term in low if term.op in ("count", "sum") for name in term.variables()})
    shown = [part.name for term in stage.columns.values() for part in term.outside_aggregates() if part.op in THINGS]
    if shown and counted and _lies_on_the_way(stage, counted, shown):
        _start_at(stage, shown[0])
    kept = {step for variable in shown for step in stage.lineage(stage.step_of(variable))}
    for variable in counted:
        beyond = [step for step in stage.lineage(stage.step_of(variable)) if step not in kept]
        place = stage.places.get(beyond[-1]) if beyond else None
        if place and place.parent and not place.branch and not place.connects:
            place.branch = "optional"
            stage.zeros.append(place.id)


def _lies_on_the_way(stage: CheckedStage, counted: list[str], shown: list[str]) -> bool:
    """Whether the Plan reaches the one step that it shows by way of what it counts, and names nothing."""
    step = shown[0]
    if set(shown) != {step} or step not in stage.places or stage.branch_at(step) != CORE or stage.earlier:
        return False
    if any(stage.mentions_of(place.id) or place.connects for place in stage.places.values()):
        return False
    way = stage.lineage(step)
    return any(name != step and stage.step_of(name) in way for name in counted)


def _start_at(stage: CheckedStage, step: str) -> None:
    """Turn the tree, so that it hangs from this step."""
    way = [stage.places[one] for one in stage.lineage(step)]
    turned = {step: replace(way[0], parent="", hop=None, link=None, depth=1)}
    for nearer, further in zip(way, way[1:], strict=False):
        assert nearer.hop is not None
        turned[further.id] = replace(
            further, parent=nearer.id, hop=nearer.hop.back(), link=nearer.link, depth=nearer.depth
        )
    stage.places = turned | {name: place for name, place in stage.places.items() if name not in turned}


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
