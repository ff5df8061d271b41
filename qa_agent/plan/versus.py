"""Period against period: what `versus` stands for."""

from collections.abc import Callable

from qa_agent.catalog import NUMBERS, TIMES
from qa_agent.plan.expressions import Expansion, Expression, Literal, Window, any_of, literal
from qa_agent.plan.function_kinds import Macro
from qa_agent.plan.model import PlanError
from qa_agent.plan.operations import arithmetic, call, compare, describe
from qa_agent.plan.periods import bounds

IN_PERIOD = Macro("period", {}, "{0} in {2} (by {1})", "")
PERIOD_CHANGE = Macro("change", {}, "the change in {0} from {2} to {3} (by {1})", "")
PERIOD_GROWTH = Macro("growth", {}, "the percentage growth in {0} from {2} to {3} (by {1})", "", unit="%")


def versus(
    value: Expression,
    date: Expression,
    earlier: Expression,
    later: Expression,
    filtered: Callable[[Expression, Expression], Expression],
) -> Expansion:
    """The change between two periods. The check makes a column of it into columns for all its parts.

    `filtered` keeps the value's aggregates to the matches that pass a test.
    """
    periods = [str(period.value) for period in (earlier, later) if isinstance(period, Literal)]
    if len(periods) < 2 or not all(map(bounds, periods)) or date.kind not in (*TIMES, "year") or date.is_list:
        raise PlanError(
            "versus() takes an aggregate, a date and two periods: versus(count(o), o.date, '2025', '2026')."
        )
    if value.kind not in NUMBERS or value.is_list or value.find(Window):
        raise PlanError(f"versus() compares a number, not {describe(value)}.")
    figures = [
        Expansion(
            IN_PERIOD, (value, date, literal(period, "date")), filtered(value, compare("==", date, literal(period)))
        )
        for period in periods
    ]
    arguments = (value, date, *(figure.arguments[2] for figure in figures))
    return Expansion(PERIOD_CHANGE, arguments, arithmetic("-", figures[1], figures[0]))


def period_columns(change: Expansion) -> dict[str, Expression]:
    """The columns that `versus` stands for: both figures, the change, and the growth of what is not itself a rate."""
    later, earlier = change.body.children()
    value, _, *periods = change.arguments
    names = [str(period.value) for period in periods if isinstance(period, Literal)]
    columns = {names[0]: earlier, names[1]: later, "change": change}
    if not any(part.function.unit for part in value.find(Expansion)):
        growth = arithmetic("/", arithmetic("*", literal(100), change.body), call("abs", earlier))
        columns["growth"] = Expansion(PERIOD_GROWTH, change.arguments, growth)
    return columns


def either_period(change: Expansion) -> Expression:
    """The test that a match lies in one of the two periods of a `versus`."""
    _, date, *periods = change.arguments
    return any_of(*(compare("==", date, literal(period.value)) for period in periods if isinstance(period, Literal)))
