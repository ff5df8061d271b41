"""Random draws inside compiled code. The state is the caller's, so threads share none and a seed repeats."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit

# Without reference counts (`_nrt`), handing an array to a helper costs nothing. Such code cannot allocate.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
compiled: Any = njit(**_OPTIONS)
inlined: Any = njit(**_OPTIONS, forceinline=True)


def seeded_state(*seed: int) -> np.ndarray:
    """A generator's state. Different seeds give unrelated streams."""
    return np.random.SeedSequence(seed).generate_state(1, np.uint64)


@inlined
def _bits(state: np.ndarray) -> np.uint64:
    """SplitMix64."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    mixed = state[0]
    mixed = (mixed ^ (mixed >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ (mixed >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return mixed ^ (mixed >> np.uint64(31))


@inlined
def uniform(state: np.ndarray) -> float:
    return np.int64(_bits(state) >> np.uint64(11)) * 2.0**-53


@inlined
def integer_below(state: np.ndarray, limit: int) -> int:
    return int(uniform(state) * limit)


class AliasTable(NamedTuple):
    """Alias tables (Walker's method) for drawing a weighted item from the same group as another."""

    group: np.ndarray  # by item
    bounds: np.ndarray  # a group's slots
    keep: np.ndarray  # by slot: the chance of its first item
    items: np.ndarray  # by slot: two items


def alias_table(weights: np.ndarray, group: np.ndarray) -> AliasTable:
    """Items without weight are never drawn, unless their group has no other."""
    order = np.argsort(group, kind="stable").astype(np.int32)
    sizes = np.bincount(group)
    weights = np.where(np.bincount(group, weights)[group] > 0, weights, 1.0)
    keep = (weights * sizes[group] / np.bincount(group, weights)[group])[order]
    tables = AliasTable(group.astype(np.int32), np.r_[0, np.cumsum(sizes)], keep, np.column_stack([order, order]))
    _pair_off(tables.bounds, keep, tables.items, np.empty(len(keep), np.int64))
    return tables


@compiled
def _pair_off(bounds: np.ndarray, keep: np.ndarray, items: np.ndarray, queue: np.ndarray) -> None:
    for group in range(len(bounds) - 1):
        # Light slots stack up from the group's start, heavy ones down from its end.
        start, end = bounds[group], bounds[group + 1]
        light, heavy = start, end
        for slot in range(start, end):
            if keep[slot] < 1:
                queue[light] = slot
                light += 1
            else:
                heavy -= 1
                queue[heavy] = slot
        while light > start and heavy < end:
            taker, giver = queue[light - 1], queue[heavy]
            items[taker, 1] = items[giver, 0]
            keep[giver] -= 1 - keep[taker]
            if keep[giver] < 1:
                queue[light - 1] = giver
                heavy += 1
            else:
                light -= 1


@inlined
def draw(state: np.ndarray, tables: AliasTable, like: int) -> int:
    group = tables.group[like]
    point = uniform(state) * (tables.bounds[group + 1] - tables.bounds[group])
    slot = tables.bounds[group] + int(point)
    return tables.items[slot, int(point - int(point) >= tables.keep[slot])]
