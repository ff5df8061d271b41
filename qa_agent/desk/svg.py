"""A picture as one SVG drawing."""

import textwrap
import unicodedata
from collections import defaultdict
from html import escape
from itertools import cycle
from typing import NamedTuple

from qa_agent.desk.cells import cell_text, one_line
from qa_agent.desk.layout import layout
from qa_agent.desk.subgraph import LinkStyle, Picture
from qa_agent.execution.nodes import Described

LONGEST_NAME = 28
LONGEST_DETAIL = 200
BOX_HEIGHT = 42
MARGIN = 30
NARROWEST = 700
FILLS = ("#cfe3f7", "#fde0b8", "#cdebd3", "#f6d0dc", "#e0d6f3", "#f7f0b5", "#c8ecec", "#e6d8c9", "#dfe3e8")
_STYLE = """
text { font: 13px system-ui, sans-serif; fill: #1c2430; text-anchor: middle }
.node rect { stroke: #6b7686 } .marked rect { stroke: #1c2430; stroke-width: 3 }
.label, .link text { font-size: 10px; fill: #4a5566 }
.link path { fill: none; stroke: #8a94a3; stroke-width: 1.4 } .reached path { stroke-dasharray: 5 4 }
.link text { paint-order: stroke; stroke: #fff; stroke-width: 4 }
.caption { text-anchor: start } .heading { font-size: 17px; font-weight: 600 }
"""


class _Box(NamedTuple):
    centre: complex
    width: float

    def rim(self, towards: complex) -> complex:
        way = towards - self.centre
        reach = max(abs(way.real) / (self.width / 2 + 2), abs(way.imag) / (BOX_HEIGHT / 2 + 2), 1e-9)
        return self.centre + way / reach


def svg(picture: Picture, captioned: bool = True) -> str:
    """Points are complex numbers, x + iy, which lets them be added and turned."""
    number = {node_id: at for at, node_id in enumerate(picture.nodes)}
    ends = [(number[link.start], number[link.end]) for link in picture.links]
    widths = [box_width(node) for node in picture.nodes.values()]
    points = layout([(width, BOX_HEIGHT) for width in widths], ends)
    boxes = [_Box(complex(*point), width) for point, width in zip(points, widths, strict=True)]

    parts, corners = _links(picture, ends, boxes)
    fills = fills_by_label(picture)
    for at, ((node_id, node), box) in enumerate(zip(picture.nodes.items(), boxes, strict=True)):
        parts.append(_node(at, node, box, fills[node.label], node_id in picture.marked))
        half = complex(box.width, BOX_HEIGHT) / 2
        corners += [box.centre - half, box.centre + half]

    xs, ys = [corner.real for corner in corners] or [0], [corner.imag for corner in corners] or [0]
    width = max(max(xs) - min(xs) + 2 * MARGIN, NARROWEST)
    left, top, bottom = (min(xs) + max(xs) - width) / 2, min(ys) - MARGIN, max(ys) + MARGIN
    if captioned:
        caption, height = _caption(picture, left + MARGIN, bottom, width - 2 * MARGIN)
        parts += caption
        bottom += height
    frame = f'x="{left:.0f}" y="{top:.0f}" width="{width:.0f}" height="{bottom - top:.0f}"'
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="{left:.0f} {top:.0f} {width:.0f} {bottom - top:.0f}">',
            f'<style>{_STYLE}</style><rect {frame} fill="#fff"/>',
            '<marker id="tip" viewBox="0 0 10 10" refX="10" refY="5" markerWidth="7" markerHeight="7" orient="auto">'
            '<path d="M0 0L10 5L0 10z" fill="#8a94a3"/></marker>',
            *parts,
            "</svg>\n",
        ]
    )


def box_width(node: Described) -> float:
    return max(_width(shortened(node.name)), 0.8 * _width(shortened(node.label))) + 20


def fills_by_label(picture: Picture) -> dict[str, str]:
    return dict(zip(dict.fromkeys(node.label for node in picture.nodes.values()), cycle(FILLS)))


def xml_safe(text: str) -> str:
    """On one line, and without the two non-characters that XML has no way to write."""
    return one_line(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def markup(text: str) -> str:
    return escape(xml_safe(text))


def _links(picture: Picture, ends: list[tuple[int, int]], boxes: list[_Box]) -> tuple[list[str], list[complex]]:
    """Each link's drawing, and the corners of their labels."""
    bundles = defaultdict(list)
    for link, pair in zip(picture.links, ends, strict=True):
        bundles[min(pair), max(pair)].append((link, pair))
    drawings, corners = [], []
    for (first, last), bundle in bundles.items():
        for at, (link, pair) in enumerate(bundle):
            if first == last:
                path, middle = _loop(boxes[first], at, _free_side(first, boxes, ends))
            else:
                # Links between the same two boxes bow apart, whichever way each runs.
                offset = (at - (len(bundle) - 1) / 2) * (1 if pair[0] == first else -1)
                path, middle = _curve(boxes[pair[0]], boxes[pair[1]], offset, len(bundle))
            tip = "" if link.style == LinkStyle.MUTUAL else ' marker-end="url(#tip)"'
            drawings.append(
                f'<g class="link {link.style}" data-ends="n{pair[0]} n{pair[1]}"><path d="{path}"{tip}/>'
                f'<text x="{middle.real:.0f}" y="{middle.imag + 3:.0f}">{markup(shortened(link.type))}</text></g>'
            )
            half = complex(_width(shortened(link.type)) * 0.45, 8)
            corners += [middle - half, middle + half]
    return drawings, corners


def _node(at: int, node: Described, box: _Box, fill: str, marked: bool) -> str:
    details = [f"{name}: {cell_text(value)[:LONGEST_DETAIL]}" for name, value in node.details.items()]
    tip = "\n".join(map(markup, [f"{node.name[:LONGEST_DETAIL]} ({node.label})", *details]))
    style = "node marked" if marked else "node"
    return (
        f'<g id="n{at}" class="{style}" transform="translate({_at(box.centre)})"><title>{tip}</title>'
        f'<rect x="{-box.width / 2:.0f}" y="{-BOX_HEIGHT / 2:.0f}" width="{box.width:.0f}" height="{BOX_HEIGHT}" '
        f'rx="9" fill="{fill}"/><text y="-1">{markup(shortened(node.name))}</text>'
        f'<text y="13" class="label">{markup(shortened(node.label))}</text></g>'
    )


def _free_side(node: int, boxes: list[_Box], ends: list[tuple[int, int]]) -> complex:
    """Up or down, whichever is further from the node's links, so that its loops can go there."""
    neighbours = [other for pair in ends if node in pair for other in pair if other != node]
    ways = [boxes[other].centre - boxes[node].centre for other in neighbours]
    return max((-1j, 1j), key=lambda side: min((abs(way / (abs(way) or 1) - side) for way in ways), default=0))


def _loop(box: _Box, number: int, side: complex) -> tuple[str, complex]:
    """The path of a box's link to itself, and where its label goes. Each further loop is larger."""
    foot = box.centre + (BOX_HEIGHT / 2 + 1) * side
    top, spread = foot + (44 + 26 * number) * side, 50 + 36 * number
    return f"M{_at(foot - 12)}C{_at(top - spread)} {_at(top + spread)} {_at(foot + 12)}", foot + 0.75 * (top - foot)


def _curve(start: _Box, end: _Box, offset: float, among: int) -> tuple[str, complex]:
    """The path of a link, `offset` places to one side of the straight line, and where its label goes."""
    direction = (end.centre - start.centre) / (abs(end.centre - start.centre) or 1)
    steepness = abs(direction.imag)
    bend = (start.centre + end.centre) / 2 + direction * 1j * (44 + 70 * steepness) * offset
    first, last = start.rim(bend), end.rim(bend)
    if among == 1:
        bend = (first + last) / 2
    # The labels of upright neighbours are staggered, or they would run into each other.
    along = 0.5 + 0.16 * steepness * offset / max(among - 1, 1)
    middle = (1 - along) ** 2 * first + 2 * along * (1 - along) * bend + along**2 * last
    return f"M{_at(first)}Q{_at(bend)} {_at(last)}", middle


def _caption(picture: Picture, left: float, top: float, width: float) -> tuple[list[str], float]:
    lines = [(" heading", line) for line in textwrap.wrap(one_line(picture.title), int(width / 10.5))]
    for note in (picture.cut, *picture.notes):
        lines += [("", line) for line in textwrap.wrap(one_line(note), int(width / 7.4), subsequent_indent="\xa0" * 4)]
    drawn = [
        f'<text class="caption{kind}" x="{left:.0f}" y="{top + 21 * at:.0f}">{markup(line)}</text>'
        for at, (kind, line) in enumerate(lines, 1)
    ]
    return drawn, 21 * len(lines) + MARGIN


def shortened(text: str, longest: int = LONGEST_NAME) -> str:
    text = one_line(text)
    return text if len(text) <= longest else text[: longest - 1] + "…"


def _width(text: str) -> float:
    """A generous guess, since the reader's font is not known."""
    return sum(map(_character_width, text))


def _character_width(char: str) -> float:
    if char in "mwMW" or unicodedata.east_asian_width(char) in "WF":
        return 14
    return 7.4 if char.islower() or char in " .,-" else 9.2


def _at(spot: complex) -> str:
    return f"{spot.real:.0f} {spot.imag:.0f}"
