"""Vectors as text. The driver packs a list one float at a time, which takes longer than the server's whole write."""

import numpy as np

_FOUR_DIGITS = np.array([f"{number:04}" for number in range(10_000)], "S4")
_LOWEST = -60
_EXPONENTS = np.array([f"e{power:+03}" for power in range(_LOWEST, -_LOWEST)], "S4")
_SCALES = 10.0 ** -np.arange(_LOWEST, -_LOWEST)
_FIELDS = np.dtype([("sign", "S1"), ("first", "u1"), ("high", "S4"), ("low", "S4"), ("exponent", "S4"), ("end", "S1")])


def vector_texts(vectors: np.ndarray) -> list[str]:
    """Each row as numbers and commas. Nine digits bring a 32-bit float back exactly."""
    sizes = np.abs(vectors, dtype=np.float64)
    places = np.floor(np.log10(np.maximum(sizes, 1e-46)) + 1e-9).astype(np.intp) - 8 - _LOWEST
    rest, low = np.divmod(np.rint(sizes * _SCALES[places]).astype(np.int32), 10_000)
    first, high = np.divmod(rest, 10_000)
    text = np.empty(vectors.shape, _FIELDS)
    text["sign"], text["first"], text["end"] = np.where(vectors < 0, b"-", b"+"), first + ord("0"), b","
    text["high"], text["low"], text["exponent"] = _FOUR_DIGITS[high], _FOUR_DIGITS[low], _EXPONENTS[places]
    return [row.tobytes()[:-1].decode() for row in text]
