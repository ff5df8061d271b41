"""Each start of a server takes seconds, so these tests share one graph, and each checks several things."""

import json
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import psutil
import pytest

from qa_agent.cli.main import main
from qa_agent.errors import QaError, Refused, UsageError
from qa_agent.graph import open_graph
from qa_agent.loading.load import load
from qa_agent.server import Managed, Store, java
from qa_agent.settings import Settings

COUNT = "MATCH (n) RETURN count(n)"


def python(code, *arguments):
    return subprocess.Popen([sys.executable, "-c", code, *map(str, arguments)], stdout=subprocess.PIPE, text=True)


@pytest.fixture(scope="module")
def raced(tmp_path_factory, neo4j_jars):
    """A new home, on which eight commands asked for the same sample at once."""
    home = tmp_path_factory.mktemp("raced") / "Zoë's home"
    code = (
        "import sys; from qa_agent.loading.samples import open_graph_or_sample as open_graph;"
        "from qa_agent.settings import Settings;"
        f"print(open_graph(Settings.load(home=sys.argv[1], graph='Shop')).read('{COUNT}').rows[0][0])"
    )
    counts = [int(command.communicate()[0]) for command in [python(code, home) for _ in range(8)]]
    managed = Managed.named(home, "shop")
    yield SimpleNamespace(settings=Settings.load(home=home, graph="shop"), managed=managed, counts=counts)
    managed.stop(patience=0)


def stores(managed):
    return list(managed.folder.glob("store-*"))


def test_eight_commands_share_one_private_server(raced):
    assert len(set(raced.counts)) == 1 and raced.counts[0] > 100
    assert len(stores(raced.managed)) == 1
    store, login = raced.managed.start()
    open_ports = [each.laddr for each in store.process().net_connections("inet") if not each.raddr]
    assert [f"bolt://{ip.removeprefix('::ffff:')}:{port}" for ip, port in open_ports] == [login.uri]
    assert not [path for path in raced.settings.home.rglob("*") if path.stat().st_mode & 0o077]
    with pytest.raises(QaError, match="refused the login"), open_graph(Settings(login.uri, password="neo4j")) as graph:
        graph.read(COUNT)


def test_a_killed_server_comes_back_with_its_data_and_stops_when_idle(raced, monkeypatch, eventually):
    with open_graph(raced.settings) as graph:
        graph.write("CREATE (:Kept)")
        server = raced.managed.store().process()
        server.parent().kill()
        server.kill()
        monkeypatch.setenv("QA_AGENT_IDLE", "1")
        assert graph.read("MATCH (n:Kept) RETURN count(n)").rows == [[1]]
        assert eventually(lambda: raced.managed.status() == "stopped")
        monkeypatch.delenv("QA_AGENT_IDLE")
        graph.write("CREATE (:Kept)")
        assert graph.read("MATCH (n:Kept) RETURN count(n)").rows == [[2]]


def test_a_server_that_lost_its_keeper_gets_another(raced, eventually):
    server = raced.managed.start()[0].process()
    keeper = server.parent()
    keeper.kill()
    assert eventually(lambda: not keeper.is_running() or keeper.status() == psutil.STATUS_ZOMBIE)
    store, _ = raced.managed.start()
    assert store.process() == server
    assert json.loads((store.folder / "running.json").read_text())["keeper"][0] != keeper.pid


def test_the_old_graph_stays_until_the_new_one_is_whole(raced, tmp_path, eventually):
    path, managed = tmp_path / "new.cypher", raced.managed
    with open_graph(raced.settings) as graph:
        before = graph.fingerprint()
        path.write_text("CREATE (); UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN count(*)")
        arguments = "load", path, "--graph", "shop", "--home", raced.settings.home
        with python("from qa_agent.cli.main import main; main()", *arguments) as command:
            assert eventually(lambda: sum(Store(folder).has_started() for folder in stores(managed)) == 2)
            command.kill()
        assert eventually(lambda: len(stores(managed)) == 1)
        assert graph.fingerprint() == before

        path.write_text("CREATE (), ()")
        assert load(tmp_path, "shop", raced.settings) == (2, 0)
        assert graph.read(COUNT).rows == [[2]] and graph.fingerprint() != before
        assert len(stores(managed)) == 2 and not managed.previous().process()


def test_a_full_disk_keeps_the_old_graph(raced, tmp_path, monkeypatch):
    before = raced.managed.store()
    monkeypatch.setattr(psutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    (tmp_path / "new.cypher").write_text("CREATE ()")
    with pytest.raises(QaError, match="is full"):
        load(tmp_path, "shop", raced.settings)
    assert raced.managed.store() == before and len(stores(raced.managed)) <= 2


def test_status_and_stop(raced, capsys, monkeypatch):
    monkeypatch.setattr("qa_agent.progress.shown", False)
    server = raced.managed.start()[0].process()
    for action, told in (("status", "shop: running at bolt://127.0.0.1:"), ("stop", "shop: stopped")):
        assert main(["server", action, "--home", str(raced.settings.home)]) == 0
        assert capsys.readouterr().out.startswith(told)
    assert not server.is_running() or server.status() == psutil.STATUS_ZOMBIE


def test_a_users_database_with_its_own_name_restarts_as_read_only(tmp_path, eventually):
    store = Store(tmp_path)
    store.note(port=store.configure())
    settings = Settings(store.login().uri, password=store.login().password)

    def start(setting):
        with (tmp_path / "neo4j.conf").open("a") as file:
            print(setting, file=file)
        server = java.launch(tmp_path)
        assert eventually(store.has_started)
        return server

    server = start("initial.dbms.default_database=sales")
    routed = replace(settings, uri=settings.uri.replace("bolt", "neo4j"))
    try:
        with open_graph(settings) as a, open_graph(routed) as b, open_graph(settings) as c, open_graph(routed) as d:
            for graph in (a, b, c, d):
                graph.write("CREATE ()")
            server.kill()
            server.wait()
            for graph in (a, b):  # The other two do not notice that it was away.
                with pytest.raises(QaError, match="Nothing answers"):
                    graph.read(COUNT)
            server = start("server.databases.default_to_read_only=true")
            for graph in (a, b, c, d):
                assert graph.read(COUNT).rows == [[4]] and graph.fingerprint()
                with pytest.raises(Refused, match="Nothing was changed"):
                    graph.write("CREATE ()")
    finally:
        server.kill()
        server.wait()


@pytest.mark.parametrize(
    ("name", "told"), [("nonesuch", "Known: .*films"), ("../up", "cannot name"), ("_bank", "cannot")]
)
def test_a_name_that_is_no_graph(tmp_path, name, told):
    with pytest.raises(UsageError, match=told):
        open_graph(Settings(graph=name, home=tmp_path))


@pytest.mark.parametrize(("record", "told"), [('{"format": 99}', "another version"), ('{"for', "damaged")])
def test_an_unreadable_record_costs_no_data(tmp_path, record, told):
    managed = Managed.named(tmp_path, "mine")
    (managed.folder / "store-1").mkdir(parents=True)
    (managed.folder / "graph.json").write_text(record)
    with pytest.raises(QaError, match=told):
        open_graph(Settings(graph="mine", home=tmp_path))
    managed.sweep_if_abandoned()
    assert stores(managed)
