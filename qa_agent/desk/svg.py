"""A picture as one SVG drawing."""

import textwrap
import unicodedata
from html import escape
from itertools import cycle

from qa_agent.desk.cells import cell_text, one_line
from qa_agent.desk.layout import Layout, Line, Route, arrowhead, layout
from qa_agent.desk.subgraph import Link, LinkStyle, Picture
from qa_agent.execution.nodes import Described

LONGEST_NAME = 28
LONGEST_DETAIL = 200
BOX_HEIGHT = 42
LABEL_HEIGHT = 14
MARGIN = 24
NARROWEST = 700  # with a caption
FILLS = ("#cfe3f7", "#fde0b8", "#cdebd3", "#f6d0dc", "#e0d6f3", "#f7f0b5", "#c8ecec", "#e6d8c9", "#dfe3e8")
_STYLE = """
.network text { font: 13px system-ui, sans-serif; fill: #1c2430; text-anchor: middle }
.network .node rect { stroke: #6b7686 } .network .marked rect { stroke: #1c2430; stroke-width: 3 }
.network .label, .network .link text { font-size: 11px; fill: #4a5566 }
.network .link path { fill: none; stroke: #8a94a3; stroke-width: 1.4 } .network .link polygon { fill: #8a94a3 }
.network .reached path { stroke-dasharray: 5 4 }
.network .link text { paint-order: stroke; stroke: #fff; stroke-width: 3 }
.network .caption { text-anchor: start } .network .heading { font-size: 17px; font-weight: 600 }
"""


def svg(picture: Picture, captioned: bool = True, clickable: bool = False) -> str:
    """If it is `clickable`, each box is a button that holds its node's element id."""
    placed, fills = arranged(picture), fills_by_label(picture)
    number = {node_id: at for at, node_id in enumerate(picture.nodes)}
    parts = [_link(link, route, number) for link, route in zip(picture.links, placed.routes, strict=True)]
    for (node_id, node), centre in zip(picture.nodes.items(), placed.centres, strict=True):
        attributes = f'id="n{number[node_id]}" class="{"node marked" if node_id in picture.marked else "node"}"'
        if clickable:
            attributes += f' role="button" tabindex="0" data-node="{markup(node_id)}" aria-label="{markup(node.name)}"'
        parts.append(f'<g {attributes} transform="translate({_at(centre)})">{_box(node, fills[node.label])}</g>')

    width, height = max(placed.width + 2 * MARGIN, NARROWEST if captioned else 0), placed.height + 2 * MARGIN
    left, top = (placed.width - width) / 2, -MARGIN
    if captioned:
        caption, caption_height = _caption(picture, left + MARGIN, top + height, width - 2 * MARGIN)
        parts += caption
        height += caption_height
    size = f'width="{width:.0f}" height="{height:.0f}"'
    view = f"{left:.0f} {top:.0f} {width:.0f} {height:.0f}"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" class="network" {size} viewBox="{view}">',
            f'<style>{_STYLE}</style><rect x="{left:.0f}" y="{top:.0f}" {size} fill="#fff"/>',
            *parts,
            "</svg>\n",
        ]
    )


def arranged(picture: Picture) -> Layout:
    """What a question named comes first, on the left."""
    number = {node_id: at for at, node_id in enumerate(picture.nodes)}
    lines = []
    for link in picture.links:
        label_size = None if link in picture.unworded else (0.8 * _width(shortened(link.type)) + 6, LABEL_HEIGHT)
        lines.append(Line(number[link.start], number[link.end], label_size, link.style != LinkStyle.MUTUAL))
    sizes = [(box_width(node), BOX_HEIGHT) for node in picture.nodes.values()]
    return layout(sizes, lines, [at for node_id, at in number.items() if node_id in picture.marked])


def box_width(node: Described) -> float:
    return max(_width(shortened(node.name)), 0.85 * _width(shortened(node.label))) + 20


def fills_by_label(picture: Picture) -> dict[str, str]:
    return dict(zip(dict.fromkeys(node.label for node in picture.nodes.values()), cycle(FILLS)))


def xml_safe(text: str) -> str:
    """On one line, and without the two non-characters that XML has no way to write."""
    return one_line(text).replace("\ufffe", "\ufffd").replace("\uffff", "\ufffd")


def markup(text: str) -> str:
    return escape(xml_safe(text))


def _link(link: Link, route: Route, number: dict[str, int]) -> str:
    first, *rest = map(_at, route.points)
    head = f'<polygon points="{" ".join(map(_at, arrowhead(route)))}"/>' if route.tip is not None else ""
    words = ""
    if route.label is not None:
        words = f'<text x="{route.label.real:.0f}" y="{route.label.imag + 3:.0f}">{markup(shortened(link.type))}</text>'
    ends = f"n{number[link.start]} n{number[link.end]}"
    return f'<g class="link {link.style}" data-ends="{ends}"><path d="M{first}C{" ".join(rest)}"/>{head}{words}</g>'


def _box(node: Described, fill: str) -> str:
    details = [f"{name}: {cell_text(value)[:LONGEST_DETAIL]}" for name, value in node.details.items()]
    tip = "\n".join(map(markup, [f"{node.name[:LONGEST_DETAIL]} ({node.label})", *details]))
    width = box_width(node)
    return (
        f'<title>{tip}</title><rect x="{-width / 2:.0f}" y="{-BOX_HEIGHT / 2:.0f}" width="{width:.0f}" '
        f'height="{BOX_HEIGHT}" rx="9" fill="{fill}"/><text y="-2">{markup(shortened(node.name))}</text>'
        f'<text y="13" class="label">{markup(shortened(node.label))}</text>'
    )


def _caption(picture: Picture, left: float, top: float, width: float) -> tuple[list[str], float]:
    lines = [(" heading", line) for line in textwrap.wrap(one_line(picture.title), int(width / 10.5))]
    for note in (picture.cut, picture.key, *picture.notes):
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
    return f"{spot.real:.1f} {spot.imag:.1f}"
