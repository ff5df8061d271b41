"""Builds the Answer from what was selected, with no second model call."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from qa_agent.catalog import ElementType
from qa_agent.execution.answer import Answer, Status, Turn
from qa_agent.execution.notes import notes
from qa_agent.execution.probes import PROBE_SECONDS
from qa_agent.execution.runner import Result, Runner
from qa_agent.execution.selection import Selection
from qa_agent.execution.summary import summarize
from qa_agent.graph import QueryError, QueryTimeout, Rows
from qa_agent.linking import Linked
from qa_agent.plan import Mention, check
from qa_agent.plan.expressions import MatchPart, Node, PropertyValue, TextMatch
from qa_agent.planners import Candidate, Proposal, Source
from qa_agent.planners.keywords import search_hint
from qa_agent.verbalize import column_titles, column_units, scope, verbalize

POINTABLE_ROWS = 50


def build_answer(
    question: str, proposal: Proposal, selection: Selection, runner: Runner, linked: Linked | None = None
) -> Answer:
    """The selected rows, or the rows of the proposal's Cypher, or an offer of choices, or else a decline."""
    answer = Answer(
        question,
        Status.DECLINED,
        proposal.reason,
        planner=proposal.source,
        model_calls=proposal.calls,
        tokens=proposal.tokens,
        confidence=selection.confidence,
        turn=Turn(fingerprint=runner.fingerprint),
    )
    if selection.result:
        answer = _with_result(answer, selection.result, runner, linked)
        answer = replace(answer, assumptions=[*selection.result.plan.plan.assumptions, *selection.assumptions])
    elif selection.offers:
        answer = _with_offers(answer, selection.offers, runner)
    elif proposal.cypher:
        answer = _with_foreign_cypher(answer, proposal, runner)
    if not answer.answered and linked and (hint := search_hint(linked)):
        answer = replace(answer, message=f"{answer.message} {hint}")
    return answer


def answer_own_cypher(query: str, parameters: dict[str, Any], found: Rows) -> Answer:
    answer = Answer(
        query, Status.ANSWERED, reading="Your own Cypher.", cypher=query, parameters=parameters, planner=Source.USER
    )
    return with_rows(answer, found, [])


def with_rows(answer: Answer, found: Rows, remarks: list[str], total: int | None = None) -> Answer:
    """`remarks` become the notes. `total` is how many rows there were before a cut, if that is known."""
    cut_note = ""
    if found.truncated:
        whole = f"{total:,}" if total else "more"
        cut_note = f"Cut: these are the first {len(found.rows):,} of {whole} rows. Raise --limit for the rest."
        remarks = [*remarks, cut_note]
    answer = replace(
        answer,
        status=Status.ANSWERED,
        message=" ".join(remarks),
        notes=remarks,
        columns=found.columns,
        rows=found.rows,
        truncated=found.truncated,
        cut_note=cut_note,
    )
    return replace(answer, summary=summarize(answer))


def _with_offers(answer: Answer, offers: tuple[Candidate, ...], runner: Runner) -> Answer:
    stages = offers[0].plan.stages
    differ_by_name = len(offers) > 1 and all(offer.name and offer.plan.stages == stages for offer in offers)
    by_text: dict[str, Candidate] = {}
    for offer in offers:
        text = (
            offer.name if differ_by_name else verbalize(check(offer.plan, runner.graph_index.catalog), numbered=False)
        )
        by_text.setdefault(text, offer)
    if differ_by_name:
        request = "That name fits several. Which do you mean?"
    else:
        request = "Do you mean one of these?" if len(by_text) > 1 else "Do you mean this?"
    return replace(
        answer,
        status=Status.AMBIGUOUS,
        message=f"{answer.message} {request}".strip(),
        choices=list(by_text),
        turn=replace(answer.turn, offers=tuple(by_text.values())),
    )


def _with_foreign_cypher(answer: Answer, proposal: Proposal, runner: Runner) -> Answer:
    answer = replace(answer, cypher=proposal.cypher, parameters=proposal.parameters)
    try:
        found = runner.run_foreign(proposal.cypher, proposal.parameters)
    except QueryError as error:
        if not proposal.calls:  # No model of ours wrote it, so whoever did is given the error.
            raise
        return replace(answer, message=f"The model's Cypher failed. {error}")
    if proposal.source == Source.KEPT:
        return with_rows(replace(answer, reading="The Cypher of a kept question."), found, [])
    warning = f"The model wrote this Cypher itself, so none of the compiler's rules protects it. {proposal.reason}"
    return with_rows(replace(answer, reading="Model-written Cypher."), found, [warning.strip()])


def _with_result(answer: Answer, result: Result, runner: Runner, linked: Linked | None) -> Answer:
    plan = result.plan
    things = tuple(_thing_in(result, row) for row in result.rows.rows[:POINTABLE_ROWS])
    subjects = [step.label.noun for stage in plan.stages for step in stage.steps.values()]
    answer = replace(
        answer,
        reading=verbalize(plan),
        definitions=plan.formulas(),
        cypher=result.query.cypher,
        parameters=result.query.parameters,
        columns=result.rows.columns,
        titles=column_titles(plan, result.query.sources),
        units=column_units(plan, result.query.sources),
        kinds=_column_kinds(result),
        plan=replace(plan.plan, mentions=plan.mentions),
        turn=replace(answer.turn, things=things, scope=scope(plan), subjects=tuple(dict.fromkeys(subjects))),
    )
    answer = with_rows(answer, result.rows, notes(result, runner, linked), _rows_before_cut(result, runner))
    return _as_an_estimate(answer, result) if plan.matches else answer


def _as_an_estimate(answer: Answer, result: Result) -> Answer:
    """A figure that rests on "about" says so wherever it stands, since a note under it is easily passed over."""
    stage = result.plan.stages[-1]
    names = [name for name, _ in result.query.sources]
    titles = list(answer.titles)
    own = []  # the columns that were asked for, without the relevance, passage and source
    for at, name in enumerate(names):
        if all(match.part is MatchPart.ABOUT for match in stage.columns[name].find(TextMatch)):
            own.append(at)
            if stage.is_measure(name):
                titles[at] += " (rough estimate)"
    summary = summarize(_only_columns(answer, own)) if own else answer.summary
    summary = f"Going by a text search, which can miss many matches: {summary[0].lower()}{summary[1:]}"
    turn = replace(answer.turn, lists_matches=len(own) < len(names))
    return replace(answer, titles=titles, summary=summary, turn=turn)


def _only_columns(answer: Answer, places: list[int]) -> Answer:
    def picked(cells: list[Any]) -> list[Any]:
        return [cells[at] for at in places]

    return replace(
        answer,
        columns=picked(answer.columns),
        titles=picked(answer.titles),
        kinds=picked(answer.kinds),
        units=picked(answer.units),
        rows=list(map(picked, answer.rows)),
    )


def _rows_before_cut(result: Result, runner: Runner) -> int | None:
    if result.rows.truncated:
        with suppress(QueryTimeout):
            return runner.read(result.plan, timeout=PROBE_SECONDS, around="CALL () {{ {} }} RETURN count(*)").rows[0][0]
    return None


def _column_kinds(result: Result) -> list[str]:
    columns = result.plan.stages[-1].columns
    kinds = []
    for name, shown in result.query.sources:
        value = columns[name].owner.properties[shown] if shown else columns[name]  # type: ignore[union-attr]
        if value.is_list:
            kinds.append("list")
        else:
            kinds.append("text" if value.kind == "node" else value.kind)
    return kinds


def _thing_in(result: Result, row: list[object]) -> Mention | None:
    """What a row is about, so that a follow-up can say "the second one"."""
    stage = result.plan.stages[-1]
    for name in sorted(stage.columns, key=lambda name: name in stage.apart):
        cells = {shown: cell for (source, shown), cell in zip(result.query.sources, row, strict=True) if source == name}
        match stage.columns[name]:
            case Node(_, label):
                return _pointer(label, {shown: cell for shown, cell in cells.items() if shown})
            case PropertyValue(Node(_, label), stored) if not stored.is_list:
                return _pointer(label, dict.fromkeys([stored.name], cells.get("")))
    return None


def _pointer(owner: ElementType, cells: dict[str, object]) -> Mention | None:
    """The cells that best tell which node it is, of those that are shown just as they are stored."""
    present = [owner.properties[name] for name, cell in cells.items() if cell is not None]
    usable = [
        prop for prop in present if not prop.stored and not prop.is_list and prop.kind in ("text", "integer", "year")
    ]
    keys = [prop for prop in usable if prop.role == "key"]
    names = [prop for prop in usable if prop.name in owner.naming]
    tests = tuple((prop.name, (cells[prop.name],)) for prop in keys[:1] or names or usable[:1])
    return Mention("", owner.key, tests, pointed=True) if tests else None
