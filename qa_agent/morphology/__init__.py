"""The forms of English words, in one place: plurals by the inflection library, and roots by Snowball's stemmer."""

import re
from functools import cache, lru_cache
from pathlib import Path

import inflection

from qa_agent.files import word_list
from qa_agent.text import stem

_PLURAL_ENDINGS = ("s", "people", "men", "children", "feet", "geese", "mice")
_SINGULAR_ENDINGS = ("ss", "us", "sis", "specimen", "regimen", "abdomen")
_DERIVING_SUFFIX = re.compile("(er|or|ion|ment|ance|ence|ity|ive)(s|ed|ing)?$")
# The article goes by sound: an hour, a user, a one-off, an umbrella, an unused code, an MRI.
_VOWEL_SOUND = re.compile(
    r"(?i:(?!eu|on(c?e)\b|u[bcfklrstv][aeiou]|uni[^mnd]|u[ks]\b)[aeiou]|hour|heir|hono|honest)|[FHLMNRSX][A-Z\d]{0,2}\b|8"
)


def plural(noun: str) -> str:
    """The plural of a lower-case noun, or of a phrase that ends in one. A plural is left as it is."""
    modifiers, space, head = noun.rpartition(" ")
    return modifiers + space + (_plurals().get(head) or (head if is_plural(head) else inflection.pluralize(head)))


@lru_cache(maxsize=50_000)
def singular(word: str) -> str:
    """The singular of a lower-case word. Any other word is left as it is."""
    if word in _singulars():
        return _singulars()[word]
    if word in _plurals() or not word.endswith(_PLURAL_ENDINGS) or word.endswith(_SINGULAR_ENDINGS):
        return word
    return inflection.singularize(word) or word


def is_plural(word: str) -> bool:
    return singular(word) != word


def counted(count: int, noun: str) -> str:
    """A count with its noun: 1 child, 1,200 children."""
    return f"{count:,} {noun if count == 1 else plural(noun)}"


def countable(noun: str) -> str:
    """What one of them is called, where the noun itself cannot follow "a": a staff member."""
    unit = _units().get(noun.rpartition(" ")[2])
    return f"{noun} {unit}" if unit else noun


def indefinite(noun: str) -> str:
    """The noun after a or an."""
    if noun.startswith("other "):
        return f"an{noun}"
    return f"an {noun}" if _VOWEL_SOUND.match(noun) else f"a {noun}"


@lru_cache(maxsize=50_000)
def root(word: str) -> str:
    """The stem that all of a word's forms share: bought and buying both give buy."""
    word = _lemmas().get(word, word)
    base = stem(word)
    # The stemmer also cuts suffixes that make another word, but a reviewer is not a review.
    suffix = _DERIVING_SUFFIX.search(word)
    if suffix and len(word) > 4 and len(base) <= suffix.start() + 1:
        return base + suffix[1]
    return base


def is_irregular_form(word: str) -> bool:
    return word in _lemmas()


@cache
def function_words() -> frozenset[str]:
    """The words that hold a sentence together and name nothing. Search calls them stop words."""
    return frozenset(word for row in _table("function.txt") for word in row)


def _table(name: str) -> list[list[str]]:
    return [line.split() for line in word_list(Path(__file__).with_name(name))]


@cache
def _lemmas() -> dict[str, str]:
    return {form: lemma for lemma, *forms in _table("irregular.txt") for form in forms}


@cache
def _plurals() -> dict[str, str]:
    return {row[0]: row[1] for row in _table("plurals.txt")}


@cache
def _singulars() -> dict[str, str]:
    return {many: noun for noun, many in _plurals().items()}


@cache
def _units() -> dict[str, str]:
    return {row[0]: row[1] for row in _table("mass_nouns.txt")}
