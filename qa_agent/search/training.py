"""Training the transformer on triplets, and pooling its vectors over neighbours."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from scipy import sparse

from qa_agent import progress
from qa_agent.search import views
from qa_agent.search.encoder import FIRST_WORD, PADDING, encode, initial_weights
from qa_agent.search.index import Index
from qa_agent.search.links import Links

BATCH = 64
EPOCHS, MOST_STEPS = 8, 2_000
# A rare word is met only a few times, so its vector must move much faster than the shared weights.
TOKEN_RATE, SHARED_RATE = 0.02, 0.0003
# The paper's loss has no margin, and is then least when all the vectors are equal.
MARGIN = 1.0
POOLED_NEIGHBOURS, POOLED_SHARE, MOST_POOLINGS = 10, 0.03, 4


def train(index: Index) -> dict[str, np.ndarray]:
    """The encoder's weights, and under `vectors` a row for each node."""
    random, links = np.random.default_rng(0), index.links
    keywords = views.keyword_matrix(index)
    tokens, structure = views.tokens(keywords), views.structure(links, keywords, random)
    weights: Any = initial_weights(len(index.stems), structure.shape[1], random)
    chosen = triplets(links, keywords, min(EPOCHS * links.count, MOST_STEPS * BATCH), random)
    optimiser = optax.multi_transform(
        {True: optax.adam(TOKEN_RATE), False: optax.adam(SHARED_RATE)}, {name: name == "tokens" for name in weights}
    )
    state = optimiser.init(weights)

    @jax.jit
    def step(weights: Any, state: Any, tokens: Any, structure: Any) -> tuple[Any, Any]:
        updates, state = optimiser.update(jax.grad(_loss)(weights, tokens, structure), state)
        return optax.apply_updates(weights, updates), state

    starts = range(0, chosen.shape[1] - BATCH + 1, BATCH)
    with progress.bar("Training the transformer", len(starts)) as advance:
        for start in starts:
            nodes = chosen[:, start : start + BATCH].ravel()
            batch = tokens[nodes], structure[nodes]
            _as_queries(batch[0][: BATCH // 2], batch[1][: BATCH // 2], random)
            weights, state = jax.block_until_ready(step(weights, state, *batch))
            advance(1)
    weights = {name: np.asarray(value) for name, value in weights.items()}
    pieces = [slice(start, start + 512) for start in range(0, links.count, 512)]
    vectors = np.concatenate([encode(np, weights, tokens[piece], structure[piece]) for piece in pieces])
    return weights | {"vectors": pooled(links, vectors.astype(np.float32), random)}


def triplets(links: Links, keywords: sparse.csr_array, count: int, random: np.random.Generator) -> np.ndarray:
    """Rows of anchors, neighbours and strangers, where the neighbour's keywords are the nearer by Hamming distance."""
    linked = np.flatnonzero(links.degrees)
    if not len(linked):
        return np.empty((3, 0), np.intp)
    anchor = random.choice(linked, 4 * count)
    near, far = _a_neighbour(links, anchor, random), random.integers(links.count, size=len(anchor))
    adjacent = sparse.csr_array((np.ones(len(links.ends), bool), links.ends, links.starts), shape=(links.count,) * 2)
    own = keywords[anchor]
    nearer = (own != keywords[near]).sum(axis=1) < (own != keywords[far]).sum(axis=1)
    return np.stack([anchor, near, far])[:, nearer & (far != anchor) & ~adjacent[anchor, far]][:, :count]


def pooled(links: Links, vectors: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The element-wise maximum over a node and sampled neighbours, in as many layers as the graph has room for."""
    linked, vectors = np.flatnonzero(links.degrees), np.maximum(vectors, 0)
    growth = 1 + max(np.minimum(links.degrees, POOLED_NEIGHBOURS).mean(), 1)
    for _ in range(np.clip(round(np.log(links.count * POOLED_SHARE) / np.log(growth)), 1, MOST_POOLINGS)):
        before = vectors.copy()
        for _ in range(POOLED_NEIGHBOURS):
            vectors[linked] = np.maximum(vectors[linked], before[_a_neighbour(links, linked, random)])
    return vectors


def _as_queries(tokens: np.ndarray, structure: np.ndarray, random: np.random.Generator) -> None:
    """Leave these anchors only a few words. Otherwise structure alone meets the loss, and a query has none."""
    structure[(tokens >= FIRST_WORD).any(axis=1)] = 0
    tokens[:, 2:][random.random(tokens[:, 2:].shape) < 0.7] = PADDING


def _a_neighbour(links: Links, nodes: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return links.ends[random.integers(links.starts[nodes], links.starts[nodes + 1])]


def _loss(weights: Any, tokens: Any, structure: Any) -> Any:
    anchor, near, far = encode(jnp, weights, tokens, structure).reshape(3, BATCH, -1)
    return jnp.maximum(((anchor - near) ** 2 - (anchor - far) ** 2).sum(axis=1) + MARGIN, 0).mean()
