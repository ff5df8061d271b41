"""Tells a request to change data, which is declined before any planner or model sees it."""

from qa_agent.index import GraphIndex
from qa_agent.linking import Linked

_POLITE = {"please", "can", "could", "would", "will", "you", "now", "also", "and", "just", "kindly", "i", "want", "to"}
_CHANGES = {"add", "create", "insert", "delete", "remove", "drop", "erase", "wipe", "purge", "detach", "truncate"}
_CHANGES |= {"update", "change", "set", "rename", "merge", "modify", "edit", "overwrite", "upgrade", "assign", "cancel"}
_WITH_AN_OBJECT = {"put", "raise", "increase", "lower", "decrease", "reduce", "replace", "mark", "move"}
_OPENS_AN_OBJECT = {"the", "all", "a", "an", "every", "each", "this", "that", "these", "those", "my", "our", "them"}


def asks_for_change(linked: Linked, graph_index: GraphIndex, follows: bool = False) -> bool:
    """In a conversation, "add the year" and "drop those before 2000" speak of the last answer, so they go on."""
    at = next((at for at, token in enumerate(linked.tokens) if token.word not in _POLITE), 0)
    token = linked.tokens[at]
    named = any(one.span[0] == at and one.span[1] > at + 1 and one.score > 0.95 for one in linked.mentions)
    means = any(sense.form == "noun" and sense.cost < 0.3 for sense in graph_index.lexicon.senses((token.root,)))
    following = linked.tokens[at + 1 : at + 2]
    figure = any(one.word in ("up", "in", "of", "me") for one in following)
    has_object = any(one.word in _OPENS_AN_OBJECT or one.capital or one.quoted for one in following)
    amends = follows and token.word in ("add", "drop", "remove", "change")
    if token.word in _WITH_AN_OBJECT:  # "Lower the price" is a change. "Lower prices" and "put in order" are not.
        words = {one.word for one in linked.tokens}
        return bool(following and following[0].word in _OPENS_AN_OBJECT) and not follows and "order" not in words
    return token.word in _CHANGES and not (named or (means and not has_object) or figure or amends)
