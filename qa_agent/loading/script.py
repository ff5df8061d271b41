"""Cypher scripts, written by hand or exported for cypher-shell, Neo4j Browser or the old neo4j-shell."""

import re
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from qa_agent import progress
from qa_agent.cypher.text import Token, literal, tokens
from qa_agent.errors import Refused, UsageError
from qa_agent.graph.faults import QueryError
from qa_agent.graph.graph import Graph
from qa_agent.loading.dialects import Translator
from qa_agent.loading.elements import mistake, read_whole
from qa_agent.loading.literals import with_rows_as_parameter

MAX_SCRIPT = 500_000_000
_COMMAND = re.compile(r":(\w+)|(BEGIN|COMMIT|ROLLBACK|SCHEMA AWAIT)(?=[ \t]*;?[ \t]*$)", re.IGNORECASE | re.MULTILINE)
_PARAMETER = re.compile(r"(\w+|`[^`]+`)\s*(?:=>|:)(.*)", re.DOTALL)
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_APOC_HELPER = re.compile(r"(CREATE|DROP) CONSTRAINT\b.*UNIQUE.IMPORT.(LABEL|NAME)", re.IGNORECASE)


class Statement(NamedTuple):
    line: int
    text: str
    sets_parameters: bool = False  # If so, the text is a map of them.


class _Piece(NamedTuple):
    """A statement, or a shell command with its argument."""

    line: int
    text: str
    command: str = ""
    is_closed: bool = True


def statements(path: Path) -> list[Statement]:
    """What the script runs, in today's Cypher. A script that is cut off is refused."""
    found: list[Statement] = []
    translator = Translator()
    begun: _Piece | None = None
    committed = 0
    databases: set[str] = set()
    in_system_database = False
    pieces = list(_split(path, read_whole(path, MAX_SCRIPT)))
    for piece in pieces:
        match piece.command:
            case "":
                if not in_system_database and (text := translator.translate(piece.text)):
                    found.append(Statement(piece.line, text))
            case "param" | "params":
                found.append(Statement(piece.line, _parameter_map(piece.text), sets_parameters=True))
            case "begin":
                # The whole load is all or nothing, so the marks only show whether the script is whole.
                begun, committed = piece, len(found)
            case "commit":
                begun = None
            case "rollback":
                if begun:
                    del found[committed:]
                begun = None
            case "use":
                in_system_database = piece.text.lower() == "system"
                if in_system_database:
                    translator.notes.append(f"Skipped the commands for the system database, from line {piece.line}.")
                elif databases - {piece.text.lower()}:
                    raise mistake(path, f"line {piece.line}", "the script fills a second database. Split it in two")
                else:
                    databases.add(piece.text.lower())
            case "auto" | "schema await":
                pass
            case _:
                raise mistake(path, f"line {piece.line}", f"the shell command :{piece.command} is not understood")
    if begun:
        raise _cut_off(path, begun.line, "the transaction that begins here is never committed")
    _check_ending(path, pieces)
    for note in translator.notes:
        progress.tell(note)
    return found


def reads_files(script: list[Statement]) -> bool:
    return any(_csv_sources(statement.text) for statement in script)


def fill(path: Path, script: list[Statement], graph: Graph, import_folder: Path | None = None) -> None:
    """Run the script. The files that it reads are copied to `import_folder`, the one place that the server may read."""
    parameters: dict[str, Any] = {}
    with progress.bar(f"Loading {Path(path.parent.name, path.name)}", len(script)) as advance:
        for line, text, sets_parameters in script:
            try:
                if sets_parameters:
                    parameters |= _evaluate(text, parameters, graph)
                else:
                    for start, end in reversed(_csv_sources(text)):
                        file = _file_beside(path, line, text[start:end], parameters, graph)
                        text = f"{text[:start]} {literal(_offer(file, import_folder))} {text[end:]}"
                    text, rows = with_rows_as_parameter(text)
                    graph.run_alone(text, rows | {name: value for name, value in parameters.items() if name in text})
            except (QueryError, Refused) as error:
                raise _failed(path, line, str(error)) from error
            advance(1)
    graph.run_alone("CALL db.awaitIndexes(3600)")


def _split(path: Path, text: str) -> Iterator[_Piece]:
    """A statement ends at a semicolon. A shell command also ends with its line, unless a bracket is open."""
    line, counted_to = 1, 0
    start: int | None = None
    command, depth, previous_end, skip_to = "", 0, 0, 0
    for token in tokens(text):
        if token.start < skip_to:
            continue
        if token.kind == "unclosed":
            line += text.count("\n", counted_to, token.start)
            raise mistake(path, f"line {line}", "a quote or comment is never closed")
        if start is not None:
            ends_command = command and depth == 0 and "\n" in text[previous_end : token.start]
            if token.text == ";" or ends_command or command == "auto":
                yield _Piece(line, text[start:previous_end].strip(), command)
                start = None
        previous_end = token.start + len(token.text)
        if start is not None:
            depth += _NESTING.get(token.text, 0)
        elif token.text != ";":
            line, counted_to = line + text.count("\n", counted_to, token.start), token.start
            start, command, depth = token.start, "", 0
            if mark := _COMMAND.match(text, token.start):
                command = (mark[1] or mark[2]).lower()
                start = previous_end = skip_to = mark.end()
    if start is not None:
        yield _Piece(line, text[start:previous_end].strip(), command, is_closed=bool(command) and depth == 0)


def _check_ending(path: Path, pieces: list[_Piece]) -> None:
    helpers = [(piece, found[1]) for piece in pieces if (found := _APOC_HELPER.match(piece.text))]
    if helpers and helpers[-1][1].upper() == "CREATE":
        raise _cut_off(path, helpers[-1][0].line, "an APOC export ends by dropping this constraint, and this does not")
    if len(pieces) < 2:
        return
    last = pieces[-1]
    if last.command in ("param", "params"):
        raise _cut_off(path, last.line, "no statement follows these parameters")
    if not last.is_closed and any(piece.command == "commit" for piece in pieces):
        raise _cut_off(path, last.line, "the last statement has no end")
    if not last.is_closed:
        progress.tell(f"The last statement, on line {last.line}, has no semicolon. Check that {path.name} is whole.")


def _parameter_map(argument: str) -> str:
    """`name => value` as a Cypher map. The other form of :param is one already."""
    named = _PARAMETER.fullmatch(argument)
    return f"{{{named[1]}: {named[2]}}}" if named else argument


def _evaluate(expression: str, parameters: dict[str, Any], graph: Graph) -> Any:
    used = {name: value for name, value in parameters.items() if f"${name}" in expression}
    return graph.write(f"RETURN {expression} AS value", used).rows[0][0]


def _csv_sources(statement: str) -> list[tuple[int, int]]:
    """Where the address of each LOAD CSV starts and ends."""
    if not re.search(r"\bCSV\b", statement, re.IGNORECASE):
        return []
    spans = []
    previous: Token | None = None
    in_clause, start = False, None
    for token in tokens(statement):
        word = token.text.upper()
        if word == "CSV" and previous and previous.text.upper() == "LOAD":
            in_clause = True
        elif in_clause and start is None and word == "FROM":
            start = token.start + len(word)
        elif start is not None and word == "AS":
            spans.append((start, token.start))
            in_clause, start = False, None
        previous = token
    return spans


def _file_beside(script: Path, line: int, expression: str, parameters: dict[str, Any], graph: Graph) -> Path:
    place = f"line {line}"
    if any(token.kind == "word" for token in tokens(expression)):
        raise mistake(script, place, "LOAD CSV must name its file with text or parameters, as in 'file:///people.csv'")
    address = str(_evaluate(expression, parameters, graph))
    folder = script.parent.resolve()
    file = (folder / unquote(address[len("file:") :]).lstrip("/")).resolve()
    if not address.lower().startswith("file:") or not file.is_relative_to(folder):
        raise mistake(script, place, f"LOAD CSV may read only files beside the script. Save {address} there")
    if not file.is_file():
        raise mistake(script, place, f"LOAD CSV reads {address}, but there is no {file}")
    return file


def _offer(file: Path, import_folder: Path | None) -> str:
    """Copy the file to where the server may read it, and return its address there."""
    if import_folder is None:
        raise UsageError(f"LOAD CSV cannot read {file} into this graph. Use `qa-agent load`.")
    name = re.sub(r"[^\w.-]", "_", file.name, flags=re.ASCII)
    copy = import_folder / f"{len(list(import_folder.iterdir()))}-{name}"
    shutil.copyfile(file, copy)
    return f"file:///{copy.name}"


def _failed(path: Path, line: int, cause: str) -> UsageError:
    """Neo4j counts lines from the statement's start, and the user from the file's."""
    if position := re.search(r" \(line (\d+), column \d+ \(offset: \d+\)\)", cause):
        cause = cause.replace(position[0], "")
        line += int(position[1]) - 1
    return mistake(path, f"line {line}", cause.rstrip("."))


def _cut_off(path: Path, line: int, sign: str) -> UsageError:
    return mistake(path, f"line {line}", f"{sign}, so the file is cut off. Export or copy it again")
