"""A Plan while it is built, and the seeded choices that build it."""

import random
import re
import string
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from training.chains.english import FRAMES
from training.chains.schema import Link, Owner, Property, Schema, Words

T = TypeVar("T")
EVERYDAY_SHARE = 0.65


class DeadEnd(Exception):
    """The graph lacks what this question needs, so another is to be drawn."""


def require(condition: object) -> None:
    if not condition:
        raise DeadEnd


@dataclass
class Condition:
    """`predicate` says it as a verb phrase. Its `operator` and `value` let a follow-up change it."""

    expressions: list[str]
    step: str = ""
    property: Property | None = None
    operator: str = ""
    value: str = ""
    predicate: str = ""
    tense: str = "present"
    adjective: str = ""
    named: Owner | None = None


@dataclass(frozen=True)
class Phrase:
    """A noun phrase for one step. `possessed` is its other wording, "Ann's books", where it has one."""

    step: str
    label: Owner
    noun: str = ""
    tail: str = ""
    name: str = ""
    possessed: str = ""
    is_plural: bool = True
    depth: int = 0  # of clauses within clauses
    ends_in_verb: bool = False  # as "books that Ann wrote" does
    link: Link | None = None  # that led here

    @property
    def text(self) -> str:
        return f"{self.noun} {self.tail}".strip()


@dataclass
class Draft:
    """Each choice uses one random number, so the same seed with one contrast `flipped` gives a minimal pair."""

    schema: Schema
    seed: float
    flipped: int = -1
    contrasts: int = 0
    steps: dict[str, str] = field(default_factory=dict)
    where: list[Condition] = field(default_factory=list)
    show: list[str] = field(default_factory=list)
    order: str = ""
    top: int = 0
    per: str = ""
    form: str = "other"  # or things, columns, figure or groups: what a follow-up may do
    focus: Phrase | None = None
    group_step: str = ""  # a step that is there only to be grouped by

    def __post_init__(self) -> None:
        self.random = random.Random(self.seed)
        self.lowers_names = self.chance(1 / 3)

    def chance(self, probability: float) -> bool:
        return self.random.random() < probability

    def pick(self, options: Sequence[T]) -> T:
        require(options)
        return options[int(self.random.random() * len(options))]

    def weighted(self, weights: dict[T, int]) -> T:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def contrast(self, options: Sequence[T]) -> T:
        """A choice that changes the meaning."""
        require(options)
        index = int(self.random.random() * len(options)) + (self.contrasts == self.flipped)
        self.contrasts += 1
        return options[index % len(options)]

    def word(self, words: Words) -> str:
        preferred = words.everyday if self.chance(EVERYDAY_SHARE) else words.stored
        return self.pick(preferred or words.all)

    def say(self, construct: str, **slots: object) -> str:
        """One of the construct's frames for which every slot has been given."""
        given = {name for name, value in slots.items() if value != ""}
        frame = self.pick([frame for frame in FRAMES[construct] if given.issuperset(re.findall(r"{(\w+)}", frame))])
        alternatives = random.Random(self.random.random())
        while "(" in frame:
            frame = re.sub(r"\(([^()]*)\)", lambda match: alternatives.choice(match[1].split("|")), frame)
        return " ".join(frame.format(**slots).split())

    def start(self, label: Owner) -> str:
        step = self._free_id(label.name)
        self.steps[step] = label.name
        return step

    def follow(self, step: str, link: Link) -> str:
        for hop in link.hops:
            origin, step = step, self._free_id(hop.label)
            self.steps[step] = hop.way.join([origin, hop.type, hop.label])
        return step

    def _free_id(self, label: str) -> str:
        letters = label.lower() + string.ascii_lowercase
        return next(letter for letter in letters if letter in string.ascii_lowercase and letter not in self.steps)

    def add(self, *expressions: str) -> None:
        self.where.append(Condition(list(expressions)))

    def unused(self, step: str, properties: list[Property]) -> list[Property]:
        notation = self.notation()
        return [item for item in properties if item.on(step) not in notation]

    def notation(self) -> str:
        steps = " ".join(f"{step}:{way}" for step, way in self.steps.items())
        where = "; ".join(expression for condition in self.where for expression in condition.expressions)
        order = self.order + (f" top {self.top}" if self.top else "") + (f" per {self.per}" if self.per else "")
        return " || ".join([steps, where, "; ".join(self.show), order]).rstrip()
