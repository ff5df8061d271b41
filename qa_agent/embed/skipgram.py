"""Skip-gram with negative sampling.

The nodes of a window share one set of negatives (Ji et al., "Parallelizing Word2Vec in Shared and Distributed
Memory"), so a step is three small matrix products between the window's vectors and six target vectors: the centre's
and five negatives'. The six stay in registers, which is why they are written out one by one.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from qa_agent.embed.rng import AliasTable, compiled, draw, inlined, integer_below
from qa_agent.embed.simd import WIDTH, broadcast, load, pair_sums, prefetch, store

TARGETS = 6
BLOCK = 20  # the most inputs in one step; a wider window takes several
LINE = 16  # floats in a cache line
_HALVINGS = WIDTH.bit_length() - 1


class Model(NamedTuple):
    """Two tables of vectors, flat, each row padded with zeros to `stride` floats. They may be the same table."""

    inputs: np.ndarray
    outputs: np.ndarray
    stride: int


def new_model(size: int, dimensions: int, seed: int, tied: bool = False) -> Model:
    stride = padded(dimensions)
    inputs = _aligned_zeros(size * stride)
    np.random.default_rng(seed).random(out=inputs, dtype=np.float32)
    inputs -= 0.5
    inputs *= 2 / dimensions
    inputs.reshape(size, stride)[:, dimensions:] = 0
    return Model(inputs, inputs if tied else _aligned_zeros(size * stride), stride)


def padded(dimensions: int) -> int:
    return math.ceil(dimensions / LINE) * LINE


def _aligned_zeros(count: int) -> np.ndarray:
    """A load that straddles two cache lines costs double."""
    floats = np.zeros(count + LINE, np.float32)
    return floats[-floats.ctypes.data // 4 % LINE :][:count]


def train(
    model: Model,
    walks: np.ndarray,
    window: int,
    noise: AliasTable,
    rate: float,
    state: np.ndarray,
    one_way: bool = False,
) -> None:
    """One pass over walks, whose rows end early at -1. With `one_way`, a node predicts only those after it."""
    steps = np.empty((walks.size, 3 + TARGETS), np.int32)
    count = _plan(walks, window, not one_way, noise, state, steps)
    scores, labels, rates = (_aligned_zeros((BLOCK + 1) * TARGETS * WIDTH) for _ in range(3))
    labels[::TARGETS] = 1
    rates[:] = rate
    _train(model, walks.ravel(), window, steps[:count], np.empty(BLOCK, np.int64), scores, labels, rates)


@compiled
def _plan(
    walks: np.ndarray, window: int, both_ways: bool, noise: AliasTable, state: np.ndarray, steps: np.ndarray
) -> int:
    """A step is where its window starts, is centred and ends in the flattened walks, and then its six targets."""
    count = 0
    for row, walk in enumerate(walks):
        start, length = row * len(walk), 0
        while length < len(walk) and walk[length] >= 0:
            length += 1
        for centre in range(0 if both_ways and length > 1 else 1, length):
            step, reach = steps[count], 1 + integer_below(state, window)
            step[0] = start + max(0, centre - reach)
            step[1] = start + centre
            step[2] = start + min(length, centre + 1 + reach * both_ways)
            step[3] = walk[centre]
            for place in range(4, 3 + TARGETS):
                # Repeats would multiply the step. A negative that is set to the centre is ignored.
                negative = draw(state, noise, walk[centre])
                repeat = not both_ways and negative == walk[centre - 1]
                for earlier in range(4, place):
                    repeat |= step[earlier] == negative
                step[place] = walk[centre] if repeat else negative
            count += 1
    return count


@compiled
def _train(
    model: Model,
    nodes: np.ndarray,
    window: int,
    steps: np.ndarray,
    sources: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    rates: np.ndarray,
) -> None:
    for number, step in enumerate(steps):
        # Rows are asked for two steps early, so that memory is read while the arithmetic runs.
        _fetch(model.inputs, nodes[min(step[1] + window + 2, len(nodes) - 1)], model.stride)
        for target in steps[min(number + 2, len(steps) - 1), 3:]:
            _fetch(model.outputs, target, model.stride)
        count = 0
        for place in range(step[0], step[2]):
            if place != step[1]:
                if count == BLOCK:
                    _step(model, sources, count, step[3:], scores, labels, rates)
                    count = 0
                sources[count] = nodes[place] * model.stride
                count += 1
        _step(model, sources, count, step[3:], scores, labels, rates)


@inlined
def _fetch(table: np.ndarray, node: int, stride: int) -> None:
    for at in range(node * stride, (node + 1) * stride, LINE):
        prefetch(table, at)


@inlined
def _step(
    model: Model,
    sources: np.ndarray,
    count: int,
    targets: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    rates: np.ndarray,
) -> None:
    t, size = targets, model.stride
    six = (t[0] * size, t[1] * size, t[2] * size, t[3] * size, t[4] * size, t[5] * size)
    _score(model, sources, count, six, scores)
    for at in range(0, count * TARGETS, WIDTH):
        store(scores, at, _error(load(scores, at), load(labels, at)) * load(rates, at))
    for place in range(1, TARGETS):
        if targets[place] == targets[0]:  # the centre is no negative of itself
            for source in range(count):
                scores[source * TARGETS + place] = 0
    _update(model, sources, count, six, scores)


@inlined
def _score(model: Model, sources: np.ndarray, count: int, six: Any, scores: np.ndarray) -> None:
    """Leave the dot product of source i and target k in scores[6i + k]."""
    zero = broadcast(0)
    for source in range(0, count, 2):
        first, second = sources[source], sources[min(source + 1, count - 1)]
        a = b = (zero, zero, zero, zero, zero, zero)
        for at in range(0, model.stride, WIDTH):
            targets = _load_six(model.outputs, six, at)
            a = _add_scaled(a, targets, load(model.inputs, first + at))
            b = _add_scaled(b, targets, load(model.inputs, second + at))
        at = source // 2 * 3 * WIDTH
        store(scores, at, pair_sums(pair_sums(a[0], a[1]), pair_sums(a[2], a[3])))
        store(scores, at + WIDTH, pair_sums(pair_sums(a[4], a[5]), pair_sums(b[0], b[1])))
        store(scores, at + 2 * WIDTH, pair_sums(pair_sums(b[2], b[3]), pair_sums(b[4], b[5])))
    # Each product is now spread over WIDTH / 4 neighbouring floats, and a pass halves that.
    floats = (count + 1) // 2 * 3 * WIDTH
    for _ in range(_HALVINGS - 2):
        floats //= 2
        for at in range(0, floats, WIDTH):
            store(scores, at, pair_sums(load(scores, 2 * at), load(scores, 2 * at + WIDTH)))


@inlined
def _load_six(table: np.ndarray, rows: Any, at: int) -> Any:
    a, b, c, d, e, f = rows
    return (
        load(table, a + at),
        load(table, b + at),
        load(table, c + at),
        load(table, d + at),
        load(table, e + at),
        load(table, f + at),
    )


@inlined
def _add_scaled(sums: Any, six: Any, x: Any) -> Any:
    a, b, c, d, e, f = sums
    return a + six[0] * x, b + six[1] * x, c + six[2] * x, d + six[3] * x, e + six[4] * x, f + six[5] * x


@inlined
def _error(score: Any, label: Any) -> Any:
    """The label less the logistic function of the score, with exp(-x) as its series at x/16, squared four times.

    It fades to nothing between scores of 6 and 7. Otherwise, on a small graph, each overshoot would feed a larger one.
    """
    zero, one, y = broadcast(0), broadcast(1), score * broadcast(-1 / 16)
    power = one + y * (one + y * (broadcast(1 / 2) + y * (broadcast(1 / 6) + y * broadcast(1 / 24))))
    for _ in range(4):
        power = power * power
    return (label - one / (one + power)) * max(zero, min(one, broadcast(7) - max(score, zero - score)))


@inlined
def _update(model: Model, sources: np.ndarray, count: int, six: Any, errors: np.ndarray) -> None:
    zero = broadcast(0)
    for at in range(0, model.stride, WIDTH):
        t = _load_six(model.outputs, six, at)
        moves = (zero, zero, zero, zero, zero, zero)
        for source in range(count):
            row, i = sources[source] + at, np.uint64(source * TARGETS)
            e = _broadcast_six(errors, i)
            x = load(model.inputs, row)
            moves = _add_scaled(moves, e, x)
            store(
                model.inputs, row, x + e[0] * t[0] + e[1] * t[1] + e[2] * t[2] + e[3] * t[3] + e[4] * t[4] + e[5] * t[5]
            )
        for place in range(TARGETS):
            row = six[place] + at
            store(model.outputs, row, load(model.outputs, row) + moves[place])


@inlined
def _broadcast_six(n: np.ndarray, at: Any) -> Any:
    n = n[at:]
    return broadcast(n[0]), broadcast(n[1]), broadcast(n[2]), broadcast(n[3]), broadcast(n[4]), broadcast(n[5])
