"""The word lists of grammar.toml, as roots."""

import tomllib
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from qa_agent.linking.english import root
from qa_agent.linking.tokens import Token
from qa_agent.vocabulary.model import roots

LONGEST = 5


@cache
def table(name: str) -> dict[str, Any]:
    return dict(_tables()[name])


@cache
def _tables() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


@cache
def meanings(section: str) -> dict[tuple[str, ...], list[str]]:
    """For each phrase in a section, the names of the lists that hold it."""
    found: dict[tuple[str, ...], list[str]] = {}
    for name, text in table(section).items():
        for phrase in text.split(",") if isinstance(text, str) else ():
            found.setdefault(roots(phrase), []).append(name)
    return found


@cache
def word_set(name: str) -> frozenset[str]:
    return frozenset(table("words")[name].split())


def phrases_at(tokens: Sequence[Token], start: int, section: str, only: str = "") -> Iterator[tuple[int, str]]:
    """The end and the list's name of each phrase that begins at a token."""
    for end in range(start + 1, min(start + LONGEST, len(tokens)) + 1):
        for name in meanings(section).get(tuple(token.root for token in tokens[start:end]), ()):
            if only in ("", name):
                yield end, name


def degree_of(word: str) -> Iterator[tuple[str, str]]:
    """The possible roots of a comparative ("er") or superlative ("est"), each with which it is."""
    if base := table("words")["irregular"].get(word):
        yield root(base), "er" if word.endswith(("er", "se")) else "est"
    for ending in ("est", "er"):
        if word.endswith(ending) and len(stem := word.removesuffix(ending)) > 2:
            for base in {stem, stem + "e", stem[:-1], stem[:-1] + "y"}:
                yield root(base), ending
