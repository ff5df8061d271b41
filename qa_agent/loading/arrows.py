"""Drawings saved as JSON by arrows.app."""

import re
from pathlib import Path
from typing import Any

from qa_agent import progress
from qa_agent.loading.elements import Element, Node, Relationship, mistake

_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})(\.\d+)?", re.ASCII)


def is_drawing(document: Any) -> bool:
    """APOC's nodes have no place on a canvas."""
    if not isinstance(document, dict):
        return False
    nodes = document.get("nodes")
    if isinstance(nodes, list) and nodes and isinstance(nodes[0], dict) and "position" in nodes[0]:
        return True
    return "style" in document or "graph" in document


def read(path: Path, document: dict[str, Any]) -> list[Element]:
    drawing = document.get("graph", document)
    try:
        elements: list[Element] = [_node(node) for node in drawing["nodes"]]
        elements += [_relationship(arrow) for arrow in drawing.get("relationships", [])]
    except KeyError as error:
        raise mistake(path, "read as an arrows.app drawing", f'"{error.args[0]}" is missing') from None
    except (TypeError, AttributeError, ValueError):
        raise mistake(path, "read as an arrows.app drawing", "a node or an arrow has another shape") from None
    _restore_numbers(elements)
    return elements


def _node(node: dict[str, Any]) -> Node:
    properties = dict(node.get("properties", {}))
    if node.get("caption"):
        properties.setdefault("caption" if "name" in properties else "name", node["caption"])
    labels = tuple(label.strip() for label in node.get("labels", []) if label.strip())
    return Node(f"node {node['id']}", str(node["id"]), labels or ("Node",), properties)


def _relationship(arrow: dict[str, Any]) -> Relationship:
    start, end = str(arrow["fromId"]), str(arrow["toId"])
    type_ = arrow.get("type", "").strip() or "RELATED_TO"
    return Relationship(f"the arrow from {start} to {end}", start, type_, end, dict(arrow.get("properties", {})))


def _restore_numbers(elements: list[Element]) -> None:
    """A drawing holds only text. A property becomes a number if every value of it is written as one."""
    values = [(name, value) for element in elements for name, value in element.properties.items() if value != ""]
    textual = {name for name, value in values if not (isinstance(value, str) and _NUMBER.fullmatch(value))}
    numeric = {name for name, _ in values} - textual
    for element in elements:
        for name in numeric & element.properties.keys():
            text = element.properties.pop(name)
            if text:
                element.properties[name] = float(text) if "." in text else int(text)
    if numeric:
        progress.tell(f"Read as numbers: {', '.join(sorted(numeric))}.")
