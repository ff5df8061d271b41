"""Compiles a checked Plan to one Cypher statement."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from qa_agent.compiler.aggregation import Totals
from qa_agent.compiler.emit import Emitter
from qa_agent.compiler.matching import Walk, exists
from qa_agent.compiler.ranking import keep_best
from qa_agent.compiler.rows import Rows
from qa_agent.compiler.scope import Scope
from qa_agent.compiler.shortlist import ranks_large_label, shortlist
from qa_agent.compiler.showing import aliased, returned
from qa_agent.plan.checked import Checked, CheckedStage
from qa_agent.plan.grouping import counts_rows


@dataclass(frozen=True)
class Query:
    """`sources` gives, for each column of the result, the Plan's column and the property shown, if it is a node's."""

    cypher: str
    parameters: dict[str, Any]
    sources: tuple[tuple[str, str], ...] = ()


def compile_plan(plan: Checked, seek: bool = False) -> Query:
    """With `seek`, named nodes are also found by element id, which holds only while the graph is unchanged."""
    scope, rows, row = Scope(plan), Rows(), ""
    for stage, following in zip(plan.stages, (*plan.stages[1:], None), strict=True):
        scope.enter(stage)
        emit = Emitter(plan.catalog, scope, seek)
        emit.exists = partial(exists, stage, emit)
        totals = Totals(stage, emit, rows, row)
        if ranks_large_label(stage):
            shortlist(stage, emit, rows)
        else:
            Walk(stage, emit, rows, totals=totals).compile()
        held = keep_best(stage, emit, rows, totals.finish())
        if following:
            row = _hand_on(stage, following, emit, rows, held)
    lines, cells = returned(stage, emit)
    return Query("\n".join(rows.lines + lines), scope.parameters, tuple((cell.column, cell.shown) for cell in cells))


def _hand_on(stage: CheckedStage, following: CheckedStage, emit: Emitter, rows: Rows, held: list[str]) -> str:
    """Leave only the columns. Gives the variable that tells their rows apart, if the following stage needs one."""
    scope = emit.scope
    items = [aliased(emit(stage.columns[name]), scope.variable(name)) for name in following.earlier]
    row = scope.helper("source") if any(map(counts_rows, following.totals())) else ""
    if row:
        rows.project(f"WITH {', '.join(items)}, [{scope.listed(held)}] AS {row}", [row], following.earlier)
        return row
    if stage.top or items != [scope.variable(name) for name in rows.bound]:
        rows.lines.append(f"WITH {', '.join(items)}")
    rows.bound, rows.key = list(following.earlier), None
    return ""
