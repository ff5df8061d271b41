"""Builds the Answer from a proposal, with no second model call."""

from collections.abc import Sequence
from dataclasses import replace

from qa_agent.answers.answer import Answer
from qa_agent.answers.deciding import decide
from qa_agent.answers.notes import cut_note, notes
from qa_agent.answers.running import Result, Runner
from qa_agent.graph import Rows
from qa_agent.linking import Linked
from qa_agent.plan import Mention, check, reading
from qa_agent.planners import Proposal, Reading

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
    chosen, offered = decide(_remembered(question, proposal.readings, picked), runner)
    if chosen:
        return _from_result(answer, chosen.result, runner, linked)
    if not offered:
        return answer
    by_name = len(offered) > 1 and all(one.name and one.plan.stages == offered[0].plan.stages for one in offered)
    texts = {one.name if by_name else reading(check(one.plan, runner.knowledge.catalog)): one for one in offered[::-1]}
    options = dict(reversed(texts.items()))
    asked = (
        "That name fits several. Which do you mean?"
        if by_name
        else "Do you mean one of these?"
        if len(options) > 1
        else "Do you mean this?"
    )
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


def _remembered(question: str, readings: tuple[Reading, ...], picked: Sequence[Answer]) -> tuple[Reading, ...]:
    """Keep the readings that agree with what the user chose before."""
    for earlier in reversed(picked):
        choice = earlier.picked
        assert choice is not None
        if earlier.question == question and (same := [one for one in readings if one.plan == choice.plan]):
            return (replace(same[0], cost=0, sure=True),)
        meant = {(one.owner, one.tests) for one in choice.plan.mentions.values() if one.shown in choice.name}
        agreeing = [
            one for one in readings if one.name and meant & {(m.owner, m.tests) for m in one.plan.mentions.values()}
        ]
        readings = tuple(agreeing) or readings
    return readings


def _from_cypher(answer: Answer, proposal: Proposal, runner: Runner) -> Answer:
    found = runner.guarded(proposal.cypher, proposal.parameters, foreign=proposal.planner != "user")
    said = [cut_note(len(found.rows))] * found.truncated
    if proposal.planner == "model-cypher":
        said += [
            f"The model wrote this Cypher itself, so none of the compiler's rules protects it. {proposal.doubt}".strip()
        ]
    origin = {"user": "Your own Cypher.", "approved": "Approved Cypher."}.get(proposal.planner, "Model-written Cypher.")
    return with_rows(
        replace(answer, reading=origin, cypher=proposal.cypher, parameters=proposal.parameters), found, said
    )


def _from_result(answer: Answer, result: Result, runner: Runner, linked: Linked | None) -> Answer:
    plan, columns = result.plan, result.plan.stages[-1].columns
    kinds = []
    for name, shown in result.query.sources:
        held = columns[name].owner.properties[shown] if shown else columns[name]  # type: ignore[union-attr]
        kinds.append("list" if held.is_list else "text" if held.kind == "node" else held.kind)
    answer = replace(
        answer,
        reading=reading(plan),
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
            values = {
                shown or term.about.name: cell
                for (source, shown), cell in cells
                if source == name and (shown or term.about)
            }
            usable = {
                key: cell for key, cell in values.items() if cell is not None and not owner.properties[key].stored
            }
            usable = {
                key: cell for key, cell in usable.items() if owner.properties[key].kind in ("text", "integer", "year")
            }
            keys = (
                [key for key in usable if key in owner.naming]
                or [key for key in usable if owner.properties[key].role == "key"][:1]
                or list(usable)[:1]
            )
            return Mention("", owner.key, tuple((key, (usable[key],)) for key in keys), pointed=True) if keys else None
    return None
