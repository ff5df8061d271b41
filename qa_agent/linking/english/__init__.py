"""General English word lists. Nothing in them is about any one graph."""

import re
from functools import cache, lru_cache
from pathlib import Path

from qa_agent.files import word_list
from qa_agent.morphology import function_words, root
from qa_agent.text import words


def _lines(name: str) -> list[str]:
    return word_list(Path(__file__).with_name(f"{name}.txt"))


@cache
def _common() -> frozenset[str]:
    return frozenset(map(root, " ".join(_lines("common")).split())) | function_words()


@lru_cache(maxsize=10_000)
def is_common(word: str) -> bool:
    """Whether the word is an everyday one. Latest, biggest and happily count as late, big and happy."""
    forms = [word]
    if word.endswith(("est", "ly")):
        base = re.sub("(est|ly)$", "", word)
        forms += [form for form in (base, base + "e", base[:-1], base[:-1] + "y") if len(form) > 2]
    return any(root(form) in _common() or form in _common() for form in forms)


@cache
def asking_words() -> frozenset[str]:
    """The roots of the words that only frame a question, such as "many" and "list"."""
    return frozenset(map(root, " ".join(_lines("asking")).split()))


@cache
def places() -> dict[str, list[str]]:
    """For each name or adjective of a country, all its names and adjectives."""
    groups = [[" ".join(words(name)) for name in line.replace("|", ",").split(",")] for line in _lines("places")]
    return {name: group for group in groups for name in group if name}


@cache
def synonyms(part: str) -> dict[tuple[str, ...], list[str]]:
    """For the roots of each noun ("n") or verb ("v"), the phrases that can stand in for it."""
    found: dict[tuple[str, ...], list[str]] = {}
    for line in _lines("synonyms"):
        if line.startswith(part):
            group = [phrase.strip() for phrase in line[2:].split(",")]
            for phrase in group:
                found.setdefault(tuple(map(root, words(phrase))), []).extend(group)
    return found
