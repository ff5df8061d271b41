"""Finds the repeated edges of which only the cheapest paths can reach the answer, so that no others need be listed."""

from typing import NamedTuple

from qa_agent.plan import functions
from qa_agent.plan.checked import CORE, CheckedStage, CheckedStep
from qa_agent.plan.expressions import Aggregate, Along, Each, Expression, NetworkMeasure, PathCost, Window


class CheapestSearch(NamedTuple):
    """`along` holds the tests of the path. `with_ties` says that every cheapest path is needed, and not just one."""

    step: CheckedStep
    cost: PathCost
    along: tuple[Along, ...]
    with_ties: bool


def cheapest_searches(stage: CheckedStage) -> list[CheapestSearch]:
    costs = stage.find(PathCost)
    if not costs or any(isinstance(part, Window | Each | NetworkMeasure) for part in stage.expressions()):
        return []
    return [search for cost in costs if (search := _search_for(cost, stage))]


def _search_for(cost: PathCost, stage: CheckedStage) -> CheapestSearch | None:
    path = cost.path
    step = stage.steps[stage.step_of(path.name)]
    if step.depth != 0 or step.connects or step.is_cycle or stage.branch_at(step.id) != CORE:
        return None
    tests = [test for test in stage.match_conditions() if path in test.walk()]
    along = tuple(test for test in tests if isinstance(test, Along))
    if len(along) < len(tests):
        return None

    def reads_the_path(part: Expression) -> bool:
        """Whether it reads more of the path than its least cost."""
        if isinstance(part, Aggregate) and (part.function, part.subject, part.when) == (functions.MIN, cost, None):
            return False
        return part == path or any(map(reads_the_path, part.children()))

    if not any(map(reads_the_path, stage.outputs())):
        return CheapestSearch(step, cost, along, with_ties=False)
    first_key = [(stage.columns[name], descends) for name, descends in stage.order[:1]]
    is_top = stage.top == 1 and first_key == [(cost, False)] and not stage.aggregates()
    if not is_top or any(path in stage.columns[name].walk() for name in stage.per):
        return None
    return CheapestSearch(step, cost, along, any(reads_the_path(other) for other in stage.outputs() if other != cost))
