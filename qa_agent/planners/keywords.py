"""Tells a bag of keywords, which `search` serves better than a planner does, by its shape alone."""

import shlex

from qa_agent.linking import Linked

MOST_KEYWORDS = 8
_OPENS_A_REQUEST = {
    "list",
    "show",
    "find",
    "give",
    "get",
    "name",
    "count",
    "tell",
    "display",
    "rank",
    "sort",
    "compare",
}
_FIGURES = {"top", "total", "average", "mean", "median", "sum", "number", "most", "fewest", "per", "by"}


def search_hint(linked: Linked) -> str:
    """The sentence that suggests a search, or nothing if the words are put together as a question or a request."""
    tokens = linked.tokens
    named = {at for one in linked.mentions if one.span[1] - one.span[0] > 1 for at in range(*one.span)}
    loose = [token for at, token in enumerate(tokens) if at not in named]
    built = any(token.is_function or token.word in _FIGURES for token in loose)
    built = built or not any(char.isalpha() for char in linked.text)  # A bare number is a choice gone astray.
    if built or "?" in linked.text or len(tokens) > MOST_KEYWORDS or tokens[0].word in _OPENS_A_REQUEST:
        return ""
    typed = [word.lstrip("-") for word in linked.text.split()]
    return f"These look like keywords. Try: qa-agent search {shlex.join(filter(None, typed))}"
