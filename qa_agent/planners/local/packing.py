"""Our own weights, as they are shipped: what training added to the pretrained encoder's, in a byte or less each."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

_STEP = " step"
_LEVELS = 127
_CHANGE_LEVELS = 45  # A change to a pretrained weight is small beside the weight, so it can be coarser.


def pack(weights: Mapping[str, np.ndarray], pretrained: Mapping[str, np.ndarray], path: Path) -> None:
    arrays = {}
    for name, weight in weights.items():
        change = weight - pretrained.get(name, 0)
        if change.ndim == 1:
            arrays[name] = change.astype(np.float32)
        else:
            step = np.abs(change).max(1, keepdims=True) / (_CHANGE_LEVELS if name in pretrained else _LEVELS) + 1e-12
            arrays[name], arrays[name + _STEP] = np.round(change / step).astype(np.int8), step.astype(np.float32)
    np.savez_compressed(path, allow_pickle=False, **arrays)


def unpack(path: Path, pretrained: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    with np.load(path) as arrays:
        names = [name for name in arrays if not name.endswith(_STEP)]
        return {name: arrays[name] * arrays.get(name + _STEP, 1) + pretrained.get(name, 0) for name in names}
