"""Cutting a query short: by Ctrl-C, at its deadline, or from another thread.

The synchronous driver has no public way to, so this file uses two of its internals. pyproject.toml caps the driver's
version, and tests/graph/test_graph.py stops a real query in each of the three ways.
"""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

import neo4j

from qa_agent.graph.faults import DRIVER_ERRORS, QueryCancelled, QueryTimeout

GRACE_SECONDS = 2.0


class Cancellation:
    """Lets one thread stop the queries of another, and no others.

    The working thread runs its queries inside `with cancellation.scope():`. Once any thread has called `cancel`, the
    query that is running there ends on the server, and it and every later one raise QueryCancelled.
    """

    def __init__(self) -> None:
        self.cancelled = False
        self._sessions: set[neo4j.Session] = set()

    @contextmanager
    def scope(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)

    def cancel(self) -> None:
        self.cancelled = True
        for session in self._sessions.copy():
            _drop_connection(session)


_current: ContextVar[Cancellation | None] = ContextVar("cancellation", default=None)


def raise_if_cancelled() -> None:
    cancellation = _current.get()
    if cancellation and cancellation.cancelled:
        raise QueryCancelled


@contextmanager
def supervised(session: neo4j.Session, seconds: float | None) -> Iterator[None]:
    """Close the session afterwards. Dropping its connection before then ends its query on the server.

    The server's own limit comes first, but it cannot interrupt one long expression, nor speak for a dead network.
    """
    cancellation = _current.get() or Cancellation()
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        _drop_connection(session)

    timer = threading.Timer((seconds or 0) + GRACE_SECONDS, expire)
    timer.daemon = True
    try:
        cancellation._sessions.add(session)
        raise_if_cancelled()
        if seconds:
            timer.start()
        yield
    except BaseException as error:
        if not isinstance(error, DRIVER_ERRORS):
            session._handle_cancellation()  # A polite rollback would wait for the running query.
        if isinstance(error, Exception) and cancellation.cancelled:
            raise QueryCancelled from None
        if isinstance(error, Exception) and expired.is_set():
            raise QueryTimeout(seconds) from None
        raise
    finally:
        timer.cancel()
        cancellation._sessions.discard(session)
        with suppress(*DRIVER_ERRORS):
            session.close()


def _drop_connection(session: Any) -> None:
    with suppress(AttributeError, OSError):  # It may have no connection yet, or no longer.
        session._connection.socket._socket.shutdown(socket.SHUT_RDWR)
