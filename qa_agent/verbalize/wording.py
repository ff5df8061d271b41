"""Small pieces of English: names, lists, and what to call an edge."""

import re
from collections.abc import Sequence

from qa_agent.catalog import Edge
from qa_agent.text import name_words

_PREPOSITIONS = {"in", "at", "on", "of", "by", "to", "with", "from", "for", "under", "near", "into"}


def edge_phrase(edge: Edge) -> str:
    """What stands between an edge's ends in a sentence: "is in" for IN_GENRE."""
    if edge.reads:
        return edge.reads
    words, end = name_words(edge.type) or [edge.type], name_words(edge.end)
    if len(words) > len(end) and words[-len(end) :] == end:
        words = words[: -len(end)]
    is_verb = words[0] in ("is", "was", "has") or (words[0].endswith(("s", "ed")) and words[-1] != "by")
    if is_verb or (len(words) == 1 and words[0] not in _PREPOSITIONS and words != end):
        return " ".join(words)
    if _PREPOSITIONS & {words[0], words[-1]}:
        return " ".join(["is", *words])
    return "has" if words == end else " ".join(["has", *words])


def without_article(phrase: str) -> str:
    return phrase.removeprefix("the ").removeprefix("that ")


def joined(parts: Sequence[str], word: str = "and") -> str:
    """A comma comes before the last part in a long list, and after a part that has a clause hanging from it."""
    if len(parts) < 2 or (len(parts) == 2 and not re.search(r", (which|who) ", parts[0])):
        return f" {word} ".join(parts)
    return f"{', '.join(parts[:-1])}, {word} {parts[-1]}"
