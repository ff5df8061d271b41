"""A picture as a file: an offline page, an SVG drawing or Mermaid text."""

import base64
import hashlib
import re
from collections.abc import Callable
from pathlib import Path
from string import Template

from qa_agent.desk.cells import one_line
from qa_agent.desk.saving import format_of, save
from qa_agent.desk.subgraph import Picture
from qa_agent.desk.svg import markup, svg

_ARROWS = {"stored": "-->", "mutual": "---", "reached": "-.->"}


def html(picture: Picture) -> str:
    """The page may run its own script and nothing else, and may fetch nothing."""
    script = Path(__file__).with_name("picture.js").read_text(encoding="utf-8")
    notes = [f'<p class="cut">{markup(picture.cut)}</p>'] * bool(picture.cut)
    return Template(Path(__file__).with_name("picture.html").read_text(encoding="utf-8")).substitute(
        title=markup(picture.title),
        notes="\n".join([*notes, *(f"<p>{markup(note)}</p>" for note in picture.notes)]),
        drawing=svg(picture, captioned=False),
        script=script,
        digest=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def mermaid(picture: Picture) -> str:
    number = {id_: f"n{at}" for at, id_ in enumerate(picture.nodes)}
    lines = [f'{number[id_]}["{_text(node.name)}<br>{_text(node.label)}"]' for id_, node in picture.nodes.items()]
    lines += [
        f'{number[link.start]} {_ARROWS[link.style]}|"{_text(link.type)}"| {number[link.end]}' for link in picture.links
    ]
    lines += [f"style {name} stroke-width:3px" for id_, name in number.items() if id_ in picture.marked]
    lines += [f'cut>"{_text(picture.cut)}"]'] * bool(picture.cut)
    return "\n  ".join(["flowchart LR", *lines]) + "\n"


FORMATS: dict[str, Callable[[Picture], str]] = {".html": html, ".svg": svg, ".mmd": mermaid}


def save_picture(picture: Picture, path: Path) -> str:
    """Gives the line to tell."""
    save(path, format_of(path, FORMATS)(picture))
    return f"Drew {len(picture.nodes)} nodes and {len(picture.links)} links in {path}. {picture.cut}".strip()


def _text(text: str) -> str:
    """Mermaid reads HTML, Markdown and maths in a label, so all but the plainest signs are written as codes."""
    return re.sub(r"[^\w ,.'/-]|(?<![^\W_])_|_(?![^\W_])", lambda found: f"#{ord(found[0])};", one_line(text))
