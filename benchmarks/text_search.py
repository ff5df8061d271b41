"""Ranked search: nDCG@10 through the command on a judged collection, and the time of a query on 100,000 documents.

  python benchmarks/text_search.py DATA --home FOLDER

DATA holds graph.jsonl.gz, whose Paper nodes have a `number`, and queries.jsonl.gz, with `query` and `relevant`.
"""

import argparse
import json
import time
from pathlib import Path

import numpy as np
from keyword_command import run

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.files import read_lines
from qa_agent.models.pretrained import load_encoder
from qa_agent.search.index import Index
from qa_agent.search.meaning import Meaning
from qa_agent.search.ranked import MOST_WORDS_FOR_DISTANCE, Query, Ranked
from qa_agent.search.searcher import open_method

DISCOUNTS = 1 / np.log2(np.arange(2, 12))
DOCUMENTS = 100_000


def quality(data: Path, home: Path, queries: list[dict]) -> None:
    run(home, "load", data / "graph.jsonl.gz", "--graph", "collection")
    (home / "queries.txt").write_text("\n".join(query["query"] for query in queries))
    flags = ("--graph", "collection", "--label", "Paper", "--format", "json")
    searched = run(home, "search", "--file", home / "queries.txt", *flags)
    scores = []
    for query, line in zip(queries, searched.output.splitlines(), strict=True):
        found = [result["properties"]["number"] for result in json.loads(line)["results"]]
        gain = np.isin(found, query["relevant"]) @ DISCOUNTS[: len(found)]
        scores.append(gain / DISCOUNTS[: len(query["relevant"])].sum())
    print(f"nDCG@10 over {len(scores)} queries: {np.mean(scores):.3f}; {searched.cpu:.0f} s CPU, encoding included")


def speed(data: Path, queries: list[dict]) -> None:
    """The ranking alone, on copies of the collection's texts. The vectors are random, which costs the same."""
    records = map(json.loads, read_lines(data / "graph.jsonl.gz"))
    papers = [record["properties"] for record in records if record.get("labels") == ["Paper"]]
    texts = [f"{paper['title']} {paper.get('abstract', '')}" for paper in papers]
    random = np.random.default_rng(0)
    arrays = GraphArrays.of(DOCUMENTS, *random.integers(DOCUMENTS, size=(2, 2 * DOCUMENTS)))
    index = Index.build(arrays, ((node, "text", texts[node % len(texts)]) for node in range(DOCUMENTS)))
    meaning = Meaning(load_encoder(), random.random((DOCUMENTS, 384), np.float32), np.arange(DOCUMENTS))
    ranked, robust, allowed = Ranked(index), open_method("robust", index), np.ones(DOCUMENTS, bool)
    times = []
    for query in queries:
        started = time.process_time()
        weights, cosines = ranked.weights(Query.parse(query["query"]), allowed), meaning.cosines(query["query"])
        if len(weights) <= MOST_WORDS_FOR_DISTANCE:
            ranked.rank_with_graph(weights, cosines, allowed, 10, robust, index.links)
        else:
            ranked.rank_by_text(weights, cosines, allowed, 10)
        times.append(1000 * (time.process_time() - started))
    print(
        f"Ranking {DOCUMENTS:,} documents, ms of CPU: median {np.median(times):.0f}, 95% {np.percentile(times, 95):.0f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--home", type=Path, required=True)
    parser.add_argument("--parts", nargs="+", choices=("quality", "speed"), default=("quality", "speed"))
    args = parser.parse_args()
    queries = [json.loads(line) for line in read_lines(args.data / "queries.jsonl.gz")]
    if "quality" in args.parts:
        try:
            quality(args.data, args.home, queries)
        finally:
            run(args.home, "server", "stop", "--graph", "collection")
    if "speed" in args.parts:
        speed(args.data, queries)


if __name__ == "__main__":
    main()
