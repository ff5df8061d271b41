"""Runs the best few readings, and answers only if one result stands well clear of the others."""

from dataclasses import dataclass, field, replace

from qa_agent.execution.runner import Result, Runner
from qa_agent.graph import QueryTimeout
from qa_agent.planners import Candidate

MARGIN = 0.45  # by how much the best result must beat every other
DECLINING = 1.75  # the cost of giving no answer
LENIENCE = 0.45  # and more for each step, since a long question gathers small costs
EMPTY = 2.5
MOST_RUN = 18
RIVAL_SECONDS = 3
MOST_CHOICES = 9


@dataclass(frozen=True)
class Selection:
    """The result to give, or else the candidates to offer, or neither."""

    result: Result | None = None
    offers: tuple[Candidate, ...] = ()
    assumptions: tuple[str, ...] = ()  # those of the candidate that gave the result
    confidence: float | None = None


@dataclass
class Pool:
    """Readings that gave the same rows, the likeliest first."""

    reading: Candidate
    result: Result | None  # None if it took too long to learn
    cost: float = 0
    others: list[Candidate] = field(default_factory=list)


def select(candidates: tuple[Candidate, ...], runner: Runner) -> Selection:
    ranked = sorted(candidates, key=lambda one: one.cost)
    if not ranked or not any(one.sure and one.cost < ranked[0].cost + MARGIN for one in ranked):
        return Selection(offers=tuple(ranked[: MOST_CHOICES if all(one.name for one in ranked[:4]) else 3]))
    pools = _pools(ranked, runner)
    best = pools[0]
    rival = min([DECLINING + LENIENCE * _size(best.reading), *(pool.cost for pool in pools[1:])])
    if best.reading.sure and best.cost + MARGIN <= rival:
        return Selection(best.result, assumptions=best.reading.assumptions)
    offered = [one for pool in pools for one in (pool.reading, *(other for other in pool.others if other.name))]
    names = [one for one in offered if one.name and one.plan.stages == offered[0].plan.stages]
    if len(names) > 1:
        return Selection(offers=tuple(names[:MOST_CHOICES]))
    return Selection(offers=(*(pool.reading for pool in pools), *(one for one in ranked if one not in offered))[:3])


def _pools(ranked: list[Candidate], runner: Runner) -> list[Pool]:
    tried: list[Pool] = []
    for reading in ranked[:MOST_RUN]:
        if tried and reading.cost > min(pool.cost + _doubt(pool) for pool in tried) + MARGIN:
            break
        if tried and reading.cost > ranked[0].cost + MARGIN and not reading.sure:
            continue
        try:
            tried.append(Pool(reading, runner.run(reading.plan, RIVAL_SECONDS if tried else None), reading.cost))
        except QueryTimeout:
            if not tried:
                raise
            tried.append(Pool(replace(reading, sure=False), None, reading.cost))
    full = [pool.reading for pool in tried if pool.result and not pool.result.empty and pool.reading.sure]
    for pool in tried:
        # Finding nothing tells against a guess. A reading that takes a longer way round may only draw level with it.
        direct = pool.reading.guessed and any(_size(other) <= _size(pool.reading) for other in full)
        level = min((other.cost for other in full), default=0) - pool.cost
        pool.cost += _doubt(pool) if direct or (full and level <= 0) else max(level, 0) * (level < _doubt(pool))
    pools: list[Pool] = []
    for pool in sorted(tried, key=lambda pool: pool.cost):
        if same := next((known for known in pools if _agree(known, pool)), None):
            same.others.append(pool.reading)
        else:
            pools.append(pool)
    return pools


def _doubt(pool: Pool) -> float:
    """How much an empty result counts against its reading."""
    return 0 if not pool.result or not pool.result.empty else EMPTY if pool.reading.guessed else EMPTY / 2.5


def _size(reading: Candidate) -> int:
    return sum(len(stage.steps) for stage in reading.plan.stages)


def _agree(one: Pool, other: Pool) -> bool:
    """Whether the rows are the same, apart from columns that only one of them adds."""
    if one.result is None or other.result is None:
        return False
    if one.result.empty or other.result.empty:
        return one.result.empty and other.result.empty
    narrow, wide = sorted((list(zip(*pool.rows.rows, strict=True)) for pool in (one.result, other.result)), key=len)
    columns = [sorted(map(repr, column)) for column in wide]
    return all(sorted(map(repr, column)) in columns for column in narrow)
