"""The periods that a stage shows, and what a function of ordered rows runs over where the Plan does not say."""

import math
from datetime import date, timedelta

from qa_agent.catalog import TIMES
from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, CheckedStage, Frame, SortKey, Timeline
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Column,
    Comparison,
    During,
    Each,
    Element,
    Expression,
    Formula,
    IsMention,
    IsMissing,
    Literal,
    Node,
    PropertyValue,
    Window,
    literal,
    origin_of,
)
from qa_agent.plan.functions import DATE_PARTS
from qa_agent.plan.grouping import group_of, identity_of
from qa_agent.plan.model import PlanError
from qa_agent.plan.operations import call, compare
from qa_agent.plan.periods import bounds
from qa_agent.plan.zeros import HOLDS, zero_may_pass
from qa_agent.text import unused

# The shown parts of a date whose periods can be counted off one by one, so that a gap can be filled.
COUNTABLE = (("year", "quarter"), ("year", "month"), ("year", "quarter", "month"), *((part,) for part in DATE_PARTS))
MOST_SERIES = 50  # With more groups than this, a row for each in each period would be mostly zeros.


def named_row_is_compared_with_all(stage: CheckedStage, is_last: bool) -> None:
    """The rank of one named customer is not 1. The name picks its row only after all have been ranked."""
    windows = [window for window in stage.find(Window) if not window.function.is_sequential]
    if not windows:
        return
    fixed = {part for window in windows for part in (window.value, *stage.frame_of(window).within)}
    keys = [column for column in stage.columns.values() if column.is_per_match() and column not in fixed]
    if not keys:
        named = [step.node for step in stage.within(CORE) if _pins(stage, step.node) and step.node not in fixed]
        ranked = [thing for window in windows if window.value.is_per_match() for thing in window.value.find(Node)]
        keys = list(ranked[:1] or named)
        if len(keys) != 1 and not all(window.value.is_per_match() for window in windows):
            raise PlanError(
                f"{windows[0].function}() compares rows, so show what they are. Or use percent(x, condition)."
            )
        stage.columns = {**{name: key for key in keys for name in key.variables()}, **stage.columns}
    nodes = {name for key in keys if isinstance(identity_of(key), Node) for name in key.variables()}
    keys = [key for key in keys if isinstance(identity_of(key), Node) or not key.variables() <= nodes]
    pins = [_pins(stage, identity_of(key)) for key in keys]
    if all(pins):
        row_tests = {condition: row_test for found in pins for condition, row_test in found.items()}
        stage.conditions = [condition for condition in stage.conditions if condition not in row_tests]
        stage.window_conditions += row_tests.values()


def _pins(stage: CheckedStage, key: Expression) -> dict[Expression, Expression]:
    """The conditions that leave the key one value, each with the same test as it applies to a row."""
    found: dict[Expression, Expression] = {}
    for test in (test for test in stage.conditions if stage.branch_of(test) == CORE):
        match test, key:
            case IsMention(thing, _, mention), Node() if thing == key and _identifies(key, mention.properties):
                found[test] = test
            case IsMention(thing, _, mention), PropertyValue() if (thing, mention.properties) == (
                key.thing,
                (key.stored.name,),
            ):
                found[test] = compare("==", key, literal(mention.shown))
            case Comparison("==", left, right), _ if not right.variables():
                subject = left.arguments[0] if isinstance(left, Call) and left.function is functions.FOLDED else left
                if subject == key or _is_name_of(subject, key):
                    found[test] = test
            case During("==", subject, period), Call(functions.YEAR, (dated,)) if dated == subject and period.isdigit():
                found[test] = compare("==", key, literal(int(period)))
    return found


def _is_name_of(value: Expression, node: Expression) -> bool:
    return isinstance(value, PropertyValue) and value.thing == node and _identifies(value.thing, (value.stored.name,))


def _identifies(thing: Element, names: tuple[str, ...]) -> bool:
    owner = thing.element_type
    return all(name in owner.naming or owner.properties[name].role == "key" for name in names)


def sequences_follow_the_periods(stage: CheckedStage, is_last: bool) -> None:
    """`change(x)` and the like run over the shown periods, within the other shown columns."""
    windows = stage.find(Window)
    unordered = [window for window in windows if window.function.is_sequential and window.order is None]
    if not unordered:
        return
    values = {window.value for window in unordered}
    subject, parts = shown_periods(stage, values)
    if subject is None:
        order = [SortKey(stage.columns[name], descends) for name, descends in stage.order]
        order = [key for key in order if not key.value.find(Window)]
        if not order:
            name = unordered[0].function.name
            raise PlanError(f"{name}() needs a period to be shown, such as year(d), or an order: {name}(x, key).")
        stage.sequence = Frame(tuple(order), tuple(stage.columns[name] for name in stage.per))
        return
    if subject.kind in TIMES and "year" not in parts and {"quarter", "month"} & set(parts):
        _add_year(stage, subject, parts)
    stage.sequence, stage.timeline = _over_periods(stage, subject, parts, values)


def empty_periods_count(stage: CheckedStage, is_last: bool) -> None:
    """A period with no rows has a row too, if a count of 0 passes the conditions or a sequence is to follow."""
    if stage.timeline or stage.top or not (stage.feeds_a_sequence or zero_may_pass(stage)):
        return
    subject, parts = shown_periods(stage, set())
    if subject is not None:
        _, stage.timeline = _over_periods(stage, subject, parts, set())


def series_has_no_gaps(stage: CheckedStage, is_last: bool) -> None:
    """In a count or a total by quarter, month or week, a period with no rows is 0. Years and days are often sparse."""
    is_filtered = stage.having or stage.window_conditions or stage.find(Each) or stage.find(Window)
    if not is_last or stage.timeline or is_filtered or not shown_totals(stage):
        return
    if stage.top and not any(stage.columns[name] in shown_totals(stage) and not down for name, down in stage.order[:1]):
        return
    subject, parts = shown_periods(stage, set())
    is_stored_date = isinstance(subject, PropertyValue) and subject.kind in TIMES and stage.branch_of(subject) == CORE
    if subject is None or not is_stored_date or not parts.keys() & {"quarter", "month", "week"}:
        return
    if years_taken_together(stage) or not all(_only_limits(test, subject) for test in stage.match_conditions()):
        return  # A period that a condition leaves out is not a period of none.
    frame, timeline = _over_periods(stage, subject, parts, set())
    if timeline and math.prod(_most_values(stage, key) for key in frame.within) <= MOST_SERIES:
        stage.timeline = timeline._replace(goes_without_saying=True)


def shown_totals(stage: CheckedStage) -> list[Expression]:
    """The columns that are counts or sums."""
    bodies = {column: column.body if isinstance(column, Formula) else column for column in stage.columns.values()}
    return [column for column, body in bodies.items() if isinstance(body, Aggregate) and body.function.is_additive]


def years_taken_together(stage: CheckedStage) -> range:
    """The years that each row covers, where a month or a quarter is shown without its year and there are several."""
    subject, parts = shown_periods(stage, set())
    if not isinstance(subject, PropertyValue) or "year" in parts or not {"quarter", "month"} & parts.keys():
        return range(0)
    low, high = (bounds(str(day)[:10]) for day in (subject.stored.low, subject.stored.high))
    if not low or not high or not stage.aggregates():
        return range(0)
    first, last = _limits(stage, subject)
    years = range(max(low[0], first or date.min).year, min(high[0], last or date.max).year + 1)
    for test in stage.conditions:
        if isinstance(test, Comparison) and test.left == call("year", subject) and isinstance(test.right, Literal):
            passing = [year for year in years if HOLDS[test.sign](year, test.right.value)]
            years = range(passing[0], passing[-1] + 1) if passing else range(0)
    return years if len(years) > 1 else range(0)


def _only_limits(test: Expression, subject: Expression) -> bool:
    """Whether the condition allows an unbroken run of the subject's dates."""
    match test:
        case During(sign) | Comparison(sign, Call(functions.YEAR), Literal()) if sign != "!=":
            return True
    return isinstance(test, IsMissing) or subject not in test.walk()


def _most_values(stage: CheckedStage, key: Expression) -> float:
    if isinstance(key, Node):
        return sum(mention.count for mention in stage.mentions_of(key.name)) or key.element_type.count
    if isinstance(key, PropertyValue):
        return key.stored.distinct or math.inf
    return 2 if key.kind == "boolean" else math.inf


def require_every_period(stage: CheckedStage, before: CheckedStage) -> None:
    """A sequence over the figures of the stage before would skip a period that has no row there."""
    if before.timeline and not before.having and not before.window_conditions and not before.top:
        return
    for window in stage.find(Window):
        reads_earlier_figure = window.value.is_per_match() and window.value.find(Column)
        follows_periods = window.order is None and shown_periods(stage, {window.value})[0] is not None
        if window.function.is_sequential and follows_periods and reads_earlier_figure:
            raise PlanError(f"Use {window.function}() in the stage that works the figure out, so no period is skipped.")


def _over_periods(
    stage: CheckedStage, subject: Expression, parts: dict[str, Expression], values: set[Expression]
) -> tuple[Frame, Timeline | None]:
    """The order of the shown periods, and their timeline if the gaps in it can be filled."""
    parts = {part: parts[part] for part in DATE_PARTS if part in parts}
    keys = group_of(stage)
    dated = {name for key in keys if isinstance(key, Element) for name in key.variables()} & subject.variables()
    within = [key for key in keys if key not in parts.values() and key not in values and not stage.needs(key) & dated]
    if not stage.aggregates():
        within = [key for key in within if not _is_earlier_figure(key)]
    frame = Frame(tuple(map(SortKey, parts.values())), tuple(within))
    is_countable = tuple(parts) in COUNTABLE and all(column.kind != "datetime" for column in parts.values())
    if not (is_countable and stage.aggregates() and set(keys) == {*within, *parts.values()}):
        return frame, None
    first, last = _asked_days(stage, subject)
    return frame, Timeline(parts, _parts_of(first, parts), _parts_of(last, parts))


def _is_earlier_figure(key: Expression) -> bool:
    """A total that was handed on differs from period to period, so it does not part one sequence from another."""
    return isinstance(key, Column) and (not key.source.is_per_match() or _is_earlier_figure(key.source))


def shown_periods(stage: CheckedStage, values: set[Expression]) -> tuple[Expression | None, dict[str, Expression]]:
    """The last date of which a part is shown, and the column of each such part."""
    found: dict[Expression, dict[str, Expression]] = {}
    subject = None
    for column in stage.columns.values():
        if not column.is_per_match() or column in values or column.is_list:
            continue
        source = origin_of(column)
        if isinstance(source, Call) and source.function.name in DATE_PARTS:
            subject, part = source.arguments[0], source.function.name
        elif column.kind in (*TIMES, "year"):
            subject, part = column, "year" if column.kind == "year" else "date"
        else:
            continue
        found.setdefault(subject, {})[part] = column
    return subject, found[subject] if subject else {}


def _add_year(stage: CheckedStage, subject: Expression, parts: dict[str, Expression]) -> None:
    """Months of several years are not one sequence, unless the conditions keep to one year."""
    first, last = _limits(stage, subject)
    year = call("year", subject)
    is_pinned = any(
        isinstance(test, Comparison) and (test.sign, test.left) == ("==", year) for test in stage.conditions
    )
    if (
        is_pinned
        or (first and last and first.year == last.year)
        or any(isinstance(part, Column) for part in parts.values())
    ):
        return
    parts["year"] = year
    columns = list(stage.columns.items())
    at = min(index for index, (_, column) in enumerate(columns) if column in parts.values())
    columns.insert(at, (unused("year", {*stage.columns, *stage.variables()}, "_"), year))
    stage.columns = dict(columns)


def _limits(stage: CheckedStage, subject: Expression) -> tuple[date | None, date | None]:
    """The first and the last day that the conditions allow."""
    firsts, lasts = [], []
    for test in stage.conditions:
        if isinstance(test, During) and test.subject == subject and (period := bounds(test.period)):
            start, after = period
            if test.sign in ("==", ">=", ">"):
                firsts.append(after if test.sign == ">" else start)
            if test.sign in ("==", "<=", "<"):
                lasts.append((start if test.sign == "<" else after) - timedelta(1))
    return max(firsts, default=None), min(lasts, default=None)


def _asked_days(stage: CheckedStage, subject: Expression) -> tuple[date | None, date | None]:
    """The limits of the conditions, as far as the graph's dates reach. A month yet to come is not a month of none."""
    first, last = _limits(stage, subject)
    if not isinstance(subject, PropertyValue) or subject.kind not in TIMES:
        return None, None
    low, high = (bounds(str(day)[:10]) for day in (subject.stored.low, subject.stored.high))
    if not low or not high:
        return None, None
    return first and max(first, low[0]), last and min(last, high[0])


def _parts_of(day: date | None, parts: dict[str, Expression]) -> dict[str, Expression]:
    if day is None or {"day", "weekday", "hour"} & set(parts):
        return {}
    return {part: call(part, literal(day.isoformat(), "date")) for part in parts}
