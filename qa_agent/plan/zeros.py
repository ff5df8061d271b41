"""Where having none is part of the answer, the branch that would remove a thing becomes optional."""

import operator
from collections.abc import Iterator

from qa_agent.plan.checked import CORE, CheckedStage
from qa_agent.plan.expressions import (
    Aggregate,
    And,
    Column,
    Comparison,
    Each,
    Element,
    Expansion,
    Expression,
    Formula,
    Has,
    Item,
    Literal,
    Not,
    Or,
    Path,
    Variable,
)
from qa_agent.plan.operations import FLIPPED

HOLDS = {
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def percent_keeps_its_whole(stage: CheckedStage, is_last: bool) -> None:
    """In `percent(x, condition)` and `only(x, condition)`, a step that only the condition reads removes no x."""
    calls = [call for call in stage.find(Expansion) if call.function.tests_subject]
    if not calls:
        return
    core_conditions = [test for test in stage.conditions if stage.branch_of(test) == CORE]
    everything = (*core_conditions, *stage.late_conditions, *stage.outputs())
    required = stage.ends_of(name for whole in everything for name in _reads(whole, stage))
    tested = sorted(stage.ends_of(name for call in calls for name in _reads(call.arguments[1], stage)) - required)
    for step in tested:
        # The tree must hang from what is counted, or the tested step could not be left off.
        way = stage.lineage(step)
        joined = [name for name in stage.span(required) if stage.lineage(name)[-1] == way[-1]]
        highest = min(joined, key=lambda name: len(stage.lineage(name)), default=way[-1])
        if highest not in way and stage.can_start_at(highest):
            stage.start_at(highest)
    for step in tested:
        stage.make_optional(step, required)


def _reads(expression: Expression, stage: CheckedStage) -> Iterator[str]:
    """The variables that an expression reads, other than in the condition of a `percent` or an `only`."""
    match expression:
        case Expansion(function, (subject, _)) if function.tests_subject:
            inner = [subject]
        case Each() | Item():
            inner = list(expression.inside())
        case Variable(name):
            yield name
            inner = []
        case Has(step):
            yield stage.steps[step].parent
            inner = []
        case _:
            inner = expression.children()
    for child in inner:
        yield from _reads(child, stage)


def zeros_count(stage: CheckedStage, is_last: bool) -> None:
    """Rule 6 of docs/plan.md: a count or a sum of nothing is 0 wherever 0 could be the answer."""
    shown = [name for column in stage.columns.values() for name in _things(column)]
    lowest_first = [stage.columns[name] for name, descends in stage.order if not descends]
    tested = [total for test in stage.having for total in test.aggregates() if _holds_at_zero(test, total) is not False]
    _include_zeros(stage, [*lowest_first, *tested], shown)
    for each in stage.find(Each):
        tests = [test for test in stage.late_conditions if each in test.walk()]
        kept = [name for key in each.keys for name in _things(key)] + shown
        if tests:
            may_be_zero = all(_holds_at_zero(test, each) is not False for test in tests)
        else:
            may_be_zero = each in lowest_first or not _is_narrowed(stage, each, kept)
        if may_be_zero:
            _include_zeros(stage, [each.value], kept)


def zero_may_pass(stage: CheckedStage) -> bool:
    """Whether the stage tests its groups, and a group with nothing in it is sure to pass."""
    return bool(stage.having) and all(
        any(total.function.is_additive and _holds_at_zero(test, total) for total in test.aggregates())
        for test in stage.having
    )


def _things(expression: Expression) -> list[str]:
    """The nodes, relationships, paths and earlier columns that it reads outside its aggregates."""
    parts = list(expression.outside_aggregates())
    parts += [inner for part in parts if isinstance(part, Item) for inner in part.value.walk()]
    return [part.name for part in parts if isinstance(part, Element | Path | Column)]


def _is_narrowed(stage: CheckedStage, each: Each, kept: list[str]) -> bool:
    """Whether a condition picks among the things counted. An average order of tea is not taken over all orders."""
    if any(aggregate.when for aggregate in each.value.aggregates()):
        return True
    own = stage.span(stage.ends_of(kept))
    counted = stage.span(own | stage.ends_of(each.value.variables())) - own
    tested = stage.ends_of(name for test in stage.conditions for name in stage.needs(test))
    return any(stage.span({step, *own}) & counted for step in tested)


def _include_zeros(stage: CheckedStage, figures: list[Expression], shown: list[str]) -> None:
    figures = [figure.body if isinstance(figure, Formula) else figure for figure in figures]
    additive = [figure for figure in figures if isinstance(figure, Aggregate) and figure.function.is_additive]
    counted = sorted({name for total in additive for name in total.variables()})
    if shown and counted and _is_reached_by_way_of(stage, shown, counted):
        stage.start_at(shown[0])
    for variable in counted:
        if first := stage.make_optional(variable, shown):
            stage.zeros.append(first)


def _is_reached_by_way_of(stage: CheckedStage, shown: list[str], counted: list[str]) -> bool:
    """Whether the Plan reaches the one step that it shows by way of what it counts, and names nothing."""
    step = shown[0]
    if set(shown) != {step} or stage.earlier or not stage.can_start_at(step):
        return False
    if any(stage.mentions_of(other.id) or other.connects for other in stage.steps.values()):
        return False
    return any(name != step and stage.step_of(name) in stage.lineage(step) for name in counted)


def _holds_at_zero(test: Expression, figure: Expression) -> bool | None:
    """Whether a condition holds when the figure is 0, or None if that depends on something else."""
    match test:
        case Not(operand):
            inner = _holds_at_zero(operand, figure)
            return None if inner is None else not inner
        case And(operands) | Or(operands):
            results = {_holds_at_zero(operand, figure) for operand in operands}
            decisive = isinstance(test, Or)
            if decisive in results:
                return decisive
            return None if None in results else not decisive
        case Expansion(body=body):
            return _holds_at_zero(body, figure)
        case Comparison(sign, left, right) if figure in (left, right) and figure.kind in ("integer", "float"):
            sign, limit = (sign, right) if left == figure else (FLIPPED[sign], left)
            # A limit that is worked out, such as an average, is taken to be above zero.
            return bool(HOLDS[sign](0, limit.value if isinstance(limit, Literal) else 1))
    return None
