"""Completes commands, file names, stored names and schema words."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from prompt_toolkit.completion import CompleteEvent, Completer, Completion, PathCompleter
from prompt_toolkit.document import Document

if TYPE_CHECKING:
    from qa_agent.index import GraphIndex


class ChatCompleter(Completer):
    """Offers nothing until it is given `graph_index`, and never waits for the graph."""

    graph_index: "GraphIndex | None" = None

    def get_completions(self, document: Document, event: CompleteEvent) -> Iterator[Completion]:
        if self.graph_index is None:
            return
        from qa_agent.cli.chat.commands import COMMANDS
        from qa_agent.desk.completions import completions

        text = document.text_before_cursor.lstrip()
        name, space, rest = text.partition(" ")
        if name.startswith("/") and not space:
            for known, command in COMMANDS.items():
                if known.startswith(name.lower()) and known != name:
                    yield Completion(known, -len(name), display_meta=command.summary)
        elif name in COMMANDS and "FILE" in COMMANDS[name].usage:
            if event.completion_requested:
                yield from PathCompleter(expanduser=True).get_completions(Document(rest.rpartition(" ")[2]), event)
        elif name in ("/define", "/schema", "/cypher"):
            begun, owners = re.split(r"\W", rest)[-1], self.graph_index.catalog.owners.values()
            names = dict.fromkeys(word for owner in owners for word in (owner.name, *owner.properties))
            for word in names if len(begun) > 1 else ():
                if word.lower().startswith(begun.lower()) and word != begun:
                    yield Completion(word, -len(begun))
        else:
            for found in completions(self.graph_index, rest if name.startswith("/") else text):
                yield Completion(found.text, -found.replaces, display_meta=found.about)
