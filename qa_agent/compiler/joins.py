"""Joins a label to the rows by a value, in one pass over each.

The server does that itself only within one run of MATCH clauses. Anywhere else it reads the label again for each row.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from qa_agent.compiler.aggregation import Aggregation
from qa_agent.compiler.operators import HashJoin, Match, Reference
from qa_agent.compiler.pipeline import Pipeline
from qa_agent.plan.checked import CheckedStage, CheckedStep
from qa_agent.plan.expressions import Comparison, Expansion, Expression, Has, conjuncts

FEW_NODES = 5


class Equality(NamedTuple):
    """`own` reads only the step that is joined, and `outer` only other variables."""

    own: Expression
    outer: Expression


def equalities(tests: Iterable[Expression], step: str, outer_variables: Iterable[str]) -> list[Equality]:
    """Those that the tests require between a value of the step and a value of the outer variables."""
    found, allowed = [], set(outer_variables)
    for test in (part for whole in tests for part in conjuncts(whole)):
        if isinstance(test, Expansion):
            found += equalities([test.body], step, allowed)
        elif isinstance(test, Comparison) and test.sign == "==" and not test.left.owner and not test.contains(Has):
            for own, outer in ((test.left, test.right), (test.right, test.left)):
                if own.variables() == {step} and outer.variables() and outer.variables() <= allowed:
                    found.append(Equality(own, outer))
    return found


def counted_equalities(aggregation: Aggregation, step: str, outer_variables: Iterable[str]) -> list[Equality]:
    """The equalities that each aggregate of the step filters by, as `count(t, where=t.code == s.code)` does."""
    stage, allowed = aggregation.stage, set(outer_variables)
    filters = [aggregate.when for aggregate in aggregation.waiting if step in stage.needs(aggregate)]
    if not filters or any(step in stage.needs(key) for key in aggregation.keys):
        return []
    first, *others = (equalities([test], step, allowed) if test else [] for test in filters)
    return [equality for equality in first if all(equality in other for other in others)]


def worth_joining(pipeline: Pipeline, step: CheckedStep, found: Sequence[Equality]) -> Equality | None:
    """Where either side is a few named nodes, a search for each does less work, and can use an index."""

    def are_few(name: str) -> bool:
        return 0 < sum(mention.count for mention in pipeline.stage.mentions_of(name)) <= FEW_NODES

    if pipeline.differ_in([]) or are_few(step.id):
        return None
    return next((equality for equality in found if not all(map(are_few, equality.outer.variables()))), None)


def own_tests(stage: CheckedStage, step: str) -> list[Expression]:
    return [test for test in stage.tests(stage.branch_at(step)) if stage.needs(test) == {step}]


def join(pipeline: Pipeline, step: CheckedStep, equality: Equality, or_any: bool = False) -> Reference:
    """Give each row a list of the step's nodes that pass their own tests, and that may be equal to it.

    The equality must still be tested. With `or_any`, a row with no such node gets one that is not equal.
    """
    inner = pipeline.nested()
    nodes = Match(step.node, tuple(map(inner.resolve, own_tests(pipeline.stage, step.id))))
    name, variables = pipeline.scope.helper("candidates"), tuple(pipeline.bound)
    outer = pipeline.resolve(equality.outer)
    pipeline.operators.append(HashJoin(outer, variables, nodes, inner.resolve(equality.own), name, or_any))
    pipeline.bound.append(name)
    return Reference(name)
