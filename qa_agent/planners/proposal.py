"""What a planner is told of the conversation, and what it hands back."""

from dataclasses import dataclass, field
from typing import Any

from qa_agent.plan import Plan


@dataclass(frozen=True)
class Past:
    """The earlier questions, and the Plan of the last one if it was answered by a Plan."""

    questions: tuple[str, ...] = ()
    plan: Plan | None = None
    cypher: str = ""  # in place of the Plan, where a model wrote the last query
    rows: int = 0  # how many rows it gave, which no model is told


@dataclass(frozen=True)
class Candidate:
    """A lower cost is likelier. An empty result tells against a `guessed` one. `sure` allows answering unasked."""

    plan: Plan
    cost: float = 0
    guessed: bool = False
    sure: bool = True
    name: str = ""  # the stored name by which it differs from its rivals


@dataclass(frozen=True)
class Proposal:
    """Readings, or Cypher, or neither. `doubt` is the reason given if it ends without an answer."""

    planner: str
    candidates: tuple[Candidate, ...] = ()
    doubt: str = ""
    cypher: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    calls: int = 0
    tokens: int = 0
