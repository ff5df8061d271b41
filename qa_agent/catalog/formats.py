"""The ways in which numbers and dates are stored as something else: how to tell each, and the Cypher that reads it."""

from collections.abc import Callable
from datetime import date, datetime
from typing import Any, NamedTuple

_MONTH_NUMBER = (
    "size(split('janfebmaraprmayjunjulaugsepoctnovdec', toLower(left({}, 3)))[0]) / 3 + 1"  # where it stands in the row
)


class Format(NamedTuple):
    kind: str
    read: Callable[[str], Any]  # raises ValueError on other text
    cast: str


def _iso_day(text: str) -> date:
    moment = _iso_moment(text)
    if moment.time() != datetime.min.time():
        raise ValueError(text)
    return moment.date()


def _iso_moment(text: str) -> datetime:
    if text[4:5] != "-" or text[7:8] != "-" or text[10:11] not in ("", " ", "T") or " " in text[11:]:
        raise ValueError(text)
    return datetime.fromisoformat(text).replace(tzinfo=None)


def _in_parts(separator: str, order: str, *months: str) -> Format:
    """A date of three parts, such as 24/08/2017 or Aug 24, 2017."""

    def read(text: str) -> date:
        month = months[-1] if len(text) > 12 or not any(len(part) == 3 for part in text.split(separator)) else months[0]
        codes = {"d": "%d", "m": month, "y": "%Y"}
        if text.count(separator) != 2:
            raise ValueError(text)
        return datetime.strptime(text.replace(",", ""), separator.join(codes[part] for part in order)).date()

    year, month, day = (f"part[{order.index(part)}]" for part in "ymd")
    month = f"toInteger({month})" if months == ("%m",) else _MONTH_NUMBER.format(month)
    fields = f"year: toInteger({year}), month: {month}, day: toInteger({day})"
    parts = f"split({'@' if months == ('%m',) else _WITHOUT_COMMAS}, '{separator}')"
    return Format("date", read, f"[part IN [{parts}] WHERE part IS NOT NULL | date({{{fields}}})][0]")


_WITHOUT_COMMAS = "replace(@, ',', '')"
TEXT_DATES = {
    "iso day": Format("date", _iso_day, "date(left(@, 10))"),
    "iso moment": Format("datetime", _iso_moment, "datetime(replace(@, ' ', 'T'))"),
    "d/m/y": _in_parts("/", "dmy", "%m"),
    "m/d/y": _in_parts("/", "mdy", "%m"),
    "y/m/d": _in_parts("/", "ymd", "%m"),
    "d.m.y": _in_parts(".", "dmy", "%m"),
    "d-m-y": _in_parts("-", "dmy", "%m"),
    "m-d-y": _in_parts("-", "mdy", "%m"),
    "month d y": _in_parts(" ", "mdy", "%b", "%B"),
    "d month y": _in_parts(" ", "dmy", "%b", "%B"),
    "d-month-y": _in_parts("-", "dmy", "%b", "%B"),
}
CASTS = {name: one.cast for name, one in TEXT_DATES.items()} | {
    "": "@",
    "integer text": "toInteger(@)",
    "float text": "toFloat(@)",
    "boolean text": "toBooleanOrNull(@)",
    "mixed": "toStringOrNull(@)",
    "local": "datetime(@)",
    "epoch seconds": "(datetime('1970-01-01T00:00Z') + duration('PT1S') * @)",
    "epoch milliseconds": "[ms IN [@] WHERE ms IS NOT NULL | datetime({epochMillis: toInteger(ms)})][0]",
}
