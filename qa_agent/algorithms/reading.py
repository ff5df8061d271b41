"""Text and properties out of Neo4j, without those that are hidden."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from qa_agent import progress
from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.graph.graph import Graph
from qa_agent.graph.identity import EACH, EMBEDDING, SEARCH_VECTOR, TRAITS, digest
from qa_agent.graph.values import is_vector, plain
from qa_agent.secrecy import Secrecy

BATCH = 10_000

_TEXTS = f"""{EACH} UNWIND keys(n) AS key WITH i, key, n[key] AS value
WHERE value IS :: STRING OR value IS :: LIST<STRING> RETURN key, collect(i), collect(value)"""
_PROPERTIES = f"""{EACH} RETURN collect([i, labels(n), {TRAITS},
[key IN keys(n) WHERE NOT key IN {[EMBEDDING, SEARCH_VECTOR]} | [key, n[key]]]])"""


def text_of(value: Any) -> str:
    """The text in a property's value. An export's stand-in for a missing value is none."""
    if isinstance(value, list):
        return ", ".join(item for item in value if isinstance(item, str))
    return value if isinstance(value, str) and value not in ("NULL", "null", "\\N") else ""


@dataclass
class Reader:
    graph: Graph
    arrays: GraphArrays
    secrecy: Secrecy
    decisions: dict[str, bool] = field(default_factory=dict)
    """Whether each property met so far was left out."""

    def leaves_out(self, name: str) -> bool:
        if name not in self.decisions:
            self.decisions[name] = self.secrecy.hides(name)
        return self.decisions[name]

    def texts(self, title: str = "Indexing words") -> Iterator[tuple[int, str, str]]:
        starts = range(0, self.arrays.count, BATCH)
        with progress.bar(title, len(starts)) as advance:
            for start in starts:
                ids = self.arrays.ids_of(slice(start, start + BATCH))
                for name, places, values in self.graph.read(_TEXTS, {"ids": ids}, timeout=0).rows:
                    for place, value in zip(places, values, strict=True):
                        if not self.leaves_out(name):
                            yield start + place, name, text_of(value)
                advance(1)

    def properties(self, nodes: Iterable[int]) -> dict[int, dict[str, Any]]:
        """What may be shown of each node. One that has changed since it was read is absent."""
        wanted, found = sorted(nodes), {}
        rows = self.graph.read(_PROPERTIES, {"ids": self.arrays.ids_of(np.array(wanted, np.intp))}).rows[0][0]
        for place, labels, traits, pairs in rows:
            node = wanted[place]
            if digest(labels, traits) == self.arrays.digests[node]:
                found[node] = {
                    name: plain(value)
                    for name, value in sorted(pairs, key=lambda pair: pair[0])
                    if not (self.secrecy.hides_value(name, value) or is_vector(value))
                }
        return found
