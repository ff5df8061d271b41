"""Folding, splitting and stemming, done one way everywhere."""

import re
import threading
import unicodedata
from collections.abc import Container, Sequence
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import lru_cache
from itertools import count

import Stemmer

_UNDECOMPOSED = str.maketrans({"ø": "o", "æ": "ae", "œ": "oe", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "ı": "i"})
_WORD = re.compile(r"[^\W_]+")
# S3 and EC2 are one word each, but line1 is two.
_CASE_CHANGE = re.compile(
    r"(?<=[a-z])(?=[A-Z\d])|(?<=[A-Z])(?=[A-Z][a-z]{2})|(?<=[A-Z]{3})(?=\d)|(?<=\d)(?=[A-Z][a-z])"
)
_NAMESPACE = re.compile(r"^(ns\d+|rdfs?|owl|skos|sch|schema|foaf|dc|dct|dcterms|xsd|prov|dbo|wdt?)__(?=[^\W_])")
_ABBREVIATION = re.compile(r"(?<=[A-Z]{3})_[A-Z]{1,2}[a-z]>?[A-Z]{1,2}$")  # Hetionet ends each type so: TREATS_CtD
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_STEMMER = Stemmer.Stemmer("english")
_STEMMING = threading.Lock()

CURRENCY_SIGN = "[$¢£¤¥\u20a0-\u20bf]"


def fold(text: str) -> str:
    """Lower case, without accents."""
    if text.isascii():
        return text.lower()
    parts = unicodedata.normalize("NFKD", text.casefold().translate(_UNDECOMPOSED))
    return "".join(char for char in parts if not unicodedata.combining(char))


def words(text: str) -> list[str]:
    """The folded runs of letters and digits."""
    return _WORD.findall(fold(text))


def name_words(name: str) -> list[str]:
    """The words of a schema name: `postalCode`, `POSTAL_CODE` and `ns0__postalCode` all give postal, code."""
    return words(_CASE_CHANGE.sub(" ", _ABBREVIATION.sub("", _NAMESPACE.sub("", name))))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    with _STEMMING:
        return str(_STEMMER.stemWord(word))


def printable(text: str) -> str:
    """The text with terminal escapes and other control characters spelt out."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def unused(wanted: str, taken: Container[str], joiner: str = "") -> str:
    """The wanted name, with a number after it if it is taken."""
    names = (f"{wanted}{joiner}{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if name not in taken)


def words_of(name: str) -> str:
    """A schema name as it is said: `postalCode` gives "postal code"."""
    return " ".join(name_words(name)) or name


def two_places(value: float) -> str:
    """Rounded as on paper: 2024.995 is 2,025.00, though the float that stands for it is a little less."""
    with localcontext(rounding=ROUND_HALF_UP):
        return f"{Decimal(f'{value:.15g}'):z,.2f}" if abs(value) < 1e12 else f"{value:,.2f}"


def listed(items: Sequence[str], total: int = 0, rest: str = "more") -> str:
    """Gives "a, b and c", or "a, b and 7 more" if they are the first of a larger total."""
    parts = [*items, f"{total - len(items):,} {rest}"] if total > len(items) else list(items)
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def currency_sign_in(text: str) -> str:
    """The one currency sign in a header or a format, such as £ or HK$. That of "£000", "£m" or "£/kg" is left out."""
    signs = set(re.findall(rf"(?:\b[A-Z]{{1,2}})?{CURRENCY_SIGN}(?!\s?(?:['’,]?000|[kKmM]\b|bn\b|/))", text))
    return signs.pop() if len(signs) == 1 else ""


def is_currency_sign(unit: str) -> bool:
    return bool(re.fullmatch(f"[A-Z]{{0,2}}{CURRENCY_SIGN}", unit))
