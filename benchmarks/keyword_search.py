"""Keyword search on damaged graphs: Hits@100 beside its baselines, then speed and growth through the command.

  python benchmarks/keyword_search.py DATA

DATA holds a folder for each graph, as docs/figures.md describes.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import keyword_command
import numpy as np
from keyword_instances import DAMAGE, LENGTHS, TOP, Dataset, Query

from qa_agent.search.exact import Method, best, costs, stored_hops
from qa_agent.search.index import Index
from qa_agent.search.links import Links
from qa_agent.search.ranked import Query as Search
from qa_agent.search.ranked import Ranked
from qa_agent.search.searcher import open_method

GRAPHS = ("citeseer", "dblp", "toy", "video", "chameleon", "facebook")
PAPER = {"citeseer": 37.9, "dblp": 28.2, "toy": 28.4, "video": 22.6}
PARTS = ("quality", "transformer", "command")

Ranker = Callable[[list[int]], np.ndarray]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--graphs", nargs="+", help="in place of each part's usual graphs")
    parser.add_argument("--undirected", action="store_true", help="ignore the directions that Toy and Video have")
    args = parser.parse_args()
    for name in (args.graphs or GRAPHS) if "quality" in args.parts else ():
        quality(Dataset(args.data / name, not args.undirected), "robust")
    for name in (args.graphs or ["citeseer"]) if "transformer" in args.parts else ():
        quality(Dataset(args.data / name), "transformer")
    for name in (args.graphs or ["dblp"]) if "command" in args.parts else ():
        keyword_command.report(Dataset(args.data / name), 50, 30, copies=(1, 10))


def quality(dataset: Dataset, method: str) -> None:
    name = dataset.folder.name
    titles = (
        "bare %",
        "missing %",
        "words",
        "central",
        "exact",
        "by degree",
        "ranked",
        method,
        "- exact",
        "+-",
        "index s",
        "ms",
    )
    print(f"\n{name}, {'released' if dataset.released else 'our own'} damage; times are CPU")
    print("".join(f"{title:>12}" for title in titles))
    queries, rows = {length: dataset.queries(length) for length in LENGTHS}, []
    for bare, missing in DAMAGE:
        damaged = dataset.damaged(bare, missing)
        started = time.process_time()
        index = damaged.index()
        links = damaged.links()
        learnt = open_method(method, index)
        ours = ranker(learnt, links)
        indexing = time.process_time() - started
        baselines = (central(index, links), ranker(open_method("exact", index), links), ties_by_degree(index, links))
        default = ranked(index, learnt, links)
        for length in LENGTHS:
            scores = [hits(index, baseline, queries[length]) for baseline in (*baselines, default)]
            started = time.process_time()
            scores.append(hits(index, ours, queries[length]))
            milliseconds = (time.process_time() - started) * 1000 / len(queries[length])
            gain = scores[-1] - scores[1]
            rows.append([*np.mean(scores, axis=1), gain.mean(), gain.std() / len(gain) ** 0.5, indexing, milliseconds])
            print(f"{bare:12}{missing:12}{length:12}" + "".join(f"{cell:12.1f}" for cell in rows[-1]), flush=True)
    paper = f"   paper: {PAPER[name]}" if name in PAPER else ""
    print(f"{'mean':>36}" + "".join(f"{cell:12.1f}" for cell in np.mean(rows, axis=0)) + paper, flush=True)


def hits(index: Index, rank: Ranker, queries: list[Query]) -> np.ndarray:
    """As in the product, words that no node still holds are left out, and a query of only such words finds nothing."""
    known = [[number for word in query.words if (number := index.find(word)) is not None] for query in queries]
    found = [rank(words).tolist() if words else [] for words in known]
    return np.array([len(query.gold.intersection(nodes)) for query, nodes in zip(queries, found, strict=True)])


def ranker(method: Method, links: Links) -> Ranker:
    return lambda words: method.rank(words, links, np.ones(links.count, bool), TOP).nodes


def ranked(index: Index, robust: Method, links: Links) -> Ranker:
    """The default method. These graphs' words are numbers, so the product leaves meaning out, as is done here."""
    method, everything = Ranked(index), np.ones(links.count, bool)

    def rank(words: list[int]) -> np.ndarray:
        weights = method.weights(Search.parse(" ".join(index.spellings[word] for word in words)), everything)
        return method.rank_with_graph(weights, None, everything, TOP, robust, links).nodes

    return rank


def ties_by_degree(index: Index, links: Links) -> Ranker:
    """A stronger form of exact search, for comparison: of nodes that cost the same, the best connected win."""
    edge = links.inward.degrees / links.count
    return lambda words: best(edge - costs(stored_hops(index, words, links)), np.ones(len(edge), bool), TOP)


def central(index: Index, links: Links) -> Ranker:
    """One list for every query: the nodes nearest to 256 random words."""
    words = np.random.default_rng(0).integers(len(index.stems), size=(8, 32)).tolist()
    cost = sum(costs(stored_hops(index, some, links)) for some in words)
    nodes = np.argsort(cost)[:TOP]
    return lambda _: nodes


if __name__ == "__main__":
    main()
