"""Fills a graph from one of the corpus's schemas.

A real graph holds names that ordinary words fit by chance, and labels within labels. Some of these graphs are given
both, so that the parser meets the linker's real accidents.
"""

import json
import random
import re
from collections import Counter
from datetime import date, datetime
from functools import cache
from pathlib import Path
from typing import Any

from qa_agent.graph import Graph
from qa_agent.text import name_words

CORPUS = Path(__file__).with_name("corpus")
NAMED_NODES = 9
CROWDED_SHARE = 0.6  # of graphs
ROLE_LABEL_SHARE = 0.25


def fill(path: Path, graph: Graph) -> None:
    schema = json.loads(path.read_text(encoding="utf-8"))
    rng = random.Random(path.stem)
    nodes = {label: _nodes(properties) for label, properties in schema["labels"].items()}
    if rng.random() < CROWDED_SHARE:
        for label in rng.sample(sorted(nodes), min(3, len(nodes))):
            nodes[label] += _crowd(schema["labels"][label], rng)
    roles = _role_labels(path, schema, rng) if rng.random() < ROLE_LABEL_SHARE else {}

    ids = {}
    for label, rows in nodes.items():
        query = "UNWIND $rows AS row CREATE (n:$($label)) SET n = row RETURN elementId(n)"
        ids[label] = [row[0] for row in graph.write(query, {"rows": rows, "label": label}).rows]
    links = []
    for start, type_name, end, *rest in schema["edges"]:
        role = roles.get((start, type_name))
        starts = rng.sample(ids[start], NAMED_NODES // 2) if role else ids[start]
        if role:
            graph.write("MATCH (n) WHERE elementId(n) IN $ids SET n:$($role)", {"ids": starts, "role": role})
        for number in range(max(len(starts), 15)):
            properties = _properties(rest[0] if rest else {}, number)
            links.append([starts[number % len(starts)], type_name, rng.choice(ids[end]), properties])
    graph.write(
        """UNWIND $links AS link MATCH (a) WHERE elementId(a) = link[0] MATCH (b) WHERE elementId(b) = link[2]
           CREATE (a)-[r:$(link[1])]->(b) SET r = link[3]""",
        {"links": links},
    )


def _nodes(properties: dict[str, list[Any]]) -> list[dict[str, Any]]:
    count = max([NAMED_NODES, *map(len, properties.values())])
    return [_properties(properties, number) for number in range(count)]


def _properties(properties: dict[str, list[Any]], number: int) -> dict[str, Any]:
    return {name: _value(values, number) for name, values in properties.items() if values}


def _value(values: list[Any], number: int) -> Any:
    value = values[number % len(values)]
    if type(value) in (int, float):
        return value + number // len(values) % NAMED_NODES
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\d", value):
        return date.fromisoformat(value)
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:]+", value):
        return datetime.fromisoformat(value)
    return value


def _crowd(properties: dict[str, list[Any]], rng: random.Random) -> list[dict[str, Any]]:
    """More nodes, named with words that the corpus's questions use."""
    rows = []
    for number in range(rng.choice([20, 100, 400, 1500])):
        row = _properties(properties, number)
        for name, values in properties.items():
            if len(values) < NAMED_NODES:
                continue
            if isinstance(row[name], int):
                row[name] = rng.randrange(1, 10 * max(abs(row[name]), 1000))
            elif isinstance(row[name], str) and re.search(r"[\d@]", row[name]):
                row[name] = f"{row[name][:2]}{rng.randrange(10**6)}"
            elif isinstance(row[name], str):
                length = rng.choice([len(row[name].split())] * 3 + [1])
                row[name] = " ".join(rng.choices(_question_words(), k=length)).title()
        rows.append(row)
    return rows


@cache
def _question_words() -> list[str]:
    """Commoner words stand more often in the list, up to a point."""
    counts: Counter[str] = Counter()
    for path in sorted(CORPUS.glob("inv?_*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            counts.update(re.findall("[a-z]{3,}", line.partition("||")[0].lower()))
    return [word for word, count in counts.items() for _ in range(min(1 + count // 10, 6))]


def _role_labels(path: Path, schema: dict[str, Any], rng: random.Random) -> dict[tuple[str, str], str]:
    """A second label for the nodes that start an edge, such as Reviewer, from the vocabulary's word for them."""
    vocabulary = path.with_suffix(".vocabulary.json")
    links = json.loads(vocabulary.read_text(encoding="utf-8")).get("links", {}) if vocabulary.exists() else {}
    roles: dict[tuple[str, str], str] = {}
    for start, type_name, end, *_ in schema["edges"]:
        nouns = links.get(f"{start}>{type_name}>{end}", {}).get("start", [])
        label = "".join(word.title() for word in name_words(nouns[0])) if nouns else ""
        is_new = label not in schema["labels"] and label not in roles.values()
        if label.endswith(("er", "or")) and is_new and start != end and rng.random() < 0.8:
            roles[start, type_name] = label
    return roles
