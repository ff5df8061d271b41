"""The layers of a transformer, in numpy.

A network is written once, against this class. Training swaps in a subclass that works on PyTorch's tensors, so a
network uses only these methods and what both kinds of array share: arithmetic, `@`, indexing, `reshape`, `swapaxes`.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

Array = Any
MASKED = -1e4  # added to an attention score to rule it out
WIDTH = 384
HEADS = 12
DEPTH = 6


class Layers:
    """Sizes are given so that training can create a weight when it is first used."""

    def __init__(self, weights: Mapping[str, Array]) -> None:
        self.weights = weights

    def linear(self, name: str, values: Array, size: int) -> Array:
        result = values.reshape(-1, values.shape[-1]) @ self.weights[f"{name}.weight"].T
        result += self.weights[f"{name}.bias"]
        return result.reshape(*values.shape[:-1], size)

    def table(self, name: str, rows: int, size: int) -> Array:
        return self.weights[f"{name}.weight"]

    def lookup(self, name: str, indexes: Array, rows: int, size: int) -> Array:
        return self.table(name, rows, size)[indexes]

    def norm(self, name: str, values: Array) -> Array:
        centred = values - values.mean(-1, keepdims=True)
        variance = np.einsum("...i,...i->...", centred, centred)[..., None] / values.shape[-1]
        centred *= 1 / np.sqrt(variance + 1e-12)
        centred *= self.weights[f"{name}.weight"]
        centred += self.weights[f"{name}.bias"]
        return centred

    def gelu(self, values: Array) -> Array:
        """The usual approximation by tanh, computed in place because it is the largest array of a layer."""
        result = values * values
        result *= 0.035677408
        result += 0.79788456
        result *= values
        np.tanh(result, out=result)
        result += 1
        result *= values
        result *= 0.5
        return result

    def relu(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def softmax(self, scores: Array) -> Array:
        result = scores - scores.max(-1, keepdims=True)
        np.maximum(result, -40, out=result)  # Numbers any smaller are denormal, and very slow to multiply.
        np.exp(result, out=result)
        result /= result.sum(-1, keepdims=True)
        return result

    def largest(self, values: Array, axis: int) -> Array:
        return values.max(axis)

    def join(self, arrays: Sequence[Array], axis: int) -> Array:
        return np.concatenate(arrays, axis)

    def widen(self, values: Array, after: int) -> Array:
        """With zeros added to the last axis."""
        return np.concatenate([values, np.zeros((*values.shape[:-1], after), values.dtype)], -1)

    def dropout(self, values: Array, rate: float, whole_rows: bool = False) -> Array:
        """Does nothing outside training."""
        return values

    def heads(self, name: str, values: Array, heads: int) -> Array:
        """A projection, as (batch, heads, length, size of a head)."""
        batch, length, size = values.shape
        return self.linear(name, values, size).reshape(batch, length, heads, size // heads).swapaxes(1, 2)

    def attend(self, queries: Array, keys: Array, values: Array, bias: Array) -> Array:
        batch, heads, length, size = queries.shape
        attention = self.softmax((queries * size**-0.5) @ keys.swapaxes(-1, -2) + bias)
        return (attention @ values).swapaxes(1, 2).reshape(batch, length, heads * size)

    def bert_layer(self, number: int, states: Array, bias: Array) -> Array:
        """One layer of the pretrained encoder, with its weights named as the model hub has them."""
        name = f"encoder.layer.{number}"
        parts = [self.heads(f"{name}.attention.self.{part}", states, HEADS) for part in ("query", "key", "value")]
        attended = self.linear(f"{name}.attention.output.dense", self.attend(parts[0], parts[1], parts[2], bias), WIDTH)
        states = self.norm(f"{name}.attention.output.LayerNorm", states + self.dropout(attended, 0.1))
        hidden = self.gelu(self.linear(f"{name}.intermediate.dense", states, 4 * WIDTH))
        output = self.linear(f"{name}.output.dense", hidden, WIDTH)
        return self.norm(f"{name}.output.LayerNorm", states + self.dropout(output, 0.1))
