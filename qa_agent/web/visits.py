"""One browser tab's conversation, with the work that is running for it."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from qa_agent import progress
from qa_agent.desk.conversation import STOPPED, Conversation
from qa_agent.errors import Refused
from qa_agent.execution import Answer
from qa_agent.graph.sessions import raise_if_cancelled
from qa_agent.graph.threads import in_thread
from qa_agent.web.graphs import Graphs
from qa_agent.web.uploads import Upload

T = TypeVar("T")
MOST_TURNS = 500
MOST_TASKS = 8

_visit: ContextVar["Visit | None"] = ContextVar("visit", default=None)


class Progress(NamedTuple):
    now: str = ""
    share_done: float | None = None


class Stopped(Refused):
    def __init__(self) -> None:
        super().__init__(STOPPED)


class Visit:
    """Its methods are called on the event loop, and do their work in threads. A file can be loaded before `open`."""

    conversation: Conversation

    def __init__(self, graph: str, read_only: bool) -> None:
        self.graph, self.read_only = graph, read_only
        self.is_open = False
        self.progress = Progress()
        self.upload: Upload | None = None
        self._tasks: set[asyncio.Task[object]] = set()
        self._changing = asyncio.Lock()

    async def open(self, graphs: Graphs) -> None:
        """Starts the conversation. That may have to build or start the graph."""
        if not self.is_open:
            assistant = await self.run(lambda: graphs.open(self.graph))
            if not self.is_open:  # Another request may have done so meanwhile.
                self.conversation = Conversation(assistant, is_guest=True, read_only=self.read_only)
                self.is_open = True

    def answer_at(self, place: int) -> Answer:
        log = self.conversation.log
        if not 0 <= place < len(log) or not log[place].answered:
            raise Refused("This conversation has no such answer. Reload the page.")
        return log[place]

    async def run(self, work: Callable[[], T]) -> T:
        """Work that leaves the conversation as it is. `stop` ends it."""
        if len(self._tasks) >= MOST_TASKS:
            raise Refused("Too much is running at once. Wait for it, or stop it.")
        _visit.set(self)
        task = asyncio.create_task(in_thread(work))
        self._tasks.add(task)
        try:
            await asyncio.wait([task])
        finally:
            task.cancel()
            self._tasks.discard(task)
            self.progress = Progress()
        if task.cancelled():
            raise Stopped
        return task.result()

    async def change(self, work: Callable[[Conversation], T], question: str = "") -> T:
        """The work is given a copy. So a stop takes effect at once, even if its thread still waits for a model."""
        if self._changing.locked():
            raise Refused("The last question is still running. Wait for it, or stop it.")
        if question and len(self.conversation.log) >= MOST_TURNS:
            raise Refused(f"This conversation has {MOST_TURNS} turns. Download what you need, and start a new one.")
        async with self._changing:
            draft = self.conversation.copy()
            try:
                return await self.run(lambda: work(draft))
            except Stopped:
                draft = self.conversation
                if question:
                    draft.record_stop(question)
                raise
            finally:
                self.conversation = draft

    def stop(self) -> None:
        for task in self._tasks:
            task.cancel()


class VisitReporter(progress.Reporter):
    """Sends word of slow work to the visit that caused it, and the rest to the owner's terminal."""

    def tell(self, message: str) -> None:
        if visit := _visit.get():
            # Notes can name files on the server. What is being done now ends in dots, and names none.
            if message.endswith("..."):
                visit.progress = Progress(message)
        else:
            super().tell(message)

    @contextmanager
    def bar(self, title: str, total: int | None) -> Iterator[progress.Advance]:
        """Each step is also a place to stop, so that a load that was stopped replaces nothing."""
        done = 0

        def advance(amount: int) -> None:
            nonlocal done
            done += amount
            if total and (visit := _visit.get()):
                visit.progress = Progress(f"{title}...", min(done / total, 1))

        raise_if_cancelled()
        self.tell(f"{title}...")
        yield advance
        raise_if_cancelled()
