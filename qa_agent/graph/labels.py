"""Labels that tools such as Bloom, NeoDash and neosemantics leave in a graph. They are no part of the user's data."""

import re

_TOOL = re.compile(r"_(bloom|neodash)_|__(neo4j|liquibase)|_(GraphConfig|NsPrefDef|MapDef|MapNs|n10s)", re.IGNORECASE)


def is_tool_label(label: str) -> bool:
    return bool(_TOOL.match(label))
