"""Real Neo4j servers in a temporary home. Only the model is ever faked.

`pytest -m "not server"` runs the tests that need no server, and downloads nothing.
QA_TEST_NEO4J_URI (and QA_TEST_NEO4J_PASSWORD) point `scratch` at another server, WHICH IS EMPTIED.
QA_TEST_HOME names a home whose servers are left running, which saves their starts from one run to the next.
Both are for one process: under pytest-xdist, the workers would empty the same graph.
"""

import json
import os
import shutil
import socket
import time
from contextlib import ExitStack
from pathlib import Path

import hypothesis
import pytest

from qa_agent.assistant import Assistant
from qa_agent.cli.main import main
from qa_agent.cypher.text import quote
from qa_agent.graph import open_graph
from qa_agent.loading.samples import open_graph_or_sample
from qa_agent.models import ScriptedModel
from qa_agent.server import Managed, all_managed
from qa_agent.settings import Settings

hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("repeatable")

_DOWNLOAD_SETTINGS = ("QA_AGENT_CACHE", "QA_AGENT_ENCODER", "QA_AGENT_MAVEN_URL")
# A user's server compiles its code early, for the questions to come. Most of these stop long before that is repaid.
_SHORT_LIVED_JAVA = "-XX:CompileThresholdScaling=1 -Xms512m"
_USING_SAMPLES = (
    *("tests/cli/test_chat", "tests/desk", "tests/doctor", "tests/embed", "tests/execution/test_search_results"),
    *("tests/integrations", "tests/planners/learned", "tests/planners/test_", "tests/search", "tests/test_docs"),
    "tests/web",
)


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    """QA_AGENT_HOME for the whole run, in place of the developer's own settings."""
    kept = os.environ.get("QA_TEST_HOME")
    folder = Path(kept) if kept else tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            ours = name.startswith(("NEO4J_", "QA_AGENT_", "OPENAI_", "AZURE_", "LANGSMITH_", "LANGCHAIN_"))
            if (ours or name.endswith("_API_KEY")) and name not in _DOWNLOAD_SETTINGS:
                patch.delenv(name)
        patch.setenv("QA_AGENT_HOME", str(folder))
        patch.setenv("QA_AGENT_JAVA_OPTIONS", _SHORT_LIVED_JAVA)
        yield folder
    _stop_servers(tmp_path_factory.getbasetemp())


@pytest.fixture
def tmp_path(tmp_path):
    """A server that a test starts in its own folder stops with it, since even an idle one uses the processor."""
    yield tmp_path
    _stop_servers(tmp_path)


def _stop_servers(folder):
    for servers in folder.glob("**/servers"):
        for managed in all_managed(servers.parent):
            managed.stop(patience=0)


@pytest.fixture(autouse=True)
def no_real_models(monkeypatch):
    """A test may reach only this machine. Fixtures of a wider scope, which download Neo4j, are not held to that."""
    resolve = socket.getaddrinfo

    def local_only(host, *args, **kwargs):
        name = host.decode() if isinstance(host, bytes) else host or ""
        if name not in ("127.0.0.1", "localhost", "::1", ""):
            raise socket.gaierror(socket.EAI_NONAME, f"tests may not reach {name}")
        return resolve(host, *args, **kwargs)

    monkeypatch.setattr(socket, "getaddrinfo", local_only)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "neo4j_jars" in item.fixturenames:
            item.add_marker("server")
        # Under pytest-xdist a file's tests stay together, and one worker alone starts the samples' servers.
        file = item.nodeid.partition("::")[0]
        item.add_marker(pytest.mark.xdist_group("samples" if file.startswith(_USING_SAMPLES) else file))


def pytest_configure(config):
    config.addinivalue_line("markers", "server: starts Neo4j")


@pytest.fixture(scope="session")
def encoder(home):
    from qa_agent.models.pretrained import load_encoder

    return load_encoder()


@pytest.fixture(scope="session")
def neo4j_jars(home, encoder):
    """Every test that starts a server asks for this, directly or through another fixture."""
    from qa_agent.server import jars

    jars.fetch(jars.pinned(), jars.cache())


@pytest.fixture(scope="session")
def settings_for(home, neo4j_jars):
    """settings_for("films"), settings_for("scratch", timeout=1), and so on."""

    def settings(name, **overrides):
        if name == "scratch" and (uri := os.environ.get("QA_TEST_NEO4J_URI")):
            return Settings.load(home=home, uri=uri, password=os.environ.get("QA_TEST_NEO4J_PASSWORD"), **overrides)
        return Settings.load(**{"home": home, "graph": name} | overrides)

    return settings


@pytest.fixture(scope="session")
def films(settings_for):
    """Shared by all tests: only read it."""
    with open_graph_or_sample(settings_for("films")) as graph:
        yield graph


@pytest.fixture(scope="session")
def shop(settings_for):
    """Shared by all tests: only read it."""
    with open_graph_or_sample(settings_for("shop")) as graph:
        yield graph


@pytest.fixture(scope="session")
def scratch_server(home, settings_for):
    """The graph behind `scratch`, not emptied."""
    settings = settings_for("scratch")
    managed = Managed.named(home, "scratch")
    if not settings.uri and not managed.folder.exists():
        with managed.loading(), managed.replacement():
            pass
    with open_graph_or_sample(settings) as graph:
        yield graph


@pytest.fixture
def scratch(scratch_server):
    """An empty, writable graph."""
    graph = scratch_server
    graph.write("MATCH (n) DETACH DELETE n")
    for (name,) in graph.read("SHOW CONSTRAINTS YIELD name").rows:
        graph.write(f"DROP CONSTRAINT {quote(name)}")
    for (name,) in graph.read("SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name").rows:
        graph.write(f"DROP INDEX {quote(name)}")
    return graph


@pytest.fixture(scope="session")
def eventually():
    """eventually(condition) waits for what another process is about to do, and says whether it happened."""

    def wait(condition):
        deadline = time.monotonic() + 120
        while not condition() and time.monotonic() < deadline:
            time.sleep(0.05)
        return bool(condition())

    return wait


# A small lending library with the usual dirt in it, and Assistants that each have a home of their own.

LIBRARY = Path(__file__).with_name("library.cypher").read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def login(scratch_server, settings_for, home):
    """The scratch server as a user's own Neo4j, which any home can reach."""
    settings = settings_for("scratch")
    found = settings if settings.uri else Managed.named(home, "scratch").start()[1]
    return {"uri": found.uri, "password": found.password}


@pytest.fixture(scope="session")
def _loaded():
    return {}


@pytest.fixture
def library(scratch_server, login, _loaded, tmp_path_factory, tmp_path, monkeypatch):
    """The graph, loaded again only after a test has changed it. The test's home holds a copy of its index."""
    monkeypatch.chdir(tmp_path)
    with open_graph(Settings.load(**login)) as graph:
        if _loaded.get("fingerprint") != graph.fingerprint():
            graph.write("MATCH (n) DETACH DELETE n")
            for (name,) in graph.read("SHOW CONSTRAINTS YIELD name").rows:
                graph.write(f"DROP CONSTRAINT `{name}`")
            graph.write(LIBRARY)
            _loaded.update(fingerprint=graph.fingerprint(), home=tmp_path_factory.mktemp("indexed"))
            with Assistant(home=_loaded["home"], no_bank=True, **login) as assistant:
                assistant.runner()
        shutil.copytree(_loaded["home"], tmp_path / "home")
        yield graph


@pytest.fixture
def assistant_with(library, login, tmp_path):
    """assistant_with(reply, ..., yaml="...", **settings). With no replies there is no model."""
    with ExitStack() as stack:

        def make(*replies, yaml=None, **settings):
            if yaml is not None:
                Path("qa-agent.yaml").write_text(yaml, encoding="utf-8")
            texts = [json.dumps(reply) if isinstance(reply, dict) else reply for reply in replies]
            given = login | {"home": tmp_path / "home", "no_bank": True} | settings
            return stack.enter_context(Assistant(model=ScriptedModel(texts) if replies else None, **given))

        yield make


@pytest.fixture
def assistant(assistant_with):
    return assistant_with()


@pytest.fixture
def command(library, login, tmp_path, monkeypatch, capsys):
    """command("ask", ...) gives the exit status, standard output and standard error."""
    names = {"NEO4J_URI": login["uri"], "NEO4J_PASSWORD": login["password"], "QA_AGENT_HOME": str(tmp_path / "home")}
    for name, value in (names | {"QA_AGENT_NO_BANK": "1"}).items():
        monkeypatch.setenv(name, value or "")

    def run(*arguments):
        capsys.readouterr()
        return main(list(map(str, arguments))), *capsys.readouterr()

    return run


@pytest.fixture(scope="session")
def plan():
    """A model's reply: plan("Author>WROTE>Book", "b", "a == M1") walks steps named a, b, c, and shows "b"."""

    def reply(path, show, *where, **rest):
        from qa_agent.catalog.hops import read_path

        hops = read_path(path)
        steps = [{"id": "a", "from": "", "via": hops[0].source if hops else path}]
        steps += [{"id": "bcd"[at], "from": "abc"[at], "via": str(hop)} for at, hop in enumerate(hops)]
        return {"stages": [{"steps": steps, "where": list(where), "show": show.split("; "), **rest}]}

    return reply


@pytest.fixture
def planned(assistant):
    """planned(question, reply, assistant=..., after=...) asks with a model that gives this one reply.

    In the reply, <Author> stands for the question's best mention of an author, whatever its number.
    """

    def ask(question, reply, assistant=assistant, after=()):
        text = json.dumps(reply)
        listed = assistant.prompt(question, after)[1]["content"].rpartition("# Mentions")[2].splitlines()
        for line in (line for line in listed if line.startswith("M") and '": ' in line):
            label = line.partition('": ')[2].partition(".")[0]
            text = text.replace(f"<{label}>", line.split()[0])
        before, assistant.model = assistant.model, ScriptedModel([text])
        try:
            return assistant.ask(question, after)
        finally:
            assistant.model = before

    return ask
