"""Chooses among candidates by their costs: those of the rule planner, and the names that a model's Plan could mean."""

from dataclasses import dataclass, field, replace

from qa_agent.execution.equality import holds_table
from qa_agent.execution.runner import Result, Runner
from qa_agent.graph import QueryTimeout
from qa_agent.planners import Candidate

MARGIN = 0.45  # by how much the best result must beat every other
DECLINING = 1.75  # the cost of giving no answer
LENIENCE = 0.45  # and more for each step, since a long question gathers small costs
EMPTY_GUESS = 2.5  # what finding nothing adds to the cost of a candidate that guessed an edge or a name
EMPTY = 1.0  # and to that of any other
MOST_RUN = 18
ALTERNATIVE_SECONDS = 3
MOST_READINGS = 3
MOST_NAMES = 9


@dataclass
class Pool:
    """Candidates that gave the same rows."""

    leader: Candidate
    result: Result | None  # None if it took too long to learn
    cost: float = 0
    others: list[Candidate] = field(default_factory=list)


def choose(candidates: tuple[Candidate, ...], runner: Runner) -> tuple[Result | None, list[Candidate]]:
    """A result and the candidate that gave it, or else no result and the candidates to offer."""
    ranked = sorted(candidates, key=lambda candidate: candidate.cost)
    if not any(candidate.sure and candidate.cost < ranked[0].cost + MARGIN for candidate in ranked):
        differ_by_name = all(candidate.name for candidate in ranked[:4])
        return None, ranked[: MOST_NAMES if differ_by_name else MOST_READINGS]
    pools = _pools(ranked, runner)
    best = pools[0]
    next_best = min([DECLINING + LENIENCE * _size(best.leader), *(pool.cost for pool in pools[1:])])
    if best.leader.sure and best.cost + MARGIN <= next_best:
        return best.result, [best.leader]
    offered = []
    for pool in pools:
        offered += [pool.leader, *(other for other in pool.others if other.name)]
    names = [candidate for candidate in offered if candidate.name and candidate.plan.stages == best.leader.plan.stages]
    if len(names) > 1:
        return None, names[:MOST_NAMES]
    not_run = [candidate for candidate in ranked if candidate not in offered]
    return None, [*(pool.leader for pool in pools), *not_run][:MOST_READINGS]


def _pools(ranked: list[Candidate], runner: Runner) -> list[Pool]:
    tried = _run(ranked, runner)
    with_rows = [pool.leader for pool in tried if pool.result and not pool.result.empty and pool.leader.sure]
    for pool in tried:
        pool.cost += _penalty(pool, with_rows)
    pools: list[Pool] = []
    for pool in sorted(tried, key=lambda pool: pool.cost):
        if same := next((known for known in pools if _agree(known, pool)), None):
            same.others.append(pool.leader)
        else:
            pools.append(pool)
    return pools


def _run(ranked: list[Candidate], runner: Runner) -> list[Pool]:
    """Runs each candidate that could still come within the margin of the best."""
    tried: list[Pool] = []
    for candidate in ranked[:MOST_RUN]:
        if tried and candidate.cost > min(pool.cost + _cost_of_emptiness(pool) for pool in tried) + MARGIN:
            break
        if tried and candidate.cost > ranked[0].cost + MARGIN and not candidate.sure:
            continue
        try:
            result = runner.run(candidate.plan, ALTERNATIVE_SECONDS if tried else None)
            tried.append(Pool(candidate, result, candidate.cost))
        except QueryTimeout:
            if not tried:
                raise
            tried.append(Pool(replace(candidate, sure=False), None, candidate.cost))
    return tried


def _penalty(pool: Pool, with_rows: list[Candidate]) -> float:
    """An empty result costs a candidate its lead. One that finds rows by a longer way may only draw level."""
    full_cost = _cost_of_emptiness(pool)
    if pool.leader.guessed and any(_size(other) <= _size(pool.leader) for other in with_rows):
        return full_cost
    lead = min((other.cost for other in with_rows), default=0) - pool.cost
    if with_rows and lead <= 0:
        return full_cost
    return max(lead, 0) if lead < full_cost else 0


def _cost_of_emptiness(pool: Pool) -> float:
    if pool.result is None or not pool.result.empty:
        return 0
    return EMPTY_GUESS if pool.leader.guessed else EMPTY


def _size(candidate: Candidate) -> int:
    return sum(len(stage.steps) for stage in candidate.plan.stages)


def _agree(first: Pool, second: Pool) -> bool:
    """Whether the rows are the same, apart from columns that only one of them adds."""
    return covers(first.result, second.result) or covers(second.result, first.result)


def covers(result: Result | None, other: Result | None) -> bool:
    """Whether the result says all that the other does. It may have more columns, but not fewer."""
    if result is None or other is None:
        return False
    if result.empty or other.empty:
        return result.empty and other.empty
    return holds_table(result.rows.rows, other.rows.rows)
