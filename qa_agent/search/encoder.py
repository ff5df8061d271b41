"""The transformer encoder, written once for two array libraries: JAX trains it, and numpy alone runs a query."""

from collections.abc import Mapping
from typing import Any

import numpy as np

WIDTH, HEADS, LAYERS = 64, 4, 1
TOKENS = 32
PADDING, NODE, FIRST_WORD = 0, 1, 2
"""Every sequence opens with NODE, so that a node with no words still has a place for its other views."""


def initial_weights(vocabulary: int, views: int, random: np.random.Generator) -> dict[str, np.ndarray]:
    def drawn(rows: int, columns: int, scale: float) -> np.ndarray:
        return random.normal(0, scale, (rows, columns)).astype(np.float32)

    weights = {"tokens": drawn(FIRST_WORD + vocabulary, WIDTH, 0.1), "views": drawn(views, WIDTH, 0.003 / views**0.5)}
    weights["tokens"][NODE] /= 10
    for layer in range(LAYERS):
        weights |= {
            f"attend{layer}": drawn(WIDTH, 3 * WIDTH, WIDTH**-0.5),
            f"merge{layer}": drawn(WIDTH, WIDTH, 0.02),
            f"widen{layer}": drawn(WIDTH, 2 * WIDTH, WIDTH**-0.5),
            f"narrow{layer}": drawn(2 * WIDTH, WIDTH, 0.02),
        }
    return weights


def encode(xp: Any, weights: Mapping[str, Any], tokens: Any, views: Any) -> Any:
    """A unit vector for each row. One matrix projects the three structural views, which is to sum their projections."""
    rows, length = tokens.shape
    present = tokens != PADDING
    state = weights["tokens"][tokens] + (views @ weights["views"])[:, None]
    for layer in range(LAYERS):
        parts = (_normed(xp, state) @ weights[f"attend{layer}"]).reshape(rows, length, 3, HEADS, -1)
        query, key, value = parts.transpose(2, 0, 3, 1, 4)
        logits = xp.where(present[:, None, None], query @ key.swapaxes(2, 3) / (WIDTH / HEADS) ** 0.5, -1e9)
        attention = xp.exp(logits - logits.max(axis=-1, keepdims=True))
        heard = (attention / attention.sum(axis=-1, keepdims=True)) @ value
        state = state + heard.transpose(0, 2, 1, 3).reshape(rows, length, WIDTH) @ weights[f"merge{layer}"]
        state = state + xp.maximum(_normed(xp, state) @ weights[f"widen{layer}"], 0) @ weights[f"narrow{layer}"]
    return unit(xp, (state * present[..., None]).sum(axis=1))


def unit(xp: Any, vectors: Any) -> Any:
    return vectors / xp.sqrt((vectors**2).sum(axis=-1, keepdims=True) + 1e-12)


def _normed(xp: Any, state: Any) -> Any:
    return unit(xp, state - state.mean(axis=-1, keepdims=True)) * WIDTH**0.5
