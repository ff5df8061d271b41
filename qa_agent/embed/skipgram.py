"""Skip-gram with negative sampling.

The nodes of a window share one set of negatives (Ji et al., "Parallelizing Word2Vec in Shared and Distributed
Memory"), so a step is three small matrix products between the window's vectors and six target vectors: the centre's
and five negatives'. The six stay in registers, which is why they are written out one by one.
"""

from typing import Any, NamedTuple

import numpy as np

from qa_agent.embed.chance import Urn, below, compiled, draw, inlined
from qa_agent.embed.lanes import WIDTH, load, pair_sums, prefetch, spread, store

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
    return -(-dimensions // LINE) * LINE


def _aligned_zeros(count: int) -> np.ndarray:
    """A load that straddles two cache lines costs double."""
    floats = np.zeros(count + LINE, np.float32)
    return floats[-floats.ctypes.data // 4 % LINE :][:count]


def train(
    model: Model, walks: np.ndarray, window: int, noise: Urn, rate: float, state: np.ndarray, one_way: bool = False
) -> None:
    """One pass over walks, whose rows end early at -1. With `one_way`, a node predicts only those after it."""
    rows = np.zeros(BLOCK + 2 * TARGETS, np.int64)
    scores, labels, rates = (_aligned_zeros((BLOCK + 1) * TARGETS * WIDTH) for _ in range(3))
    labels[::TARGETS] = 1
    rates[:] = rate
    _train(model, walks, window, not one_way, noise, state, rows, scores, labels, rates)


@compiled
def _train(
    model: Model,
    walks: np.ndarray,
    window: int,
    both_ways: bool,
    noise: Urn,
    state: np.ndarray,
    rows: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    rates: np.ndarray,
) -> None:
    sources, targets, coming = rows[:BLOCK], rows[BLOCK : BLOCK + TARGETS], rows[BLOCK + TARGETS :]
    first = 0 if both_ways else 1
    for walk in walks:
        length = 0
        while length < len(walk) and walk[length] >= 0:
            _fetch(model.inputs, walk[length] * model.stride, LINE)
            length += 1
        if length < 2:
            continue
        _choose_targets(model, noise, state, walk[first], coming)
        for centre in range(first, length):
            # Targets are chosen a step early, so that memory is read while the arithmetic runs.
            for place in range(TARGETS):
                targets[place] = coming[place]
            if centre + 1 < length:
                _choose_targets(model, noise, state, walk[centre + 1], coming)
            reach = 1 + below(state, window)
            count = 0
            for place in range(max(0, centre - reach), min(length, centre + 1 + reach * both_ways)):
                if place != centre:
                    if count == BLOCK:
                        _step(model, sources, count, targets, scores, labels, rates)
                        count = 0
                    sources[count] = walk[place] * model.stride
                    count += 1
            _step(model, sources, count, targets, scores, labels, rates)


@inlined
def _fetch(table: np.ndarray, row: int, floats: int) -> None:
    for at in range(0, floats, LINE):
        prefetch(table, row + at)


@inlined
def _choose_targets(model: Model, noise: Urn, state: np.ndarray, centre: int, targets: np.ndarray) -> None:
    for place in range(TARGETS):
        targets[place] = (draw(state, noise, centre) if place else centre) * model.stride
        _fetch(model.outputs, targets[place], model.stride)


@compiled
def _step(
    model: Model,
    sources: np.ndarray,
    count: int,
    targets: np.ndarray,
    scores: np.ndarray,
    labels: np.ndarray,
    rates: np.ndarray,
) -> None:
    six = (targets[0], targets[1], targets[2], targets[3], targets[4], targets[5])
    _score(model, sources, count, six, scores)
    for at in range(0, count * TARGETS, WIDTH):
        store(scores, at, (load(labels, at) - sigmoid(load(scores, at))) * load(rates, at))
    for place in range(1, TARGETS):
        if targets[place] == targets[0]:  # the centre is no negative of itself
            for source in range(count):
                scores[source * TARGETS + place] = 0
    _update(model, sources, count, six, scores)


@inlined
def _score(model: Model, sources: np.ndarray, count: int, six: Any, scores: np.ndarray) -> None:
    """Leave the dot product of source i and target k in scores[6i + k]."""
    zero = spread(0)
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
def sigmoid(x: Any) -> Any:
    """Within 0.0001 of the logistic function: exp(-x/16) by its series, squared four times."""
    one = spread(1)
    y = max(min(x, spread(12)), spread(-12)) * spread(-1 / 16)
    power = one + y * (one + y * (spread(1 / 2) + y * (spread(1 / 6) + y * spread(1 / 24))))
    for _ in range(4):
        power = power * power
    return one / (one + power)


@inlined
def _update(model: Model, sources: np.ndarray, count: int, six: Any, errors: np.ndarray) -> None:
    zero = spread(0)
    for at in range(0, model.stride, WIDTH):
        t = _load_six(model.outputs, six, at)
        moves = (zero, zero, zero, zero, zero, zero)
        for source in range(count):
            row, i = sources[source] + at, np.uint64(source * TARGETS)
            e = _spread_six(errors, i)
            x = load(model.inputs, row)
            moves = _add_scaled(moves, e, x)
            store(
                model.inputs, row, x + e[0] * t[0] + e[1] * t[1] + e[2] * t[2] + e[3] * t[3] + e[4] * t[4] + e[5] * t[5]
            )
        for place in range(TARGETS):
            row = six[place] + at
            store(model.outputs, row, load(model.outputs, row) + moves[place])


@inlined
def _spread_six(n: np.ndarray, at: Any) -> Any:
    n = n[at:]
    return spread(n[0]), spread(n[1]), spread(n[2]), spread(n[3]), spread(n[4]), spread(n[5])
