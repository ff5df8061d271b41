"""Says whatever could make the rows mislead: loose names, namesakes, ties, missing values and emptiness."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from qa_agent.execution.probes import cause, left_out
from qa_agent.execution.runner import Result, Runner
from qa_agent.graph import QueryTimeout
from qa_agent.linking import Linked
from qa_agent.plan import Checked
from qa_agent.plan.defaults import is_yes_no
from qa_agent.verbalize.sentences import plural


def notes(result: Result, runner: Runner, linked: Linked | None) -> list[str]:
    found = [*_names(result.plan), *_ties(result), *left_out(result.plan, runner)]
    if result.empty and not is_yes_no(result.plan.stages[-1]):
        why: str | None = ""
        with suppress(QueryTimeout):
            why = cause(result, runner, linked)
        if why is not None:
            found.insert(0, f"Nothing matches{': ' * bool(why)}{why}.")
    return list(dict.fromkeys(found))


def _names(plan: Checked) -> Iterator[str]:
    for one in plan.mentions.values():
        owner = plan.catalog.owners[one.owner]
        naming = set(one.properties) <= set(owner.naming)
        if one.text and one.text.casefold() != one.shown.casefold():
            yield f'Took "{one.text}" to mean {owner.noun if naming else one.properties[0]} "{one.shown}".'
        if one.count > 1 and naming and owner.has_names:
            apart = any(stage.mentions_of(name) == [one] for stage in plan.stages for name in stage.apart)
            how = "They are kept apart" if apart else "The answer covers them all"
            yield f'{one.count:,} {plural(owner.noun)} are called "{one.shown}". {how}.'


def _ties(result: Result) -> Iterator[str]:
    stage, rows = result.plan.stages[-1], result.rows.rows
    if not stage.top or not stage.order:
        return

    def cells(row: list[object], columns: list[str]) -> str:
        named = zip(result.query.sources, row, strict=True)
        return repr([round(cell, 8) if type(cell) is float else cell for (name, _), cell in named if name in columns])

    if stage.per:
        groups = Counter(cells(row, stage.per) for row in rows)
        if over := sum(size > stage.top for size in groups.values()):
            yield f"In {over:,} of the groups, more than {stage.top} are shown because they tie."
    elif len(rows) > stage.top:
        keys = [cells(row, [name for name, _ in stage.order]) for row in rows]
        tied, more = keys.count(keys[-1]), " or more" * result.rows.truncated
        place = len(rows) - tied + 1
        yield f"{tied:,}{more} tie for place {place}, so there are {len(rows):,}{more} rows and not {stage.top}."
