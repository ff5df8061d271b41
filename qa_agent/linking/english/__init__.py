"""General English word lists. Nothing in them is about any one graph."""

import re
from functools import cache, lru_cache
from pathlib import Path

from qa_agent.text import stem, words


def _lines(name: str) -> list[str]:
    lines = (Path(__file__).parent / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line.strip() and not line.startswith("#")]


@cache
def _lemmas() -> dict[str, str]:
    return {form: line.split()[0] for line in _lines("irregular") for form in line.split()[1:]}


@lru_cache(maxsize=50_000)
def root(word: str) -> str:
    """The stem that all of a word's forms share: bought and buying both give buy. A reviewer is not a review."""
    word = _lemmas().get(word, word)
    base, derived = stem(word), re.search("(er|or|ion|ment|ance|ence|ity|ive)(s|ed|ing)?$", word)
    return base + derived[1] if derived and len(base) <= derived.start() + 1 and len(word) > 4 else base


def is_inflected(word: str) -> bool:
    return word in _lemmas()


@cache
def function_words() -> frozenset[str]:
    return frozenset(" ".join(_lines("function")).split())


@cache
def _common() -> frozenset[str]:
    return frozenset(map(root, " ".join(_lines("common")).split())) | function_words()


@lru_cache(maxsize=10_000)
def is_common(word: str) -> bool:
    base = re.sub("(est|ly)$", "", word)
    forms = [word, *([base, base + "e", base[:-1], base[:-1] + "y"] if word.endswith(("est", "ly")) else [])]
    return any(root(form) in _common() or form in _common() for form in forms if len(form) > 2 or form == word)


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
