"""Lowers what follows the grouping: conditions on aggregates, functions of ordered rows, and the top with its ties."""

from collections.abc import Sequence
from dataclasses import dataclass

from qa_agent.compiler.operators import ApplyWindow, Binding, FillPeriods, NodeName, Project, Top, template
from qa_agent.compiler.pipeline import Pipeline
from qa_agent.plan import functions
from qa_agent.plan.checked import SortKey, Timeline
from qa_agent.plan.expressions import (
    Aggregate,
    Call,
    Column,
    Comparison,
    Each,
    Expression,
    Has,
    Literal,
    Type,
    Window,
    is_present,
    literal,
    origin_of,
)
from qa_agent.plan.grouping import identity_of
from qa_agent.plan.operations import folded, may_differ_in_case

TIE_DIGITS = 8
_MONDAY = "date('1970-01-05')"


@dataclass
class Groups:
    """A pipeline that has one row for each group, held in `variables`."""

    pipeline: Pipeline
    variables: list[str]

    def select(self) -> None:
        """Apply the stage's windows, the conditions on its groups, and its top."""
        pipeline, stage = self.pipeline, self.pipeline.stage
        windows = stage.find(Window)
        if stage.timeline:
            self._fill_periods(stage.timeline)
        self.variables += pipeline.convert(pipeline.dates_read_again(windows))
        # A group that fails a condition is still part of a total or a sequence, but it has no rank.
        ranks = [window for window in windows if any(part.function is functions.RANK for part in window.find(Window))]
        for window in windows:
            if window not in ranks:
                self._apply(window)
        if ranks:
            pipeline.filter(stage.having)
        for window in ranks:
            self._apply(window)
        ranked = [stage.columns[name] for name, _ in stage.order if stage.top]
        required = list(dict.fromkeys([*ranked, stage.likeness] if stage.likeness else ranked))
        for value in required:
            if value not in pipeline.known and _is_costly(value):
                pipeline.compute(value)
                self.variables.append(pipeline.variable_of(value))
        present = [is_present(value) for value in required if may_be_missing(value)]
        central = [Comparison(">", value, literal(0)) for value in stage.above_zero]
        pipeline.filter([*(() if ranks else stage.having), *stage.window_conditions, *present, *central])
        if stage.top:
            self._top()

    def _apply(self, window: Window) -> None:
        pipeline = self.pipeline
        frame = pipeline.stage.frame_of(window)
        order = [SortKey(self._comparable(key.value), key.descends) for key in frame.order]
        value = pipeline.resolve(window.value)
        if window.function is functions.RANK:
            value = order[0].value
            order.insert(0, SortKey(template("({0} IS NULL)", value)))
        elif window.function.is_sequential and not (pipeline.stage.timeline and window.order is None):
            pipeline.filter([is_present(key.value) for key in frame.order if may_be_missing(key.value)])
            if value not in (key.value for key in order):
                order.append(SortKey(value))  # Rows that tie then come in the same order each time.
        within = self._identities(frame.within)
        name = pipeline.name(window, window.function.name)
        arguments = (value, *window.options)
        pipeline.operators.append(
            ApplyWindow(window.function, arguments, tuple(order), within, tuple(self.variables), name)
        )
        self.variables.append(name)
        pipeline.narrow(self.variables)

    def _fill_periods(self, timeline: Timeline) -> None:
        pipeline = self.pipeline
        parts = {part: pipeline.resolve(column) for part, column in timeline.parts.items()}
        names = {part: pipeline.variable_of(column) for part, column in timeline.parts.items()}
        figures = tuple(
            Binding(pipeline.variable_of(aggregate), literal(0) if _is_zero_when_empty(aggregate) else None)
            for aggregate in pipeline.stage.aggregates()
        )
        taken = {*names.values(), *(figure.name for figure in figures)}
        pipeline.filter([is_present(next(iter(timeline.parts.values())))])
        pipeline.operators.append(
            FillPeriods(
                _period_number(parts),
                tuple(Binding(name, template(_period_part(part, list(parts)))) for part, name in names.items()),
                tuple(name for name in self.variables if name not in taken),
                figures,
                _period_number(timeline.first) if timeline.first else None,
                _period_number(timeline.last) if timeline.last else None,
            )
        )
        pipeline.narrow(self.variables)

    def _top(self) -> None:
        pipeline, stage = self.pipeline, self.pipeline.stage
        size = literal(stage.top)
        if not stage.order and not stage.per:
            pipeline.operators.append(Project(keeps_all=True, limit=size))
            return
        order = tuple(SortKey(self._comparable(stage.columns[name]), descends) for name, descends in stage.order)
        within = self._identities([stage.columns[name] for name in stage.per])
        pipeline.operators.append(Top(size, order, within, tuple(self.variables)))
        pipeline.narrow(self.variables)

    def _identities(self, keys: Sequence[Expression]) -> tuple[Expression, ...]:
        """A naming property means its node here too, and text is the same in any case."""
        identities = (
            folded(key) if may_differ_in_case(key) and not key.is_list else key for key in map(identity_of, keys)
        )
        return tuple(map(self.pipeline.resolve, identities))

    def _comparable(self, value: Expression) -> Expression:
        resolved = self.pipeline.resolve(value)
        if value.kind == "node" and not value.is_list:
            return NodeName(resolved)
        if value.type == Type("float") and _is_summed(value):
            return template(f"round({{0}}, {TIE_DIGITS})", resolved)
        return in_own_order(value, resolved)


def in_own_order(column: Expression, value: Expression) -> Expression:
    """What to sort a column's value by. Bands sort by their limits, not by their names."""
    column = origin_of(column)
    if isinstance(column, Call) and column.function.labels:
        labels = Literal(tuple(column.function.labels(column)), Type("text", is_list=True))
        return template("[i IN range(0, size({1}) - 1) WHERE {1}[i] = {0}][0]", value, labels)
    return value


def may_be_missing(value: Expression) -> bool:
    return not (isinstance(value, Aggregate) and value.function.is_additive)


def _is_zero_when_empty(aggregate: Aggregate) -> bool:
    return aggregate.function.is_additive and aggregate.kind != "duration"


def _is_costly(value: Expression) -> bool:
    return bool(value.find(Has)) or any(call.function is functions.SIMILAR for call in value.find(Call))


def _is_summed(value: Expression) -> bool:
    """Float sums differ in their last digits with the order of adding, which would break a tie."""
    for part in value.walk():
        if isinstance(part, Aggregate) and part.function.counts_repeats and part.function is not functions.COUNT:
            return True
        if isinstance(part, Column | Each) and _is_summed(part.source if isinstance(part, Column) else part.value):
            return True
    return False


def _period_number(parts: dict[str, Expression]) -> Expression:
    """A whole number that rises by one from each period to the next."""
    if "year" in parts and "month" in parts:
        return template("({0} * 12 + {1} - 1)", parts["year"], parts["month"])
    if "year" in parts and "quarter" in parts:
        return template("({0} * 4 + {1} - 1)", parts["year"], parts["quarter"])
    ((part, value),) = parts.items()
    days = f"duration.inDays({_MONDAY}, {{0}}).days"
    return template({"date": days, "week": f"({days} / 7)"}.get(part, "toInteger({0})"), value)


def _period_part(part: str, shown: Sequence[str]) -> str:
    """The template that undoes `_period_number` for one part."""
    if len(shown) == 1:
        return {
            "date": f"({_MONDAY} + duration({{{{days: i}}}}))",
            "week": f"({_MONDAY} + duration({{{{weeks: i}}}}))",
        }.get(part, "i")
    if "month" in shown:
        return {"year": "(i / 12)", "quarter": "(i % 12 / 3 + 1)", "month": "(i % 12 + 1)"}[part]
    return {"year": "(i / 4)", "quarter": "(i % 4 + 1)"}[part]
