"""Small pieces of English: plurals, lists, and what to call an edge."""

from collections.abc import Sequence

from qa_agent.catalog import Edge
from qa_agent.text import name_words

_PREPOSITIONS = {"in", "at", "on", "of", "by", "to", "with", "from", "for", "under", "near", "into"}
_ORDINALS = ("", "second ", "third ", "fourth ", "fifth ")


def edge_phrase(edge: Edge) -> str:
    """What stands between an edge's ends in a sentence: "is in" for IN_GENRE."""
    if edge.reads:
        return edge.reads
    words, end = name_words(edge.type) or [edge.type], name_words(edge.end)
    if len(words) > len(end) and words[-len(end) :] == end:
        words = words[: -len(end)]
    verb = words[0] in ("is", "was", "has") or (words[0].endswith(("s", "ed")) and words[-1] != "by")
    if verb or (len(words) == 1 and words[0] not in _PREPOSITIONS and words != end):
        return " ".join(words)
    if _PREPOSITIONS & {words[0], words[-1]}:
        return " ".join(["is", *words])
    return "has" if words == end else " ".join(["has", *words])


def numbered(noun: str, number: int) -> str:
    return (_ORDINALS[number - 1] if number <= len(_ORDINALS) else f"{number}th ") + noun


def joined(parts: Sequence[str]) -> str:
    return " and ".join(parts) if len(parts) < 3 else f"{', '.join(parts[:-1])}, and {parts[-1]}"
