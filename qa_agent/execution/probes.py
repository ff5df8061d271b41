"""Short queries that explain an answer: what emptied it, and what it left out for lack of a value."""

from collections.abc import Iterator
from dataclasses import replace

from qa_agent.catalog import Property
from qa_agent.execution.runner import Result, Runner
from qa_agent.graph import QueryTimeout
from qa_agent.linking import Linked
from qa_agent.plan import Checked
from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.operations import call, choice
from qa_agent.plan.terms import Term, literal, stored, test, ties
from qa_agent.verbalize.sentences import Speaker, plural

PROBES = 6
PROBE_SECONDS = 2


def cause(result: Result, runner: Runner, linked: Linked | None) -> str | None:
    """Why nothing matches, if that can be said. None if things do match, and the total is simply 0."""
    plan = result.plan
    stage, last = plan.stages[0], plan.stages[-1]
    speaker, core = Speaker(stage, plan.catalog), stage.within(CORE)
    if not core:
        return ""

    def finds(conditions: list[Term]) -> bool:
        return bool(_probe(plan, runner, conditions, {core[0].id: core[0].node}, top=1))

    if finds(stage.conditions):
        tests = [*last.having, *last.conditions * (last is not stage)]
        if later := [Speaker(last, plan.catalog).say(term) for term in tests]:
            return f"there are matches, but none where {' and '.join(later)}"
        return None if result.rows.rows else ""
    suspects = sorted(stage.conditions, key=lambda term: term not in speaker.said)[::-1]
    for term in suspects[:PROBES]:
        if finds([other for other in stage.conditions if other is not term]):
            if term in speaker.said:
                return f"{speaker.say(ties(term)[0].args[0])} has no such link in the graph"
            if term.name == "implied":
                return f"{speaker.say(term.args[0])} is not stored"
            return f"there are matches, but none where {speaker.say(term)}{_elsewhere(term, linked)}"
    return "no single condition is to blame" if stage.conditions else ""


def left_out(plan: Checked, runner: Runner) -> Iterator[str]:
    """A line for each property that is tested, ranked or totalled, and that some of the things in question lack."""
    for stage in plan.stages:
        for thing, one in _needed(stage):
            owner = thing.owner
            assert owner is not None
            if one.present >= owner.count:
                continue
            present, total, scope = _counted(plan, stage, thing, one, runner)
            if present < total:
                things = f"{owner.name} links" if owner.is_type else plural(owner.noun)
                things = things if total > 1 else f"{owner.name} link" if owner.is_type else owner.noun
                rest = f"{total - present:,} {'is' if total - present == 1 else 'are'}"
                have = f"{'has' if present == 1 else 'have'} a value for {one.name}"
                yield f"{present:,} of {total:,} {things}{scope} {have}. The other {rest} left out."


def _needed(stage: CheckedStage) -> list[tuple[Term, Property]]:
    """Where the question itself asks whether a value is missing, no word is needed."""
    ranked = [stage.columns[name] for name, _ in stage.order if stage.top]
    parts = [part for whole in (*stage.conditions, *stage.having, *ranked, *stage.totals()) for part in whole.walk()]
    asked = [part.args[0] for part in parts if part.op in ("missing", "present") and part.name != "implied"]
    return list(dict.fromkeys(read for part in parts if (read := _read_by(part)) and stored(*read) not in asked))


def _read_by(term: Term) -> tuple[Term, Property] | None:
    if term.op == "property":
        return term.args[0], term.about
    owner = term.args[0].owner if term.op == "is" else None
    if owner and not set(term.about.properties) <= set(owner.naming):
        one = owner.properties[term.about.properties[0]]
        return (term.args[0], one) if one.role != "key" else None
    return None


def _counted(plan: Checked, stage: CheckedStage, thing: Term, one: Property, runner: Runner) -> tuple[int, int, str]:
    """How many have a value, out of how many, and which: those that meet the other conditions, if that is quick."""
    owner = thing.owner
    assert owner is not None
    others = [term for term in stage.conditions if (thing, one) not in map(_read_by, term.walk())]
    try:
        if others and _can_narrow(plan, stage, thing, others):
            valued = choice(test("present", stored(thing, one)), thing, literal(None))
            counts = {"present": call("count", [valued]), "total": call("count", [thing])}
            [[present, total]] = _probe(plan, runner, others, counts)
            return present, total, " in question" * (total < owner.count)
        return one.present, owner.count, ""
    except QueryTimeout:
        return one.present, owner.count, ""


def _can_narrow(plan: Checked, stage: CheckedStage, thing: Term, kept: list[Term]) -> bool:
    """Whether the first stage matches the thing outright, and means the same without the conditions on its value."""
    if stage is not plan.stages[0] or stage.branch_at(thing.name) != CORE:
        return False
    dropped = [term for term in stage.conditions if term not in kept]
    return all(stage.branch_of(term) == CORE and not any(part.op == "has" for part in term.walk()) for term in dropped)


def _probe(
    plan: Checked, runner: Runner, conditions: list[Term], columns: dict[str, Term], top: int = 0
) -> list[list[int]]:
    """The first stage's steps, with other conditions and columns."""
    stage = replace(plan.stages[0], conditions=conditions, columns=columns, top=top, likeness=None)
    stage = replace(stage, having=[], order=[], per=[], apart=[], added=[])
    return runner.read(replace(plan, stages=(stage,)), timeout=PROBE_SECONDS).rows


def _elsewhere(term: Term, linked: Linked | None) -> str:
    """Where a value that matched nothing is in fact stored."""
    texts = {part.about.casefold() for part in term.walk() if part.op == "literal" and isinstance(part.about, str)}
    held = [one for one in (linked.mentions if linked else ()) if one.shown.casefold() in texts]
    places = list(dict.fromkeys(f"{one.owner}.{one.properties[0]}" for one in held))[:4]
    return f'. "{held[0].shown}" is stored under {", ".join(places)}' if held else ""
