"""What a label, type or property is for, going by its name. The words are in schema_words.toml."""

import tomllib
from enum import Enum, auto
from functools import cache
from pathlib import Path

from qa_agent.text import name_words

_SHORTEST_RUN_TOGETHER = 4  # `lastseen` ends in "seen", but `weekend` is no end.


class Dating(Enum):
    """How strongly a name says that its numbers are moments in time."""

    NONE = auto()
    LIKELY = auto()  # pickupTime
    SURE = auto()  # createdAt, whencreated, lastlogontimestamp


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


def names_a_year(name: str) -> bool:
    """birthYear, yearbuilt and founded do. salaryPerYear, yearlyCost and birthWeight do not."""
    words = [word for word in _telling_words(name) if word not in ("at", "on")]
    if not words or set(words) & set(listed("quantity")):
        return False
    opens_with_year = words[0] in (*listed("year"), *(f"year{event}" for event in listed("event")))
    return opens_with_year or any(_ends_with(words, purpose) for purpose in ("year", "event", "moment"))


def dating(name: str) -> Dating:
    words = _telling_words(name)
    if not words:
        return Dating.NONE
    if _ends_with(words, "moment") or (words[0] in listed("moment") and words[0] not in ("at", "on")):
        return Dating.SURE
    run_together = words[-1].removesuffix("time")
    if {*words, run_together} & set(listed("quantity")):
        return Dating.NONE
    if _ends_with(words, "event") or words == ["time"]:
        return Dating.SURE
    if not words[-1].endswith("time"):
        return Dating.NONE
    return Dating.SURE if {*words, run_together} & set(listed("event")) else Dating.LIKELY


def _telling_words(name: str) -> list[str]:
    words = name_words(name)
    while words and (words[-1] in listed("trailing") or words[-1].isdigit()):
        words.pop()
    return words


def _ends_with(words: list[str], purpose: str) -> bool:
    joined = "".join(words)
    long_words = tuple(word for word in listed(purpose) if len(word) >= _SHORTEST_RUN_TOGETHER)
    return words[-1] in listed(purpose) or joined.endswith(long_words)
