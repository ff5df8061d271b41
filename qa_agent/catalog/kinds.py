"""Decides a property's real kind and role from what is stored in it."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any, NamedTuple

from qa_agent.catalog.amounts import styles_of
from qa_agent.catalog.formats import FORMATTED_NUMBER, MIXED, TEXT_DATES, TEXT_NUMBERS, UNCLEAR_DATE, looks_like_date
from qa_agent.catalog.model import TIMES, Property
from qa_agent.catalog.schema_words import ends_as, listed, suggests
from qa_agent.graph.identity import OURS
from qa_agent.graph.values import VECTOR_LENGTH

CATEGORY_VALUES = 40
SHARED_BY = 3
LONGEST_NAME = 200
MOST_STRAYS = 10
SAMPLE = 2000
NAN = "NAN"  # reported as a type of its own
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

Counts = dict[Any, int]


class Seen(NamedTuple):
    """One stored type of a property. The bounds of a list are those of its length."""

    type: str
    times: int
    low: Any
    high: Any

    @property
    def kind(self) -> str:
        return _NATIVE.get(self.type.removeprefix("LIST<").removesuffix(">"), "other")


def from_types(name: str, seen: list[Seen]) -> Property:
    """What the stored types alone say. Text is still to be passed to `from_text`, and a number to `from_number`."""
    if any(one.type == NAN for one in seen):
        real = [one for one in seen if one.type != NAN] or [Seen("FLOAT", 0, 0, 0)]
        return replace(from_types(name, real), has_nan=True)
    seen = [one for one in seen if one.type != "LIST<NOTHING>"] or seen
    kinds, lists = {one.kind for one in seen}, [one for one in seen if one.type.startswith("LIST")]
    found = Property(name, _common_kind(kinds), is_list=bool(lists), present=sum(one.times for one in seen))
    floats = [one for one in lists if one.kind == "float" and (one.high >= VECTOR_LENGTH or name in OURS)]
    if floats or any(one.type.startswith("VECTOR") for one in seen):
        return Property(name, "vector", present=found.present)
    if (found.kind == "text" and len(kinds) > 1) or 0 < len(lists) < len(seen):
        return replace(found, stored=MIXED)
    if lists:
        return found
    if found.kind in TIMES:
        low, high = min(str(one.low)[:10] for one in seen), max(str(one.high)[:10] for one in seen)
        local = any(one.type == "LOCAL DATETIME" for one in seen)
        stored = f"iso moment, {MIXED}" if len(kinds) > 1 else "local" if local else ""
        return replace(found, stored=stored, low=low, high=high)
    if found.kind in ("integer", "float"):
        bounds = [bound for one in seen for bound in (one.low, one.high) if abs(bound) < 1e308]
        return replace(found, low=min(bounds, default=0), high=max(bounds, default=0))
    return found


def _common_kind(kinds: set[str]) -> str:
    if kinds == {"integer", "float"}:
        return "float"
    if kinds == set(TIMES):
        return "datetime"
    return min(kinds) if len(kinds) == 1 else "text"


def from_number(one: Property) -> Property:
    """A number may be an identifier, a year, or a moment counted from 1970."""
    if one.kind == "integer":
        named_year = suggests(one.name, "year") or suggests(one.name, "event")
        if ends_as(one.name, "identifier") and not named_year:
            return replace(one, role="key" if one.unique else "")
        if (1000 if named_year else 1850) <= one.low <= one.high <= 2100:
            return replace(one, kind="year")
    if not one.stored and (
        suggests(one.name, "moment") or suggests(one.name, "event") or one.name.lower().endswith(("time", "date"))
    ):
        for unit, factor in (("seconds", 1), ("milliseconds", 1000)):
            if 3e8 * factor <= one.low <= one.high <= 4e9 * factor:
                low, high = (str(datetime.fromtimestamp(bound / factor, UTC).date()) for bound in (one.low, one.high))
                return replace(one, kind="datetime", stored=f"epoch {unit}", low=low, high=high)
    return one


def from_text(one: Property, counts: Counts) -> Property:
    """Text may hold numbers, dates or truth values, and placeholders for a missing value."""
    one, counts = _without(one, counts, [value for value in counts if _is_blank(value)])
    if one.is_list:
        return _as_text(one, counts)
    # "None" and "Unknown" are real answers in a column of words, and gaps in any other.
    unsure = [value for value in counts if str(value).strip().lower() in (*listed("blank"), *listed("gap"))]
    return _as_other_kind(*_without(one, counts, unsure)) or _as_text(one, counts)


def is_credential(one: Property) -> bool:
    """A bare `key` or `hash` is an identifier when it is short, as in a tracker's PROJ-12."""
    return (ends_as(one.name, "credential") and len(one.shape) >= 20) or one.shape.startswith(("$9a$", "$aaaaa9"))


def _is_blank(value: Any) -> bool:
    """NULL and nan are placeholders, but Null and Nan are names."""
    text = str(value).strip()
    return text.lower() in listed("blank") and not (text.isalpha() and text.istitle())


def _without(one: Property, counts: Counts, blanks: list[Any]) -> tuple[Property, Counts]:
    missing = 0 if one.is_list else sum(counts[value] for value in blanks)
    kept = {value: count for value, count in counts.items() if value not in blanks} if blanks else counts
    known = (*one.blanks, *sorted(blanks, key=str))
    return replace(one, blanks=known, present=one.present - missing, distinct=len(kept)), kept


def _as_other_kind(one: Property, counts: Counts) -> Property | None:
    if not counts:
        return None
    if all(str(value).lower() in ("true", "false") for value in counts):
        return replace(one, kind="boolean", stored="boolean text")
    for stored, form in () if ends_as(one.name, "identifier") else TEXT_NUMBERS.items():
        if read := _read_all(form.read, counts):
            return from_number(_as_kind(one, counts, read, form.kind, stored))
    for style in () if ends_as(one.name, "identifier") else styles_of(map(str, islice(counts, SAMPLE))):
        if read := _read_all(style.read, counts):
            kind = "float" if float in map(type, read.values()) else "integer"
            one = _as_kind(one, counts, read, kind, FORMATTED_NUMBER)
            return replace(one, unit=style.unit, rewrites=style.rewrites(map(str, read)))
    fits = {stored: read for stored, form in TEXT_DATES.items() if (read := _read_all(form.read, counts))}
    if not fits:
        return None
    stored, read = next(iter(fits.items()))
    if not stored.startswith("iso") and any(other != read for other in fits.values()):
        return None  # 01/02/2024 reads both ways, and no value says which is meant
    one = _as_kind(one, counts, read, TEXT_DATES[stored].kind, f"{stored}, {MIXED}" if one.stored else stored)
    return replace(one, low=str(one.low)[:10], high=str(one.high)[:10])


def _read_all(read: Callable[[str], Any], counts: Counts) -> dict[Any, Any]:
    """Each value as read, or nothing unless all but a few strays can be. A stray must not look like a value."""
    found, allowed = {}, min(MOST_STRAYS, len(counts) // 10)
    for value in counts:
        text = str(value)
        try:
            found[value] = read(text)
        except ValueError:
            allowed -= text != "0000-00-00"
            if allowed < 0 or re.search("[1-9]", text) or len(text) > LONGEST_NAME or _is_zero(text):
                return {}
    return found


def _is_zero(text: str) -> bool:
    return bool(re.fullmatch(r"-?0*\.?0+", text.strip()))


def _as_kind(one: Property, counts: Counts, read: dict[Any, Any], kind: str, stored: str) -> Property:
    one, _ = _without(one, counts, [value for value in counts if value not in read])
    return replace(one, kind=kind, stored=stored, low=min(read.values()), high=max(read.values()))


def _as_text(one: Property, counts: Counts) -> Property:
    sample = [str(value) for value in islice(counts, SAMPLE)]
    if not sample:
        return one
    half = len(sample) / 2
    length = sum(map(len, sample)) / len(sample)
    gaps = sum(value.count(" ") for value in sample) / len(sample)
    links = sum(value.startswith(("http:", "https:", "www.")) for value in sample) > half
    sentences = gaps >= 6 and not ends_as(one.name, "name") and one.distinct > one.present / 3
    if links or sentences or length > 120:
        return replace(one, role="prose")
    shapes = Counter(re.sub(r"[^\W\d]", "a", re.sub(r"\d", "9", value[:40])) for value in sample)
    shape, share = min(shapes.items(), key=lambda item: (-item[1], item[0]))
    if gaps < 2 and (share > half or length >= 20):
        one = replace(one, shape=shape)
    if ends_as(one.name, "identifier"):
        if one.unique and not one.is_list:
            return replace(one, role="key")
    elif not one.stored and not one.is_list and sum(map(looks_like_date, sample)) > half:
        one = replace(one, stored=UNCLEAR_DATE)
    if len(counts) <= CATEGORY_VALUES and sum(counts.values()) >= SHARED_BY * len(counts):
        ranked = sorted(counts, key=lambda value: (-counts[value], str(value)))
        return replace(one, role="category", values=tuple(str(value) for value in ranked if counts[value] >= SHARED_BY))
    return one
