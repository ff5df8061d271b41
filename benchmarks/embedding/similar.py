"""Ways to rank similar films, scored on held-out ratings."""

import numpy as np
from scipy.sparse import csr_array

from benchmarks.embedding.common import timed
from qa_agent.algorithms.arrays import read_arrays
from qa_agent.algorithms.reading import Reader
from qa_agent.embed import methods, rules
from qa_agent.embed.embedder import Embedder
from qa_agent.embed.holdout import pair_keys
from qa_agent.embed.recipe import Recipe
from qa_agent.graph import open_graph
from qa_agent.loading.load import load
from qa_agent.search.index import Index
from qa_agent.search.likeness import Likeness
from qa_agent.secrecy import Secrecy
from qa_agent.settings import Settings

HIDDEN_SHARE = 0.2
LIKED = 4
TOP = 10
RATINGS = "MATCH (u)-[r:RATED]->(m) RETURN collect(elementId(u)), collect(elementId(m)), collect(r.rating)"


def ratings(args):
    """Given a film that a user liked, how many of the 10 most like it did they like among their hidden ratings?"""
    settings = Settings.load(home=args.home, graph="recommendations", timeout=0)
    load(args.data / "graphs" / "recommendations", "recommendations", settings)
    with open_graph(settings) as graph:
        whole = read_arrays(graph, args.home)
        users, rated, stars = graph.read(RATINGS).rows[0]
        texts = list(Reader(graph, whole, Secrecy()).texts())
        asked = np.random.default_rng(0).choice(rated, 30).tolist()
        walls = [timed(lambda film=film: Embedder(graph, args.home).similar(film, "Movie"))[1].wall for film in asked]
        print(f"The query for one film, median of {len(walls)}: {np.median(walls):.2f} s wall")
    users, rated, liked = whole.positions(users), whole.positions(rated), np.array(stars) >= LIKED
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
    for method in ("subgraph2vec", "deepwalk"):
        vectors = methods.learn(rest, Recipe(method, threads=args.threads)).table(rest.count)
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True).clip(min=1e-12)
        cosines = vectors[given] @ vectors[films].T
        report(f"{method} cosine", cosines)
        report(f"shared neighbours, ties by {method}", counts + (1 + cosines) * 0.4999)
