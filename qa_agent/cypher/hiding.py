"""Keeps hidden properties from Cypher that is not the user's own, such as a model's."""

from collections.abc import Set
from itertools import pairwise

from qa_agent.cypher.guard import names_in
from qa_agent.cypher.text import Token, tokens
from qa_agent.errors import Refused
from qa_agent.secrecy import Secrecy

_BEFORE_A_LIST = {"IN", "UNWIND", "RETURN", "WITH", "THEN", "ELSE", "DISTINCT", "WHERE", "BY", "AND", "OR", "NOT"}
_NOTHING = Token("end", "", 0)


def refuse_hidden(cypher: str, hidden: Set[str], secrecy: Secrecy) -> None:
    """`hidden` holds the names that the graph is known to hide.

    A whole node may be returned, since its hidden properties are then left out of the result.
    """
    found = [_NOTHING, *tokens(cypher), *[_NOTHING] * 3]
    # A name that only sounds secret, such as `token`, is as likely a variable, unless it follows a dot.
    properties = {name.value for dot, name in pairwise(found) if dot.text == "."}
    if any(map(secrecy.hides, properties)) or names_in(cypher) & hidden:
        raise Refused("The query reads a hidden property.")
    for at in range(1, len(found) - 3):
        if hidden and (way := _unnamed_read(found, at)):
            raise Refused(f"The query {way}, and this graph has hidden ones. It must name each property.")


def _unnamed_read(found: list[Token], at: int) -> str:
    """How the tokens from here could read a property without naming it, if they could."""
    token, after, third = found[at : at + 3]
    word = token.value.lower()
    if word == "s" and after.kind == "string":
        return "writes properties into a text"
    # A map of all properties can be spelt out in an error, and point(n) reads a node's coordinates.
    whole = after.text == "(" and (word == "properties" or (word == "point" and third.text != "{"))
    if whole or (token.text, after.text) == (".", "*"):
        return "takes all properties at once"
    if word in ("querynodes", "queryrelationships"):
        return "searches an index of properties"
    if token.text == "[" and _is_subscript(found, at):
        constant = after.kind in ("number", "string") and third.text == "]"
        sliced = after.text == "." or (after.kind == "number" and third.text == ".")
        if not (constant or sliced or (after.text == "-" and third.kind == "number")):
            return "picks properties by a computed name"
    return ""


def _is_subscript(found: list[Token], at: int) -> bool:
    """Whether a bracket follows a value. Cypher reserves no words, so `in` or `by` may be a variable or a key."""
    before = found[at - 1]
    if before.text.upper() not in _BEFORE_A_LIST:
        return before.kind in ("word", "quoted") or before.text in (")", "]", "}")
    inside_brackets = found[at + 1].text == "]"
    return not inside_brackets and _is_name(found, before.text)


def _is_name(found: list[Token], word: str) -> bool:
    """Whether the query anywhere binds the word, or uses it as a key."""
    return any(
        token.value == word
        and (
            before.text.upper() in ("AS", "YIELD", "LET", "FOR", ".")
            or after.text in (":", "=", ")", "]", "{", ",")
            or (after.text.upper() in ("IN", "IS", "WHERE") and before.text in ("(", "[", ","))
        )
        for before, token, after in zip(found, found[1:], found[2:], strict=False)
    )
