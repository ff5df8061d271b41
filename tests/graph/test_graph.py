import logging
import signal
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import neo4j
import pytest

from qa_agent.errors import QaError, Refused, UsageError
from qa_agent.graph import (
    Cancellation,
    Graph,
    QueryCancelled,
    QueryError,
    QueryTimeout,
    Rows,
    open_bank,
    open_graph,
    sessions,
)
from qa_agent.server import Managed
from qa_agent.settings import Settings

RUNAWAY = "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN count(*) AS runaway"


@pytest.fixture
def own(scratch, settings_for, home):
    """The scratch server, as a user's own."""
    if settings_for("scratch").uri:
        return settings_for("scratch")
    _, login = Managed.named(home, "scratch").start()
    return Settings(uri=login.uri, password=login.password, home=home)


def runaways(graph):
    rows = graph.read("SHOW TRANSACTIONS YIELD currentQuery RETURN currentQuery").rows
    return sum(query == RUNAWAY for (query,) in rows)


@contextmanager
def listener(answer):
    """A loopback port that gives each connection these bytes."""

    def serve():
        try:
            while True:
                with server.accept()[0] as client:
                    client.recv(1000)
                    client.sendall(answer)
        except OSError:
            return

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve, daemon=True).start()
        yield server.getsockname()[1]


def test_a_cut_is_reported_and_only_a_cut(scratch):
    three = "UNWIND range(1, $n) AS i RETURN i"
    assert scratch.read(three, {"n": 3}, limit=3) == Rows(["i"], [[1], [2], [3]], False)
    assert scratch.read(three, {"n": 3}, limit=2) == Rows(["i"], [[1], [2]], True)
    assert scratch.read(three, {"n": 0}) == Rows(["i"], [], False)
    assert scratch.read(RUNAWAY.replace("count(*)", "a"), limit=1).truncated
    assert sum(i for (i,) in scratch.stream(three, {"n": 2500})) == 2500 * 2501 // 2


def test_a_read_cannot_write(scratch):
    for read in (scratch.read, lambda cypher: list(scratch.stream(cypher))):
        with pytest.raises(Refused):
            read("CREATE (:X)")
    assert scratch.read("MATCH (n) RETURN n").rows == []


def test_a_transaction_is_all_or_nothing_and_moves_the_fingerprint(scratch):
    scratch.write("CREATE (n:Lost) DELETE n")  # A new label's name is committed on its own.
    before = scratch.fingerprint()
    with pytest.raises(QueryError, match="by zero"), scratch.transaction() as transaction:
        transaction.run("CREATE (:Lost)")
        transaction.run("RETURN 1 / 0")
    with pytest.raises(KeyError), scratch.transaction() as transaction:
        transaction.run("CREATE (:Lost)")
        raise KeyError
    assert scratch.fingerprint() == before
    scratch.write("CREATE (:Kept)")
    assert scratch.read("MATCH (n) RETURN labels(n)").rows == [[["Kept"]]]
    assert scratch.fingerprint() != before


@pytest.mark.parametrize("value", [2**70, "\ud800", object()])
def test_a_value_that_cannot_be_sent_leaves_the_graph_usable(scratch, value):
    with pytest.raises(QueryError, match="cannot take"):
        scratch.read("RETURN $v", {"v": value})
    assert scratch.read("RETURN 1").rows == [[1]]


@pytest.mark.parametrize("grace", [60, -29.5], ids=["server limit", "client deadline"])
def test_a_runaway_query_is_stopped_on_the_server(scratch, monkeypatch, eventually, grace):
    with monkeypatch.context() as patch, pytest.raises(QueryTimeout):
        patch.setattr(sessions, "GRACE_SECONDS", grace)
        scratch.read(RUNAWAY, timeout=0.3 if grace > 0 else 30)
    assert eventually(lambda: not runaways(scratch))


def test_ctrl_c_stops_the_query_and_not_the_graph(scratch, eventually):
    def interrupt():
        eventually(lambda: runaways(scratch))
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        scratch.read(RUNAWAY, timeout=90)
    signal.signal(signal.SIGINT, previous)
    assert eventually(lambda: not runaways(scratch))


def test_another_thread_cancels_the_queries_in_a_scope_and_no_others(scratch, eventually):
    cancellation = Cancellation()

    def read(cypher):
        with cancellation.scope():
            return scratch.read(cypher, timeout=90)

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(read, RUNAWAY)
        assert eventually(lambda: runaways(scratch))
        cancellation.cancel()
        assert isinstance(running.exception(timeout=30), QueryCancelled)
    assert eventually(lambda: not runaways(scratch))
    with pytest.raises(QueryCancelled):
        read("RETURN 1")


def test_a_routed_read_waits_for_the_fingerprints_bookmark(own, caplog):
    with open_graph(replace(own, uri=own.uri.replace("bolt", "neo4j"))) as routed:
        routed.fingerprint()
        with neo4j.GraphDatabase.driver(own.uri, auth=("neo4j", own.password)) as driver, driver.session() as session:
            session.run("RETURN 1").consume()
            [bookmark] = session.last_bookmarks().raw_values
        with caplog.at_level(logging.DEBUG, "neo4j.io"):
            routed.read("RETURN 1")
    [begin] = [message for message in caplog.messages if "C: BEGIN" in message]
    assert bookmark in begin


def test_threads_share_a_graph(scratch):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: scratch.read("RETURN $n", {"n": n}).rows[0][0], range(64))) == list(range(64))


def test_routing_with_read_access(own):
    with open_graph(replace(own, uri=own.uri.replace("bolt", "neo4j"))) as routed, open_graph(own) as direct:
        routed.write("CREATE (:X)")
        assert routed.read("MATCH (n) RETURN count(n)").rows == [[1]]
        assert (routed.key, routed.fingerprint()) == (direct.key, direct.fingerprint())
        with pytest.raises(Refused):
            routed.read("CREATE (:X)")


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_a_callers_driver_stays_open(own, scheme):
    with neo4j.GraphDatabase.driver(own.uri.replace("bolt", scheme), auth=("neo4j", own.password)) as driver:
        with Graph(driver) as graph:
            assert graph.read("RETURN 1").rows == [[1]] and graph.host in own.uri
        assert driver.execute_query("RETURN 2").records[0][0] == 2


def test_a_bank_of_the_users_own(own, tmp_path):
    with open_bank(Settings(bank_uri=own.uri, bank_password=own.password, home=tmp_path)) as bank:
        assert bank.read("RETURN 1").rows == [[1]]
    assert not list(tmp_path.iterdir())


def failure(settings):
    with pytest.raises(QaError) as caught, open_graph(settings) as graph:
        graph.read("RETURN 1")
    assert "\n" not in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_wrong_settings_for_a_live_server(own, scheme):
    own = replace(own, uri=own.uri.replace("bolt", scheme))
    assert "NEO4J_DATABASE" in failure(replace(own, database="absent"))
    assert "NEO4J_PASSWORD" in failure(replace(own, username=f"nobody-{scheme}"))
    assert "NEO4J_PASSWORD" in failure(replace(own, password=None))
    assert "drop +s" in failure(replace(own, uri=own.uri.replace("://", "+ssc://")))


@pytest.mark.parametrize("scheme", ["bolt", "neo4j"])
def test_addresses_with_no_neo4j(scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        assert "Nothing answers" in failure(Settings(uri=f"{scheme}://127.0.0.1:{closed.getsockname()[1]}"))
    with listener(b"HTTP/1.1 400 Bad Request\r\n\r\n") as port:
        assert "speaks HTTP" in failure(Settings(uri=f"{scheme}://127.0.0.1:{port}"))
    with listener(b"SSH-2.0-x\r\n") as port:
        assert "NEO4J_URI" in failure(Settings(uri=f"{scheme}://127.0.0.1:{port}"))
    assert "not found" in failure(Settings(uri=f"{scheme}://absent.invalid"))


@pytest.mark.parametrize("uri", ["http://host:7474", "bolt://", "bolt://host:port", "bolt://host/db", "bolt://a..b"])
def test_an_address_that_is_none(uri):
    with pytest.raises(UsageError, match="should look like"):
        open_graph(Settings(uri=uri))


def test_each_database_and_user_has_its_own_key():
    def key(**settings):
        with open_graph(Settings(**{"uri": "bolt://host"} | settings)) as graph:
            return graph.key

    assert key() == key(uri="neo4j+s://HOST:7687", password="other")
    assert len({key(), key(database="a"), key(username="a"), key(uri="bolt://host:1")}) == 4
