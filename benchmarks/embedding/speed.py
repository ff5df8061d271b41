"""DeepWalk beside gensim, and node2vec's walks beside pecanpy's."""

import shutil
from dataclasses import replace

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import MultiLabelBinarizer

from benchmarks.embedding.common import command, dataset, load_graph, peer, timed
from qa_agent.embed import methods, rules
from qa_agent.embed.recipe import Recipe
from qa_agent.embed.rng import seeded_state
from qa_agent.embed.walks import starts_of, walk
from qa_agent.graph import open_graph
from qa_agent.settings import Settings

DEEPWALK = Recipe("deepwalk", walks=10, length=80, window=10)


def all_walks(rule):
    random, starts = np.random.default_rng(0), starts_of(rule)
    rounds = [random.permutation(starts) for _ in range(DEEPWALK.walks)]
    return np.concatenate(
        [walk(rule, each, DEEPWALK.length, seeded_state(number)) for number, each in enumerate(rounds)]
    )


def gensim(args, graph, numbered=False):
    tables, times = peer(args, "gensim", walks=all_walks(rules.uniform(graph)), count=graph.count, numbered=numbered)
    return tables, times["gensim"]


def deepwalk(args):
    graph, labels = dataset(args.data, "blogcatalog", False)
    recipe = replace(DEEPWALK, threads=args.threads)
    tables, theirs = gensim(args, graph)
    print(f"gensim, training alone: {theirs}")
    methods.learn(graph, replace(recipe, walks=1, length=2))
    print(f"ours, walks and training: {timed(lambda: methods.learn(graph, recipe))[1].against(theirs)}")

    load_graph(args.home, "blogcatalog", graph)
    command(args, "blogcatalog", "embed", "--yes", "--walks=1", "--length=2")
    shutil.rmtree(args.home / "arrays")
    ours = command(args, "blogcatalog", "embed", "--yes", *recipe.flags().split())[0]
    print(f"ours, whole command from Neo4j to Neo4j: {ours.against(theirs)}")
    with open_graph(Settings.load(home=args.home, graph="blogcatalog")) as stored:
        vectors = np.array(stored.read("MATCH (n) WITH n ORDER BY n.id RETURN collect(n.qa_embedding)").rows[0][0])
    classes = MultiLabelBinarizer().fit_transform(labels).astype(bool)
    for name, each in (("gensim", tables["inputs"]), ("ours, as stored", vectors)):
        print(f"micro-F1, {name}: {np.mean([micro_f1(each, classes, seed) for seed in range(args.splits)]):.4f}")


def micro_f1(vectors, classes, seed):
    """DeepWalk's protocol: half the nodes teach, and each other node is given as many classes as it has."""
    taught, tested = np.array_split(np.random.default_rng(seed).permutation(len(vectors)), 2)
    model = OneVsRestClassifier(LogisticRegression()).fit(vectors[taught], classes[taught])
    ranks, truth = (-model.decision_function(vectors[tested])).argsort().argsort(), classes[tested]
    return (truth & (ranks < truth.sum(axis=1, keepdims=True))).sum() / truth.sum()


def node2vec(args):
    """Our time includes sorting the edges, and is always one thread's."""
    graph = rules.within(dataset(args.data, "ppi", False)[0], ())
    all_walks(rules.uniform(graph))
    p, q = 0.5, 2.0
    times = peer(args, "pecanpy", count=graph.count, source=graph.source, target=graph.target, p=p, q=q)[1]
    for mode, each in times.items():
        print(f"pecanpy {mode}: {each}")
    ours = timed(lambda: all_walks(rules.uniform(graph, p, q)))[1]
    print(f"ours, against its fastest: {ours.against(min(times.values()))}")
