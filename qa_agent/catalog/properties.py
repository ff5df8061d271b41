"""Learns each property's real kind and role from its stored values."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from qa_agent.catalog.formats import TEXT_DATES
from qa_agent.catalog.model import Property
from qa_agent.catalog.schema_words import ends_as, listed, suggests
from qa_agent.graph import Graph
from qa_agent.graph.cypher import quote
from qa_agent.graph.identity import OURS
from qa_agent.graph.values import VECTOR_LENGTH
from qa_agent.secrecy import looks_secret

CATEGORY_VALUES = 40
SHARED_BY = 3
LONGEST_NAME = 200
_NATIVE = {
    "INTEGER": "integer",
    "FLOAT": "float",
    "BOOLEAN": "boolean",
    "STRING": "text",
    "DATE": "date",
    "ZONED DATETIME": "datetime",
    "LOCAL DATETIME": "datetime",
    "LOCAL TIME": "time",
    "ZONED TIME": "time",
    "DURATION": "duration",
    "POINT": "point",
}
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,17})?(\.\d+)?([eE][-+]?\d+)?")


def pattern(name: str, is_type: bool) -> str:
    return f"()-[n:{quote(name)}]->()" if is_type else f"(n:{quote(name)})"


def stored_values(graph: Graph, match: str, name: str, is_list: bool, ids: int = 0) -> Iterator[list[Any]]:
    """Each distinct value with its count and up to `ids` element ids. Rows travel in lists, which is ten times faster."""
    items = "UNWIND n[$name] AS v" if is_list else "WITH n, n[$name] AS v"
    kept = f"collect(elementId(n))[..{ids}]" if ids else "[]"
    query = f"""
        MATCH {match} {items} WITH n, v WHERE v IS NOT NULL AND v IS :: STRING | INTEGER | FLOAT | BOOLEAN
        WITH CASE WHEN v IS :: STRING THEN left(v, {LONGEST_NAME + 1}) ELSE v END AS v, count(*) AS c, {kept} AS ids
        WITH collect([v, c, ids]) AS found UNWIND range(0, size(found), 20000) AS i RETURN found[i..i + 20000]"""
    for (chunk,) in graph.stream(query, {"name": name}):
        yield from chunk


def learn_properties(graph: Graph, match: str) -> tuple[dict[str, Property], tuple[str, ...]]:
    """The properties of whatever matches, and the names of those withheld as secrets."""
    query = f"""
        MATCH {match} UNWIND keys(n) AS name WITH name, n[name] AS v
        WITH name, valueType(v) AS type,
             CASE WHEN v IS :: STRING THEN 0 WHEN v IS :: LIST<ANY> THEN size(v) ELSE v END AS v
        RETURN name, type, count(*), min(v), max(v) ORDER BY name, count(*) DESC"""
    by_name: dict[str, list[list[Any]]] = {}
    for name, *row in graph.stream(query, {}):
        by_name.setdefault(name, []).append(row)
    properties = {name: _learn(graph, match, name, rows) for name, rows in by_name.items() if not looks_secret(name)}
    properties = {name: one for name, one in properties.items() if not _is_credential(one)}
    return properties, tuple(name for name in by_name if name not in properties)


def _is_credential(one: Property) -> bool:
    """A bare `key` or `hash` is an identifier when it is short, as in a tracker's PROJ-12."""
    return (ends_as(one.name, "credential") and len(one.shape) >= 20) or one.shape.startswith(("$9a$", "$aaaaa9"))


def _learn(graph: Graph, match: str, name: str, rows: list[list[Any]]) -> Property:
    rows = [row for row in rows if "NOTHING" not in row[0]] or rows
    types = [row[0].replace(" NOT NULL", "") for row in rows]
    present = sum(row[1] for row in rows)
    is_list = types[0].startswith("LIST")
    kinds = {_NATIVE.get(one.removeprefix("LIST<").removesuffix(">"), "other") for one in types}
    if types[0].startswith("VECTOR") or (
        is_list and "float" in kinds and (rows[0][3] >= VECTOR_LENGTH or name in OURS)
    ):
        return Property(name, "vector", present=present)
    if "text" in kinds and kinds <= {"text", "integer", "float", "boolean"}:
        counts = {value: count for value, count, _ in stored_values(graph, match, name, is_list)}
        return _from_text(Property(name, "text", "mixed" * (len(kinds) > 1), is_list, present=present), counts)
    kind = "float" if kinds == {"integer", "float"} else _NATIVE.get(types[0], min(kinds))
    if is_list or kind not in ("integer", "float", "date", "datetime"):
        return Property(name, kind, is_list=is_list, present=present)
    if kind in ("date", "datetime"):
        stored = "local" if len(types) > 1 or types[0] == "LOCAL DATETIME" else ""
        low, high = str(rows[0][2])[:10], str(rows[0][3])[:10]
        return Property(name, "datetime" if stored else kind, stored, present=present, low=low, high=high)
    bounds = [bound for row in rows for bound in row[2:] if isinstance(bound, int | float) and abs(bound) < 1e308] or [
        0
    ]
    found = Property(name, kind, present=present, low=min(bounds), high=max(bounds))
    if kind == "integer" and not match.startswith("()"):
        query = f"MATCH {match} RETURN count(DISTINCT n[$name])"
        found = replace(found, distinct=graph.read(query, {"name": name}, timeout=0).rows[0][0])
    return _from_number(found)


def _from_number(one: Property) -> Property:
    if one.kind == "integer" and ends_as(one.name, "identifier") and not suggests(one.name, "year"):
        return replace(one, role="key" if one.unique else "")
    if (
        one.kind == "integer"
        and 1000 <= one.low <= one.high <= 2100
        and (suggests(one.name, "year") or one.low >= 1850)
    ):
        return replace(one, kind="year")
    if not one.stored and (suggests(one.name, "moment") or one.name.lower().endswith(("time", "date"))):
        for unit, factor in (("seconds", 1), ("milliseconds", 1000)):
            if 3e8 * factor <= one.low <= one.high <= 4e9 * factor:
                low, high = (str(datetime.fromtimestamp(bound / factor, UTC).date()) for bound in (one.low, one.high))
                return replace(one, kind="datetime", stored=f"epoch {unit}", low=low, high=high)
    return one


def _from_text(one: Property, counts: dict[Any, int]) -> Property:
    blank = set(listed("blank"))
    blanks = [value for value in counts if str(value).strip().lower() in blank and value != "None"]
    one = _without(one, counts, blanks)
    if one.is_list or not counts:
        return _as_text(one, counts)
    if all(str(value).lower() in ("true", "false") for value in counts):
        return replace(one, kind="boolean", stored="boolean text")
    if not ends_as(one.name, "identifier") and (read := _read_all(_number, counts)):
        kind = "integer" if all(isinstance(number, int) for number in read.values()) else "float"
        return _from_number(_as_kind(one, counts, read, kind, f"{kind} text"))
    fits = {
        name: read for name, form in TEXT_DATES.items() if not one.stored and (read := _read_all(form.read, counts))
    }
    if fits:
        stored = max(fits, key=lambda name: len(fits[name]))
        # Where 01/02/2024 reads both ways for every value, nothing says which is meant, so it stays text.
        if stored.startswith("iso") or sum(len(read) == len(fits[stored]) for read in fits.values()) == 1:
            one = _as_kind(one, counts, fits[stored], TEXT_DATES[stored].kind, stored)
            return replace(one, low=str(one.low)[:10], high=str(one.high)[:10])
    return _as_text(one, counts)


def _number(text: str) -> int | float:
    if not _NUMBER.fullmatch(text.strip()):
        raise ValueError(text)
    return int(text) if text.strip().lstrip("-").isdigit() else float(text)


def _read_all(read: Callable[[str], Any], counts: dict[Any, int]) -> dict[Any, Any]:
    """Each value as read, or nothing unless all but a few strays can be. A stray must not look like a value."""
    found, strays = {}, 0
    for value in counts:
        try:
            found[value] = read(str(value))
        except ValueError:
            strays += 1
            if strays > min(10, len(counts) // 10) or re.search("[1-9]", str(value)):
                return {}
    return found


def _without(one: Property, counts: dict[Any, int], blanks: list[str]) -> Property:
    missing = sum(counts.pop(value) for value in blanks)
    present = one.present if one.is_list else one.present - missing
    return replace(one, blanks=(*one.blanks, *sorted(blanks)), present=present, distinct=len(counts))


def _as_kind(one: Property, counts: dict[Any, int], read: dict[Any, Any], kind: str, stored: str) -> Property:
    one = _without(one, counts, [value for value in counts if value not in read])
    return replace(one, kind=kind, stored=stored, low=min(read.values()), high=max(read.values()))


def _as_text(one: Property, counts: dict[Any, int]) -> Property:
    sample = [str(value) for value in islice(counts, 2000)]
    if not sample:
        return one
    length = sum(map(len, sample)) / len(sample)
    gaps = sum(value.count(" ") for value in sample) / len(sample)
    shapes = Counter(re.sub(r"[^\W\d]", "a", re.sub(r"\d", "9", value[:40])) for value in sample)
    shape, share = min(shapes.items(), key=lambda item: (-item[1], item[0]))
    one = replace(one, shape=shape if (share > len(sample) / 2 or length >= 20) and gaps < 2 else "")
    links = sum(value.startswith(("http:", "https:", "www.")) for value in sample) > len(sample) / 2
    if links or length > 120 or (gaps >= 6 and not ends_as(one.name, "name") and one.distinct > one.present / 3):
        return replace(one, role="prose", shape="")
    if one.unique and not one.is_list and ends_as(one.name, "identifier"):
        return replace(one, role="key")
    if len(counts) <= CATEGORY_VALUES and sum(counts.values()) >= SHARED_BY * len(counts):
        shared = [
            str(one) for one in sorted(counts, key=lambda one: (-counts[one], str(one))) if counts[one] >= SHARED_BY
        ]
        return replace(one, role="category", values=tuple(shared))
    return one
