"""Cypher as text: reading its tokens, and writing names and values so that they stay names and values."""

import datetime
import math
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any, NamedTuple

from neo4j import spatial, time

from qa_agent.text import printable

_TOKEN = re.compile(
    r"""(?P<space>\s+)
    |(?P<comment>//[^\r\n]*|/\*.*?\*/)
    |(?P<string>'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")
    |(?P<quoted>(?:`[^`]*+`)++)
    |(?P<unclosed>(?:['"`]|/\*).*)
    |(?P<parameter>\$(?:\w+|(?:`[^`]*+`)++))
    |(?P<number>0[xX][0-9a-fA-F_]+|0o[0-7_]+|[0-9][0-9_]*(?:\.[0-9][0-9_]*)?(?:[eE][+-]?[0-9]+)?)
    |(?P<word>(?:\w|[^\x00-\x7f\s])+)
    |(?P<symbol>.)""",
    re.VERBOSE | re.DOTALL,
)
# Cypher takes its other keywords as names anywhere. These would be read as a value or an operator.
_RESERVED = re.compile("null|true|false|nan|inf|infinity|not|case|when|distinct|all|where|is|as", re.IGNORECASE)
_ESCAPES = {"\\": "\\", "'": "'", "n": "\n", "r": "\r", "t": "\t", "b": "\b", "f": "\f"}
_ESCAPING = str.maketrans({char: f"\\{letter}" for letter, char in _ESCAPES.items()})


class Token(NamedTuple):
    kind: str
    text: str
    start: int

    @property
    def value(self) -> str:
        """A string's content, or a name without its quotes."""
        if self.kind == "string":
            return re.sub(r"\\(u[0-9a-fA-F]{4}|.)", _unescape, self.text[1:-1], flags=re.DOTALL)
        name = self.text.removeprefix("$") if self.kind == "parameter" else self.text
        return name[1:-1].replace("``", "`") if name.startswith("`") else name


def tokens(cypher: str) -> Iterator[Token]:
    """All but spaces and comments."""
    for match in _TOKEN.finditer(cypher):
        if match.lastgroup not in ("space", "comment"):
            yield Token(match.lastgroup or "", match[0], match.start())


def quote(name: str) -> str:
    """A label, type, property or variable name."""
    if name.isascii() and name.isidentifier() and not _RESERVED.fullmatch(name):
        return name
    if "\\u" in name:  # Neo4j expands these even between backticks, where \u0060 would end the name.
        name = name.replace("\\", "\\u005C")
    return "`" + name.replace("`", "``") + "`"


def literal(value: Any) -> str:
    """Cypher text that gives this value."""
    match value:
        case None:
            return "null"
        case bool():
            return str(value).lower()
        case int():
            return str(value)
        case float() | Decimal():
            return _float(float(value))
        case str():
            return "'" + "".join(map(_visible, value.translate(_ESCAPING))) + "'"
        case spatial.Point():
            return f"point({literal(dict(zip('xyz', value, strict=False)) | {'srid': value.srid})})"
        case time.Duration():
            parts = {unit: getattr(value, unit) for unit in ("months", "days", "seconds", "nanoseconds")}
            return f"duration({literal({unit: size for unit, size in parts.items() if size} or {'days': 0})})"
        case datetime.timedelta():
            return literal(time.Duration(days=value.days, seconds=value.seconds, microseconds=value.microseconds))
        case datetime.datetime() | time.DateTime():
            zone = getattr(value.tzinfo, "key", None) or getattr(value.tzinfo, "zone", None)
            text = value.isoformat() + (f"[{zone}]" if zone and zone != "UTC" else "")
            return f"{'datetime' if value.tzinfo else 'localdatetime'}('{text}')"
        case datetime.date() | time.Date():
            return f"date('{value.isoformat()}')"
        case datetime.time() | time.Time():
            return f"{'time' if value.tzinfo else 'localtime'}('{value.isoformat()}')"
        case Mapping():
            return "{" + ", ".join(f"{quote(key)}: {literal(item)}" for key, item in value.items()) + "}"
        case list() | tuple():
            return "[" + ", ".join(map(literal, value)) + "]"
    raise TypeError(f"Cypher has no literal for {type(value).__name__}")


def inline(cypher: str, parameters: Mapping[str, Any] | None) -> str:
    """The statement with each known parameter written out."""
    pieces, position = [], 0
    for token in tokens(cypher):
        if token.kind == "parameter" and parameters and token.value in parameters:
            text = literal(parameters[token.value])
            before = cypher[token.start - 1 : token.start]
            # Otherwise `LIMIT$n` would become one word, and `x<$n` an arrow.
            gap = " " if before.isalnum() or (before in ("<", "-") and text.startswith("-")) else ""
            pieces += [cypher[position : token.start], gap, text]
            position = token.start + len(token.text)
    return "".join(pieces) + cypher[position:]


def _float(number: float) -> str:
    if math.isfinite(number):
        return repr(number).replace("e+", "e")
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def _visible(char: str) -> str:
    return char if char.isprintable() or printable(char) == char else f"\\u{ord(char):04X}"


def _unescape(match: re.Match[str]) -> str:
    return chr(int(match[1][1:], 16)) if len(match[1]) == 5 else _ESCAPES.get(match[1], match[1])
