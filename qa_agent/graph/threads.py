"""Work on a graph, from a coroutine."""

import asyncio
from collections.abc import Callable
from typing import TypeVar

from qa_agent.graph.sessions import Cancellation

T = TypeVar("T")


async def in_thread(work: Callable[[], T]) -> T:
    """Does the work in a thread. If the awaiting task is cancelled, the work's query ends on the server."""
    cancellation = Cancellation()
    try:
        with cancellation.scope():
            return await asyncio.to_thread(work)
    except asyncio.CancelledError:
        cancellation.cancel()
        raise
