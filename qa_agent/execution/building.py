"""Builds the Answer from a proposal, with no second model call."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from qa_agent.catalog import ElementType
from qa_agent.execution.answer import Answer
from qa_agent.execution.notes import cut_note, notes
from qa_agent.execution.runner import Result, Runner
from qa_agent.execution.selection import decide
from qa_agent.graph import QueryError, Rows
from qa_agent.linking import Linked
from qa_agent.plan import Mention, check
from qa_agent.planners import Candidate, Proposal
from qa_agent.verbalize import verbalize

POINTABLE_ROWS = 50


def answer_from(
    question: str, proposal: Proposal, runner: Runner, linked: Linked | None, picked: Sequence[Answer] = ()
) -> Answer:
    """`picked` holds the earlier answers in which the user made a choice."""
    answer = Answer(
        question,
        "declined",
        proposal.doubt,
        planner=proposal.planner,
        model_calls=proposal.calls,
        tokens=proposal.tokens,
    )
    if proposal.cypher:
        return _from_cypher(answer, proposal, runner)
    chosen, offered = decide(_remembered(question, proposal.candidates, picked), runner)
    if chosen:
        return _from_result(answer, chosen, runner, linked)
    if not offered:
        return answer
    by_name = len(offered) > 1 and all(one.name and one.plan.stages == offered[0].plan.stages for one in offered)
    texts = {
        one.name if by_name else verbalize(check(one.plan, runner.graph_index.catalog)): one for one in offered[::-1]
    }
    options = dict(reversed(texts.items()))
    asked = "Do you mean one of these?" if len(options) > 1 else "Do you mean this?"
    asked = "That name fits several. Which do you mean?" if by_name else asked
    message = f"{proposal.doubt} {asked}".strip()
    return replace(answer, status="ambiguous", message=message, choices=list(options), options=tuple(options.values()))


def with_rows(answer: Answer, found: Rows, said: list[str]) -> Answer:
    return replace(
        answer,
        status="answered",
        message=" ".join(said),
        notes=said,
        columns=found.columns,
        rows=found.rows,
        truncated=found.truncated,
    )


def _remembered(question: str, candidates: tuple[Candidate, ...], picked: Sequence[Answer]) -> tuple[Candidate, ...]:
    """Keep the readings that agree with what the user chose before."""
    for earlier in reversed(picked):
        choice = earlier.picked
        assert choice is not None
        if earlier.question == question and (same := [one for one in candidates if one.plan == choice.plan]):
            return (replace(same[0], cost=0, sure=True),)
        meant = {(one.owner, one.tests) for one in choice.plan.mentions.values() if one.shown in choice.name}
        agreeing = [
            one for one in candidates if one.name and meant & {(m.owner, m.tests) for m in one.plan.mentions.values()}
        ]
        candidates = tuple(agreeing) or candidates
    return candidates


def from_own_cypher(query: str, parameters: dict[str, Any], found: Rows) -> Answer:
    answer = Answer(query, "answered", reading="Your own Cypher.", cypher=query, parameters=parameters, planner="user")
    return with_rows(answer, found, [cut_note(len(found.rows))] * found.truncated)


def _from_cypher(answer: Answer, proposal: Proposal, runner: Runner) -> Answer:
    answer = replace(answer, cypher=proposal.cypher, parameters=proposal.parameters)
    try:
        found = runner.guarded(proposal.cypher, proposal.parameters)
    except QueryError as error:
        if not proposal.calls:
            raise
        return replace(answer, message=f"The model's Cypher failed. {error}")
    said = [cut_note(len(found.rows))] * found.truncated
    if proposal.planner == "approved":
        return with_rows(replace(answer, reading="Approved Cypher."), found, said)
    warning = f"The model wrote this Cypher itself, so none of the compiler's rules protects it. {proposal.doubt}"
    return with_rows(replace(answer, reading="Model-written Cypher."), found, [*said, warning.strip()])


def _from_result(answer: Answer, result: Result, runner: Runner, linked: Linked | None) -> Answer:
    plan, columns = result.plan, result.plan.stages[-1].columns
    kinds = []
    for name, shown in result.query.sources:
        held = columns[name].owner.properties[shown] if shown else columns[name]  # type: ignore[union-attr]
        kinds.append("list" if held.is_list else "text" if held.kind == "node" else held.kind)
    answer = replace(
        answer,
        reading=verbalize(plan),
        definitions={term.about.name: term.about.formula for term in plan.terms() if term.op == "defined"},
        cypher=result.query.cypher,
        parameters=result.query.parameters,
        kinds=kinds,
        plan=replace(plan.plan, mentions=plan.mentions),
        things=[_thing(result, row) for row in result.rows.rows[:POINTABLE_ROWS]],
    )
    return with_rows(answer, result.rows, notes(result, runner, linked))


def _thing(result: Result, row: list[object]) -> Mention | None:
    """What a row is about, so that a follow-up can say "the second one"."""
    stage = result.plan.stages[-1]
    for name in sorted(stage.columns, key=lambda name: name in stage.apart):
        term, cells = stage.columns[name], zip(result.query.sources, row, strict=True)
        owner = term.owner if term.op == "node" else term.args[0].owner if term.op == "property" else None
        if owner and not owner.is_type and not term.is_list:
            own = [(shown, cell) for (source, shown), cell in cells if source == name and (shown or term.about)]
            return _pointer(owner, {shown or term.about.name: cell for shown, cell in own})
    return None


def _pointer(owner: ElementType, cells: dict[str, object]) -> Mention | None:
    """The cells that best tell which node it is, of those that are shown just as they are stored."""
    held = [owner.properties[name] for name, cell in cells.items() if cell is not None]
    usable = [one for one in held if not one.stored and not one.is_list and one.kind in ("text", "integer", "year")]
    keys = [one for one in usable if one.role == "key"][:1]
    chosen = keys or [one for one in usable if one.name in owner.naming] or usable[:1]
    tests = tuple((one.name, (cells[one.name],)) for one in chosen)
    return Mention("", owner.key, tests, pointed=True) if tests else None
