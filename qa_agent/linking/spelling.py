"""How well some typed words fit a stored value."""

import re
from functools import lru_cache

from rapidfuzz.distance import OSA

from qa_agent.catalog.formats import LANGUAGE_TAG
from qa_agent.catalog.schema_words import listed
from qa_agent.morphology import root, singular
from qa_agent.text import words

EXACT = 1.0
SAME_WORDS = 0.99  # apart from accents and punctuation
RESPELT = 0.97  # at or above: the same letters, spaced or arranged otherwise
WHOLE = 0.9  # at or above: the same name, written another way
PART = 0.8  # at or below: only part of the name
_ARTICLE = "the|an?|l[aeo]s?|l'|el|il|der|die|das"
_LANGUAGE_TAG = re.compile(rf"(?<=.){LANGUAGE_TAG}$")
_DOMAIN = re.compile(r"(?<=[A-Z\d])[@.][A-Z][A-Z\d-]+(\.[A-Z]{2,})+$")  # as a directory has them: FILE01.ACME.COM
_UMLAUTS = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "Ä": "Ae", "Ö": "Oe", "Ü": "Ue"})


def key(parts: list[str]) -> str:
    """The words run together, except between digits, where 1.11 is not 11.1."""
    joined = "".join(parts)
    return joined if joined.isalpha() else re.sub(r"(?<!\d) | (?!\d)", "", " ".join(parts))


@lru_cache(maxsize=4096)
def variants(value: str) -> tuple[list[str], ...]:
    """The words of a value, and of the other ways in which people write it."""
    if value.isascii() and value.replace(" ", "").isalnum() and not value.lower().startswith(("the ", "a ", "an ")):
        return (words(value),)
    value = _LANGUAGE_TAG.sub("", value)
    found = [value, value.replace("&", " and "), value.translate(_UMLAUTS), _DOMAIN.sub("", value)]
    found += [re.sub(r"\s*\(.*", "", value), *re.findall(r"\((?:a\.?k\.?a\.? )?([^()]{4,})\)", value)]
    for text in list(found):
        if moved := re.fullmatch(rf"(.+), ({_ARTICLE})", text.strip(), re.IGNORECASE):
            found += [f"{moved[2]} {moved[1]}", moved[1]]
        elif swapped := re.fullmatch(r"([^,\d]+), ([^,\d]+)", text):
            found.append(f"{swapped[2]} {swapped[1]}")
        found.append(re.sub(r"^(the|an?) ", "", text, flags=re.IGNORECASE))
    return tuple(list(form) for form in dict.fromkeys(tuple(words(text)) for text in found) if form)


def bare_name(name: str) -> list[str]:
    """The words of a name, without an opening The or Dr., or a closing Inc. or GmbH."""
    parts = words(name)
    while len(parts) > 1 and parts[0] in listed("honorific"):
        del parts[0]
    while len(parts) > 1 and parts[-1] in listed("legal_form"):
        parts.pop()
    return parts


def keys(value: str) -> set[str]:
    forms = variants(value)
    rooted = [list(map(root, form)) for form in forms[:1] if len(form) < 4 and form[-1].endswith("s")]
    return {key(form) for form in (*forms, *rooted)}


def typos_allowed(word: str) -> int:
    """In one word."""
    if len(word) < 4 or not word.isalpha():
        return 0
    return 1 if len(word) < 7 else 2


def typos_in_name(name_key: str) -> int:
    """In a whole name."""
    if len(name_key) < 5:
        return 0
    return 1 if len(name_key) < 9 else 2


def fit(text: str, typed: list[str], value: str) -> float:
    """From 0, no fit, to 1, the same text apart from case and outer spaces."""
    if text.casefold() == value.strip().casefold():
        return EXACT
    scores = [_fit(typed, form) for form in variants(value)]
    return max([*scores[:1], *(score - 0.02 for score in scores[1:])], default=0)


def _fit(typed: list[str], form: list[str]) -> float:
    typed_key, stored_key = key(typed), key(form)
    if typed_key == stored_key:
        return SAME_WORDS if typed == form else RESPELT
    if key([*typed[:-1], singular(typed[-1])]) == key([*form[:-1], singular(form[-1])]):
        return 0.93
    typos = OSA.distance(typed_key, stored_key, score_cutoff=2)
    same_numbers = re.findall(r"\d+", typed_key) == re.findall(r"\d+", stored_key)
    has_other_word = len(typed) == len(form) and any(map(_is_other_word, typed, form))
    is_slip = typos <= typos_in_name(typed_key) and same_numbers and not has_other_word
    return max(0.92 - 0.03 * typos if is_slip else 0, _by_word(typed, form))


def _is_other_word(typed: str, stored: str) -> bool:
    """Rocky II is not a slip for Rocky V, nor Harry for Terry."""
    if max(len(typed), len(stored)) < 4:
        return typed != stored
    return typed[0] != stored[0] and OSA.distance(typed, stored) > typos_allowed(typed)


def _by_word(typed: list[str], form: list[str]) -> float:
    """Each typed word takes the stored word nearest to it. Stored words that are left make it part of the name."""
    left, loss, last = dict(enumerate(form)), 0.0, -1
    for word in typed:
        cost, at = min(((_word_loss(word, other, len(typed)), at) for at, other in left.items()), default=(1, 0))
        if cost < 1:
            is_out_of_order = at < last
            loss += cost + 0.03 if is_out_of_order else cost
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
    if singular(word) == singular(other) or root(word) == root(other):
        return 0.02
    allowed = 0 if len(word) == 4 and words_typed == 1 else typos_allowed(word)
    if (typos := OSA.distance(word, other, score_cutoff=2)) <= allowed and other.isalpha():
        return 0.04 * typos
    shortest_opening = 3 if words_typed > 1 else 5
    return 0.08 if other.startswith(word) and word.isalpha() and len(word) >= shortest_opening else 1
