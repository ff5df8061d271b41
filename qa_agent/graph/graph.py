"""A connection to one database."""

import hashlib
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any, Self, TypeVar
from urllib.parse import urlsplit

import neo4j

from qa_agent.graph.faults import DRIVER_ERRORS, LOST, Place, QueryError, QueryTimeout, translate
from qa_agent.graph.parameters import sendable
from qa_agent.graph.sessions import raise_if_cancelled, supervised

Parameters = Mapping[str, Any] | None
T = TypeVar("T")
PATIENCE_SECONDS = 60.0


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
        self._place = place or Place(_address_of(driver))
        self._pooled = not owned
        self._bookmarks = self._new_bookmarks()
        self.database, self.timeout = database, timeout
        self.host = urlsplit(self._place.address).netloc
        self.name = f"{self.host}/{database}" if database else self.host
        self.key = _key(self.host, database, username)

    @cached_property
    def login_key(self) -> str:
        """A key for what this login sees. A caller's driver does not tell its login, so the server is asked."""
        if self._owned:
            return self.key
        users, _ = self._current_user()
        [[database]] = self.read_piece("CALL db.info() YIELD name RETURN name")
        return _key(self.host, database, users[0][0] if users else None)

    def read(
        self, cypher: str, parameters: Parameters = None, *, limit: int | None = None, timeout: float | None = None
    ) -> Rows:
        """At most `limit` rows (None: all), within `timeout` seconds (None: the graph's limit; 0: no limit)."""

        def work(transaction: neo4j.Transaction) -> Rows:
            return _rows(_run(transaction, cypher, sendable(parameters)), limit)

        return self._reading(work, timeout, fetch_size=-1 if limit is None else limit + 1)

    def read_piece(
        self, cypher: str, parameters: Parameters = None, patience: float = PATIENCE_SECONDS
    ) -> list[list[Any]]:
        """One step of a long job, under whatever time limit the server's owner has set.

        If it runs past that limit, it is tried again for up to `patience` seconds.
        """

        def once() -> list[list[Any]]:
            with self._session(self._current(), neo4j.READ_ACCESS, None, fetch_size=-1) as session:
                return list(map(_values, _run(session, cypher, parameters)))

        return self._within_owners_limit(once, patience)

    def explain(self, cypher: str, parameters: Parameters = None) -> neo4j.ResultSummary:
        """The query's type, plan and warnings. It is not run."""
        return self._reading(
            lambda transaction: _run(transaction, f"EXPLAIN {cypher}", sendable(parameters)).consume(),
            None,
            notifications_min_severity="WARNING",
        )

    def fingerprint(self) -> str:
        """Changes with every committed write and every change in what the login may see, and with no read."""
        _, bookmarks = self._with_bookmark("RETURN 1", self.database)
        users, system_bookmarks = self._current_user()
        state = " ".join([*bookmarks, *map(repr, users), *system_bookmarks])
        return hashlib.sha256(state.encode()).hexdigest()[:24]

    def stream(self, cypher: str, parameters: Parameters = None) -> Iterator[list[Any]]:
        """Rows as they arrive, with no time limit."""
        with self._begun(neo4j.READ_ACCESS) as transaction:
            yield from map(_values, _run(transaction, cypher, parameters))

    def write(self, cypher: str, parameters: Parameters = None) -> Rows:
        with self.transaction() as transaction:
            return transaction.write(cypher, parameters)

    @contextmanager
    def transaction(self, write: bool = True, timeout: float = 0) -> Iterator[Transaction]:
        """Commits if the block ends well. Never repeated, because a write that seems lost may have been stored."""
        with self._begun(neo4j.WRITE_ACCESS if write else neo4j.READ_ACCESS, timeout) as transaction:
            statements = Transaction(transaction, lambda: self._translated(timeout))
            yield statements
            if not statements.rolled_back:
                transaction.commit()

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

    def _current_user(self) -> tuple[list[list[Any]], list[str]]:
        """The login with its roles, and the system database's bookmark, which every GRANT or DENY moves."""
        try:
            return self._with_bookmark("SHOW CURRENT USER YIELD user, roles, home", "system")
        except QueryError:  # A server that takes no logins need not know the command.
            return [], []

    def _with_bookmark(self, cypher: str, database: str | None) -> tuple[list[list[Any]], list[str]]:
        def once() -> tuple[list[list[Any]], list[str]]:
            # An auto-commit query takes one round trip, where an explicit transaction takes three.
            with self._session(self._current(), neo4j.READ_ACCESS, self.timeout, database=database) as session:
                return list(map(_values, session.run(cypher))), sorted(session.last_bookmarks().raw_values)

        return self._within_owners_limit(once, PATIENCE_SECONDS)

    def _within_owners_limit(self, attempt: Callable[[], T], patience: float) -> T:
        """A server that has just started can spend a short time limit on planning alone, but only at first."""
        deadline = time.monotonic() + patience
        while True:
            try:
                with self._translated(None):
                    return self._twice(attempt)
            except QueryTimeout as timeout:
                is_our_own_deadline = timeout.__cause__ is None
                if is_our_own_deadline or time.monotonic() >= deadline:
                    raise

    def _new_bookmarks(self) -> neo4j.api.BookmarkManager | None:
        """In a cluster, they make each member catch up with our last write or fingerprint before it answers."""
        is_routed = self._place.address.startswith("neo4j")
        return neo4j.GraphDatabase.bookmark_manager() if is_routed else None

    def _current(self) -> neo4j.Driver:
        return self._driver

    def _recover(self, error: Exception) -> bool:
        """Whether a second attempt may succeed. After a restart, the pooled connections are dead but new ones work."""
        # A database that was restored from a backup never reaches the bookmarks of its former self.
        self._bookmarks = self._new_bookmarks()
        if (getattr(error, "code", None) or "").endswith("BookmarkTimeout"):
            return True
        return isinstance(error, LOST) and self._pooled

    def _reading(self, work: Callable[[neo4j.Transaction], T], timeout: float | None, **options: Any) -> T:
        seconds = self.timeout if timeout is None else timeout

        def once() -> T:
            with self._session(self._current(), neo4j.READ_ACCESS, seconds, **options) as session:
                return work(session.begin_transaction(timeout=seconds))

        with self._translated(seconds):
            return self._twice(once)

    @contextmanager
    def _begun(self, mode: str, seconds: float = 0) -> Iterator[neo4j.Transaction]:
        def begin() -> tuple[ExitStack, neo4j.Transaction]:
            with ExitStack() as stack:
                session = stack.enter_context(self._session(self._current(), mode, seconds))
                transaction = session.begin_transaction(timeout=seconds)
                return stack.pop_all(), transaction

        with self._translated(seconds):
            stack, transaction = self._twice(begin)
            with stack:
                yield transaction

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
        options.setdefault("database", self.database)
        if options["database"] == self.database:  # The system database's bookmark would take the place of ours.
            options["bookmark_manager"] = self._bookmarks
        session = driver.session(default_access_mode=mode, **options)
        with supervised(session, seconds):
            yield session
        self._pooled = True

    @contextmanager
    def _translated(self, seconds: float | None) -> Iterator[None]:
        try:
            yield
        except DRIVER_ERRORS as error:
            raise translate(error, self._place, seconds) from error


def _key(host: str, database: str | None, username: str | None) -> str:
    identity = "\n".join((host.lower(), (database or "").lower(), username or ""))
    return "_" + hashlib.sha256(identity.encode()).hexdigest()[:16]


def _address_of(driver: Any) -> str:
    if isinstance(driver, neo4j.Neo4jDriver):
        return f"neo4j://{driver.initial_addresses[0]}"
    return f"bolt://{driver.address}"


def _run(runner: Any, cypher: str, parameters: Parameters) -> neo4j.Result:
    raise_if_cancelled()  # A cancellation that came while the session was still connecting had nothing to drop.
    try:
        return runner.run(cypher, dict(parameters or {}))
    except (OverflowError, ValueError, TypeError) as error:
        raise QueryError(f"The query holds a value that Neo4j cannot take: {str(error)[:200]}.") from error


def _values(record: neo4j.Record) -> list[Any]:
    return list(record)


def _rows(result: neo4j.Result, limit: int | None) -> Rows:
    rows = list(map(_values, islice(result, None if limit is None else limit + 1)))
    return Rows(list(result.keys()), rows[:limit], limit is not None and len(rows) > limit)
