"""Ways to rank similar films, scored on held-out ratings."""

import json

import numpy as np
from scipy.sparse import csr_array

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.algorithms.reading import text_of
from qa_agent.embed import methods, rules
from qa_agent.embed.holdout import pair_keys
from qa_agent.embed.recipe import Recipe
from qa_agent.files import read_lines
from qa_agent.search.index import Index
from qa_agent.search.likeness import Likeness

HIDDEN_SHARE = 0.2
LIKED = 4
TOP = 10


def _read(path):
    """The graph, its films' texts, and for each edge its rating or 0."""
    records = [json.loads(line) for line in read_lines(path)]
    nodes = [record for record in records if record["type"] == "node"]
    edges = [record for record in records if record["type"] == "relationship"]
    place = {node["id"]: at for at, node in enumerate(nodes)}
    types = sorted({edge["label"] for edge in edges})
    is_film = ["Movie" in node["labels"] for node in nodes]
    source, target = ([place[edge[end]["id"]] for edge in edges] for end in ("start", "end"))
    type_ = [types.index(edge["label"]) for edge in edges]
    arrays = GraphArrays.of(len(nodes), source, target, type_, types, is_film, (("Other",), ("Movie",)))
    texts = [
        (at, name, text_of(value))
        for at, node in enumerate(nodes)
        for name, value in node["properties"].items()
        if is_film[at]
    ]
    return arrays, texts, np.array([edge.get("properties", {}).get("rating", 0) for edge in edges])


def _recommenders(users, films, film_count):
    """Item-to-item recommenders, which show how far this test can be taken. Each gives one film's scores.

    Their settings are the best on another split. There, RP3beta did best with no penalty for popularity.
    """
    _, users = np.unique(users, return_inverse=True)
    seen = np.zeros((users.max() + 1, film_count), np.float32)
    seen[users, films] = 1
    by_user, damped = seen @ seen.T, seen / np.sqrt(seen.sum(axis=1, keepdims=True))
    # EASE's inverse is taken on the users' side, which is the smaller.
    solved = np.linalg.solve(by_user + 30_000 * np.eye(len(seen), dtype=np.float32), seen)
    diagonal = 1 - (seen * solved).sum(axis=0)
    factors = np.linalg.eigh(damped @ damped.T)[1][:, -16:].T @ damped
    return {
        "RP3beta": lambda film: seen[:, film] @ damped,
        "EASE": lambda film: seen[:, film] @ solved / diagonal,
        "truncated SVD": lambda film: factors[:, film] @ factors,
    }


def ratings(args):
    """Given a film that a user liked, how many of the 10 most like it did they like among their hidden ratings?"""
    whole, texts, stars = _read(args.data / "graphs" / "recommendations" / "graph.jsonl.gz")
    users, rated, liked = whole.source[stars > 0], whole.target[stars > 0], stars[stars > 0] >= LIKED
    random, films = np.random.default_rng(0), np.flatnonzero(whole.having(["Movie"]))
    hidden = random.random(len(users)) < HIDDEN_SHARE
    edges, gone = np.column_stack([whole.source, whole.target]), np.column_stack([users, rated])[hidden]
    rest = rules.keep_edges(whole, ~np.isin(pair_keys(edges), pair_keys(gone)))

    queries = []
    for user in np.unique(users):
        seen, wanted = (users == user) & ~hidden, (users == user) & hidden & liked
        if (seen & liked).any() and wanted.any():
            queries += [(film, rated[seen], rated[wanted]) for film in random.choice(rated[seen & liked], 3)]
    given = [film for film, _, _ in queries]

    def report(name, scores):
        tops = []
        for (_, seen, _), row in zip(queries, scores, strict=True):
            row = np.where(np.isin(films, seen), -np.inf, row + random.random(len(row)) * 1e-6)
            tops.append(films[np.argpartition(-row, TOP)[:TOP]])
        precision = np.mean([np.isin(top, wanted) for top, (_, _, wanted) in zip(tops, queries, strict=True)])
        print(f"| {name} | {precision:.3f} | {len(np.unique(tops)):,} |")

    near = rules.untyped(rest)
    matrix = csr_array((np.ones(len(near.neighbour), "f4"), near.neighbour, near.edges[near.runs]), (rest.count,) * 2)
    counts = (matrix[given] @ matrix[films].T).toarray()
    print(f"| {len(queries):,} queries | Precision at {TOP} | Different films listed |")
    likeness, is_film = Likeness(rest, Index.build(rest, texts)), rest.having(["Movie"])
    report("likeness", (likeness.scores(film, is_film)[films] for film in given))
    report("shared neighbours", counts)
    report("the best-connected films, whatever the query", [near.degrees[films]] * len(given))
    for name, scores in _recommenders(users[~hidden], np.searchsorted(films, rated[~hidden]), len(films)).items():
        report(name, (scores(place) for place in np.searchsorted(films, given)))
    for method in ("subgraph2vec", "deepwalk"):
        vectors = methods.learn(rest, Recipe(method, threads=args.threads)).table(rest.count)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        cosines = vectors[given] @ vectors[films].T
        report(f"{method} cosine", cosines)
        report(f"shared neighbours, ties by {method}", counts + (1 + cosines) * 0.4999)
