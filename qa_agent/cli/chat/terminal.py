"""The chat on a terminal. The prompt comes first; the graph is opened, indexed and warmed behind it."""

import asyncio
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.auto_suggest import AutoSuggestFromHistory
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.styles import Style

from qa_agent import progress
from qa_agent.cli.chat.completer import ChatCompleter
from qa_agent.doctor.disk import history_file
from qa_agent.errors import QaError
from qa_agent.files import private_folder
from qa_agent.settings import Settings
from qa_agent.text import printable

if TYPE_CHECKING:
    from qa_agent.cli.chat.session import Session

_STYLE = Style.from_dict({"prompt": "bold ansicyan", "bottom-toolbar": "noreverse ansibrightblack"})


class Status(progress.Reporter):
    """Keeps word of slow work for the toolbar and the spinner, where printing it would break into the prompt."""

    def __init__(self) -> None:
        self.now = ""
        self._waiting: list[str] = []

    def tell(self, message: str) -> None:
        self._waiting.append(printable(message))

    @contextmanager
    def bar(self, title: str, total: int | None) -> Iterator[progress.Advance]:
        self.now = f"{printable(title)}..."
        yield lambda amount: None

    def take(self) -> list[str]:
        """The messages that wait to be printed."""
        messages, self._waiting, self.now = self._waiting, [], ""
        return messages


class Terminal:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._status, self._completer = settings, Status(), ChatCompleter()
        self._session: Future[Session] = Future()
        self._examples: list[str] = []
        self._opener = threading.Thread(target=self._open, daemon=True)
        self._greeted = False
        self._prompt: PromptSession[str] = PromptSession(
            [("class:prompt", "> ")],
            history=_history(settings),
            auto_suggest=AutoSuggestFromHistory(),
            completer=self._completer,
            complete_in_thread=True,
            reserve_space_for_menu=5,
            bottom_toolbar=self._toolbar,
            refresh_interval=0.5,
            style=_STYLE,
        )

    def run(self) -> int:
        print("Ask in plain English. /help lists the commands, and Ctrl-D leaves.")
        with progress.reported_by(self._status), suppress(EOFError):
            while self._take_turn():
                pass
        if self._session.done() and not self._session.exception():
            self._session.result().assistant.close()
        return 0

    def _take_turn(self) -> bool:
        """Whether the chat goes on. A pasted block is taken line by line, unless it is one Cypher query."""
        try:
            text = self._prompt.prompt(pre_run=self._behind_prompt).strip()
        except KeyboardInterrupt:
            return True
        if not text and self._session.done() and not self._session.exception():
            text = self._session.result().default_line()
        lines = [text] if text.startswith("/cypher ") else text.splitlines()
        try:
            for line in filter(None, map(str.strip, lines)):
                if not self._session.done() and line.lower().lstrip("/") in ("quit", "exit"):
                    return False
                session, self._greeted = self._ready(), True
                if line != text:
                    print(f"> {printable(line)}")
                session.handle(line)
                if session.finished:
                    return False
                if line.startswith(("/define", "/remember")):
                    with suppress(QaError):
                        self._completer.graph_index = session.assistant.graph_index
        except KeyboardInterrupt:
            print("\rStopped.\n", file=sys.stderr)
        return True

    def _behind_prompt(self) -> None:
        if not self._greeted:
            self._prompt.app.create_background_task(self._greet())

    async def _greet(self) -> None:
        """A graph that cannot be opened ends the chat, since no line typed here could mend that."""
        self._start()
        while self._opener.is_alive():
            await asyncio.sleep(0.05)
        if error := self._session.exception():
            self._prompt.app.exit(exception=error)
            return
        self._greeted = True
        lines = self._status.take()
        if self._examples:
            lines += ["Try:", *(f"  {example}" for example in self._examples)]
        await run_in_terminal(lambda: print(printable("\n".join([*lines, ""]))))

    def _start(self) -> None:
        if self._opener.ident is None:
            self._opener.start()

    def _open(self) -> None:
        try:
            from qa_agent.assistant import Assistant
            from qa_agent.cli.chat.session import Session
            from qa_agent.cli.render import new_console
            from qa_agent.overviews.suggestions import suggestions

            assistant = Assistant(self._settings)
            self._completer.graph_index = assistant.graph_index
            self._session.set_result(Session(assistant, new_console(), new_console(), self._busy))
            self._examples = suggestions(assistant.runner())
        except BaseException as error:
            if not self._session.done():  # The chat can do without examples.
                self._session.set_exception(error)

    def _ready(self) -> "Session":
        self._start()
        if not self._session.done():
            with self._busy():
                self._session.result()
        return self._session.result()

    @contextmanager
    def _busy(self) -> Iterator[None]:
        from rich.console import Console
        from rich.live import Live
        from rich.spinner import Spinner
        from rich.text import Text

        spinner = Spinner("dots", style="cyan")

        def frame() -> Spinner:
            spinner.text = Text(f"{self._status.now or 'Working...'} Ctrl-C stops it.", "dim")
            return spinner

        try:
            with Live(
                console=Console(), get_renderable=frame, transient=True, refresh_per_second=10, redirect_stderr=False
            ):
                yield
        finally:
            for line in self._status.take():
                print(line, file=sys.stderr)

    def _toolbar(self) -> str:
        settings = self._settings
        parts = [settings.graph or settings.uri or "", f"model: {settings.model}" if settings.model else "no model"]
        parts.append("/help" if self._session.done() else self._status.now or "Opening the graph...")
        return printable("  ·  ".join(parts))


def _history(settings: Settings) -> History:
    path = history_file(settings)
    try:
        private_folder(path.parent)
        path.touch(mode=0o600)
    except OSError:
        return InMemoryHistory()
    return FileHistory(path)
