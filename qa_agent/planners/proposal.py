"""The Planner protocol: what a planner is told, and what it hands back."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, Protocol

from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.plan import Plan


class Source(StrEnum):
    """Who wrote a query. The values are those of `planner` in an answer's JSON."""

    LOCAL = "local"
    MODEL = "model"
    KEPT = "approved"
    MODEL_CYPHER = "model-cypher"  # No rule of the compiler protects it.
    USER = "user"


@dataclass(frozen=True)
class Past:
    """The earlier questions of a conversation, and what answered the last one."""

    questions: tuple[str, ...] = ()
    plan: Plan | None = None
    cypher: str = ""  # in place of the Plan, where a model wrote the last query


@dataclass(frozen=True)
class Evidence:
    """What the local parser knows of one of its Plans before it is run. `confidence` weighs it."""

    parser: float  # the parser's probability
    verifier: float
    decline: float  # the parser's probability that the question has no Plan
    weakest_link: float = 1  # the lowest score among its mentions
    weakest_word: float = 1  # how well the worst explained content word fits any part of it
    steps: int = 1
    is_follow_up: bool = False
    is_yes_or_no: bool = False
    is_spelt_out: bool = False  # Every content word names a part of the Plan, and every column is named.


@dataclass(frozen=True)
class Lesson:
    """A word whose meaning a choice settles: `word` stands for `key`, as the vocabulary writes it."""

    word: str
    key: str


@dataclass(frozen=True)
class Candidate:
    """One way to read a question."""

    plan: Plan
    sure: bool = True  # Only a sure candidate is answered without asking.
    name: str = ""  # the stored name by which it differs from its alternatives
    assumptions: tuple[str, ...] = ()  # sentences that say what it takes for granted
    evidence: Evidence | None = None  # from the local parser
    lesson: Lesson | None = None

    def confirmed(self) -> "Candidate":
        """The candidate once the user has chosen it."""
        return replace(self, evidence=None, sure=True)


@dataclass(frozen=True)
class Proposal:
    """Candidates, or Cypher, or neither. `reason` is what the user is told if it ends without an answer."""

    source: Source
    candidates: tuple[Candidate, ...] = ()
    reason: str = ""
    cypher: str = ""
    parameters: dict[str, Any] = field(default_factory=dict)
    calls: int = 0
    tokens: int = 0
    # Gives the rules' reading, if they have one. It can back a candidate, and is never given or offered.
    vote: Callable[[], tuple[Candidate, ...]] = tuple

    @property
    def is_empty(self) -> bool:
        return not self.candidates and not self.cypher

    def changed_by(self, change: Callable[["Proposal"], "Proposal"]) -> "Proposal":
        """The changed proposal, whose vote will be changed in the same way if it is asked for."""
        return replace(change(self), vote=lambda: change(replace(self, candidates=self.vote())).candidates)


class Planner(Protocol):
    @property
    def source(self) -> Source:
        """The name under which its answers are given."""

    def propose(self, linked: Linked, graph_index: GraphIndex, past: Past) -> Proposal:
        """Read the question. A planner runs none of its candidates, and sees no rows."""
