"""Lowers a checked Plan to operators, stage by stage: match, aggregate, select, and hand on or return."""

from collections.abc import Iterable

from qa_agent.compiler.aggregation import Aggregation
from qa_agent.compiler.degrees import CountedLinks, counted_links
from qa_agent.compiler.matching import Matcher, lower_has_tests
from qa_agent.compiler.operators import Binding, Operators, Parameter, Project, Return, Subquery, Template, template
from qa_agent.compiler.pipeline import Pipeline, packed
from qa_agent.compiler.ranking import Groups
from qa_agent.compiler.results import Cell, lower_result
from qa_agent.compiler.scope import Scope
from qa_agent.compiler.shortlist import ranks_large_label, shortlist
from qa_agent.plan.checked import CORE, Checked, CheckedStage
from qa_agent.plan.expressions import (
    Aggregate,
    Comparison,
    Each,
    Expression,
    NetworkMeasure,
    Overall,
    OverEarlierRows,
    Variable,
)
from qa_agent.plan.grouping import counts_rows, group_of, partition_of


def lower(plan: Checked, scope: Scope, sort: bool) -> tuple[Operators, list[Cell]]:
    pipeline, source_row = Pipeline(plan.stages[0], scope), ""
    for stage, following in zip(plan.stages, (*plan.stages[1:], None), strict=True):
        scope.enter(stage)
        pipeline.stage, pipeline.known = stage, {}
        groups = _lower_stage(pipeline, source_row)
        if following:
            source_row = _hand_on(groups, following)
    return pipeline.operators, lower_result(pipeline, sort)


def _lower_stage(pipeline: Pipeline, source_row: str = "") -> Groups:
    """`source_row` is the variable that identifies a row of the stage before."""
    stage = pipeline.stage
    _total_earlier_rows(pipeline, source_row)
    lower_has_tests(pipeline)
    for measure in stage.find(NetworkMeasure):
        values = Parameter(measure.function.name, dict(stage.network_values.get(measure, {})))
        pipeline.known[measure] = Template("{0}[elementId({1})]", (values, measure.node), measure.type)
    _attach_overalls(pipeline, [*stage.conditions, *stage.find(Aggregate)])
    partitions: dict[Each, list[str]] = {}
    aggregation = Aggregation(pipeline, group_of(stage), stage.aggregates(), source_row, partitions)
    if ranks_large_label(stage):
        shortlist(pipeline)
    elif stage.find(Each) or stage.late_conditions:
        _match_with_each(pipeline, aggregation, partitions)
    elif counted := counted_links(aggregation, pipeline.scope.catalog):
        _match_with_degree(pipeline, aggregation, counted)
    else:
        Matcher(pipeline, aggregation=aggregation).lower()
    groups = Groups(pipeline, aggregation.finish())
    outside = [part for output in stage.outputs() for part in output.outside_aggregates() if isinstance(part, Overall)]
    _attach_overalls(pipeline, outside)
    groups.variables += dict.fromkeys(overall.name for overall in outside)
    groups.select()
    return groups


def _total_earlier_rows(pipeline: Pipeline, source_row: str) -> None:
    """Give each row of the stage before the aggregates that are taken over them all."""
    for total in pipeline.stage.find(OverEarlierRows):
        aggregates = list(dict.fromkeys(total.value.aggregates()))
        Aggregation(pipeline, [], aggregates, source_row).finish(retained=pipeline.bound)
        pipeline.extend(total.name, pipeline.resolve(total.value))
        for aggregate in aggregates:
            pipeline.known.pop(aggregate, None)


def _match_with_degree(pipeline: Pipeline, aggregation: Aggregation, counted: CountedLinks) -> None:
    matcher = Matcher(pipeline, wanted=aggregation.things)
    matcher.leave_out(counted.step, counted.far)
    matcher.lower()
    aggregation.count_without_rows(counted.count_of_links, counted.degree)
    if pipeline.stage.branch_at(counted.far) == CORE:
        pipeline.filter([Comparison(">", counted.count_of_links, template("0"))])


def _match_with_each(pipeline: Pipeline, outer: Aggregation, partitions: dict[Each, list[str]]) -> None:
    """Each `each` aggregates its own partition of the matches, and gives back what is needed of them afterwards."""
    stage = pipeline.stage
    waiting = {
        each: Aggregation(
            pipeline, partition_of(stage, each), list(dict.fromkeys(each.value.aggregates())), outer.source_row
        )
        for each in stage.find(Each)
    }

    def needed() -> set[str]:
        tested = (pipeline.resolve(condition).variables() for condition in stage.late_conditions)
        return outer.needs().union(*tested, *(inner.needs() for inner in waiting.values()))

    Matcher(pipeline, wanted=needed()).lower()
    for each in list(waiting):
        inner = waiting.pop(each)
        inner.name_keys()
        inner.finish(retained=[name for name in pipeline.bound if name in needed()])
        _attach_overalls(pipeline, [part for part in each.value.outside_aggregates() if isinstance(part, Overall)])
        pipeline.extend(each.name, pipeline.resolve(each.value))
        partitions[each] = inner.identity()
        for aggregate in each.value.aggregates():
            pipeline.known.pop(aggregate, None)  # Outside the each(), the same words are taken over the whole group.
    _attach_overalls(pipeline, stage.late_conditions)
    pipeline.filter(stage.late_conditions)


def _attach_overalls(pipeline: Pipeline, expressions: Iterable[Expression]) -> None:
    """Bind each `overall` that the expressions read, unless it is bound already."""
    for overall in dict.fromkeys(part for expression in expressions for part in expression.find(Overall)):
        if overall.name in pipeline.bound:
            continue
        inner = Pipeline(pipeline.stage.subqueries[overall], pipeline.scope)
        _lower_stage(inner)
        subquery = Subquery((), ([*inner.operators, Return((Binding(overall.name, inner.resolve(overall.value)),))],))
        if pipeline.differ_in([]):
            pipeline.operators.append(subquery)
            pipeline.bound.append(overall.name)
            continue
        # The server runs a subquery once for each row, so the rows are packed into one meanwhile.
        variables, rows = pipeline.bound, pipeline.scope.helper("groups")
        pipeline.operators += [Project((Binding(rows, template("collect({0})", packed(variables))),)), subquery]
        pipeline.bound = [rows, overall.name]
        pipeline.unpack(rows, variables)


def _hand_on(groups: Groups, following: CheckedStage) -> str:
    """Leave only the columns. Gives the variable that tells their rows apart, if the following stage needs one."""
    pipeline = groups.pipeline
    bindings = []
    for name in following.earlier:
        value = pipeline.resolve(pipeline.stage.columns[name])
        bindings.append(Binding(name, None if isinstance(value, Variable) and value.name == name else value))
    if following.find(OverEarlierRows) or any(map(counts_rows, following.find(Aggregate))):
        source_row = pipeline.scope.helper("source")
        pipeline.project([*bindings, Binding(source_row, packed(groups.variables))], [source_row])
        return source_row
    is_single = pipeline.differ_in([])
    if pipeline.stage.top or bindings != [Binding(name) for name in pipeline.bound]:
        pipeline.project(bindings, None)
    pipeline.key = frozenset() if is_single else None
    return ""
