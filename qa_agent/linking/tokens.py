"""A question as words, each remembering how it was typed."""

import re
import unicodedata
from typing import NamedTuple

from qa_agent.morphology import function_words, is_irregular_form, is_plural, root
from qa_agent.text import fold

_WORD = re.compile(r"[^\W_]+")
_QUOTED = re.compile(r'"([^"]+)"|(?<!\w)\'([^\']+(?:\'\w[^\']*)*)\'(?!\w)')
_PLAIN = str.maketrans("‘’‚“”„«»–—", '\'\'\'"""""--')
_BEFORE_IS = {"who", "what", "where", "when", "how", "that", "there", "it", "he", "she", "they", "we", "you"}
_BEFORE_NT = {"can": "can", "won": "will", "ain": "is"}


class Token(NamedTuple):
    typed: str  # folded, for matching names
    word: str  # with a contraction spelt out
    root: str
    start: int
    end: int
    gap: str  # what stands between it and the word before
    capital: bool  # where a capital is not just the start of a sentence
    quoted: bool

    @property
    def is_function(self) -> bool:
        return self.word in function_words()

    @property
    def is_plural(self) -> bool:
        return is_plural(self.word) and not self.is_function

    @property
    def is_past(self) -> bool:
        if self.word.endswith("ed") and self.root != self.word:
            return True
        return is_irregular_form(self.word) and not self.is_plural and not self.is_function


def tidy(question: str) -> str:
    return " ".join(unicodedata.normalize("NFC", question).translate(_PLAIN).split())


def tokenize(text: str) -> list[Token]:
    quotations = [match.span() for match in _QUOTED.finditer(text)]
    has_lower_case = any(char.islower() for char in text)
    tokens: list[Token] = []
    for match in _WORD.finditer(text):
        start, end = match.span()
        previous = tokens[-1] if tokens else None
        gap = text[previous.end if previous else 0 : start]
        typed = fold(match[0])
        word = _spelt_out(typed, gap, previous, text[end:])
        capital = has_lower_case and match[0][0].isupper() and typed != "i" and not _opens_sentence(gap, previous)
        quoted = any(opening < start and end < closing for opening, closing in quotations)
        is_plural_acronym = re.fullmatch("[A-Z]{2,}s", match[0])
        base = word[:-1] if is_plural_acronym else word
        tokens.append(Token(typed, word, root(base), start, end, gap, capital, quoted))
    return tokens


def _spelt_out(typed: str, gap: str, previous: Token | None, following: str) -> str:
    """The word that one half of a contraction stands for: "didn't" is did and not, and "who's" is who and is."""
    if typed.endswith("n") and re.match(r"'t\b", following, re.IGNORECASE):
        return _BEFORE_NT.get(typed, typed[:-1])
    if gap == "'" and typed == "t":
        return "not"
    if gap == "'" and typed in ("s", "re") and previous and previous.word in _BEFORE_IS:
        return "is"
    return typed


def _opens_sentence(gap: str, previous: Token | None) -> bool:
    """A full stop after one or two letters ends an initial or a title, as in "Dr. Vane", and not a sentence."""
    return previous is None or (bool(re.search(r"[.?!]\W*\s", gap)) and len(previous.typed) > 2)
