"""A question as words, each remembering how it was typed."""

import re
import unicodedata
from typing import NamedTuple

from qa_agent.linking.english import function_words, is_inflected, root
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
        regular = self.word.endswith("s") and self.root != self.word and not self.word.endswith("ss")
        return regular or self.word in ("people", "men", "women", "children")

    @property
    def is_past(self) -> bool:
        return (self.word.endswith("ed") and self.root != self.word) or (
            is_inflected(self.word) and not self.is_plural and not self.is_function
        )


def tidy(question: str) -> str:
    return " ".join(unicodedata.normalize("NFC", question).translate(_PLAIN).split())


def tokenize(text: str) -> list[Token]:
    quotes = [found.span() for found in _QUOTED.finditer(text)]
    found = list(_WORD.finditer(text))
    cased = any(char.islower() for char in text)
    tokens: list[Token] = []
    for one in found:
        gap = text[tokens[-1].end if tokens else 0 : one.start()]
        typed = word = fold(one[0])
        if re.match(r"'t\b", text[one.end() :], re.IGNORECASE) and typed.endswith("n"):
            word = _BEFORE_NT.get(typed, typed[:-1])
        elif gap == "'" and typed == "t":
            word = "not"
        elif gap == "'" and typed in ("s", "re") and tokens and tokens[-1].word in _BEFORE_IS:
            word = "is"
        opens = not tokens or (bool(re.search(r"[.?!]\W*\s", gap)) and len(tokens[-1].typed) > 2)
        capital = cased and one[0][0].isupper() and not opens and typed != "i"
        quoted = any(start < one.start() and one.end() < end for start, end in quotes)
        base = word[:-1] if re.fullmatch("[A-Z]{2,}s", one[0]) else word
        tokens.append(Token(typed, word, root(base), one.start(), one.end(), gap, capital, quoted))
    return tokens
