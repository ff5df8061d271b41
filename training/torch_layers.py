"""The networks' layers on PyTorch's tensors, with weights that can be trained."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
import torch
from torch.nn import functional

from qa_agent.models.encoder import WORD_VECTORS
from qa_agent.models.layers import Array, Layers


class TorchLayers(Layers):
    """Starts from the given weights. Any other is created when it is first used.

    A weight whose name starts with one of `frozen` is not trained.
    """

    def __init__(self, start: Mapping[str, np.ndarray], device: str, frozen: tuple[str, ...] = ()) -> None:
        self.device, self.training = device, False
        self.weights: dict[str, torch.Tensor] = {WORD_VECTORS: torch.tensor(start[WORD_VECTORS], device=device)}
        self._start, self._frozen = start, frozen

    def trained(self) -> dict[str, torch.Tensor]:
        return {name: weight for name, weight in self.weights.items() if weight.requires_grad}

    def to_numpy(self) -> dict[str, np.ndarray]:
        """All but the word vectors, which never change."""
        return {name: weight.detach().cpu().numpy() for name, weight in self.weights.items() if name != WORD_VECTORS}

    def _weight(self, name: str, make: Callable[[], torch.Tensor]) -> torch.Tensor:
        if name not in self.weights:
            first = torch.tensor(self._start[name]) if name in self._start else make()
            self.weights[name] = first.to(self.device, torch.float32).requires_grad_(not name.startswith(self._frozen))
        return self.weights[name]

    def linear(self, name: str, values: Array, size: int) -> Array:
        inputs = values.shape[-1]
        weight = self._weight(f"{name}.weight", lambda: torch.randn(size, inputs) * 0.5 * inputs**-0.5)
        return functional.linear(values, weight, self._weight(f"{name}.bias", lambda: torch.zeros(size)))

    def table(self, name: str, rows: int, size: int) -> Array:
        return self._weight(f"{name}.weight", lambda: 0.3 * torch.randn(rows, size))

    def lookup(self, name: str, indexes: Array, rows: int, size: int) -> Array:
        return functional.embedding(indexes, self.table(name, rows, size))

    def norm(self, name: str, values: Array) -> Array:
        size = values.shape[-1]
        weight = self._weight(f"{name}.weight", lambda: torch.ones(size))
        return functional.layer_norm(
            values, (size,), weight, self._weight(f"{name}.bias", lambda: torch.zeros(size)), 1e-12
        )

    def gelu(self, values: Array) -> Array:
        return functional.gelu(values, approximate="tanh")

    def relu(self, values: Array) -> Array:
        return values.relu()

    def softmax(self, scores: Array) -> Array:
        return scores.softmax(-1)

    def largest(self, values: Array, axis: int) -> Array:
        return values.amax(axis)

    def join(self, arrays: Sequence[Array], axis: int) -> Array:
        return torch.cat(list(arrays), axis)

    def widen(self, values: Array, after: int) -> Array:
        return functional.pad(values, (0, after))

    def dropout(self, values: Array, rate: float, whole_rows: bool = False) -> Array:
        if whole_rows and self.training:
            return values * (torch.rand(*values.shape[:-1], 1, device=self.device) > rate)
        if self.training and not values.requires_grad:
            return values  # A frozen layer has nothing to overfit, and drawing the mask is slow on a CPU.
        return functional.dropout(values, rate, self.training)
