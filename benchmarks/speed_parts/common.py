"""Timing a process, and printing a figure beside its target."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed_parts.mock import Mock
from qa_agent.assistant import Assistant
from qa_agent.server import Managed
from qa_agent.settings import Settings

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(sys.executable).with_name("qa-agent")
QUESTION = "Which genres did Hugo Weaving act in?"


class Timed(NamedTuple):
    seconds: float
    processor: float
    megabytes: float
    output: str
    errors: str

    @property
    def rows(self) -> list[list]:
        return json.loads(self.output)["rows"]


def timed(*command: object, environment: dict[str, str] | None = None, **options: object) -> Timed:
    """The process must succeed, or decline."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), env=os.environ | (environment or {}), stdout=output, stderr=errors, **options
        )
        _, status, used = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode not in (0, 3):
            raise SystemExit(f"{command} failed: {errors.read()[-2000:]}")
        return Timed(seconds, used.ru_utime + used.ru_stime, used.ru_maxrss / 1024, output.read(), errors.read())


def figure(
    name: str, value: float, unit: str = "", *, most: float | None = None, least: float | None = None, note: str = ""
) -> None:
    target = ""
    if most is not None:
        target = f"at most {most:,}: {'met' if value <= most else 'MISSED'}"
    elif least is not None:
        target = f"at least {least:,}: {'met' if value >= least else 'MISSED'}"
    shown = f"{value:,.0f}" if isinstance(value, int) or value >= 20 else f"{value:.2f}"
    print(f"  {name:<56}{shown:>8} {unit:<7}{target:<24}{note}".rstrip(), flush=True)


@dataclass
class Bench:
    peer: str
    runs: int
    nodes: int
    questions: list[Path]
    baseline: Path | None = None
    mock: Mock = field(default_factory=Mock)

    def managed(self, graph: str) -> Managed:
        return Managed.named(Settings.load().home, graph)

    def peer_command(self, mode: str) -> list[object]:
        return [self.peer, "-P", Path(__file__).with_name("peer.py"), mode]

    @contextmanager
    def peer_environment(self, assistant: Assistant, cypher: str) -> Iterator[dict[str, str]]:
        """What peer.py reads. Neo4jGraph learns a schema only through APOC, so it is handed ours."""
        catalog, login = assistant.catalog, self.managed(assistant.graph.name).start()[1]
        schema = {
            key: {
                name: [{"property": one.name, "type": one.kind.upper()} for one in owner.properties.values()]
                for name, owner in owners.items()
                if owner.properties
            }
            for key, owners in (("node_props", catalog.labels), ("rel_props", catalog.types))
        }
        schema["relationships"] = [{"start": one.start, "type": one.type, "end": one.end} for one in catalog.edges]
        with tempfile.NamedTemporaryFile("w") as file:
            json.dump(schema, file)
            file.flush()
            given = {"SCHEMA": file.name, "CYPHER": cypher, "NEO4J_URI": login.uri, "NEO4J_PASSWORD": login.password}
            yield self.mock.environment | given
