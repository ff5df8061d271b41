"""How well "about" keeps the right texts, at several thresholds:  python benchmarks/topics.py DATA

DATA is a judged collection, as for text_search.py. The short comments are in comments.yaml. No server is needed.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.files import read_lines
from qa_agent.models.pretrained import load_encoder
from qa_agent.search.index import Index
from qa_agent.search.meaning import different_texts
from qa_agent.search.ranked import ABOUT_THRESHOLDS, Query, Ranked

FIXED_THRESHOLDS = (0.25, 0.35, 0.45, 0.55, 0.65)


class Collection(NamedTuple):
    name: str
    properties: list[tuple[int, str, str]]  # a node, a property and its text
    topics: dict[str, set[int]]  # each with the nodes that are about it


def papers(data: Path) -> Collection:
    records = map(json.loads, read_lines(data / "graph.jsonl.gz"))
    found = [record["properties"] for record in records if record.get("labels") == ["Paper"]]
    place = {paper["number"]: at for at, paper in enumerate(found)}
    properties = [(at, name, paper.get(name, "")) for at, paper in enumerate(found) for name in ("title", "abstract")]
    queries = map(json.loads, read_lines(data / "queries.jsonl.gz"))
    topics = {query["query"]: {place[number] for number in query["relevant"]} for query in queries}
    return Collection(data.name, properties, topics)


def comments() -> Iterator[Collection]:
    for name, given in yaml.safe_load(Path(__file__).with_name("comments.yaml").read_text(encoding="utf-8")).items():
        topics = {
            topic: {at for at, subjects in enumerate(given["comments"].values()) if subject in subjects}
            for subject, wordings in given["topics"].items()
            for topic in wordings
        }
        yield Collection(name, [(at, "comment", text) for at, text in enumerate(given["comments"])], topics)


def prepared(collection: Collection) -> tuple[Index, dict[str, np.ndarray]]:
    """The index, and each topic's cosine with every node."""
    count = collection.properties[-1][0] + 1
    _, texts, row_of = different_texts(collection.properties, count)
    vectors, asked = load_encoder().embed(texts)[row_of], load_encoder().embed(list(collection.topics))
    index = Index.build(GraphArrays.of(count, [], []), collection.properties)
    return index, dict(zip(collection.topics, asked @ vectors.T, strict=True))


def report(collection: Collection) -> None:
    """Precision and recall are over all pairs of a topic and a text."""
    index, cosines = prepared(collection)
    everything = np.ones(index.links.count, bool)
    print(f"{collection.name}: {len(everything):,} texts, {len(cosines)} topics")
    for name, thresholds in {"in use": ABOUT_THRESHOLDS, **{at: (at, at) for at in FIXED_THRESHOLDS}}.items():
        kept = right = 0
        for topic, wanted in collection.topics.items():
            nodes, _ = Ranked(index).about(Query.parse(topic), cosines[topic], everything, thresholds)
            kept, right = kept + len(nodes), right + len(wanted.intersection(nodes.tolist()))
        relevant = sum(map(len, collection.topics.values()))
        figures = f"precision {right / kept:.2f}, recall {right / relevant:.2f}, F1 {2 * right / (kept + relevant):.2f}"
        print(f"  {name}: {figures}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    for collection in (*comments(), papers(parser.parse_args().data)):
        report(collection)


if __name__ == "__main__":
    main()
