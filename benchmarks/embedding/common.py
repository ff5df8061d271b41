"""Reading the data sets, timing, and running the peers and our own command."""

import json
import os
import subprocess
import sys
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.files import read_lines
from qa_agent.loading.load import replace
from qa_agent.server import Managed

BATCH = 20_000


class Seconds(NamedTuple):
    cpu: float
    wall: float

    def __str__(self):
        return f"{self.cpu:.2f} s CPU, {self.wall:.2f} s wall"

    def against(self, peer):
        return f"{self} ({peer.cpu / self.cpu:.1f}x by CPU, {peer.wall / self.wall:.1f}x by wall)"


def timed(work):
    cpu, wall = time.process_time(), time.perf_counter()
    result = work()
    return result, Seconds(time.process_time() - cpu, time.perf_counter() - wall)


@cache
def dataset(data: Path, name: str, labelled: bool) -> tuple[GraphArrays, list[list[str]]]:
    """The graph and each node's labels. Unless `labelled`, they are classes to predict, and the graph lacks them."""
    folder, numbers, types, label_sets = data / "embedding" / name, {}, {}, {}

    def rows(file):
        return (line.rstrip("\n").split("\t") for line in read_lines(folder / f"{file}.tsv.gz"))

    triples = rows("triples") if labelled else ((head, "LINK", tail) for head, tail in rows("edges"))
    edges = [
        (
            numbers.setdefault(head, len(numbers)),
            numbers.setdefault(tail, len(numbers)),
            types.setdefault(type, len(types)),
        )
        for head, type, tail in triples
    ]
    labels = [[] for _ in numbers]
    for node, label in rows("labels"):
        labels[numbers[node]].append(label)
    label_set = [
        label_sets.setdefault(tuple(sorted(held)) if labelled else ("Node",), len(label_sets)) for held in labels
    ]
    return GraphArrays.of(len(numbers), *np.array(edges).T, list(types), label_set, list(label_sets)), labels


def load_graph(home: Path, name: str, arrays: GraphArrays) -> None:
    """Into a managed Neo4j. Each node has its number as `id`."""

    def fill(graph):
        ids = np.empty(arrays.count, object)
        for number, labels in enumerate(arrays.label_sets):
            for nodes in _batches(arrays.label_set == number):
                cypher = f"UNWIND $nodes AS id CREATE (n:{':'.join(labels)} {{id: id}}) RETURN collect(id(n))"
                ids[nodes] = graph.write(cypher, {"nodes": nodes.tolist()}).rows[0][0]
        for number, type in enumerate(arrays.types):
            for edges in _batches(arrays.type == number):
                graph.write(
                    "UNWIND range(0, size($a) - 1) AS i MATCH (a) WHERE id(a) = $a[i] MATCH (b) WHERE id(b) = $b[i] "
                    f"CREATE (a)-[:{type}]->(b)",
                    {"a": ids[arrays.source[edges]].tolist(), "b": ids[arrays.target[edges]].tolist()},
                )

    managed = Managed.named(home, name)
    with managed.loading():
        replace(managed, fill)


def _batches(mask):
    places = np.flatnonzero(mask)
    return (places[at : at + BATCH] for at in range(0, len(places), BATCH))


def command(args, graph: str, *words: str) -> tuple[Seconds, int]:
    """Run qa-agent as a user does. Gives its time and its peak memory in bytes, neither counting the server's."""
    line = [Path(sys.executable).with_name("qa-agent"), *words, "--graph", graph, "--home", args.home]
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}
    started = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen(line, stdout=sys.stderr, env=environment).pid, 0)
    if status:
        raise SystemExit(f"qa-agent {words[0]} failed.")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Seconds(usage.ru_utime + usage.ru_stime, time.perf_counter() - started), peak


def peer(args, job: str, **arrays) -> tuple[dict, dict[str, Seconds]]:
    """Run a job of peers.py in the peers' interpreter."""
    given, made = args.home / "given.npz", args.home / "made.npz"
    np.savez(given, threads=args.threads, **arrays)
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1", "NUMBA_NUM_THREADS": str(args.threads)}
    line = [args.peers, "-I", Path(__file__).with_name("peers.py"), job, given, made]
    times = json.loads(subprocess.run(line, env=environment, stdout=subprocess.PIPE, check=True).stdout)
    return dict(np.load(made)), {name: Seconds(*each) for name, each in times.items()}
