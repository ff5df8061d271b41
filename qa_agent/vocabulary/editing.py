"""Adds an entry to a definitions file, and leaves the rest of its text alone."""

from typing import Any

import yaml

from qa_agent.vocabulary.definitions import Source, as_yaml
from qa_agent.vocabulary.model import VERSION


def with_entry(source: Source, section: str, key: str, entry: Any) -> str:
    """The file's text with one entry added or replaced."""
    if source.data and source.root.flow_style:
        return as_yaml(source.data | {section: (source.data.get(section) or {}) | {key: entry}})
    lines = (source.text.rstrip("\n") if source.text.strip() else f"version: {VERSION}").split("\n")
    sections = {str(name.value).lower(): (name, body) for name, body in source.root.value} if source.data else {}
    name, body = sections.get(section, (None, None))
    if name is None or body is None:
        start = end = len(lines) - (lines[-1].strip() == "...")
        added = [f"{section}:", *_indented({key: entry}, 2)]
    elif body.value == "":
        start = end = name.start_mark.line + 1
        added = _indented({key: entry}, name.start_mark.column + 2)
    elif not isinstance(body, yaml.MappingNode) or body.flow_style:
        start, end = name.start_mark.line, _last_line(body) + 1
        added = _indented({section: (source.data[section] or {}) | {key: entry}}, name.start_mark.column)
    else:
        start = end = _last_line(body) + 1
        for old, value in body.value:
            # The other sections' names are the graph's, which are read in any letter case.
            if old.value == key or (section != "approved" and str(old.value).casefold() == key.casefold()):
                start, end = old.start_mark.line, _last_line(value) + 1
        added = _indented({key: entry}, body.value[0][0].start_mark.column)
    return "\n".join([*lines[:start], *added, *lines[end:], ""])


def _indented(data: dict[str, Any], columns: int) -> list[str]:
    """Block style outermost: a flow mapping could not stand among the entries around it."""
    text = as_yaml(data)
    text = yaml.safe_dump(data, sort_keys=False, allow_unicode=True) if text.startswith("{") else text
    return [" " * columns + line for line in text.rstrip("\n").split("\n")]


def _last_line(node: yaml.Node) -> int:
    """A block's own end mark lies past the comments that follow it."""
    while isinstance(node, yaml.CollectionNode) and not node.flow_style:
        node = node.value[-1][1] if isinstance(node, yaml.MappingNode) else node.value[-1]
    return int(node.end_mark.line - (node.end_mark.column == 0))
