"""What a search gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from qa_agent.algorithms.arrays import GraphArrays


@dataclass(frozen=True)
class Node:
    element_id: str
    labels: tuple[str, ...]
    name: str


@dataclass(frozen=True)
class Stored:
    """The nearest node that holds a word."""

    holder: Node
    hops: int
    property: str
    snippet: str


@dataclass(frozen=True)
class Inferred:
    """A guess: a nearer node whose text is missing, and the chance that it or another as near held the word."""

    holder: Node
    hops: int
    chance: float


@dataclass(frozen=True)
class Match:
    word: str
    stored: Stored | None
    inferred: Inferred | None


@dataclass(frozen=True)
class Passage:
    """The stretch of a result's own text that holds most of the query."""

    property: str
    text: str


@dataclass(frozen=True)
class Result:
    rank: int
    score: float
    element_id: str
    labels: tuple[str, ...]
    name: str
    properties: Mapping[str, Any]
    inferred: bool
    """Whether it rests on a guess: on a word that is inferred, or on more than stored distances would give it."""
    why: tuple[Match, ...]
    passage: Passage | None = None


@dataclass(frozen=True)
class Found:
    query: str
    method: str
    results: tuple[Result, ...]
    unknown: Mapping[str, tuple[str, ...]]
    """The words that are nowhere in the graph, each with its near spellings. The search went on without them."""
    arrays: "GraphArrays" = field(repr=False, compare=False)
    error: str = ""
    """In a file of searches, why this line could not be used."""
    notes: tuple[str, ...] = ()
    by_meaning: bool = False
    """Whether meaning counted, through which a word that is nowhere in the graph still plays a part."""

    @property
    def message(self) -> str:
        lines = []
        for word, near in self.unknown.items():
            outcome = ", so it was left out" if self.results and not self.by_meaning else ""
            lines.append(f'"{word}" appears nowhere in the graph{outcome}.')
            if near:
                lines.append(f"Nearest: {', '.join(near)}.")
        if not (self.results or lines):
            lines.append(self.error or "No node of the kind asked for is connected to these words.")
        return " ".join([*lines, *self.notes])

    def to_dict(self) -> dict[str, Any]:
        return {
            "query": self.query,
            "method": self.method,
            "message": self.message,
            "unknown": {word: list(near) for word, near in self.unknown.items()},
            "results": [_plain(result) for result in self.results],
        }


def _plain(value: Any) -> Any:
    if isinstance(value, Result | Match | Stored | Inferred | Node | Passage):
        return {name: _plain(part) for name, part in vars(value).items()}
    return [_plain(item) for item in value] if isinstance(value, tuple) else value
