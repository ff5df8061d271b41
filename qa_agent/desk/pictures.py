"""A picture of nodes and links as a file: an offline page, a drawing or Mermaid text."""

import base64
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from string import Template

from qa_agent.desk.cells import one_line
from qa_agent.desk.saving import format_of, save
from qa_agent.desk.subgraph import LinkStyle, Picture
from qa_agent.desk.svg import markup, svg

_ARROWS = {LinkStyle.STORED: "-->", LinkStyle.MUTUAL: "---", LinkStyle.REACHED: "-.->"}


def html(picture: Picture) -> str:
    """The page may run its own script and nothing else, and may fetch nothing."""
    script = Path(__file__).with_name("picture.js").read_text(encoding="utf-8")
    notes = [f"<p>{markup(note)}</p>" for note in (picture.key, *picture.notes) if note]
    if picture.cut:
        notes.insert(0, f'<p class="cut">{markup(picture.cut)}</p>')
    return Template(Path(__file__).with_name("picture.html").read_text(encoding="utf-8")).substitute(
        title=markup(picture.title),
        notes="\n".join(notes),
        drawing=svg(picture, captioned=False),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def mermaid(picture: Picture) -> str:
    keys = {node_id: f"n{at}" for at, node_id in enumerate(picture.nodes)}
    lines = ["flowchart LR"]
    for node_id, node in picture.nodes.items():
        lines.append(f'{keys[node_id]}["{_text(node.name)}<br>{_text(node.label)}"]')
    for link in picture.links:
        lines.append(f'{keys[link.start]} {_ARROWS[link.style]}|"{_text(link.type)}"| {keys[link.end]}')
    lines += [f"style {key} stroke-width:3px" for node_id, key in keys.items() if node_id in picture.marked]
    if picture.cut:
        lines.append(f'cut>"{_text(picture.cut)}"]')
    return "\n  ".join(lines) + "\n"


def png(picture: Picture) -> bytes:
    from qa_agent.desk.plotting import draw_network

    return draw_network(picture, "png")


FORMATS: dict[str, Callable[[Picture], str | bytes]] = {".html": html, ".svg": svg, ".png": png, ".mmd": mermaid}


def save_picture(picture: Picture, path: Path) -> str:
    """Gives the line to tell."""
    save(path, format_of(path, FORMATS)(picture))
    return f"Drew {len(picture.nodes)} nodes and {len(picture.links)} links in {path}. {picture.cut}".strip()


def _text(text: str) -> str:
    """Mermaid reads HTML, Markdown and maths in a label, so all but the plainest signs are written as codes."""
    return re.sub(r"[^\w ,.'/-]|(?<![^\W_])_|_(?![^\W_])", lambda sign: f"#{ord(sign[0])};", one_line(text))
