"""The rest of a command, a name, a label or a property that the user has begun to type."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from qa_agent.desk.commands import COMMANDS
from qa_agent.index import GraphIndex
from qa_agent.text import fold, printable, words, words_of

SHORTEST_START = 3  # characters
LONGEST_START = 5  # words
MOST_COMPLETIONS = 12


class Completion(NamedTuple):
    """`text` takes the place of the last `replaces` characters."""

    text: str
    replaces: int
    about: str


def line_completions(graph_index: GraphIndex, line: str) -> list[Completion]:
    """What could finish a line of the chat. A file's name is left to the interface."""
    name, space, rest = line.lstrip().partition(" ")
    if name.startswith("/") and not space:
        begun = [known for known in COMMANDS if known.startswith(name.lower()) and known != name]
        return [Completion(known, len(name), COMMANDS[known].summary) for known in begun]
    if name in COMMANDS and "FILE" in COMMANDS[name].usage:
        return []
    if name in ("/define", "/schema", "/cypher"):
        return _schema_names(graph_index, re.split(r"\W", rest)[-1])
    return completions(graph_index, rest if name.startswith("/") else line)


def completions(graph_index: GraphIndex, typed: str) -> list[Completion]:
    """What the end of the text could begin. The longest end that fits anything is used."""
    word_starts = [match.start() for match in re.finditer(r"(?<![\w'])\w", typed)]
    for start in word_starts[-LONGEST_START:]:
        begun = typed[start:]
        if len(begun) < SHORTEST_START:
            break
        by_text: dict[str, Completion] = {}
        for completion in (*_schema_words(graph_index, begun), *_names(graph_index, begun)):
            if completion.text != begun and printable(completion.text) == completion.text:
                by_text.setdefault(completion.text, completion)
        if by_text:
            return list(by_text.values())[:MOST_COMPLETIONS]
    return []


def _schema_names(graph_index: GraphIndex, begun: str) -> list[Completion]:
    """Labels, types and properties as they are stored, for Cypher and formulas."""
    if len(begun) < 2:
        return []
    names = dict.fromkeys(
        name for owner in graph_index.catalog.owners.values() for name in (owner.name, *owner.properties)
    )
    return [
        Completion(name, len(begun), "") for name in names if name.lower().startswith(begun.lower()) and name != begun
    ]


def _schema_words(graph_index: GraphIndex, begun: str) -> Iterator[Completion]:
    catalog = graph_index.catalog
    known = [(label.noun, "label") for label in catalog.labels.values()]
    known += [(words_of(name), f"of {owner.name}") for owner in catalog.owners.values() for name in owner.properties]
    return (Completion(text, len(begun), about) for text, about in known if text.startswith(fold(begun)))


def _names(graph_index: GraphIndex, begun: str) -> Iterator[Completion]:
    parts, wanted = words(begun), fold(begun)
    if parts and len(parts[-1]) < SHORTEST_START:
        parts.pop()
    entries = graph_index.snapshot.names.holding(parts) if parts else []
    entries.sort(key=lambda entry: (not fold(entry.text).startswith(wanted), not entry.text[:1].isalpha(), entry.text))
    # One word with a capital may be a surname, so it can also begin a later word of a name.
    may_be_inside = len(parts) == 1 and begun[0].isupper()
    for entry in entries:
        owner = graph_index.catalog.owners.get(entry.owner)
        if owner is None or any(name not in owner.properties for name, _ in entry.tests):
            continue  # It is hidden.
        if fold(entry.text).startswith(wanted) or (may_be_inside and f" {wanted}" in fold(entry.text)):
            name = entry.tests[0][0]
            yield Completion(entry.text, len(begun), owner.name if name in owner.naming else f"{owner.name}.{name}")
