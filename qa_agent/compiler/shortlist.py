"""Narrows a large label before its top is ranked. Keeping ties takes a full sort, where a LIMIT needs only a heap."""

from qa_agent.catalog import NUMBERS, TIMES
from qa_agent.compiler.emit import Emitter
from qa_agent.compiler.matching import Walk
from qa_agent.compiler.rows import Rows
from qa_agent.plan.checked import CheckedStage
from qa_agent.plan.grouping import group_of
from qa_agent.plan.terms import test

LARGE_LABEL = 5000
SPARE = 100


def ranks_large_label(stage: CheckedStage) -> bool:
    if not (stage.top and stage.order) or stage.per or stage.earlier or stage.totals() or len(stage.places) != 1:
        return False
    (place,), key = stage.places.values(), stage.columns[stage.order[0][0]]
    ordinary = key.kind in (*NUMBERS, *TIMES) and not key.is_list
    whole = not place.branch and not stage.mentions_of(place.id) and group_of(stage) == [place.node]
    return ordinary and whole and place.label.count >= LARGE_LABEL


def shortlist(stage: CheckedStage, emit: Emitter, rows: Rows) -> None:
    """Bind the step to the top and some spare nodes. Only if the last of those still ties is the label read again."""
    (place,), (name, descends), scope = stage.places.values(), stage.order[0], emit.scope
    node, key, top = emit(place.node), emit(stage.columns[name]), scope.parameter(stage.top, "top")
    best, cuts, cut = map(scope.helper, ("best", "cuts", "cut"))
    match = " ".join(Walk(stage, emit, Rows()).compile())
    known = emit.all_of(test("present", stage.columns[name]) for name, _ in stage.order)
    rows.lines += [
        "CALL () {",
        f"  {match}",
        f"  WITH * WHERE {known}",
        f"  WITH {node}, {key} AS {cut} ORDER BY {cut}{' DESC' * descends} LIMIT {top} + {SPARE}",
        f"  RETURN collect({node}) AS {best}, collect({cut}) AS {cuts}",
        "}",
        f"CALL ({best}, {cuts}) {{",
        f"  UNWIND {best} AS {node} RETURN {node}",
        "  UNION",
        f"  UNWIND [item IN {cuts}[{top} + {SPARE - 1}..] WHERE item = {cuts}[{top} - 1]] AS {cut}",
        f"  {match}",
        f"  WITH * WHERE {key} = {cut} RETURN {node}",
        "}",
    ]
    rows.bound.append(place.id)
    rows.multiply(by=place.id)
