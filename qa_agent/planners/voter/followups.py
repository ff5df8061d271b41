"""Grafts a follow-up's tree onto the last Plan, at the step that it refers to."""

import re
from dataclasses import replace

from qa_agent.plan import Checked, Plan, Stage, Step
from qa_agent.plan.check import split_column
from qa_agent.plan.checked import CORE
from qa_agent.plan.parser import attribute
from qa_agent.planners.voter.drafting import Drafter
from qa_agent.planners.voter.grammar import phrases_at
from qa_agent.planners.voter.parses import Placed
from qa_agent.planners.voter.sketch import Misfit, Sketch, node_var


def grafted(sketch: Sketch, last: Checked) -> Plan:
    earlier = sketch.earlier
    assert earlier is not None
    if len({(one.node, one.sense.name) for one in sketch.tags if one.sense.kind == "earlier"}) > 1:
        raise Misfit
    *before, old = last.plan.stages
    step, checked = earlier.sense.name, last.stages[-1]
    taken = {
        word
        for stage in last.plan.stages
        for text in (*stage.show, *(one.id for one in stage.steps))
        for word in re.findall(r"\w+", text)
    }
    first = max((int(name[1:]) for name in last.plan.mentions if name[1:].isdigit()), default=0)
    sketch.conditions = [
        re.sub(r"(?<=\0 == M)\d+", lambda found: str(int(found[0]) + first), text) for text in sketch.conditions
    ]
    sketch.mentions = {f"M{int(name[1:]) + first}": one for name, one in sketch.mentions.items()}
    fresh = [text for text in (*sketch.columns, *sketch.groups) if text != node_var(earlier.node)] or sketch.totals
    keeps = not fresh and not sketch.having and not sketch.top
    if keeps:
        sketch.columns = [node_var(earlier.node)]
    new = Drafter(sketch, taken, lifted=True).plan((earlier.node, step))
    added, mentions = new.stages[0], last.plan.mentions | new.mentions
    replaced = _replaced(sketch, earlier, old, last) if keeps else []
    spoken = earlier.end > earlier.start
    if keeps and not (added.where or added.steps or added.order):
        if not any(term.aggregates() for term in checked.columns.values()):
            raise Misfit
        keeps = False  # "list them", after a count
    if not replaced and checked.branches(step) != [CORE]:
        raise Misfit
    if (
        (old.top or checked.having)
        and not replaced
        and not earlier.sense.about
        and (spoken or not keeps or added.order)
    ):
        if step not in checked.columns:
            old = replace(old, show=(*old.show, step))
        return Plan((*before, old, *new.stages), mentions)
    if keeps:
        where = (*(text for text in old.where if text not in replaced), *added.where)
        return Plan(
            (*before, replace(old, steps=old.steps + added.steps, where=where, order=added.order or old.order)),
            mentions,
        )
    steps, where = _kept(old, step, bool(earlier.sense.about), last)
    return Plan(
        (*before, replace(added, steps=steps + added.steps, where=where + added.where), *new.stages[1:]), mentions
    )


def _replaced(sketch: Sketch, earlier: Placed, old: Stage, last: Checked) -> list[str]:
    """The old conditions that "what about Y?" swaps out: those on the same property of the same step."""
    swaps = any(phrases_at(sketch.words.tokens, 0, "words", "swap")) or sketch.words.has("instead")
    found = []
    for tag in (one for one in sketch.tags if one.node == earlier.node and one.sense.kind in ("value", "test")):
        tied = [
            name
            for name, one in last.plan.mentions.items()
            if tag.sense.name in one.properties or (tag.sense.form == "name" and earlier.sense.about)
        ]
        pattern = "|".join(
            [
                re.escape(attribute(earlier.sense.name, tag.sense.name)),
                *(rf"\b{earlier.sense.name}\b.*\b{name}\b" for name in tied),
            ]
        )
        same = [text for text in old.where if re.search(rf"(?<!\w)(?:{pattern})(?!\w)", text)]
        narrows = sketch.words.has("only just not") or (tag.sense.kind == "test" and not swaps)
        if same and not narrows:
            if any(" and " in text and len(set(re.findall(r"[a-z]\w*(?:\.\w+| ==)", text))) > 1 for text in same):
                raise Misfit
            found += same
    sketch.cost += -1.2 if found else 0.9 * (swaps and sketch.words.at(0) != "and")
    return found


def _kept(old: Stage, step: str, named: bool, last: Checked) -> tuple[tuple[Step, ...], tuple[str, ...]]:
    """What of the last stage still says which things are meant. A branch that only led to its columns goes."""
    checked = last.stages[-1]
    if named and step in checked.steps:
        own = [
            text
            for text in old.where
            if set(re.findall(r"\b[a-z]\w*", text)) & {name for one in checked.steps for name in (one, f"{one}_")}
            == {step}
        ]
        return (Step(step, "", checked.steps[step].node.owner.name),), tuple(own)  # type: ignore[union-attr]
    shown = {word for text in old.show for word in re.findall(r"\w+", split_column(text)[1])}
    needed = {step, *(checked.step_of(word) for text in old.where for word in re.findall(r"\w+", text))}
    needed |= {one for one in checked.steps if not any(one in checked.lineage(checked.step_of(word)) for word in shown)}
    kept = {one for name in needed for one in checked.lineage(name)}
    return tuple(one for one in old.steps if one.id in kept), old.where
