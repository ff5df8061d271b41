"""Regular expressions over relationship types, as automata for the walk engine.

    ACTED_IN [^RATED]+ (DIRECTED | WROTE) .?

A name is one step, `.` is any type, `[A B]` is either and `[^A B]` is any other. A name may be in backticks.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, NoReturn

import numpy as np

from qa_agent.embed import names
from qa_agent.errors import UsageError

MAX_TOKENS = 200
MAX_STATES = 2000
_TOKEN = re.compile(r"`[^`]+`|\w+|[^\s,]")
_NAME = re.compile(r"\w+|`.+`", re.DOTALL)


class _Part(NamedTuple):
    """A sub-expression, by the steps that can begin and end it (Glushkov's construction)."""

    first: frozenset[int]
    last: frozenset[int]
    optional: bool


@dataclass(frozen=True)
class Pattern:
    steps: list[np.ndarray]  # for each step, a mask of the types that it allows
    follows: list[set[int]]
    first: frozenset[int]
    last: frozenset[int]

    def there_and_back(self) -> np.ndarray:
        """A DFA's table of moves for the pattern, then its reverse, then the pattern again, without end."""
        size, allowed = len(self.steps), np.array(self.steps * 2)
        # Step size + i is step i on the way back.
        follows = [set(after) for after in self.follows]
        follows += [{size + i for i in range(size) if step in self.follows[i]} for step in range(size)]
        for step in self.last:
            follows[step] |= {size + other for other in self.last}
        for step in self.first:
            follows[size + step] |= self.first
        states, numbers, moves = [self.first], {self.first: 0, frozenset(): -1}, []
        for state in states:
            row = []
            for column in allowed.T:
                after = frozenset().union(*(follows[step] for step in state if column[step]))
                if after not in numbers:
                    numbers[after] = len(states)
                    states.append(after)
                row.append(numbers[after])
            moves.append(row)
            if len(states) > MAX_STATES:
                raise UsageError(f"The pattern needs over {MAX_STATES:,} states. Write a simpler one.")
        return np.array(moves, np.int32)


def parse(text: str, types: Sequence[str]) -> Pattern:
    reader = _Reader(text, types)
    whole = reader.choice()
    if reader.tokens:
        reader.fail()
    return Pattern(reader.steps, reader.follows, whole.first, whole.last)


class _Reader:
    def __init__(self, text: str, types: Sequence[str]) -> None:
        self.text, self.types = text, types
        self.tokens = _TOKEN.findall(text)[::-1]
        self.steps: list[np.ndarray] = []
        self.follows: list[set[int]] = []
        if len(self.tokens) > MAX_TOKENS:
            raise UsageError(f"The pattern has over {MAX_TOKENS} parts. Write a shorter one.")

    def choice(self) -> _Part:
        part = self._sequence()
        while self._take("|"):
            other = self._sequence()
            part = _Part(part.first | other.first, part.last | other.last, part.optional or other.optional)
        return part

    def _sequence(self) -> _Part:
        part = self._repeated()
        while self.tokens and self.tokens[-1] not in ("|", ")"):
            after = self._repeated()
            self._join(part, after)
            first = part.first | after.first if part.optional else part.first
            last = part.last | after.last if after.optional else after.last
            part = _Part(first, last, part.optional and after.optional)
        return part

    def _repeated(self) -> _Part:
        part = self._atom()
        while mark := self._take("*", "+", "?"):
            if mark != "?":
                self._join(part, part)
            part = part._replace(optional=part.optional or mark != "+")
        return part

    def _atom(self) -> _Part:
        if self._take("("):
            part = self.choice()
            return part if self._take(")") else self.fail()
        allowed = np.zeros(len(self.types), bool)
        if self._take("."):
            allowed[:] = True
        else:
            several, inverted = self._take("["), self._take("^")
            allowed[self._type()] = True
            while several and not self._take("]"):
                allowed[self._type()] = True
            allowed ^= bool(inverted)
        step = frozenset([len(self.steps)])
        self.steps.append(allowed)
        self.follows.append(set())
        return _Part(step, step, False)

    def _type(self) -> int:
        if not (self.tokens and _NAME.fullmatch(self.tokens[-1])):
            self.fail()
        return names.find(self.tokens.pop().strip("`"), self.types, "relationship type")

    def _join(self, before: _Part, after: _Part) -> None:
        for step in before.last:
            self.follows[step] |= after.first

    def _take(self, *marks: str) -> str:
        return self.tokens.pop() if self.tokens and self.tokens[-1] in marks else ""

    def fail(self) -> NoReturn:
        place = f'at "{self.tokens[-1]}"' if self.tokens else "at its end"
        raise UsageError(
            f'Cannot read the pattern "{self.text}" {place}. Write relationship types with spaces between them, '
            f"and any of . [^TYPE] ( | ) * + ?. The types are: {names.listed(self.types)}."
        )
