"""The driver's values as plain ones, fit for JSON, CSV and the terminal."""

import datetime
import math
import re
from collections.abc import Callable, Mapping
from typing import Any

from neo4j import graph, spatial, time, vector

VECTOR_LENGTH = 32
"""A list of at least this many floats is taken for an embedding."""


def plain(value: Any, hidden: Callable[[str], bool] = lambda name: False) -> Any:
    """Nodes are {labels, properties}, relationships {type, properties}, and paths {nodes, relationships}."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else {"inf": "Infinity", "-inf": "-Infinity"}.get(str(value), "NaN")
        case graph.Node():
            return {"labels": sorted(value.labels), "properties": plain(dict(value), hidden)}
        case graph.Relationship():
            return {"type": value.type, "properties": plain(dict(value), hidden)}
        case graph.Path():
            return {"nodes": plain(value.nodes, hidden), "relationships": plain(value.relationships, hidden)}
        case spatial.Point():
            axes = ("longitude", "latitude", "height") if isinstance(value, spatial.WGS84Point) else "xyz"
            return dict(zip(axes, map(plain, value), strict=False))
        case time.Duration():
            return value.iso_format()
        case time.DateTime() | time.Time():
            return _without_idle_zeros(value.iso_format())
        case time.Date() | datetime.date() | datetime.time():
            return value.isoformat()
        case bytes() | bytearray():
            return f"<{len(value)} bytes>"
        case Mapping():
            return {key: _property(key, item, hidden) for key, item in value.items() if not hidden(key)}
        case vector.Vector():
            return _placeholder(value)
        case list() | tuple():
            return _placeholder(value) if is_vector(value) else [plain(item, hidden) for item in value]
    return str(value)


def is_vector(value: Any) -> bool:
    """A native vector, or a long list of floats that are not short decimals, as collected prices and ratings are."""
    if isinstance(value, vector.Vector):
        return True
    if not isinstance(value, list | tuple) or len(value) < VECTOR_LENGTH:
        return False
    return _floats(value) and any(round(item, 3) != item for item in value)


def _property(name: str, value: Any, hidden: Callable[[str], bool]) -> Any:
    named_so = isinstance(value, list) and value and re.search("embedding|vector", name, re.IGNORECASE)
    return _placeholder(value) if named_so and _floats(value) else plain(value, hidden)


def _floats(values: Any) -> bool:
    return all(isinstance(item, float) for item in values)


def _placeholder(value: Any) -> str:
    return f"<vector of {len(value)}>"


def _without_idle_zeros(text: str) -> str:
    """The driver always prints nine digits of a second."""
    whole, dot, rest = text.partition(".")
    fraction = rest[:9].rstrip("0")
    digits = -(-len(fraction) // 3) * 3
    return whole + (dot + rest[:digits] if fraction else "") + rest[9:]
