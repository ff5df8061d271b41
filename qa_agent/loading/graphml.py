"""GraphML, as APOC, NetworkX, Gephi, TinkerPop and yEd write it."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from xml.etree import ElementTree

from qa_agent.files import open_text
from qa_agent.loading.elements import Element, Node, Relationship, mistake

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


class _Key(NamedTuple):
    """The declaration of a property."""

    name: str
    owner: str  # node, edge or all
    type: str
    is_list: bool
    default: str | None

    def read(self, text: str) -> Any:
        if self.is_list:
            return [self._read_item(str(item)) for item in json.loads(text)]
        return self._read_item(text)

    def _read_item(self, text: str) -> Any:
        if self.type in ("int", "long", "integer", "short", "byte"):
            return int(text)
        if self.type in ("float", "double"):
            return float(text)
        return _TRUTH[text.strip().lower()] if self.type == "boolean" else text


Keys = dict[tuple[str, str], _Key]
"""By owner and id, since APOC gives a node's key and an edge's key the same id."""


def read(path: Path) -> Iterator[Element]:
    keys: Keys = {}
    with open_text(path) as file:
        try:
            for _, tag in ElementTree.iterparse(file):
                kind = tag.tag.rpartition("}")[2]
                if kind == "key":
                    key = _key(tag)
                    keys[key.owner, tag.get("id", "")] = key
                elif kind == "hyperedge":
                    raise mistake(path, "a hyperedge", "a relationship joins exactly two nodes")
                elif kind in ("node", "edge"):
                    yield _element(path, kind, tag, keys)
                    tag.clear()
        except ElementTree.ParseError as error:
            cause = str(error).partition(":")[0]
            raise mistake(path, f"line {error.position[0]}", f"the XML is damaged or cut off ({cause})") from None


def _key(tag: ElementTree.Element) -> _Key:
    item_type = tag.get("attr.list")
    name = tag.get("attr.name") or tag.get("id", "")
    type_ = item_type or tag.get("attr.type", "string")
    return _Key(name, tag.get("for", "all"), type_.lower(), bool(item_type), tag.findtext("{*}default"))


def _element(path: Path, kind: str, tag: ElementTree.Element, keys: Keys) -> Element:
    node_id, source, target = tag.get("id", ""), tag.get("source", ""), tag.get("target", "")
    place = f'node "{node_id}"' if kind == "node" else f'the edge from "{source}" to "{target}"'
    properties = _properties(path, place, kind, tag, keys)
    if kind == "edge":
        written = _take(properties, "labelE", "label")
        type_ = tag.get("label") or written or _take(properties, "type") or "RELATED_TO"
        return Relationship(place, source, type_, target, properties)

    written = _take(properties, "labels", "labelV")
    labels = tuple(label for label in tag.get("labels", written).split(":") if label)
    if not labels:
        properties.setdefault("id", node_id)  # Tools that know no labels name a node by its id.
    if drawn_name := tag.findtext("{*}data//{*}NodeLabel", "").strip():
        properties.setdefault("name", drawn_name)
    return Node(place, node_id, labels or ("Node",), properties)


def _properties(path: Path, place: str, kind: str, tag: ElementTree.Element, keys: Keys) -> dict[str, Any]:
    texts = {key: key.default for key in keys.values() if key.owner in (kind, "all")}
    for data in tag.iterfind("{*}data"):
        name = data.get("key", "")
        if len(data) == 0:  # Data with tags of its own says how to draw the element.
            declared = keys.get((kind, name)) or keys.get(("all", name))
            texts[declared or _Key(name, kind, "string", False, None)] = data.text
    properties = {}
    for key, text in texts.items():
        try:
            if text:
                properties[key.name] = key.read(text)
        except (ValueError, KeyError, TypeError):
            raise mistake(path, place, f'"{key.name}" is declared as {key.type}, but holds "{text}"') from None
    return properties


def _take(properties: dict[str, Any], *names: str) -> str:
    """Remove and return the first of these properties that is there."""
    for name in names:
        if name in properties:
            return str(properties.pop(name))
    return ""
