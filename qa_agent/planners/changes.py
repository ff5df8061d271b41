"""Tells a request to change data, which is declined before any planner or model sees it."""

from qa_agent.errors import Refused
from qa_agent.index import GraphIndex
from qa_agent.linking import Linked
from qa_agent.planners.proposal import Past

_POLITE = {"please", "can", "could", "would", "will", "you", "now", "also", "and", "just", "kindly", "i", "want", "to"}
_CHANGES = {"add", "create", "insert", "delete", "remove", "drop", "erase", "wipe", "purge", "detach", "truncate"}
_CHANGES |= {"update", "change", "set", "rename", "merge", "modify", "edit", "overwrite", "upgrade", "assign", "cancel"}
_CHANGES_WITH_AN_OBJECT = {"put", "raise", "increase", "lower", "decrease", "reduce", "replace", "mark", "move"}
_OPENS_AN_OBJECT = {"the", "all", "a", "an", "every", "each", "this", "that", "these", "those", "my", "our", "them"}
_AMENDS_AN_ANSWER = {"add", "drop", "remove", "change"}
_MAKES_A_FIGURE = {"up", "in", "of", "me"}  # as in "add up" and "change in sales"


def refuse_changes(linked: Linked, graph_index: GraphIndex, past: Past) -> None:
    if _asks_for_change(linked, graph_index, has_last_answer=past.plan is not None):
        raise Refused("That asks to change data, and qa-agent only reads it.")


def _asks_for_change(linked: Linked, graph_index: GraphIndex, has_last_answer: bool) -> bool:
    tokens = linked.tokens
    at = next((at for at, token in enumerate(tokens) if token.word not in _POLITE), 0)
    verb = tokens[at]
    following = tokens[at + 1] if at + 1 < len(tokens) else None
    next_word = following.word if following else ""

    if verb.word in _CHANGES_WITH_AN_OBJECT:
        # "Lower the price" is a change. "Lower prices" and "put them in order" are not.
        sorts = any(token.word == "order" for token in tokens)
        return next_word in _OPENS_AN_OBJECT and not has_last_answer and not sorts
    if verb.word not in _CHANGES or next_word in _MAKES_A_FIGURE:
        return False
    if has_last_answer and verb.word in _AMENDS_AN_ANSWER:
        return False  # "Add the year" and "drop those before 2000" speak of the last answer.
    if any(mention.span[0] == at and mention.span[1] > at + 1 and mention.score > 0.95 for mention in linked.mentions):
        return False  # The word opens a stored name.
    senses = graph_index.lexicon.senses((verb.root,))
    is_a_noun_here = any(sense.kind != "edge" and not sense.is_loose for sense in senses)
    has_object = following is not None and (next_word in _OPENS_AN_OBJECT or following.capital or following.quoted)
    return has_object or not is_a_noun_here
