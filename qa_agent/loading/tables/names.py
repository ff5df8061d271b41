"""From the names of tables and columns to their words, and to the names of labels, types and properties."""

import re
import tomllib
from functools import cache, lru_cache
from pathlib import Path

from qa_agent.morphology import singular
from qa_agent.text import name_words

_JOINED_KEY = re.compile(r"(\w{2,}?)(id|code)|(\w{3,}?)(name|num|key)")
# Ordinary words that happen to end as a key's name does.
_ORDINARY = re.compile(r"\w*(paid|valid|void|grid|brid|quid|fluid|solid|rapid|acid|uuid|guid|surname|barcode)|bid")


@cache
def listed(purpose: str) -> frozenset[str]:
    """A list from words.toml."""
    words = tomllib.loads(Path(__file__).with_name("words.toml").read_text(encoding="utf-8"))[purpose]
    return frozenset(words.split() if isinstance(words, str) else words)


@lru_cache(maxsize=10_000)
def terms(name: str) -> tuple[str, ...]:
    """The singular words of a name, for comparing: `Customers_ID` and `customerid` both give customer, id."""
    found: list[str] = []
    for word in name_words(name.replace("#", " number ")):
        joined = None if _ORDINARY.fullmatch(word) else _JOINED_KEY.fullmatch(word)
        found += filter(None, joined.groups()) if joined else [word]
    return tuple(map(singular, found))


def subject(name: str) -> tuple[str, ...]:
    """What a column is about: its words without the id, code or name, and without a number."""
    return tuple(word for word in terms(name) if word not in listed("key") and word != "name" and not word.isdigit())


def mentions(name: str, purpose: str) -> bool:
    return not listed(purpose).isdisjoint(terms(name))


def ends_with(name: str, purpose: str) -> bool:
    words = [word for word in terms(name) if not word.isdigit()]
    return bool(words) and words[-1] in listed(purpose)


def is_key_name(header: str) -> bool:
    return ends_with(header, "key") or terms(header)[:1] in (("id",), ("fk",))


def same_name(first: str, second: str) -> bool:
    """Whether they differ only in case, spaces and underscores."""
    return comparable(first) == comparable(second)


def comparable(name: str) -> str:
    return re.sub(r"[\s_]+", "", name).casefold()


def label_for(name: str) -> str:
    """`time_entries` gives TimeEntry."""
    words = _spelled(name)
    words = [word for word in words if not word.isdigit()] or ["row"]
    return "".join(word.capitalize() for word in (*words[:-1], singular(words[-1])))


def property_for(header: str) -> str:
    """`Refund Amount` gives refundAmount."""
    first, *rest = _spelled(header.replace("%", " percent ").replace("#", " number ")) or ["column"]
    return first + "".join(word.capitalize() for word in rest)


def type_for(name: str) -> str:
    """`order items` gives ORDER_ITEMS."""
    return "_".join(_spelled(name)).upper() or "LINK"


def _spelled(name: str) -> list[str]:
    """The words of a name, in lower case. Other scripts, and accents, are kept as they are."""
    if name.isascii():
        return name_words(name)
    return re.findall(r"(?:[a-z0-9]|[^\x00-\x7f\s$€£¥°–—（）：])+", name.lower())
