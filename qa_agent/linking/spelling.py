"""How well some typed words fit a stored value."""

import re
from functools import lru_cache

from rapidfuzz.distance import OSA

from qa_agent.linking.english import root
from qa_agent.text import words

EXACT = 1.0
WHOLE = 0.9  # at or above: the same name, written another way
PART = 0.8  # at or below: only part of the name
_ARTICLE = "the|an?|l[aeo]s?|l'|el|il|der|die|das"


def key(parts: list[str]) -> str:
    """The words run together, except between digits, where 1.11 is not 11.1."""
    return re.sub(r"(?<!\d) | (?!\d)", "", " ".join(parts))


@lru_cache(maxsize=4096)
def variants(value: str) -> tuple[list[str], ...]:
    """The words of a value, and of the other ways in which people write it."""
    if value.replace(" ", "").isalnum() and not value.lower().startswith(("the ", "a ", "an ")):
        return (words(value),)
    found = [value, value.replace("&", " and ")]
    found += [re.sub(r"\s*\(.*", "", value), *re.findall(r"\((?:a\.?k\.?a\.? )?([^()]{4,})\)", value)]
    for text in list(found):
        if moved := re.fullmatch(rf"(.+), ({_ARTICLE})", text.strip(), re.IGNORECASE):
            found += [f"{moved[2]} {moved[1]}", moved[1]]
        elif swapped := re.fullmatch(r"([^,\d]+), ([^,\d]+)", text):
            found.append(f"{swapped[2]} {swapped[1]}")
        found.append(re.sub(r"^(the|an?) ", "", text, flags=re.IGNORECASE))
    return tuple(list(one) for one in dict.fromkeys(tuple(words(text)) for text in found) if one)


def keys(value: str) -> set[str]:
    forms = variants(value)
    rooted = [list(map(root, form)) for form in forms[:1] if len(form) < 4 and form[-1].endswith("s")]
    return {key(form) for form in (*forms, *rooted)}


def typos_allowed(word: str) -> int:
    return 0 if len(word) < 4 or not word.isalpha() else 1 if len(word) < 7 else 2


def fit(text: str, typed: list[str], value: str) -> float:
    """From 0, no fit, to 1, the same text apart from case and outer spaces."""
    if text.casefold() == value.strip().casefold():
        return EXACT
    return max((_fit(typed, form) - 0.02 * bool(index) for index, form in enumerate(variants(value))), default=0)


def _fit(typed: list[str], form: list[str]) -> float:
    one, other = key(typed), key(form)
    if one == other:
        return 0.99 if typed == form else 0.97
    if _singular(one) == _singular(other):
        return 0.93
    typos = OSA.distance(one, other, score_cutoff=2)
    close = typos <= (len(one) >= 5) + (len(one) >= 9) and re.findall(r"\d+", one) == re.findall(r"\d+", other)
    close = close and not (
        len(typed) == len(form) and any(_is_other_word(a, b) for a, b in zip(typed, form, strict=True))
    )
    return max(0.92 - 0.03 * typos if close else 0, _by_word(typed, form))


def _is_other_word(typed: str, stored: str) -> bool:
    """Rocky II is not a slip for Rocky V, nor Harry for Terry."""
    if max(len(typed), len(stored)) < 4:
        return typed != stored
    return typed[0] != stored[0] and OSA.distance(typed, stored) > typos_allowed(typed)


def _singular(word: str) -> str:
    return re.sub(r"(ies|ie)$", "y", word) if word.endswith(("ies", "ie")) else re.sub(r"(?<=[^s\d])e?s$|e$", "", word)


def _by_word(typed: list[str], form: list[str]) -> float:
    left, loss, last = dict(enumerate(form)), 0.0, -1
    for word in typed:
        cost, at = min(((_word_loss(word, other, len(typed)), at) for at, other in left.items()), default=(1, 0))
        if cost < 1:
            loss += cost + 0.03 * (at < last)
            last = at
            del left[at]
        elif word in ("the", "a", "an", "s", "and", "of") and word not in (typed[0], typed[-1]):
            loss += 0.03
        else:
            return 0
    missed = [word for word in left.values() if word not in ("the", "a", "an", "of", "and", "s")]
    if not missed:
        return 0.91 - loss
    return 0.68 + 0.12 * (1 - len(missed) / len(form)) - loss


def _word_loss(word: str, other: str, words_typed: int) -> float:
    if word == other:
        return 0
    if _singular(word) == _singular(other) or root(word) == root(other):
        return 0.02
    allowed = typos_allowed(word) - (len(word) == 4 and words_typed == 1)
    if (typos := OSA.distance(word, other, score_cutoff=2)) <= allowed and other.isalpha():
        return 0.04 * typos
    return 0.08 if other.startswith(word) and word.isalpha() and len(word) >= (3 if words_typed > 1 else 5) else 1
