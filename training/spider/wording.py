"""What the question's words decide, where the SQL leaves a choice."""

import re

from inflection import singularize

from qa_agent.catalog.model import ElementType
from qa_agent.text import name_words

_COUNTING = re.compile(
    r"\b(?:how many|numbers? of|count of|count the(?! number)|amount of|most|fewest|least|\d+|one|two|three|four|five)"
    r"(?= ((?:\w+ ?){1,4}))"
)
_ENDS_A_NOUN = re.compile(r"\b(?:of|in|for|by|with|that|who|which|each|per|and|are|is|do|does|did|have|has|were)\b")


def asks_for_things(question: str, label: ElementType) -> bool:
    """Whether selecting the label's naming columns means its nodes, unlike "the ids of" or "the phones of"."""
    words = [word for name in label.naming for word in _words(name)]
    if any(word.endswith(("name", "title")) for word in words):
        return True
    telling = set(words) - set(_words(label.name))
    if any(word.endswith("id") for word in telling):
        telling.add("id")
    return not telling & set(_words(question))


def counts(question: str, element: ElementType) -> bool:
    """Whether the question counts things of this label or type, as "how many students" does."""
    nouns = [_ENDS_A_NOUN.split(phrase.removeprefix("of "))[0] for phrase in _COUNTING.findall(question.lower())]
    return any(_words(element.name)[-1] in _words(noun)[-2:] for noun in nouns)


def _words(text: str) -> list[str]:
    return [singularize(word) for word in name_words(text)]
