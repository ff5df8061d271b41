"""APOC's JSON exports. They write dates, durations and points as text and maps, so a types file restores them."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from qa_agent.errors import UsageError
from qa_agent.files import read_lines, read_text
from qa_agent.graph.graph import Graph
from qa_agent.loading import elements
from qa_agent.loading.elements import Conversions, Element, Node, Relationship, mistake

Types = dict[tuple[str, str], dict[str, list[str]]]
"""For ("nodes", label) or ("relationships", type): each property's Cypher types."""
_FUNCTIONS = {
    "DATE": "date",
    "DATE_TIME": "datetime",
    "ZONED_DATETIME": "datetime",
    "LOCAL_DATE_TIME": "localdatetime",
    "LOCAL_DATETIME": "localdatetime",
    "TIME": "time",
    "ZONED_TIME": "time",
    "LOCAL_TIME": "localtime",
    "DURATION": "duration",
    "POINT": "point",
    "FLOAT": "toFloat",
}
_FIELDS = {
    "node": {"type", "id", "elementId", "labels", "properties"},
    "relationship": {"type", "id", "elementId", "label", "start", "end", "properties"},
}
_SECTIONS = ("nodes", "rels", "relationships")


def read_types(path: Path | None) -> Types:
    if path is None:
        return {}
    try:
        sections = json.loads(read_text(path))
        if not sections.keys() <= {"nodes", "relationships"}:
            raise ValueError
        return {
            (section, owner): {
                name: [kind.upper().replace(" NOT NULL", "").replace(" ", "_") for kind in _as_list(kinds)]
                for name, kinds in properties.items()
            }
            for section, owners in sections.items()
            for owner, properties in owners.items()
        }
    except (ValueError, AttributeError, RecursionError):
        example = '{"nodes": {"Person": {"born": ["DATE"]}}}'
        raise UsageError(f"{path} is not a types file. It should look like {example}.") from None


def fill(path: Path, types: Types, graph: Graph) -> None:
    """Load a file of JSON lines, APOC's default form."""
    elements.write(path, _elements(path, _lines(path), types), graph)


def read_document(path: Path, document: Any, types: Types) -> list[Element]:
    """APOC's other forms: one array, or an object of nodes and rels, each a list or keyed by id."""
    if isinstance(document, list):
        items = [(f"item {number}", item) for number, item in enumerate(document, 1)]
        return list(_elements(path, items, types))
    items = []
    for section, content in document.items():
        if section not in _SECTIONS or not isinstance(content, list | dict):
            raise mistake(path, f'"{section}"', 'APOC writes only a list of "nodes" and a list of "rels" here')
        members = content.values() if isinstance(content, dict) else content
        items += [(f'item {number} of "{section}"', item) for number, item in enumerate(members, 1)]
    return list(_elements(path, items, types))


def _lines(path: Path) -> Iterator[tuple[str, Any]]:
    decode = json.JSONDecoder().decode
    for number, line in enumerate(read_lines(path), 1):
        if line.isspace():
            continue
        place = f"line {number}"
        try:
            yield place, decode(line)
        except json.JSONDecodeError as error:
            raise mistake(path, place, f"not one JSON object ({error.msg}, column {error.colno})") from None
        except (ValueError, RecursionError):
            raise mistake(path, place, "a number is too long, or the nesting too deep") from None


def _elements(path: Path, items: Iterable[tuple[str, Any]], types: Types) -> Iterator[Element]:
    parser = _Parser(types)
    for place, item in items:
        try:
            element = parser.parse(place, item)
        except KeyError as error:
            raise mistake(path, place, f'"{error.args[0]}" is missing') from None
        except ValueError as error:
            raise mistake(path, place, str(error)) from None
        except (TypeError, AttributeError, RecursionError):
            raise mistake(path, place, "not a node or relationship as APOC writes them") from None
        yield element


class _Parser:
    def __init__(self, types: Types) -> None:
        self._types = types
        self._lossy_by_owner: dict[tuple[str, tuple[str, ...]], dict[str, list[str]]] = {}

    def parse(self, place: str, item: dict[str, Any]) -> Element:
        kind = item["type"].lower()
        if kind not in _FIELDS:
            raise ValueError('"type" is neither "node" nor "relationship"')
        if not item.keys() <= _FIELDS[kind]:
            raise ValueError(_stray_field(kind, item))
        properties = item.get("properties") or {}
        if kind == "node":
            labels = tuple(_as_list(item.get("labels") or []))
            return Node(place, _id(item), labels, properties, self._conversions("nodes", labels, properties))
        conversions = self._conversions("relationships", (item["label"],), properties)
        return Relationship(place, _id(item["start"]), item["label"], _id(item["end"]), properties, conversions)

    def _conversions(self, section: str, names: tuple[str, ...], properties: dict[str, Any]) -> Conversions:
        lossy = self._lossy(section, names)
        conversions = []
        for name, value in properties.items():
            if value is not None and (name in lossy or type(value) is dict):
                function = _function(value, lossy.get(name, []))
                if function:
                    conversions.append((name, function))
                if function == "point":
                    properties[name] = _point(name, value)
        return tuple(conversions)

    def _lossy(self, section: str, names: tuple[str, ...]) -> dict[str, list[str]]:
        """The types of those properties of these labels that JSON may not have kept as they were."""
        if (section, names) not in self._lossy_by_owner:
            if not all(name.strip() for name in names):
                raise ValueError("a label or type is empty")
            kinds_by_property: dict[str, list[str]] = defaultdict(list)
            for name in names:
                for key, kinds in self._types.get((section, name), {}).items():
                    kinds_by_property[key] += kinds
            self._lossy_by_owner[section, names] = {
                key: kinds
                for key, kinds in kinds_by_property.items()
                if any(_item_type(kind) in _FUNCTIONS for kind in kinds)
            }
        return self._lossy_by_owner[section, names]


def _stray_field(kind: str, item: dict[str, Any]) -> str:
    field = next(field for field in item if field not in _FIELDS[kind])
    if kind == "node" and field.lower() in ("label", "labels"):
        return f'a node has "labels", not "{field}"'
    if kind == "relationship" and field.lower() in ("label", "labels"):
        return f'a relationship has "label", not "{field}"'
    return f'"{field}" is not a field of a {kind}. A property belongs inside "properties"'


def _function(value: Any, kinds: list[str]) -> str | None:
    """The Cypher function that restores this value. A value whose JSON type is also listed stays as it is."""
    if isinstance(value, list):
        item_kinds = [_item_type(kind) for kind in kinds if kind.startswith("LIST")]
        return _function(value[0], item_kinds) if value else None
    if isinstance(value, dict):
        return "point"
    if isinstance(value, str) and "STRING" not in kinds:
        temporal = {_FUNCTIONS[kind] for kind in kinds if kind in _FUNCTIONS} - {"point", "toFloat"}
        written_as = _temporal_type(value)
        return written_as if written_as in temporal else min(temporal, default=None)
    if type(value) is int and "FLOAT" in kinds and "INTEGER" not in kinds:
        return "toFloat"
    return None


def _temporal_type(text: str) -> str:
    """Which temporal type the text is written as, for a property that holds several."""
    if ":" not in text:
        return "duration" if "P" in text else "date"
    has_day = text[4:5] == "-"
    clock = text.partition("T")[2] if has_day else text
    has_zone = any(mark in clock for mark in "Z+-[")
    if has_day:
        return "datetime" if has_zone else "localdatetime"
    return "time" if has_zone else "localtime"


def _point(name: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_point(name, item) for item in value]
    if "crs" not in value:
        raise ValueError(f'"{name}" is a map, which Neo4j cannot store')
    return {key: item for key, item in value.items() if item is not None}


def _id(item: dict[str, Any]) -> str:
    if type(item["id"]) not in (str, int):
        raise TypeError
    return str(item["id"])


def _item_type(kind: str) -> str:
    return kind.removeprefix("LIST<").removesuffix(">")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
