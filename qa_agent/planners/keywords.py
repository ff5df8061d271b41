"""Tells a bag of keywords, which `search` serves better than a planner does, by its shape alone."""

import shlex

from qa_agent.linking import Linked

MOST_KEYWORDS = 8
_REQUESTS = {"list", "show", "find", "give", "get", "name", "count", "tell", "display", "rank", "sort", "compare"}
_FIGURES = {"top", "total", "average", "mean", "median", "sum", "number", "most", "fewest", "per", "by"}


def search_hint(linked: Linked) -> str:
    """The sentence that suggests a search, or nothing if the words are put together as a question or a request."""
    tokens = linked.tokens
    if "?" in linked.text or len(tokens) > MOST_KEYWORDS or tokens[0].word in _REQUESTS:
        return ""
    if not any(char.isalpha() for char in linked.text):
        return ""  # A bare number is a choice gone astray.
    long_names = [range(*mention.span) for mention in linked.mentions if mention.span[1] - mention.span[0] > 1]
    outside_names = [token for at, token in enumerate(tokens) if not any(at in name for name in long_names)]
    if any(token.is_function or token.word in _FIGURES for token in outside_names):
        return ""
    typed = [word.lstrip("-") for word in linked.text.split()]
    return f"These look like keywords. Try: qa-agent search {shlex.join(filter(None, typed))}"
