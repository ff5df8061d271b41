"""Cutting a session short. The synchronous driver has no public way to, so this file alone uses its internals."""

import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from qa_agent.graph.faults import DRIVER_ERRORS, QueryTimeout

GRACE_SECONDS = 2.0


@contextmanager
def supervised(session: Any, seconds: float | None) -> Iterator[None]:
    """Close the session afterwards. Ctrl-C or the deadline drops its connection, which ends the query on the server.

    The server's own limit comes first, but it cannot interrupt one long expression, nor speak for a dead network.
    """
    expired = threading.Event()

    def expire() -> None:
        expired.set()
        with suppress(AttributeError, OSError):
            session._connection.socket._socket.shutdown(socket.SHUT_RDWR)

    timer = threading.Timer((seconds or 0) + GRACE_SECONDS, expire)
    timer.daemon = True
    try:
        if seconds:
            timer.start()
        yield
    except BaseException as error:
        if not isinstance(error, DRIVER_ERRORS):
            session._handle_cancellation()  # A polite rollback would wait for the running query.
        if expired.is_set() and isinstance(error, Exception):
            raise QueryTimeout(seconds) from None
        raise
    finally:
        timer.cancel()
        with suppress(*DRIVER_ERRORS):
            session.close()


def begin_with_first_query(session: Any, seconds: float | None) -> Any:
    """A transaction whose BEGIN travels with its first query, which saves a round trip."""
    with session._pipelined_begin:
        return session.begin_transaction(timeout=seconds)


def address_of(driver: Any) -> str:
    address = driver._pool.address
    return f"{'neo4j' if hasattr(driver._pool, 'routing_tables') else 'bolt'}://{address}"
