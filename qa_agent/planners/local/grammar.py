"""What the parser can choose from at each decision. Only options that fit the schema are offered."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

from qa_agent.catalog import Hop
from qa_agent.planners.local import literals
from qa_agent.planners.local.functions import (
    ACCEPTS,
    CONSTANTS,
    FUNCTIONS,
    Slot,
    Type,
    functions_for,
    type_of,
)
from qa_agent.planners.local.items import Item, Kind
from qa_agent.planners.local.question import Question

MOST_STEPS = 10
MOST_COLUMNS = 6
TOPS = (1, 3, 5, 10)

# The network has a vector for each of these, in this order.
KEYWORDS = (
    *("none", "start", "new", "edit", "connect", "decline", "chain", "hops", "end", "ascending", "descending", "all"),
    *("stop", "deep", "either way", "second start", "fits", "back", "again", "link", "word", "dropped"),
    *(f"distance {distance}" for distance in range(4)),
    *(f"step {number}" for number in range(MOST_STEPS)),
    *(f"column {number}" for number in range(MOST_COLUMNS)),
    *(f"top {number}" for number in TOPS),
    *(f"constant {number}" for number in CONSTANTS),
    *literals.FORMS,
    *FUNCTIONS,
)
STEPS = ("mode", "connection", "named", "direction", "top", "per", "root", "anchor", "walk", "form", "last word", *Slot)
ROW = {keyword: row for row, keyword in enumerate(KEYWORDS)}
FIRST_ITEM = len(KEYWORDS)


class Option(NamedTuple):
    """`key` is a keyword, an item's number, or a word's. The network scores the sum of three rows of its table.

    The table holds the keywords, then the question's items, then its word pieces.
    """

    key: str | int
    row: int
    mark: int = 0
    second_mark: int = 0


class Decision(NamedTuple):
    """`subject` is the row of what is being completed. `used` holds the items that the Plan already stands on."""

    step: str
    options: list[Option]
    subject: int
    used: frozenset[int]


class DeadEnd(Exception):
    """No option fits."""


def keywords(names: Iterable[str]) -> list[Option]:
    return [Option(name, ROW[name]) for name in names]


class Grammar:
    """What is the same for all the Plans of one question."""

    def __init__(self, question: Question) -> None:
        self.question, self.items, self.catalog = question, question.items, question.catalog
        self.labels = {item.owner: number for number, item in enumerate(self.items) if item.kind == Kind.LABEL}
        self.edges: dict[str, list[tuple[int, Hop]]] = defaultdict(list)
        for label in self.labels:
            for number, item in enumerate(self.items):
                if item.hop and item.hop.target in self.labels and self._leaves(item.hop, label):
                    self.edges[label].append((number, item.hop))
        # A year is a number, but it can also say which period a thing is in.
        self.years = [
            Option(number, FIRST_ITEM + number)
            for number, item in enumerate(self.items)
            if item.kind == Kind.PROPERTY and "year" in item.traits
        ]
        self.options = cache(self._options)
        self.distances = cache(self._distances)

    def label_row(self, label: str) -> int:
        return FIRST_ITEM + self.labels[label] if label in self.labels else ROW["none"]

    def word_row(self, word: int) -> int:
        pieces = self.question.word_of_piece
        return FIRST_ITEM + len(self.items) + (pieces.index(word) if word in pieces else 0)

    def holds(self, owner: str, label: str, hop: Hop | None) -> bool:
        """Whether a step with this label, reached by this hop, is where the owner's properties are."""
        if owner in self.catalog.labels:
            return self.catalog.overlap(owner, label)
        return hop is not None and owner[1:-1] in hop.types

    def _leaves(self, hop: Hop, label: str) -> bool:
        if hop.source == label:
            return True
        return self.catalog.overlap(hop.source, label) and bool(self.catalog.edges_of(hop._replace(source=label)))

    def _options(self, slot: Slot, may_nest: bool, editing: bool) -> list[Option]:
        options = keywords(functions_for(slot) if may_nest else [])
        if slot == Slot.NUMBER:
            options += keywords(f"constant {number}" for number in CONSTANTS)
        for number, item in enumerate(self.items):
            is_earlier = item.kind == Kind.CLAUSE or (item.kind > Kind.PROPERTY and "earlier" in item.traits)
            if (editing or not is_earlier) and _fills(item, slot):
                options.append(Option(number, FIRST_ITEM + number, ROW["link"] if item.kind == Kind.EDGE else 0))
        return options

    def _distances(self, owner: str) -> dict[str, int]:
        """For each label, the hops that it takes to reach the owner, up to 3."""
        distances = {label: 0 if self.holds(owner, label, None) else 3 for label in self.labels}
        for _ in range(2):
            for label in self.labels:
                for _, hop in self.edges[label]:
                    onward = 0 if self.holds(owner, hop.target, hop) else distances[hop.target]
                    distances[label] = min(distances[label], onward + 1)
        return distances


def _fills(item: Item, slot: Slot) -> bool:
    if item.kind == Kind.LABEL:
        return Type.NODE in ACCEPTS[slot]
    if item.kind == Kind.EDGE:
        return Type.LINK in ACCEPTS[slot] and "against" not in item.traits
    if item.kind == Kind.PROPERTY and item.property:
        return type_of(item.property) in ACCEPTS[slot]
    if item.kind == Kind.MENTION:
        return slot in (Slot.CONDITION, Slot.TEST)
    if item.kind == Kind.CLAUSE:
        return slot == Slot.CONDITION if "condition" in item.traits else slot in (Slot.COLUMN, Slot.ORDER)
    assert item.literal is not None
    if slot == Slot.PERIOD:
        return bool(item.literal.period or item.literal.yearless)
    return slot == Slot.TEXT or (slot == Slot.NUMBER and bool(literals.as_number(item.literal, None)))
