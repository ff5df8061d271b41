"""Says whatever could make the rows mislead: loose names, namesakes, ties, cuts, missing values and emptiness."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from qa_agent.answers.running import Result, Runner
from qa_agent.graph import QueryTimeout
from qa_agent.linking import Linked
from qa_agent.plan import Checked
from qa_agent.plan.checked import CORE
from qa_agent.plan.defaults import is_yes_no
from qa_agent.plan.reading import Speaker, plural
from qa_agent.plan.terms import Term, ties

PROBES = 6
PROBE_SECONDS = 2


def notes(result: Result, runner: Runner, linked: Linked | None) -> list[str]:
    found = [*_names(result.plan), *_ties(result), *_missing(result.plan)]
    try:
        if result.rows.truncated:
            found.append(cut_note(len(result.rows.rows)))
            total = runner.read(result.plan, timeout=PROBE_SECONDS, around="CALL () {{ {} }} RETURN count(*)").rows[0][
                0
            ]
            found[-1] = cut_note(len(result.rows.rows), total)
        elif result.empty and not is_yes_no(result.plan.stages[-1]):
            found.insert(0, "Nothing matches.")
            found[0] = f"Nothing matches{_cause(result.plan, runner, linked)}."
    except QueryTimeout:
        pass
    return list(dict.fromkeys(found))


def cut_note(shown: int, total: int | None = None) -> str:
    return (
        f"Cut: these are the first {shown:,} of {f'{total:,}' if total else 'more'} rows. Raise --limit for the rest."
    )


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
    sources = [name for name, _ in result.query.sources]
    groups = Counter(repr([cell for cell, name in zip(row, sources, strict=True) if name in stage.per]) for row in rows)
    if stage.per and (over := sum(size > stage.top for size in groups.values())):
        yield f"In {over:,} of the groups, more than {stage.top} are shown because they tie."
    elif not stage.per and len(rows) > stage.top:
        ranked = {name for name, _ in stage.order}
        keys = [
            [
                round(cell, 8) if isinstance(cell, float) else cell
                for cell, name in zip(row, sources, strict=True)
                if name in ranked
            ]
            for row in rows
        ]
        tied = keys.count(keys[-1])
        yield f"{tied:,} tie for place {len(rows) - tied + 1}, so there are {len(rows):,} rows and not {stage.top}."


def _missing(plan: Checked) -> Iterator[str]:
    for stage in plan.stages:
        ranked = [stage.columns[name] for name, _ in stage.order if stage.top]
        totals = [total for term in stage.columns.values() for total in term.aggregates()]
        tested = [term for term in stage.conditions if term.op not in ("missing", "present") or term.name == "implied"]
        for term in (part for whole in (*tested, *stage.having, *ranked, *totals) for part in whole.walk()):
            owner = term.args[0].owner if term.op in ("property", "is") else None
            if owner and (term.op == "property" or not set(term.about.properties) <= set(owner.naming)):
                one = term.about if term.op == "property" else owner.properties[term.about.properties[0]]
                if one.present < owner.count:
                    things = f"{owner.name} links" if owner.is_type else plural(owner.noun)
                    have = "has" if one.present == 1 else "have"
                    yield f"{one.present:,} of {owner.count:,} {things} {have} a value for {one.name}. The other {owner.count - one.present:,} are left out."


def _cause(plan: Checked, runner: Runner, linked: Linked | None) -> str:
    stage = plan.stages[0]
    speaker, core = Speaker(stage, plan.catalog), stage.within(CORE)
    if not core:
        return ""

    def finds(conditions: list[Term]) -> bool:
        columns = {core[0].id: core[0].node}
        probe = replace(stage, conditions=conditions, having=[], columns=columns, order=[], per=[], top=1, apart=[])
        return bool(runner.read(replace(plan, stages=(probe,)), timeout=PROBE_SECONDS).rows)

    if finds(stage.conditions):
        last = plan.stages[-1]
        later = [
            Speaker(last, plan.catalog).say(term) for term in (*last.having, *last.conditions * (last is not stage))
        ]
        return f": there are matches, but none where {' and '.join(later)}" if later else ""
    suspects = sorted(reversed(stage.conditions), key=lambda term: term in speaker.said)
    for term in suspects[:PROBES]:
        if finds([other for other in stage.conditions if other is not term]):
            if term in speaker.said:
                return f": {speaker.say(ties(term)[0].args[0])} has no such link in the graph"
            if term.name == "implied":
                return f": {speaker.say(term.args[0])} is not stored"
            return f": there are matches, but none where {speaker.say(term)}{_elsewhere(term, linked)}"
    return ": no single condition is to blame"


def _elsewhere(term: Term, linked: Linked | None) -> str:
    """Where a value that matched nothing is in fact stored."""
    texts = {part.about.casefold() for part in term.walk() if part.op == "literal" and isinstance(part.about, str)}
    held = [one for one in (linked.mentions if linked else ()) if one.shown.casefold() in texts]
    places = list(dict.fromkeys(f"{one.owner}.{one.properties[0]}" for one in held))[:4]
    return f'. "{held[0].shown}" is stored under {", ".join(places)}' if held else ""
