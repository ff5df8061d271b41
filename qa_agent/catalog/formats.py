"""The ways in which numbers and dates are stored as something else: how to tell each, and the Cypher that reads it.

In a cast, @ stands for the stored value.
"""

import re
from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple

MIXED = "mixed"  # stored as several types
UNCLEAR_DATE = "unclear date"  # text that holds dates in no one known order, so it cannot be compared or ranked

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS, 1) for size in (3, 4, 9)}
_MONTH_ROW = "".join(name[:3] for name in _MONTHS)
_WHOLE = r"-?(0|[1-9]\d{0,17})"
_GROUPED = rf" *({_WHOLE}|-?[1-9]\d{{0,2}}(,\d{{3}}){{1,5}})"
_UNGROUPED = "trim(replace(toString(@), ',', ''))"
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[-+](0\d|1[0-7])(:?[0-5]\d)?)?)?", re.ASCII)
_DATE_LIKE = re.compile(
    rf"\s*(\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{{4}}|\d{{4}}/\d\d?/\d\d?"
    rf"|(\d\d?[- ])?({'|'.join(_MONTH_NUMBERS)})[- ](\d\d?,? )?\d\d(\d\d)?)(,? [\d:. ]+([ap]m)?)?\s*",
    re.IGNORECASE,
)


class Format(NamedTuple):
    kind: str
    read: Callable[[str], Any]  # raises ValueError on other text
    cast: str


def looks_like_date(text: str) -> bool:
    """Whether it is a date that would sort wrongly as text."""
    return bool(_DATE_LIKE.fullmatch(text))


def _number(kind: str, shape: str, cast: str) -> Format:
    pattern = re.compile(shape, re.ASCII)

    def read(text: str) -> int | float:
        if not pattern.fullmatch(text):
            raise ValueError(text)
        return (float if re.search("[.eE]", text) else int)(text.replace(",", ""))

    return Format(kind, read, cast)


def _iso_moment(text: str) -> datetime:
    if not _ISO.fullmatch(text):
        raise ValueError(text)
    return datetime.fromisoformat(text).replace(tzinfo=None)


def _iso_day(text: str) -> date:
    moment = _iso_moment(text)
    if moment.time() != datetime.min.time():
        raise ValueError(text)
    return moment.date()


def _in_parts(separator: str, order: str, month_names: bool = False) -> Format:
    """A date of three parts, such as 24/08/2017 or Aug 24, 2017."""
    shapes = {"y": r"(?P<y>\d{4})", "m": r"(?P<m>[A-Za-z]+)" if month_names else r"(?P<m>\d\d?)", "d": r"(?P<d>\d\d?)"}
    between = ",?" * month_names + re.escape(separator)
    pattern = re.compile(between.join(shapes[part] for part in order), re.ASCII)

    def read(text: str) -> date:
        found = pattern.fullmatch(text)
        if not found:
            raise ValueError(text)
        number = _MONTH_NUMBERS.get(found["m"].lower(), 0) if month_names else int(found["m"])
        return date(int(found["y"]), number, int(found["d"]))

    year, month, day = (f"part[{order.index(part)}]" for part in "ymd")
    place_in_row = f"size(split('{_MONTH_ROW}', toLower(left({month}, 3)))[0]) / 3 + 1"
    month = place_in_row if month_names else f"toInteger({month})"
    fields = f"year: toInteger({year}), month: {month}, day: toInteger({day})"
    text = "replace(@, ',', '')" if month_names else "@"
    cast = f"[part IN [split({text}, '{separator}')] WHERE part IS NOT NULL | date({{{fields}}})][0]"
    return Format("date", read, cast)


# In both tables, the first format that reads every value is taken.
TEXT_NUMBERS = {
    "integer text": _number("integer", _WHOLE, "toInteger(@)"),
    "spaced integer text": _number("integer", rf"{_GROUPED} *", f"toInteger({_UNGROUPED})"),
    "float text": _number("float", r"-?(0|[1-9]\d{0,17})?(\.\d+)?([eE][-+]?\d\d?)?", "toFloat(@)"),
    "spaced float text": _number("float", rf"{_GROUPED}(\.\d+)? *", f"toFloat({_UNGROUPED})"),
}
TEXT_DATES = {
    "iso day": Format("date", _iso_day, "date(left(@, 10))"),
    "iso moment": Format("datetime", _iso_moment, "datetime(replace(@, ' ', 'T'))"),
    "d/m/y": _in_parts("/", "dmy"),
    "m/d/y": _in_parts("/", "mdy"),
    "y/m/d": _in_parts("/", "ymd"),
    "d.m.y": _in_parts(".", "dmy"),
    "d-m-y": _in_parts("-", "dmy"),
    "m-d-y": _in_parts("-", "mdy"),
    "month d y": _in_parts(" ", "mdy", month_names=True),
    "d month y": _in_parts(" ", "dmy", month_names=True),
    "d-month-y": _in_parts("-", "dmy", month_names=True),
}
CASTS = {
    "": "@",
    UNCLEAR_DATE: "@",
    MIXED: "toStringOrNull(@)",
    "boolean text": "toBooleanOrNull(@)",
    "local": "datetime(@)",
    "epoch seconds": "(datetime('1970-01-01T00:00Z') + duration('PT1S') * @)",
    "epoch milliseconds": "[ms IN [@] WHERE ms IS NOT NULL | datetime({epochMillis: toInteger(ms)})][0]",
    **{name: one.cast for name, one in (TEXT_NUMBERS | TEXT_DATES).items()},
    **{f"{name}, {MIXED}": one.cast.replace("@", "toString(@)") for name, one in TEXT_DATES.items()},
}
