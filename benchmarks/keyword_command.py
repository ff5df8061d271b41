"""Keyword search as a user runs it: a damaged graph in Neo4j, and whole `qa-agent search` processes."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from keyword_instances import TOP, Damaged, Dataset, Query

COMMAND = [sys.executable, "-c", "import sys; from qa_agent.cli.startup import qa_agent; sys.exit(qa_agent())"]


@dataclass(frozen=True)
class Run:
    output: str
    wall: float
    cpu: float
    megabytes: float


def run(home: Path, *arguments: str | Path) -> Run:
    started = time.perf_counter()
    with subprocess.Popen(
        [*COMMAND, *arguments, "--home", home], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        assert process.stdout
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"qa-agent {' '.join(map(str, arguments))} failed. Run it alone to see why.")
    return Run(output, time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def report(dataset: Dataset, bare: int, missing: int, copies: tuple[int, ...]) -> None:
    damaged, queries = dataset.damaged(bare, missing), dataset.queries(3) + dataset.queries(9)
    print(f"\nThrough the command: {dataset.folder.name}, {bare}% of nodes bare, {missing}% of edges missing")
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        try:
            for times in copies:
                _measure(home, _repeated(damaged, times), queries, scored=times == 1)
        finally:
            run(home, "server", "stop")


def _measure(home: Path, damaged: Damaged, queries: list[Query], scored: bool) -> None:
    source = home / "graph.jsonl"
    with source.open("w") as file:
        file.writelines(json.dumps(record) + "\n" for record in _records(damaged))
    run(home, "load", source, "--graph", "damaged")

    def search(some: list[Query], *flags: str) -> Run:
        (home / "queries.txt").write_text("\n".join(" ".join(query.words) for query in some))
        return run(home, "search", "--graph", "damaged", "--file", home / "queries.txt", "--format", "json", *flags)

    timed = queries[:: 1 if scored else 5]
    first, second = search(timed[:1]), search(timed[:1])
    # A process loads compiled code for its second search, and the first process to do so may have to compile it.
    search(timed[:3])
    few, many = search(timed[:3]), search(timed[:3] + timed)
    print(f"  {len(damaged.texts):,} nodes, {len(damaged.edges):,} edges (CPU and memory are the client's)")
    for title, each in (("index and one search", first), ("one search", second), ("three searches", few)):
        print(f"    {title:<22}{each.wall:7.2f} s wall {each.cpu:7.2f} s CPU {each.megabytes:6.0f} MB")
    wall, cpu = ((more - less) * 1000 / len(timed) for more, less in ((many.wall, few.wall), (many.cpu, few.cpu)))
    print(f"    {'each further search':<22}{wall:6.0f} ms wall {cpu:6.0f} ms CPU {many.megabytes:6.0f} MB", flush=True)
    for method in ("ranked", "robust", "exact") if scored else ():
        answers = map(json.loads, search(queries, "--top", str(TOP), "--method", method).output.splitlines())
        hits = [
            len(query.gold & {result["properties"]["number"] for result in answer["results"]})
            for query, answer in zip(queries, answers, strict=True)
        ]
        print(f"    Hits@{TOP}, {method:<7}{np.mean(hits):6.1f}", flush=True)


def _repeated(damaged: Damaged, times: int) -> Damaged:
    """Copies of the graph, joined into one by sending a tenth of the edges to another copy."""
    random, count = np.random.default_rng(0), len(damaged.texts)
    copies = np.repeat(np.arange(times), len(damaged.edges))
    others = np.where(random.random(len(copies)) < 0.1, random.integers(times, size=len(copies)), copies)
    return Damaged(damaged.texts * times, np.tile(damaged.edges, (times, 1)) + count * np.stack([copies, others], 1))


def _records(damaged: Damaged) -> Iterator[dict[str, Any]]:
    """A bare node keeps its name, as it would in a real graph."""
    for node, text in enumerate(damaged.texts):
        properties = {"number": node, "name": f"n{node}"} | ({"text": text} if text else {})
        yield {"type": "node", "id": str(node), "labels": ["Page"], "properties": properties}
    for edge, (start, end) in enumerate(damaged.edges.tolist()):
        ends = {"start": {"id": str(start)}, "end": {"id": str(end)}}
        yield {"type": "relationship", "id": str(edge), "label": "LINK", **ends}
