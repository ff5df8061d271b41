"""Takes a typed line, does it, and shows what came of it."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from rich.console import Console

from qa_agent.assistant import Assistant
from qa_agent.cli.chat.views import Page, Shown, View, chain_view, help_view
from qa_agent.cli.search_view import lines
from qa_agent.desk.commands import Chain, Control, Examples, FileRequest, Listing, Outcome, WentBack, dispatch
from qa_agent.desk.conversation import Conversation
from qa_agent.desk.pictures import mermaid
from qa_agent.desk.subgraph import Picture
from qa_agent.errors import QaError, Refused, message_in_chat
from qa_agent.search.results import Found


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
                result = self._for_the_screen(dispatch(self.conversation, line))
        except Exception as error:  # Whatever went wrong, the record must outlive it.
            self.view.warn(message_in_chat(error))
            return error.exit_status if isinstance(error, QaError) else 1
        self.view.show(result)
        return 0

    def _for_the_screen(self, outcome: Outcome) -> Shown:
        match outcome:
            case Chain(exchanges):
                return chain_view(exchanges)
            case Listing(text):
                return text
            case Examples(questions):
                return "\n".join(questions)
            case WentBack(answer):
                return Page(answer, 0, f"Back at: {answer.question}")
            case Picture():
                return mermaid(outcome).rstrip()
            case Found():
                return "\n".join(filter(None, [*lines(outcome), outcome.message]))
            case FileRequest():
                return self._write(outcome)
            case Control.HELP:
                return help_view()
            case Control.MORE:
                return self.view.next_page()
            case Control.QUIT:
                self.finished = True
                return None
        return outcome

    def _write(self, request: FileRequest) -> str:
        """A file that this chat did not write is somebody's work."""
        name = request.name
        path = Path(name).expanduser() if name.startswith(("~/", "~\\")) else Path(name)
        if path.is_file() and path.resolve() not in self.written and not request.may_replace:
            raise Refused(f"{path} is already there. Choose another name, or add --replace.")
        told = request.write(path)
        self.written.add(path.resolve())
        return told
