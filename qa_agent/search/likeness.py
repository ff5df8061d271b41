"""How like one node each other is, from 0 to 1, by the links and the words that they share."""

import numpy as np

from qa_agent.algorithms.arrays import GraphArrays
from qa_agent.search.index import Index


def likeness(node: int, arrays: GraphArrays, index: Index, allowed: np.ndarray) -> np.ndarray:
    shared = np.zeros(arrays.count)
    links = index.links
    for neighbour in links.ends[links.starts[node] : links.starts[node + 1]]:
        others = links.ends[links.starts[neighbour] : links.starts[neighbour + 1]]
        shared[others] += 1 / np.log1p(len(others))
    shared[node] = 0
    return shared / max(shared.max(where=allowed, initial=0), 1e-9)
