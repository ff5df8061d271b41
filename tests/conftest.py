"""Real Neo4j servers in a temporary home. Only the model is ever faked.

QA_TEST_NEO4J_URI (and QA_TEST_NEO4J_PASSWORD) point `scratch` at another server, WHICH IS EMPTIED.
QA_TEST_HOME names a home whose servers are left running, which saves their starts from one run to the next.
"""

import os
import socket
import time
from pathlib import Path

import hypothesis
import pytest

from qa_agent.cypher.text import quote
from qa_agent.loading.samples import open_graph_or_sample
from qa_agent.server import Managed, all_managed
from qa_agent.settings import Settings

hypothesis.settings.register_profile("repeatable", derandomize=True, deadline=None, database=None)
hypothesis.settings.load_profile("repeatable")

_DOWNLOAD_SETTINGS = ("QA_AGENT_CACHE", "QA_AGENT_MAVEN_URL")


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
        yield folder
    for servers in tmp_path_factory.getbasetemp().glob("**/servers"):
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


@pytest.fixture(scope="session", autouse=True)
def neo4j_jars(home):
    from qa_agent.server import jars

    jars.fetch(jars.pinned(), jars.cache())


@pytest.fixture(scope="session")
def settings_for(home):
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
