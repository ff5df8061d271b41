"""A connection to one database."""

import hashlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from itertools import islice
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import neo4j

from qa_agent.graph.faults import DRIVER_ERRORS, LOST, Place, QueryError, translate
from qa_agent.graph.parameters import sendable
from qa_agent.graph.sessions import address_of, begin_with_first_query, supervised

Parameters = Mapping[str, Any] | None
T = TypeVar("T")


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[list[Any]]
    truncated: bool = False


class Transaction:
    """Statements that commit together."""

    rolled_back = False

    def __init__(self, transaction: neo4j.Transaction, translated: Callable[[], AbstractContextManager[None]]) -> None:
        self._transaction, self._translated = transaction, translated

    def run(self, cypher: str, parameters: Parameters = None) -> Rows:
        with self._translated():
            return _rows(_run(self._transaction, cypher, parameters), None)

    write = run

    def rollback(self) -> None:
        self._transaction.rollback()
        self.rolled_back = True


class Graph:
    """Safe to share between threads. A driver that the caller brings stays open unless `owned` is set."""

    def __init__(
        self,
        driver: neo4j.Driver,
        database: str | None = None,
        *,
        timeout: float = 30.0,
        username: str | None = None,
        place: Place | None = None,
        owned: bool = False,
    ) -> None:
        self._driver, self._owned = driver, owned
        self._place = place or Place(address_of(driver))
        self._pooled = not owned
        self._written: neo4j.Bookmarks | None = None
        self.database, self.timeout = database, timeout
        self.host = urlsplit(self._place.address).netloc
        self.name = f"{self.host}/{database}" if database else self.host
        identity = "\n".join((self.host.lower(), (database or "").lower(), username or ""))
        self.key = "_" + hashlib.sha256(identity.encode()).hexdigest()[:16]

    def read(
        self, cypher: str, parameters: Parameters = None, *, limit: int | None = None, timeout: float | None = None
    ) -> Rows:
        """At most `limit` rows (None: all), within `timeout` seconds (None: the graph's limit; 0: no limit)."""

        def work(_: neo4j.Session, transaction: neo4j.Transaction) -> Rows:
            return _rows(_run(transaction, cypher, sendable(parameters)), limit)

        return self._reading(work, timeout, fetch_size=-1 if limit is None else limit + 1)

    def explain(self, cypher: str, parameters: Parameters = None) -> neo4j.ResultSummary:
        """The query's type, plan and warnings. It is not run."""
        return self._reading(
            lambda _, transaction: _run(transaction, f"EXPLAIN {cypher}", sendable(parameters)).consume(),
            None,
            notifications_min_severity="WARNING",
        )

    def fingerprint(self) -> str:
        """Changes with every committed write, and with no read."""

        def work(session: neo4j.Session, transaction: neo4j.Transaction) -> str:
            transaction.run("RETURN 1").consume()
            transaction.commit()
            return " ".join(sorted(session.last_bookmarks().raw_values))

        return hashlib.sha256(self._reading(work, None).encode()).hexdigest()[:24]

    def stream(self, cypher: str, parameters: Parameters = None) -> Iterator[list[Any]]:
        """Rows as they arrive, with no time limit."""
        with self._begun(neo4j.READ_ACCESS) as (_, transaction):
            yield from map(_values, _run(transaction, cypher, parameters))

    def write(self, cypher: str, parameters: Parameters = None) -> Rows:
        with self.transaction() as transaction:
            return transaction.write(cypher, parameters)

    @contextmanager
    def transaction(self, write: bool = True, timeout: float = 0) -> Iterator[Transaction]:
        """Commits if the block ends well. Never repeated, because a write that seems lost may have been stored."""
        with self._begun(neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS, timeout) as (session, transaction):
            statements = Transaction(transaction, lambda: self._translated(timeout))
            yield statements
            if statements.rolled_back:
                return
            transaction.commit()
            if write and self._place.address.startswith("neo4j"):  # A cluster's readers must catch up with our write.
                self._written = session.last_bookmarks()

    def run_alone(self, cypher: str, parameters: Parameters = None) -> None:
        """A write that manages its own transactions, as CALL { } IN TRANSACTIONS does."""
        with self._translated(None), self._session(self._current(), neo4j.WRITE_ACCESS, None) as session:
            _run(session, cypher, parameters).consume()

    def close(self) -> None:
        if self._owned:
            self._driver.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _current(self) -> neo4j.Driver:
        return self._driver

    def _recover(self, error: Exception) -> bool:
        """Whether a second attempt may succeed. After a restart, the pooled connections are dead but new ones work."""
        self._written = None
        return isinstance(error, LOST) and self._pooled

    def _reading(
        self, work: Callable[[neo4j.Session, neo4j.Transaction], T], timeout: float | None, **options: Any
    ) -> T:
        seconds = self.timeout if timeout is None else timeout

        def once() -> T:
            with self._session(self._current(), neo4j.READ_ACCESS, seconds, **options) as session:
                return work(session, begin_with_first_query(session, seconds and max(seconds, 0.001)))

        with self._translated(seconds):
            return self._twice(once)

    @contextmanager
    def _begun(self, mode: str, seconds: float = 0) -> Iterator[tuple[neo4j.Session, neo4j.Transaction]]:
        def begin() -> tuple[ExitStack, neo4j.Session, neo4j.Transaction]:
            with ExitStack() as stack:
                session = stack.enter_context(self._session(self._current(), mode, seconds))
                transaction = session.begin_transaction(timeout=seconds)
                return stack.pop_all(), session, transaction

        with self._translated(seconds):
            stack, session, transaction = self._twice(begin)
            with stack:
                yield session, transaction

    def _twice(self, attempt: Callable[[], T]) -> T:
        try:
            return attempt()
        except (*LOST, neo4j.exceptions.AuthError, neo4j.exceptions.TransientError) as error:
            if not self._recover(error):
                raise
        return attempt()

    @contextmanager
    def _session(
        self, driver: neo4j.Driver, mode: str, seconds: float | None, **options: Any
    ) -> Iterator[neo4j.Session]:
        options.setdefault("notifications_min_severity", "OFF")
        session = driver.session(database=self.database, default_access_mode=mode, bookmarks=self._written, **options)
        with supervised(session, seconds):
            yield session
        self._pooled = True

    @contextmanager
    def _translated(self, seconds: float | None) -> Iterator[None]:
        try:
            yield
        except DRIVER_ERRORS as error:
            raise translate(error, self._place, seconds) from error


def _run(runner: Any, cypher: str, parameters: Parameters) -> neo4j.Result:
    try:
        return runner.run(cypher, dict(parameters or {}))
    except (OverflowError, ValueError, TypeError) as error:
        raise QueryError(f"The query holds a value that Neo4j cannot take: {str(error)[:200]}.") from error


def _values(record: neo4j.Record) -> list[Any]:
    return list(record)


def _rows(result: neo4j.Result, limit: int | None) -> Rows:
    rows = list(map(_values, islice(result, None if limit is None else limit + 1)))
    return Rows(list(result.keys()), rows[:limit], limit is not None and len(rows) > limit)
