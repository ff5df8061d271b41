"""Runs the likeliest candidates, and answers only if one result is likely enough to be right."""

from dataclasses import dataclass, field, replace

from qa_agent.execution.equality import holds_table
from qa_agent.execution.runner import Result, Runner
from qa_agent.graph import QueryError, QueryTimeout
from qa_agent.planners import Candidate, Proposal, confidence

NEGLIGIBLE = 0.02  # A candidate with less than this share of the best one's weight is not run.
EMPTY = 0.15  # the part of its weight that a candidate keeps when it finds nothing
ABSURD = 0.2  # With less confidence than this, doubtful readings are not even offered.
ALTERNATIVE_SECONDS = 3  # for each candidate after the first
MOST_READINGS = 3
MOST_NAMES = 9


@dataclass(frozen=True)
class Selection:
    """The result to give, or else the candidates to offer, or neither."""

    result: Result | None = None
    offers: tuple[Candidate, ...] = ()
    assumptions: tuple[str, ...] = ()  # those of the candidate that gave the result
    confidence: float | None = None


@dataclass
class Pool:
    """Candidates that gave the same rows, the likeliest first."""

    result: Result | None  # None if it was not run, or took too long
    candidates: list[Candidate] = field(default_factory=list)

    @property
    def leader(self) -> Candidate:
        return self.candidates[0]

    @property
    def is_empty(self) -> bool:
        return self.result is not None and self.result.empty

    @property
    def weight(self) -> float:
        # Names that one reading could mean do not add up to more than that reading.
        evidence = {candidate.evidence for candidate in self.candidates}
        return sum(map(confidence.weight, evidence)) * (EMPTY if self.is_empty else 1)


def select(proposal: Proposal, runner: Runner) -> Selection:
    """Only the local parser's candidates have a confidence. Those of other planners differ just in a name."""
    candidates = proposal.candidates
    if not candidates:
        return Selection()
    if not any(candidate.sure or candidate.evidence for candidate in candidates):
        return Selection(offers=candidates[:MOST_NAMES])
    pools = pooled(candidates, runner)
    best, leader, names = pools[0], pools[0].leader, other_names(pools)
    may_answer = leader.sure and best.result is not None and not names
    certainty = None
    if leader.evidence:
        signals = signals_of(pools)
        if may_answer and confidence.turns_on_vote(signals):
            signals |= vote_on(best, proposal, runner)
        certainty = round(confidence.confidence(signals), 3)
    if may_answer and (certainty is None or certainty >= confidence.threshold()):
        return Selection(best.result, assumptions=leader.assumptions, confidence=certainty)
    if certainty is not None and certainty < ABSURD and confidence.is_doubtful(candidates):
        return Selection(confidence=certainty)
    if names:
        return Selection(offers=(leader, *names)[:MOST_NAMES], confidence=certainty)
    return Selection(offers=_different_readings(pools)[:MOST_READINGS], confidence=certainty)


def pooled(candidates: tuple[Candidate, ...], runner: Runner) -> list[Pool]:
    """The candidates by their rows, the weightiest first."""
    pools: list[Pool] = []
    for candidate in sorted(candidates, key=lambda candidate: -confidence.weight(candidate.evidence)):
        result = None
        if not pools:
            result = runner.run(candidate.plan)
        elif confidence.weight(candidate.evidence) >= NEGLIGIBLE * max(pool.weight for pool in pools):
            try:
                result = runner.run(candidate.plan, ALTERNATIVE_SECONDS)
            except QueryTimeout:
                candidate = replace(candidate, sure=False)
        pool = next((pool for pool in pools if _covers(pool.result, result)), None)
        if pool is None:
            pools.append(pool := Pool(result))
        pool.candidates.append(candidate)
    return sorted(pools, key=lambda pool: -pool.weight)


def signals_of(pools: list[Pool]) -> dict[str, float]:
    """What the confidence in the first pool rests on, before any vote."""
    best = pools[0]
    # The names that one reading could mean share its evidence, which counts once.
    evidence = dict.fromkeys(candidate.evidence for candidate in best.candidates if candidate.evidence)
    share = best.weight / sum(pool.weight for pool in pools)
    return confidence.signals(list(evidence), share, best.is_empty)


def vote_on(pool: Pool, proposal: Proposal, runner: Runner) -> dict[str, float]:
    """Whether the rules' reading gives the pool's rows, as a signal. To agree on finding nothing proves nothing."""
    votes = () if pool.is_empty else proposal.vote()
    if not votes:
        return {}
    return confidence.AGREEMENT if _backs(votes[0], pool, runner) else confidence.DISAGREEMENT


def _backs(vote: Candidate, pool: Pool, runner: Runner) -> bool:
    if any(vote.plan == candidate.plan for candidate in pool.candidates):
        return True
    try:
        result = runner.run(vote.plan, ALTERNATIVE_SECONDS)
    except (QueryError, QueryTimeout):
        return False
    return _covers(pool.result, result) or _covers(result, pool.result)


def other_names(pools: list[Pool]) -> list[Candidate]:
    """The best reading with the other things that its name fits, unless they all give its rows, or none."""
    leader = pools[0].leader
    alike = [
        (pool, candidate)
        for pool in pools
        for candidate in pool.candidates
        if candidate is not leader and candidate.name and candidate.plan.stages == leader.plan.stages
        if candidate.evidence == leader.evidence  # A less likely reading may repeat the same names.
    ]
    matters = not leader.sure or any(pool is not pools[0] and not pool.is_empty for pool, _ in alike)
    return [candidate for _, candidate in alike] if leader.name and matters else []


def _different_readings(pools: list[Pool]) -> tuple[Candidate, ...]:
    """The pools' leaders, less any that is an earlier one with another name."""
    readings: list[Candidate] = []
    for pool in pools:
        if all(pool.leader.plan.stages != reading.plan.stages for reading in readings):
            readings.append(pool.leader)
    return tuple(readings)


def _covers(result: Result | None, other: Result | None) -> bool:
    """Whether the result says all that the other does. It may have more columns, but not fewer."""
    if result is None or other is None:
        return False
    if result.empty or other.empty:
        return result.empty and other.empty
    return holds_table(result.rows.rows, other.rows.rows)
