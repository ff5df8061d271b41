"""Takes the rows that a script writes out, as in UNWIND [['a', 1], ['b', 2]] AS row, out of their statement.

Neo4j spends seconds on planning a few thousand written values, and no time on the same values in a parameter.
"""

import json
import re
from itertools import pairwise
from typing import Any

from qa_agent.cypher.text import Token, tokens

PARAMETER = "qa_rows"
_SHORTEST = 1000  # characters
_OPENING = re.compile(r"UNWIND\s*(?=\[)", re.IGNORECASE)
_PLAIN_STRING = re.compile(r"""(?:[^\\]|\\['"\\nrt])*+""")
_PLAIN_NUMBER = re.compile(r"\d{1,18}(\.\d+)?")
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}


def with_rows_as_parameter(statement: str) -> tuple[str, dict[str, Any]]:
    """The statement and its parameters. It is unchanged unless it opens by unwinding a long list of plain values."""
    opening = _OPENING.match(statement)
    if opening is None or len(statement) < _SHORTEST or PARAMETER in statement:
        return statement, {}
    try:
        rows, length = _read_list(statement[opening.end() :])
    except (ValueError, RecursionError):
        return statement, {}
    end = opening.end() + length
    line_breaks = "\n" * statement.count("\n", 0, end)  # An error must still name its line.
    return f"UNWIND ${PARAMETER} {line_breaks}{statement[end:]}", {PARAMETER: rows}


def _read_list(text: str) -> tuple[list[Any], int]:
    """The list that the text starts with, and its length in characters. It is respelt as JSON, and read as that."""
    pieces, depth, previous_end = [], 0, 0
    for token, following in pairwise(tokens(text)):
        if token.start > previous_end:
            pieces.append(" ")
        pieces.append(_as_json(token, is_key=following.text == ":"))
        previous_end = token.start + len(token.text)
        depth += _NESTING.get(token.text, 0)
        if depth == 0:
            return json.loads("".join(pieces)), previous_end
    raise ValueError("the list never ends")


def _as_json(token: Token, is_key: bool) -> str:
    if is_key and token.kind in ("word", "quoted") and "\\" not in token.text:
        return json.dumps(token.value)
    if token.kind == "string" and not is_key and _PLAIN_STRING.fullmatch(token.text):
        return json.dumps(token.value)
    if token.text in (*_NESTING, ",", ":", "-") or _PLAIN_NUMBER.fullmatch(token.text):
        return token.text
    if token.text.lower() in ("null", "true", "false"):
        return token.text.lower()
    raise ValueError(f"{token.text} is for Neo4j to work out")
