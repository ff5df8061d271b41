"""A question's words, for rules that look at their neighbours. Word sets are written as one spaced string."""

from collections.abc import Iterable
from functools import cache

from qa_agent.linking.tokens import Token

ASKERS = "who whom whose what which where when"


@cache
def listed(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_of(found: Iterable[str], words: str) -> bool:
    return not listed(words).isdisjoint(found)


class Words:
    def __init__(self, tokens: list[Token]) -> None:
        self.tokens = tokens
        self.all = [token.word for token in tokens]

    def __len__(self) -> int:
        return len(self.all)

    def at(self, index: int) -> str:
        """The word, or nothing beyond either end."""
        return self.all[index] if 0 <= index < len(self.all) else ""

    def is_(self, index: int, words: str) -> bool:
        return self.at(index) in listed(words)

    def has(self, words: str, start: int = 0, end: int | None = None) -> bool:
        return any_of(self.all[max(start, 0) : end], words)

    def roots(self, start: int, end: int) -> tuple[str, ...]:
        return tuple(token.root for token in self.tokens[max(start, 0) : end])

    def opens(self, index: int) -> bool:
        """Whether the word begins the question, a sentence or a clause."""
        return index == 0 or not set(self.tokens[index].gap).isdisjoint(".?!:,;")
