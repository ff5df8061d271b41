"""A million nodes on a server with a small Aura's limits, and on one with none, beside an earlier version."""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import psutil

from benchmarks.speed_parts import invented
from benchmarks.speed_parts.common import ROOT, Bench, Timed, figure, timed
from benchmarks.speed_parts.large import GOLD, TWO_HOPS
from qa_agent.graph import open_graph
from qa_agent.server import Login, Store, java
from qa_agent.settings import Settings

LIMITS = {"dbms.memory.transaction.total.max": "278m", "db.transaction.timeout": "5s"}
HEAP = "-Xmx900m"
# Each version's own program, which keeps the driver from importing pandas. Version 0.1.0 did that in `main`.
_MAIN = "import sys; from qa_agent.cli import main, startup; sys.exit(getattr(startup, 'qa_agent', main.main)())"


@contextmanager
def configured_server(store: Store, settings: dict[str, str], *java_options: str) -> Iterator[tuple[Login, int]]:
    """Run a stopped store's server as an owner might have set it up. Yields its login and its process id."""
    port = store.configure()
    with (store.folder / "neo4j.conf").open("a") as file:
        file.writelines(f"{name}={value}\n" for name, value in settings.items())
    with java.launch(store.folder, *java_options) as server:
        try:
            while not store.has_started():
                if server.poll() is not None:
                    raise SystemExit(f"Neo4j did not start. See {store.folder / 'console.log'}.")
                time.sleep(0.05)
            yield Login(f"bolt://127.0.0.1:{port}", store.login().password), server.pid
        finally:
            server.terminate()


def run(bench: Bench) -> None:
    settings = Settings.load(graph=f"speed-{bench.nodes}")
    invented.ensure(settings, partial(invented.people, nodes=bench.nodes), large=True)
    managed = bench.managed(settings.graph)
    managed.stop()
    runs = [("no limits", ROOT, {}, [])]
    if bench.baseline:
        runs.append(("no limits, baseline", bench.baseline, {}, []))
    runs.append(("278 MiB and 5 s", ROOT, LIMITS, [HEAP]))
    for title, source, limits, java_options in runs:
        with configured_server(managed.store(), limits, *java_options) as (login, pid):
            _measure(title, source, login, psutil.Process(pid), bench.nodes)


def _measure(title: str, source: Path, login: Login, server: psutil.Process, nodes: int) -> None:
    """Each figure is the processor time of the command and of the server together. The server has just started."""
    settings = Settings.load(uri=login.uri, password=login.password, timeout=600)
    with tempfile.TemporaryDirectory() as home, open_graph(settings) as graph:
        environment = {"PYTHONPATH": str(source), "QA_AGENT_HOME": home, "QA_AGENT_NO_BANK": "1"}
        environment |= {"NEO4J_URI": login.uri, "NEO4J_PASSWORD": login.password, "QA_AGENT_TIMEOUT": "600"}

        def command(step: str, *arguments: str) -> Timed:
            before = sum(server.cpu_times()[:2])
            done = timed(sys.executable, "-P", "-c", _MAIN, *arguments, environment=environment)
            served = sum(server.cpu_times()[:2]) - before
            note = f"the server's share {served:.1f} s; wall {done.seconds:.1f} s; our peak {done.megabytes:.0f} MB"
            figure(f"{title}: {step}", done.processor + served, "s", note=note)
            return done

        def ask(step: str, name: str) -> None:
            rows = command(step, "ask", TWO_HOPS.format(name), "--format", "json").rows
            if sorted(rows) != sorted(graph.read(GOLD, {"name": name}).rows):
                print(f"  {title}: {step}: WRONG")

        command("index", "index")
        names = [invented.person(number * 7919 % (nodes // 2)) for number in (1, 2, 3)]
        ask("the first question", names[0])
        ask("the second", names[1])
        rename = "MATCH (p:Person {name: $old}) SET p.name = $new"
        graph.write(rename, {"old": names[2], "new": "Quentin Aldergrove"})
        try:
            ask("the first after a write", "Quentin Aldergrove")
            ask("the second after it", names[0])
        finally:
            graph.write(rename, {"old": "Quentin Aldergrove", "new": names[2]})
