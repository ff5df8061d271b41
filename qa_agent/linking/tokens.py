"""A question as words, each remembering how it was typed."""

import re
import unicodedata
from typing import NamedTuple

from qa_agent.linking.english import function_words, root
from qa_agent.text import fold

_WORD = re.compile(r"[^\W_]+")
_QUOTED = re.compile(r'"([^"]+)"|(?<!\w)\'([^\']+(?:\'\w[^\']*)*)\'(?!\w)')
_PLAIN = str.maketrans("‘’‚“”„«»–—", '\'\'\'"""""--')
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
        opens = not tokens or (bool(re.search(r"[.?!]\W*\s", gap)) and len(tokens[-1].typed) > 2)
        capital = cased and one[0][0].isupper() and not opens and typed != "i"
        quoted = any(start < one.start() and one.end() < end for start, end in quotes)
        tokens.append(Token(typed, word, root(word), one.start(), one.end(), gap, capital, quoted))
    return tokens
