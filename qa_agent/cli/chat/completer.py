"""Completes commands, file names, stored names and schema words."""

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
        from qa_agent.desk.commands import COMMANDS
        from qa_agent.desk.completions import line_completions

        text = document.text_before_cursor.lstrip()
        name, space, rest = text.partition(" ")
        if space and name in COMMANDS and "FILE" in COMMANDS[name].usage and event.completion_requested:
            yield from PathCompleter(expanduser=True).get_completions(Document(rest.rpartition(" ")[2]), event)
        for found in line_completions(self.graph_index, text):
            yield Completion(found.text, -found.replaces, display_meta=found.about)
