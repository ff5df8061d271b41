"""The vector type is built on numba's internals, so each operation is checked against numpy."""

import numpy as np
from numba import njit

from qa_agent.embed.simd import WIDTH, broadcast, load, pair_sums, prefetch, store


@njit
def every_operation(floats, results):
    prefetch(floats, 0)
    a, b = load(floats, 1), load(floats, 1 + WIDTH)
    for row, value in enumerate((a + b, a - b, a * b, a / b, min(a, b), max(a, b), broadcast(2.5), pair_sums(a, b))):
        store(results, row * WIDTH, value)


def test_each_operation_gives_what_numpy_gives():
    floats = np.random.default_rng(0).normal(size=1 + 2 * WIDTH).astype(np.float32)
    results = np.zeros((9, WIDTH), np.float32)
    every_operation(floats, results.ravel())
    a, b = floats[1:].reshape(2, WIDTH)
    sums = floats[1:].reshape(-1, 2).sum(axis=1)
    untouched = np.zeros(WIDTH)
    expected = [a + b, a - b, a * b, a / b, np.minimum(a, b), np.maximum(a, b), np.full(WIDTH, 2.5), sums, untouched]
    np.testing.assert_allclose(results, expected, rtol=1e-6)
