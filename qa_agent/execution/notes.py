"""Says whatever could make the rows mislead: loose names, namesakes, ties, missing values and emptiness."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import suppress

from qa_agent.compiler.ranking import TIE_DIGITS
from qa_agent.execution.probes import cause, missing_links, missing_values
from qa_agent.execution.runner import Result, Runner
from qa_agent.execution.shape import skips_periods
from qa_agent.graph import QueryTimeout
from qa_agent.linking import Linked
from qa_agent.morphology import plural
from qa_agent.plan import Checked
from qa_agent.plan.defaults import is_yes_no
from qa_agent.plan.grouping import group_of
from qa_agent.plan.windows import shown_periods, shown_totals, years_taken_together
from qa_agent.text import listed

NAMES_SHOWN = 5


def notes(result: Result, runner: Runner, linked: Linked | None) -> list[str]:
    plan = result.plan
    found = [*_names(plan), *_names_left_out(plan, runner), *_topics(plan)]
    found += [
        *_ties(result),
        *_zeros_left_out(result),
        *_periods(result),
        *missing_values(plan, runner),
        *missing_links(plan, runner),
    ]
    if result.empty and not is_yes_no(plan.stages[-1]):
        why: str | None = ""
        with suppress(QueryTimeout):
            why = cause(result, runner, linked)
        if why is not None:
            found.insert(0, f"Nothing matches: {why}." if why else "Nothing matches.")
    return list(dict.fromkeys(found))


def _names(plan: Checked) -> Iterator[str]:
    for mention in plan.mentions.values():
        owner = plan.catalog.owners[mention.owner]
        is_name = set(mention.properties) <= set(owner.naming)
        if mention.text and mention.text.casefold() != mention.shown.casefold():
            meant = owner.noun if is_name else mention.properties[0]
            yield f'Took "{mention.text}" to mean {meant} "{mention.shown}".'
        variants = {str(value).strip().casefold(): value for value in mention.tests[0][1]}
        variants.pop(mention.shown.casefold(), None)
        if variants and len(mention.tests) == 1 and is_name:
            others = listed([f'"{value}"' for value in variants.values()])
            yield f'Took {others} to be the same as "{mention.shown}".'
        if mention.count > 1 and is_name and owner.has_names:
            are_apart = any(stage.mentions_of(name) == [mention] for stage in plan.stages for name in stage.apart)
            how = "They are kept apart" if are_apart else "The answer covers them all"
            yield f'{mention.count:,} {plural(owner.noun)} are called "{mention.shown}". {how}.'


def _names_left_out(plan: Checked, runner: Runner) -> Iterator[str]:
    for mention in plan.mentions.values():
        if names := runner.graph_index.linker.names_like(mention):
            others = listed([f'"{name}"' for name in names[:NAMES_SHOWN]], len(names))
            yield f'The graph also has {others}, which may be the same as "{mention.shown}". Those are not included.'


def _topics(plan: Checked) -> Iterator[str]:
    for topic, matches in plan.matches.items():
        yield (
            f'"{topic.text}" was found by a ranked search, which may miss some and include others, '
            f"so this is not an exact count or list. {matches.caveat}"
        ).strip()


def _zeros_left_out(result: Result) -> Iterator[str]:
    for stage in result.plan.stages:
        for measure in stage.above_zero.values():
            if len(result.rows.rows) < max(stage.top, 1):
                noun = measure.node.element_type.noun
                yield f"Any {noun} that {measure.function.zero_means} in that network scores 0, and is left out."


def _periods(result: Result) -> Iterator[str]:
    for stage in result.plan.stages:
        if years := years_taken_together(stage):
            part = "month" if "month" in shown_periods(stage, set())[1] else "quarter"
            yield (
                f"Each {part} takes the years {years[0]} to {years[-1]} together. "
                f"To keep them apart, name a year, or ask by year and {part}."
            )
    stage, rows = result.plan.stages[-1], result.rows.rows
    if stage.timeline or stage.top or stage.having or stage.window_conditions or result.rows.truncated:
        return
    columns = [stage.columns[name] for name, _ in result.query.sources]
    places = {
        part: columns.index(column) for part, column in shown_periods(stage, set())[1].items() if column in columns
    }
    others = [at for at, column in enumerate(columns) if column.is_per_match() and at not in places.values()]
    series = len({repr([row[at] for at in others]) for row in rows})
    is_by_period = all(columns[at] in group_of(stage) for at in places.values())
    if (
        is_by_period
        and shown_totals(stage)
        and skips_periods(list(places), [[row[at] for at in places.values()] for row in rows], series)
    ):
        yield "A period in which nothing matched has no row, so the lowest figure shown may not be the lowest."


def _ties(result: Result) -> Iterator[str]:
    stage, rows = result.plan.stages[-1], result.rows.rows
    if not stage.top or not stage.order:
        return

    def cells(row: list[object], columns: Collection[str]) -> str:
        wanted = (cell for (name, _), cell in zip(result.query.sources, row, strict=True) if name in columns)
        return repr([round(cell, TIE_DIGITS) if isinstance(cell, float) else cell for cell in wanted])

    if stage.per:
        groups = Counter(cells(row, stage.per) for row in rows)
        if over := sum(size > stage.top for size in groups.values()):
            yield f"In {over:,} of the groups, more than {stage.top} are shown because they tie."
    elif len(rows) > stage.top:
        keys = [cells(row, dict(stage.order)) for row in rows]
        tied, more = keys.count(keys[-1]), " or more" if result.rows.truncated else ""
        place = len(rows) - tied + 1
        yield f"{tied:,}{more} tie for place {place}, so there are {len(rows):,}{more} rows and not {stage.top}."
