"""A small lending library with the usual dirt in it, and Assistants that each have a home of their own."""

import json
import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest

from qa_agent.assistant import Assistant
from qa_agent.cli.main import main
from qa_agent.graph import open_graph
from qa_agent.models import ScriptedModel
from qa_agent.server import Managed
from qa_agent.settings import Settings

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
