"""A picture as one SVG drawing."""

import textwrap
import unicodedata
from collections import defaultdict
from html import escape
from typing import NamedTuple

from qa_agent.desk.cells import cell_text, one_line
from qa_agent.desk.layout import layout
from qa_agent.desk.subgraph import Link, Picture
from qa_agent.execution.nodes import Described

LONGEST_NAME = 28
LONGEST_DETAIL = 200
BOX_HEIGHT = 42
EDGE = 30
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
    number = {id_: at for at, id_ in enumerate(picture.nodes)}
    nodes = list(picture.nodes.values())
    widths = [max(_width(_short(node.name)), 0.8 * _width(_short(node.label))) + 20 for node in nodes]
    ends = [(number[link.start], number[link.end]) for link in picture.links]
    points = layout([(width, BOX_HEIGHT) for width in widths], ends)
    boxes = [_Box(complex(*point), width) for point, width in zip(points, widths, strict=True)]
    bundles = defaultdict(list)
    for link, pair in zip(picture.links, ends, strict=True):
        bundles[min(pair), max(pair)].append((link, pair))
    parts, spots = [], [box.centre + side * complex(box.width, BOX_HEIGHT) / 2 for box in boxes for side in (1, -1)]
    for (first, last), bundle in bundles.items():
        side = _free_side(first, boxes, ends) if first == last else 1j
        for at, (link, pair) in enumerate(bundle):
            drawn, middle = _link(link, pair, boxes, at, len(bundle), side)
            parts.append(drawn)
            spots += [middle + sign * complex(_width(_short(link.type)) * 0.45, 8) for sign in (1, -1)]
    labels = list(dict.fromkeys(node.label for node in nodes))
    for at, (id_, node) in enumerate(picture.nodes.items()):
        parts.append(_node(at, node, boxes[at], FILLS[labels.index(node.label) % len(FILLS)], id_ in picture.marked))
    xs, ys = [spot.real for spot in spots] or [0], [spot.imag for spot in spots] or [0]
    width = max(max(xs) - min(xs) + 2 * EDGE, 700)
    left, top, bottom = (min(xs) + max(xs) - width) / 2, min(ys) - EDGE, max(ys) + EDGE
    if captioned:
        caption, height = _caption(picture, left + EDGE, bottom, width - 2 * EDGE)
        parts, bottom = [*parts, *caption], bottom + height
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


def markup(text: str) -> str:
    """XML has no way to write the two non-characters."""
    return escape(one_line(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd"))


def _node(at: int, node: Described, box: _Box, fill: str, marked: bool) -> str:
    details = [f"{name}: {cell_text(value)[:LONGEST_DETAIL]}" for name, value in node.details.items()]
    tip = "\n".join(map(markup, [f"{node.name[:LONGEST_DETAIL]} ({node.label})", *details]))
    return (
        f'<g id="n{at}" class="node{" marked" * marked}" transform="translate({_at(box.centre)})"><title>{tip}</title>'
        f'<rect x="{-box.width / 2:.0f}" y="{-BOX_HEIGHT / 2:.0f}" width="{box.width:.0f}" height="{BOX_HEIGHT}" '
        f'rx="9" fill="{fill}"/><text y="-1">{markup(_short(node.name))}</text>'
        f'<text y="13" class="label">{markup(_short(node.label))}</text></g>'
    )


def _free_side(node: int, boxes: list[_Box], ends: list[tuple[int, int]]) -> complex:
    """Up or down, whichever is further from the node's links, so that its loops can go there."""
    ways = [boxes[sum(pair) - node].centre - boxes[node].centre for pair in ends if pair.count(node) == 1]
    return max((-1j, 1j), key=lambda side: min((abs(way / (abs(way) or 1) - side) for way in ways), default=0))


def _link(
    link: Link, pair: tuple[int, int], boxes: list[_Box], at: int, among: int, side: complex
) -> tuple[str, complex]:
    """The drawing, and where its label is. Links between the same two boxes bow apart."""
    start, end = boxes[pair[0]], boxes[pair[1]]
    if pair[0] == pair[1]:
        foot, rise = start.centre + (BOX_HEIGHT / 2 + 1) * side, -(44 + 26 * at) * side
        wide = 50 + 36 * at
        path = f"M{_at(foot - 12)}C{_at(foot - wide - rise)} {_at(foot + wide - rise)} {_at(foot + 12)}"
        middle = foot - 0.75 * rise
    else:
        way = (end.centre - start.centre) * (1 if pair[0] < pair[1] else -1)
        way /= abs(way) or 1
        bend = (start.centre + end.centre) / 2 + way * 1j * (44 + 70 * abs(way.imag)) * (at - (among - 1) / 2)
        first, last = start.rim(bend), end.rim(bend)
        bend = bend if among > 1 else (first + last) / 2
        # Upright neighbours' labels are staggered, or they would run into each other.
        along = 0.5 + 0.16 * abs(way.imag) * (at - (among - 1) / 2) * (1 if pair[0] < pair[1] else -1) / max(
            among - 1, 1
        )
        path = f"M{_at(first)}Q{_at(bend)} {_at(last)}"
        middle = (1 - along) ** 2 * first + 2 * along * (1 - along) * bend + along**2 * last
    tip = "" if link.style == "mutual" else ' marker-end="url(#tip)"'
    return (
        f'<g class="link {link.style}" data-ends="n{pair[0]} n{pair[1]}"><path d="{path}"{tip}/>'
        f'<text x="{middle.real:.0f}" y="{middle.imag + 3:.0f}">{markup(_short(link.type))}</text></g>'
    ), middle


def _caption(picture: Picture, left: float, top: float, width: float) -> tuple[list[str], float]:
    lines = [(" heading", line) for line in textwrap.wrap(one_line(picture.title), int(width / 10.5))]
    for note in (picture.cut, *picture.notes):
        lines += [("", line) for line in textwrap.wrap(one_line(note), int(width / 7.4), subsequent_indent="\xa0" * 4)]
    drawn = [
        f'<text class="caption{kind}" x="{left:.0f}" y="{top + 21 * at:.0f}">{markup(line)}</text>'
        for at, (kind, line) in enumerate(lines, 1)
    ]
    return drawn, 21 * len(lines) + EDGE


def _short(text: str) -> str:
    text = one_line(text)
    return text if len(text) <= LONGEST_NAME else text[: LONGEST_NAME - 1] + "…"


def _width(text: str) -> float:
    """A generous guess, since the reader's font is not known."""
    return sum(
        14
        if char in "mwMW" or unicodedata.east_asian_width(char) in "WF"
        else 7.4
        if char.islower() or char in " .,-"
        else 9.2
        for char in text
    )


def _at(spot: complex) -> str:
    return f"{spot.real:.0f} {spot.imag:.0f}"
