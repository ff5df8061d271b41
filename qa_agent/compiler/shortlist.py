"""Narrows a large label before its top is ranked. Keeping ties takes a full sort, where a LIMIT needs only a heap."""

from qa_agent.catalog import NUMBERS, TIMES
from qa_agent.compiler.matching import Matcher
from qa_agent.compiler.operators import (
    Binding,
    Filter,
    Operators,
    Project,
    Reference,
    Return,
    Subquery,
    Unwind,
    template,
)
from qa_agent.compiler.pipeline import Pipeline
from qa_agent.plan.checked import CheckedStage, SortKey
from qa_agent.plan.expressions import Aggregate, Arithmetic, Comparison, Computed, Window, is_present, literal
from qa_agent.plan.grouping import group_of

LARGE_LABEL = 5000
SPARE = 100


def ranks_large_label(stage: CheckedStage) -> bool:
    if not (stage.top and stage.order) or stage.per or stage.earlier or len(stage.steps) != 1:
        return False
    if any(isinstance(part, Aggregate | Window | Computed) for part in stage.expressions()):
        return False
    (step,), key = stage.steps.values(), stage.columns[stage.order[0][0]]
    is_ordinary = key.kind in (*NUMBERS, *TIMES) and not key.is_list
    is_whole = not step.branch and not stage.mentions_of(step.id) and group_of(stage) == [step.node]
    return is_ordinary and is_whole and step.label.count >= LARGE_LABEL


def shortlist(pipeline: Pipeline) -> None:
    """Bind the step to the top and some spare nodes. Only if the last of those still ties is the label read again."""
    stage = pipeline.stage
    (step,), (name, descends) = stage.steps.values(), stage.order[0]
    key, top, node = pipeline.resolve(stage.columns[name]), literal(stage.top), Binding(step.id)
    best, cuts, cut = (Reference(pipeline.scope.helper(name)) for name in ("best", "cuts", "cut"))
    matches = pipeline.nested()
    Matcher(matches).lower()
    first_rows: Operators = [
        *matches.operators,
        Filter(tuple(is_present(pipeline.resolve(stage.columns[name])) for name, _ in stage.order)),
        Project(
            (node, Binding(cut.name, key)), order=(SortKey(cut, descends),), limit=Arithmetic("+", top, literal(SPARE))
        ),
        Return(
            (Binding(best.name, template("collect({0})", step.node)), Binding(cuts.name, template("collect({0})", cut)))
        ),
    ]
    still_tied = template(f"[item IN {{0}}[{{1}} + {SPARE - 1}..] WHERE item = {{0}}[{{1}} - 1]]", cuts, top)
    listed: Operators = [Unwind(best, step.id), Return((node,))]
    tied: Operators = [
        Unwind(still_tied, cut.name),
        *matches.operators,
        Filter((Comparison("==", key, cut),)),
        Return((node,)),
    ]
    pipeline.operators += [Subquery((), (first_rows,)), Subquery((best.name, cuts.name), (listed, tied))]
    pipeline.bound.append(step.id)
    pipeline.multiply(by=step.id)
