"""The probability that a result of the local parser is right, and the threshold for giving it as the answer.

It is a logistic regression, which `python -m training.calibrate` fits on real graphs that the networks never met.
"""

import json
import math
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from qa_agent.planners.proposal import Candidate, Evidence

CALIBRATION = Path(__file__).with_name("calibration.json")
DOUBTFUL = 0.15
REJECTED = 0.04  # by the verifier
LEAST_TRUST = 0.2  # The verifier is wrong too often to rule a Plan out alone.
AGREEMENT: dict[str, float] = {"rules agree": True}
DISAGREEMENT: dict[str, float] = {"rules differ": True}


@cache
def _calibration() -> dict[str, Any]:
    return dict(json.loads(CALIBRATION.read_text(encoding="utf-8")))


def threshold() -> float:
    return float(_calibration()["threshold"])


def is_doubtful(candidates: Iterable[Candidate]) -> bool:
    """Whether one network or the other thinks little of each. The user is then told why, as for a decline."""
    evidence = [candidate.evidence for candidate in candidates if candidate.evidence]
    return all(found.parser < DOUBTFUL or found.verifier < REJECTED for found in evidence)


def weight(evidence: Evidence | None) -> float:
    """How a candidate stands against the question's others, before any is run."""
    if evidence is None:
        return 1
    return evidence.parser * (LEAST_TRUST + (1 - LEAST_TRUST) * evidence.verifier)


def signals(agreeing: list[Evidence], share: float, is_empty: bool) -> dict[str, float]:
    """For the candidates that gave one result, the likeliest first. `share` is their part of all candidates' weight."""
    best = agreeing[0]
    return {
        "constant": 1,
        "parser": _log_odds(sum(evidence.parser for evidence in agreeing)),
        "verifier": _log_odds(max(evidence.verifier for evidence in agreeing)),
        "share": _log_odds(share),
        "decline": _log_odds(best.decline),
        "empty": is_empty and not best.is_yes_or_no,
        "no": is_empty and best.is_yes_or_no,
        "rules agree": False,
        "rules differ": False,
        "spelt out": best.is_spelt_out,
        "weakest link": 1 - best.weakest_link,
        "weakest word": 1 - best.weakest_word,
        "steps": best.steps,
        "follow-up": best.is_follow_up,
    }


def confidence(found: dict[str, float]) -> float:
    weights = _calibration()["weights"]
    return 1 / (1 + math.exp(-sum(weights[name] * value for name, value in found.items())))


def turns_on_vote(found: dict[str, float]) -> bool:
    """Whether the rules' vote could decide which side of the threshold the result is on. Asking them takes time."""
    return confidence(found | DISAGREEMENT) < threshold() <= confidence(found | AGREEMENT)


def _log_odds(probability: float) -> float:
    probability = min(max(probability, 1e-3), 1 - 1e-3)
    return math.log(probability / (1 - probability))
