"""The driver's values as plain ones, fit for JSON, CSV and the terminal."""

import datetime
import math
from collections.abc import Mapping
from typing import Any

from neo4j import graph, spatial, time, vector

from qa_agent.secrecy import Secrecy

VECTOR_LENGTH = 32
"""A shorter list of floats is never taken for an embedding."""


def plain(value: Any, secrecy: Secrecy | None = None) -> Any:
    """Nodes are {labels, properties}, relationships {type, properties}, and paths {nodes, relationships}.

    A map may hold a node's properties, so what `secrecy` hides is left out of maps too.
    """
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else {"inf": "Infinity", "-inf": "-Infinity"}.get(str(value), "NaN")
        case graph.Node():
            return {"labels": sorted(value.labels), "properties": plain(dict(value), secrecy)}
        case graph.Relationship():
            return {"type": value.type, "properties": plain(dict(value), secrecy)}
        case graph.Path():
            return {"nodes": plain(value.nodes, secrecy), "relationships": plain(value.relationships, secrecy)}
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
            shown = {key: item for key, item in value.items() if not (secrecy and secrecy.hides_value(key, item))}
            return {key: plain(item, secrecy) for key, item in shown.items()}
        case vector.Vector():
            return plain(value.to_native())
        case list() | tuple():
            return [plain(item, secrecy) for item in value]
    return str(value)


def abridged(value: Any, name: str = "") -> Any:
    """A plain value with each embedding named and not spelt out, for a screen or a model."""
    if isinstance(value, dict):
        return {key: abridged(item, key) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    is_named_so = "embedding" in name.lower() or "vector" in name.lower()
    if is_vector(value) or (is_named_so and value and _floats(value)):
        return f"<vector of {len(value)}>"
    return [abridged(item) for item in value]


def is_vector(value: Any) -> bool:
    """A native vector, or a long list of floats that are not short decimals, as collected prices and ratings are."""
    if isinstance(value, vector.Vector):
        return True
    if not isinstance(value, list | tuple) or len(value) < VECTOR_LENGTH:
        return False
    return _floats(value) and any(round(item, 3) != item for item in value)


def _floats(values: Any) -> bool:
    return all(isinstance(item, float) for item in values)


def _without_idle_zeros(text: str) -> str:
    """The driver always prints nine digits of a second."""
    whole, dot, rest = text.partition(".")
    fraction = rest[:9].rstrip("0")
    digits = -(-len(fraction) // 3) * 3
    return whole + (dot + rest[:digits] if fraction else "") + rest[9:]
