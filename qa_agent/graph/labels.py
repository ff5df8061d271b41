"""Labels that tools such as Bloom and NeoDash leave in a graph. They are no part of the user's data."""

import re

_TOOL = re.compile(r"_(bloom|neodash)_|__(neo4j|liquibase)", re.IGNORECASE)


def is_tool_label(label: str) -> bool:
    return bool(_TOOL.match(label))
