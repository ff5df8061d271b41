"""A real server on a free port of this machine, in a thread."""

import threading
from contextlib import closing, contextmanager

import pytest

from qa_agent.web.app import build_app, http_server, listen
from qa_agent.web.graphs import Graphs
from qa_agent.web.guard import Access

TOKEN = "a-token-for-the-tests"
ENDLESS = (
    "MATCH (a), (b), (c), (d), (e) WHERE a.freight + b.freight + c.freight = d.freight + e.freight RETURN count(*)"
)


class Site:
    token, endless = TOKEN, ENDLESS

    def __init__(self, graphs, port):
        self.graphs, self.port, self.base = graphs, port, f"http://127.0.0.1:{port}"
        self.address = f"{self.base}/?token={TOKEN}"

    @property
    def assistant(self):
        return self.graphs.open()

    def runs_endless_query(self):
        query = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'MATCH (a), (b)' RETURN count(*)"
        return self.assistant.graph.read(query).rows[0][0] > 0


@pytest.fixture(scope="module")
def serve(settings_for, tmp_path_factory):
    """with serve(read_only=True) as site: ... It serves the shop, whose contact names are hidden."""
    definitions = tmp_path_factory.mktemp("served") / "qa-agent.yaml"
    definitions.write_text("hidden: [contactName]\n")
    settings = settings_for("shop", no_bank=True, definitions=definitions, timeout=150)

    @contextmanager
    def start(model=None, settings=settings, **access):
        with closing(Graphs(settings, model)) as graphs, listen("127.0.0.1", 0) as listener:
            server = http_server(build_app(graphs, Access(TOKEN, **access)))
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                yield Site(graphs, listener.getsockname()[1])
            finally:
                server.should_exit = True
                thread.join()

    return start


@pytest.fixture(scope="module")
def site(serve):
    with serve() as started:
        yield started
