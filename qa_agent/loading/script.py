"""Cypher scripts, written by hand or exported for cypher-shell."""

import re
from pathlib import Path
from typing import NamedTuple

from qa_agent import progress
from qa_agent.cypher.text import tokens
from qa_agent.errors import Refused, UsageError
from qa_agent.files import read_lines
from qa_agent.graph.faults import QueryError
from qa_agent.graph.graph import Graph

MAX_SCRIPT = 500_000_000
# The whole load is all or nothing, so a script's own transaction marks add nothing.
_SHELL_MARK = re.compile(r":(begin|commit)\b", re.IGNORECASE)


class Statement(NamedTuple):
    line: int
    text: str


def statements(path: Path) -> list[Statement]:
    text = _read(path)
    found: list[Statement] = []
    line, counted, skip = 1, 0, 0
    start: int | None = None
    for token in tokens(text + "\n;"):
        if token.start < skip:
            continue
        if start is None and token.text != ";":
            if mark := _SHELL_MARK.match(text, token.start):
                skip = mark.end()
                continue
            start = token.start
            line, counted = line + text.count("\n", counted, start), start
            if token.text == ":":
                raise UsageError(f"{path}, line {line}: only :begin and :commit are understood. Remove the command.")
        if token.kind == "unclosed":
            line += text.count("\n", counted, token.start)
            raise UsageError(f"{path}, line {line}: a quote or comment is never closed. Nothing was loaded.")
        if token.text == ";" and start is not None:
            found.append(Statement(line, text[start : token.start]))
            start = None
    return found


def fill(path: Path, script: list[Statement], graph: Graph) -> None:
    with progress.bar(f"Loading {path.parent.name}/{path.name}".replace(" /", " "), len(script)) as advance:
        for line, text in script:
            try:
                graph.run_alone(text)
            except (QueryError, Refused) as error:
                place = re.search(r" \(line (\d+), column \d+ \(offset: \d+\)\)", str(error))
                cause = str(error).replace(place[0], "") if place else error
                line += int(place[1]) - 1 if place else 0
                raise UsageError(f"{path}, line {line}: {cause} Nothing was loaded.") from error
            advance(1)
    graph.run_alone("CALL db.awaitIndexes(3600)")


def _read(path: Path) -> str:
    lines, size = [], 0
    for line in read_lines(path):
        lines.append(line)
        if (size := size + len(line)) > MAX_SCRIPT:
            raise UsageError(f"{path} is over {MAX_SCRIPT:,} characters. Export the graph as JSON lines instead.")
    return "".join(lines)
