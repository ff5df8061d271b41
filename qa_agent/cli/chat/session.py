"""Takes a typed line, does it, and shows what came of it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from rich.console import Console

from qa_agent.assistant import Assistant
from qa_agent.cli.chat.commands import dispatch
from qa_agent.cli.chat.views import View
from qa_agent.cli.main import explained
from qa_agent.desk.conversation import Conversation
from qa_agent.errors import QaError


class Session:
    """`busy` surrounds the work on a line. Results go to `out`, and declines and failures to `err`."""

    def __init__(
        self,
        assistant: Assistant,
        out: Console,
        err: Console,
        busy: Callable[[], AbstractContextManager[object]] = nullcontext,
    ) -> None:
        self.assistant, self.conversation = assistant, Conversation(assistant)
        self.view, self._busy = View(out, err), busy
        self.written: set[Path] = set()
        self.finished = False

    def default_line(self) -> str:
        """What Enter alone says: the first of the choices on screen, if there are any."""
        answers = self.conversation.answers
        return "1" if answers and answers[-1].choices else ""

    def handle(self, line: str) -> int:
        """The status of a failure, or 0. The chat goes on either way."""
        try:
            with self._busy():
                result = dispatch(self, line)
        except Exception as error:  # Whatever went wrong, the record must outlive it.
            self.view.warn(_message_for(error))
            return error.exit_status if isinstance(error, QaError) else 1
        self.view.show(result)
        return 0


def _message_for(error: Exception) -> str:
    if isinstance(error, QaError):
        return str(error)
    if message := explained(error):
        return message
    return f"A fault in qa-agent stopped that ({type(error).__name__}: {error}). Reword it; the chat so far is intact."
