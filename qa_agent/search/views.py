"""The paper's four views of a node: global, local and adjusted semantics, and its keywords as tokens."""

import numpy as np
from scipy import sparse

from qa_agent.search.encoder import FIRST_WORD, NODE, TOKENS, WIDTH
from qa_agent.search.exact import FAR
from qa_agent.search.index import Index
from qa_agent.search.links import Links

ANCHOR_SETS = 32
CONTEXT = 16
CONTEXT_HOPS = 3


def keyword_matrix(index: Index) -> sparse.csr_array:
    """Nodes by words."""
    shape = (index.links.count, len(index.stems))
    return sparse.csr_array((np.ones(len(index.holders), bool), (index.holders, index.word_of_each)), shape=shape)


def tokens(keywords: sparse.csr_array) -> np.ndarray:
    """A row for each node. Where its words do not all fit, the rarest are kept."""
    nodes, words = keywords.tocoo().coords
    words = words[np.lexsort((np.bincount(words)[words], nodes))]
    places = 1 + np.arange(len(words)) - keywords.indptr[nodes]
    rows = np.zeros((keywords.shape[0], min(TOKENS, 1 + places.max(initial=0))), np.int32)
    fits = places < TOKENS
    rows[:, 0], rows[nodes[fits], places[fits]] = NODE, FIRST_WORD + words[fits]
    return rows


def structure(links: Links, keywords: sparse.csr_array, random: np.random.Generator) -> np.ndarray:
    """The three structural views side by side. They are centred, so that a query's zeros stand for an average node."""
    views = np.hstack([global_view(links, random), local_view(links, keywords, random), adjusted_view(links)])
    views = views.astype(np.float32) - views.mean(axis=0, dtype=np.float32)
    return views / (views.std(axis=0) + 1e-3)


def global_view(links: Links, random: np.random.Generator) -> np.ndarray:
    """Hops to random anchor sets whose sizes double, after Linial, London and Rabinovich."""
    sizes = 2 ** (np.arange(ANCHOR_SETS) % max(1, links.count.bit_length() - 1))
    anchors = [random.choice(links.count, size, replace=False) for size in sizes]
    return np.minimum(links.hops(anchors), FAR).T.astype(np.float32) / ANCHOR_SETS


def local_view(links: Links, keywords: sparse.csr_array, random: np.random.Generator) -> np.ndarray:
    angles = (colours(links, keywords, random)[:, None] / 10_000 ** (np.arange(WIDTH) / WIDTH)).astype(np.float32)
    return np.where(np.arange(WIDTH) % 2, np.cos(angles), np.sin(angles))


def colours(links: Links, keywords: sparse.csr_array, random: np.random.Generator) -> np.ndarray:
    """Weisfeiler-Lehman colours, refined until they are stable. A multiset's hash is a sum of random numbers."""

    def hashed(starts: np.ndarray, members: np.ndarray, kinds: int) -> np.ndarray:
        sums = np.cumsum(random.integers(2**63, size=kinds, dtype=np.uint64)[members])
        return np.diff(np.concatenate([np.zeros(1, np.uint64), sums])[starts])

    colour = np.unique(hashed(keywords.indptr, keywords.indices, keywords.shape[1]), return_inverse=True)[1]
    for _ in range(FAR):
        own = hashed(np.arange(links.count + 1), colour, links.count)
        refined = np.unique(own + hashed(links.starts, colour[links.ends], links.count), return_inverse=True)[1]
        if refined.max() == colour.max():
            break
        colour = refined
    return colour


def adjusted_view(links: Links) -> np.ndarray:
    """Hops to each of the first nodes met by a breadth-first walk from the node."""
    starts, ends = links.starts.tolist(), links.ends.tolist()
    view = np.full((links.count, CONTEXT), CONTEXT_HOPS + 1, np.float32)
    for node in range(links.count):
        hops, queue = {node: 0}, [node]
        for at in queue:
            if len(queue) > CONTEXT or hops[at] == CONTEXT_HOPS:
                break
            for other in ends[starts[at] : min(starts[at + 1], starts[at] + CONTEXT)]:
                if other not in hops:
                    hops[other] = hops[at] + 1
                    queue.append(other)
        met = list(hops.values())[1 : CONTEXT + 1]
        view[node, : len(met)] = met
    return view / CONTEXT
