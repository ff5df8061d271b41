"""The word lists of schema_words.toml."""

import tomllib
from functools import cache
from pathlib import Path

from qa_agent.text import name_words


@cache
def _lists() -> dict[str, list[str]]:
    lists = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
    return {name: words.split() if isinstance(words, str) else words for name, words in lists.items()}


def listed(purpose: str) -> list[str]:
    return _lists()[purpose]


def suggests(name: str, purpose: str) -> bool:
    return any(word in listed(purpose) for word in name_words(name))


def ends_as(name: str, purpose: str) -> bool:
    return any(word in listed(purpose) for word in name_words(name)[-1:])
