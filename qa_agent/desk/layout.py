"""Places a network's boxes, lines and words with Graphviz's `dot`, which leads each line around the boxes.

Graphviz is given sizes alone, and never stored text. It runs in a process of its own, because it is not safe to share
between threads, and because it ends its whole process on some faults.
"""

import json
import subprocess
import sys
from collections import deque
from collections.abc import Sequence
from importlib.util import find_spec
from typing import NamedTuple

from qa_agent.errors import QaError

LONGEST_SECONDS = 60
_POINTS_AN_INCH = 72
_PROGRAM = (
    "import sys, pygraphviz; "
    "sys.stdout.buffer.write(pygraphviz.AGraph(string=sys.stdin.read()).draw(format='json0', prog='dot'))"
)
# The limits cut short the search for the very best places, which takes minutes on a dense network.
_SETTINGS = 'graph [rankdir=LR nodesep=0.16 nslimit=4 nslimit1=4]; node [shape=box fixedsize=true label=""]'

Size = tuple[float, float]


class Route(NamedTuple):
    """A line as cubic Bézier curves: its first point, and then three for each curve. Points are x + iy, y downwards."""

    points: list[complex]
    tip: complex | None  # An arrowhead runs from the last point to here.
    label: complex | None  # the centre of its words


class Layout(NamedTuple):
    width: float
    height: float
    centres: list[complex]
    routes: list[Route]


class Line(NamedTuple):
    """A link between two boxes, by their numbers."""

    start: int
    end: int
    label_size: Size | None
    has_arrow: bool = True


def layout(sizes: Sequence[Size], lines: Sequence[Line], roots: Sequence[int] = ()) -> Layout:
    """Boxes stand in columns, by their distance from the first of `roots` that they are linked to."""
    depths = _depths(len(sizes), lines, roots)
    drawing = _run_dot(_source(sizes, lines, depths))
    _, _, width, height = map(float, drawing["bb"].split(","))

    def point(text: str) -> complex:
        x, y = text.split(",")[-2:]
        return complex(float(x), height - float(y))

    routes = []
    edges = sorted(drawing.get("edges", ()), key=lambda edge: int(edge["id"]))
    for edge, line in zip(edges, lines, strict=True):
        parts = edge["pos"].split()
        tip = point(parts.pop(0)) if line.has_arrow else None
        if depths[line.start] > depths[line.end]:
            parts.reverse()
        routes.append(Route([point(part) for part in parts], tip, point(edge["lp"]) if line.label_size else None))
    return Layout(width, height, [point(node["pos"]) for node in drawing.get("objects", ())], routes)


def arrowhead(route: Route) -> list[complex]:
    """The corners of its triangle, if it has one."""
    if route.tip is None:
        return []
    base = route.points[-1]
    across = (route.tip - base) * 0.38j
    return [route.tip, base + across, base - across]


def _depths(count: int, lines: Sequence[Line], roots: Sequence[int]) -> dict[int, int]:
    """A part of the network that has no root starts from its box with the most lines."""
    neighbours: list[list[int]] = [[] for _ in range(count)]
    for line in lines:
        neighbours[line.start].append(line.end)
        neighbours[line.end].append(line.start)
    depths: dict[int, int] = {}
    for root in (*roots, *sorted(range(count), key=lambda box: -len(neighbours[box]))):
        if root in depths:
            continue
        depths[root], queue = 0, deque([root])
        while queue:
            here = queue.popleft()
            for there in neighbours[here]:
                if there not in depths:
                    depths[there] = depths[here] + 1
                    queue.append(there)
    return depths


def _source(sizes: Sequence[Size], lines: Sequence[Line], depths: dict[int, int]) -> str:
    # The more lines there are, the more room they need between the columns to be told apart.
    statements = [_SETTINGS, f"ranksep={min(0.6 + len(lines) / 70, 2.4):.2f}"]
    for number, (width, height) in enumerate(sizes):
        statements.append(f"{number} [width={width / _POINTS_AN_INCH:.3f} height={height / _POINTS_AN_INCH:.3f}]")
    for number, line in enumerate(lines):
        left, right = sorted((line.start, line.end), key=lambda box: depths[box])
        # A line that met a box at its corner could be taken for the next box's.
        ends = f"{left}:e -> {right}:w" if left != right else f"{left} -> {right}"
        arrow = "forward" if left == line.start else "back"
        label = _empty_label(*line.label_size) if line.label_size else ""
        statements.append(f"{ends} [id={number} dir={arrow if line.has_arrow else 'none'} {label}]")
    return f"digraph {{ {'; '.join(statements)} }}"


def _empty_label(width: float, height: float) -> str:
    size = f'fixedsize="true" width="{width:.0f}" height="{height:.0f}"'
    return f'label=<<table border="0" {size}><tr><td></td></tr></table>>'


def _run_dot(source: str) -> dict:
    if find_spec("pygraphviz") is None:
        raise ModuleNotFoundError(name="pygraphviz")
    try:
        command = [sys.executable, "-P", "-c", _PROGRAM]
        done = subprocess.run(command, input=source.encode(), capture_output=True, timeout=LONGEST_SECONDS, check=True)
    except subprocess.SubprocessError:
        raise QaError("Graphviz could not lay out this network. Ask a narrower question.") from None
    return json.loads(done.stdout)
