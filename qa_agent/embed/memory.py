"""Refusing work that would not fit, before it starts."""

from contextlib import suppress
from pathlib import Path

import psutil

from qa_agent.embed.recipe import Recipe
from qa_agent.errors import Refused

PROGRAM_BYTES = 300_000_000
NODE_BYTES = 250
EDGE_BYTES = 150
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def needed(nodes: int, edges: int, recipe: Recipe, tables: int = 2) -> int:
    """An upper estimate of the peak. It does not depend on the number or length of the walks."""
    row = 4 * (recipe.dimensions + -recipe.dimensions % 16)
    return PROGRAM_BYTES + nodes * (tables * row + NODE_BYTES) + edges * EDGE_BYTES


def available() -> int:
    free = psutil.virtual_memory().available + psutil.Process().memory_info().rss
    with suppress(OSError, ValueError):
        free = min(free, int(_CONTAINER_LIMIT.read_text()))
    return int(free)


def check(nodes: int, edges: int, recipe: Recipe, tables: int = 2) -> None:
    need, have = needed(nodes, edges, recipe, tables), available()
    if need > have:
        raise Refused(
            f"{nodes:,} vectors of {recipe.dimensions} dimensions need about {need / 1e9:.1f} GB of memory, "
            f"and {have / 1e9:.1f} GB is free. Lower --dimensions, or use a larger machine."
        )
