"""Peak memory of `embed` on a made-up graph of a million nodes and three million relationships."""

import numpy as np

from benchmarks.embedding.common import command, load_graph
from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.embed.memory import needed
from qa_agent.embed.recipe import Recipe

NODES, EDGES = 1_000_000, 3_000_000


def made_up():
    """Every node starts three relationships, and a few nodes end very many."""
    random = np.random.default_rng(0)
    source, target = np.arange(EDGES) // 3, (NODES * random.random(EDGES) ** 3).astype(int)
    labels = [(label,) for label in "ABCD"]
    return GraphArrays.of(NODES, source, target, random.integers(4, size=EDGES), "WXYZ", np.arange(NODES) % 4, labels)


def million(args):
    """Two walks from each node in place of 40: walks are never kept, so more would only take longer."""
    load_graph(args.home, "million", made_up())
    seconds, peak = command(args, "million", "embed", "--yes", "--walks=2", f"--threads={args.threads}")
    print(f"Peak: {peak / 1e9:.2f} GB, estimated {needed(NODES, EDGES, Recipe()) / 1e9:.2f} GB; {seconds}")
