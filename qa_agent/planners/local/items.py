"""The things that the parser can point at: parts of the schema, of the question, and of the last Plan."""

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from qa_agent.catalog import Hop, Property
from qa_agent.plan import Mention


class Kind(IntEnum):
    LABEL = 0
    EDGE = 1
    PROPERTY = 2
    MENTION = 3
    LITERAL = 4  # a number, a date or a time
    CLAUSE = 5  # a column, a condition or the order of the last Plan


class Role(IntEnum):
    """How a phrase speaks of an item. An edge is walked from its source to its target."""

    NAME = 0
    NOUN = 1
    VERB = 2  # source VERB target
    REVERSE_VERB = 3
    TARGET = 4  # what the target is called, as seen from the source
    SOURCE = 5
    PATH_VERB = 6  # The same four, for a longer path that the edge is part of.
    PATH_REVERSE_VERB = 7
    PATH_TARGET = 8
    PATH_SOURCE = 9
    MORE = 10
    LESS = 11
    UNIT = 12


class Phrase(NamedTuple):
    role: Role
    text: str


@dataclass(frozen=True)
class Literal:
    """All that some words can be read as: "2020" is both a number and a period."""

    number: int | float | None = None
    period: str = ""
    last: str = ""  # where a run of periods ends
    yearless: str = ""  # "08", "08-15" or "Q3"
    clock: str = ""
    unit: str = ""  # the root of the word after a number
    doubtful: bool = False  # 01/02/2024, which also reads the other way round


@dataclass(frozen=True)
class Item:
    """`name` and `context` are words for the encoder. `traits` are facts for the network, from features.TRAITS."""

    kind: Kind
    name: str
    context: str = ""
    owner: str = ""  # the key of a label or a relationship type
    traits: frozenset[str] = frozenset()
    phrases: tuple[Phrase, ...] = ()
    wording: str = ""  # the item in a sentence: for an edge, its question in the bank
    hop: Hop | None = None
    property: Property | None = None
    units: dict[str, float] = field(default_factory=dict)  # for the root of a unit, how many stored units it is
    mention: Mention | None = None
    literal: Literal | None = None
    clause: str = ""
    span: tuple[int, int] = (0, 0)
    score: float = 0

    def overlaps(self, other: "Item") -> bool:
        """Whether both stand for some of the same words."""
        return self.span[0] < other.span[1] and other.span[0] < self.span[1]
