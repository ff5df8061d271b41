"""The ways in which numbers and dates are stored as something else: how to tell each, and the Cypher that reads it.

A format's name is what `Property.stored` holds. In a cast, @ stands for the stored value.
"""

import re
from collections.abc import Callable
from datetime import date, datetime, time
from typing import Any, NamedTuple

MIXED = "mixed"  # stored as several types
BOOLEAN_TEXT = "boolean text"
LANGUAGE_TAG = "@[a-z]{2}(-[A-Za-z]{2,4})?"  # a pattern for how RDF ends a text: Vienna@en
FLAG = "true or absent"
LOCAL_DATETIME = "local"
FORMATTED_NUMBER = "formatted number"  # such as $1,999.00, which `Property.rewrites` turns into plain digits
ONE_ITEM = "list of one item"
DIGIT_DATE = "yyyymmdd"
UNCLEAR_DATE = "unclear date"
UNCLEAR_NUMBER = "unclear number"

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS, 1) for size in (3, 4, 9)}
_MONTH_ROW = "".join(name[:3] for name in _MONTHS)
_ISO = re.compile(r"\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[-+](0\d|1[0-7])(:?[0-5]\d)?)?)?", re.ASCII)
_CLOCK = re.compile(r"(?P<hour>\d\d?):(?P<minute>\d\d)(:(?P<second>\d\d))?( (?P<half>[AaPp][Mm]))?", re.ASCII)
_DATE_LIKE = re.compile(
    rf"\s*(\d\d?[-/]\d\d?[-/]\d\d(\d\d)?|\d\d?\.\d\d?\.\d{{4}}|\d{{4}}/\d\d?/\d\d?"
    rf"|(\d\d?[- ])?({'|'.join(_MONTH_NUMBERS)})[- ](\d\d?,? )?\d\d(\d\d)?)(,? [\d:. ]+([ap]m)?)?\s*",
    re.IGNORECASE,
)


class Format(NamedTuple):
    kind: str
    read: Callable[[str], Any]  # raises ValueError on other text
    cast: str


class Epoch(NamedTuple):
    """A moment stored as a count of ticks."""

    ticks_per_second: int
    cast: str
    seconds_before_1970: int = 0

    def unix_seconds(self, ticks: float) -> float:
        return ticks / self.ticks_per_second - self.seconds_before_1970


def mixed(stored: str) -> str:
    """The name of a format whose values must be turned into text first, since only some are stored as text."""
    return f"{stored}, {MIXED}"


def as_text(stored: str) -> str:
    """The name of a format for numbers, where those numbers are themselves stored as text."""
    return f"{stored}, as text"


def looks_like_date(text: str) -> bool:
    """Whether it is a date that would sort wrongly as text."""
    return bool(_DATE_LIKE.fullmatch(text))


def _plain_number(kind: str, shape: str, cast: str) -> Format:
    pattern = re.compile(shape, re.ASCII)

    def read(text: str) -> int | float:
        if not pattern.fullmatch(text):
            raise ValueError(text)
        return int(text) if text.lstrip("-").isdigit() else float(text)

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


def _three_part_date(separator: str, order: str, month_names: bool = False) -> Format:
    """A date such as 24/08/2017 or Aug 24, 2017."""
    shapes = {"y": r"(?P<y>\d{4})", "m": r"(?P<m>[A-Za-z]+)" if month_names else r"(?P<m>\d\d?)", "d": r"(?P<d>\d\d?)"}
    between = f",?{re.escape(separator)}" if month_names else re.escape(separator)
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


def _with_clock(day: Format) -> Format:
    """A date and then a time of day, such as 8/21/2015 17:03 or 21.08.2015 5:03:20 PM."""

    def read(text: str) -> datetime:
        date_part, _, clock = text.partition(" ")
        found = _CLOCK.fullmatch(clock)
        if not found:
            raise ValueError(text)
        hour = int(found["hour"])
        if found["half"]:
            hour = hour % 12 + (12 if found["half"].lower() == "pm" else 0)
        return datetime.combine(day.read(date_part), time(hour, int(found["minute"]), int(found["second"] or 0)))

    hour = "toInteger(piece[1])"
    hour = f"CASE toLower(piece[-1]) WHEN 'am' THEN {hour} % 12 WHEN 'pm' THEN {hour} % 12 + 12 ELSE {hour} END"
    clock = f"hour: {hour}, minute: toInteger(piece[2]), second: coalesce(toInteger(piece[3]), 0)"
    moment = f"datetime({{date: {day.cast.replace('@', 'piece[0]')}, {clock}}})"
    cast = f"[piece IN [split(replace(@, ':', ' '), ' ')] WHERE piece IS NOT NULL | {moment}][0]"
    return Format("datetime", read, cast)


def _from_milliseconds(milliseconds: str) -> str:
    """datetime() fails on a null field, so the value goes through a list that is empty when it is missing."""
    return f"[ms IN [{milliseconds}] WHERE ms IS NOT NULL | datetime({{epochMillis: toInteger(ms)}})][0]"


# In each table, the first format that reads every value is taken.
TEXT_NUMBERS = {
    "integer text": _plain_number("integer", r"-?(0|[1-9]\d{0,17})", "toInteger(@)"),
    "float text": _plain_number("float", r"-?(0|[1-9]\d{0,17})?(\.\d+)?([eE][-+]?\d\d?)?", "toFloat(@)"),
}
_NUMBERED_DATES = {
    "d/m/y": _three_part_date("/", "dmy"),
    "m/d/y": _three_part_date("/", "mdy"),
    "y/m/d": _three_part_date("/", "ymd"),
    "d.m.y": _three_part_date(".", "dmy"),
    "d-m-y": _three_part_date("-", "dmy"),
    "m-d-y": _three_part_date("-", "mdy"),
}
TEXT_DATES = {
    "iso day": Format("date", _iso_day, "date(left(@, 10))"),
    "iso moment": Format("datetime", _iso_moment, "datetime(replace(@, ' ', 'T'))"),
    **_NUMBERED_DATES,
    **{f"{name} h:m": _with_clock(form) for name, form in _NUMBERED_DATES.items()},
    "month d y": _three_part_date(" ", "mdy", month_names=True),
    "d month y": _three_part_date(" ", "dmy", month_names=True),
    "d-month-y": _three_part_date("-", "dmy", month_names=True),
}
EPOCHS = {
    "epoch seconds": Epoch(1, "(datetime('1970-01-01T00:00Z') + duration('PT1S') * @)"),
    "epoch milliseconds": Epoch(10**3, _from_milliseconds("@")),
    "epoch microseconds": Epoch(10**6, _from_milliseconds("@ / 1000")),
    "epoch nanoseconds": Epoch(10**9, _from_milliseconds("@ / 1000000")),
    "Windows file time": Epoch(10**7, _from_milliseconds("@ / 10000 - 11644473600000"), 11_644_473_600),
}
CASTS = {
    "": "@",
    UNCLEAR_DATE: "@",
    UNCLEAR_NUMBER: "@",
    MIXED: "toStringOrNull(@)",
    mixed(UNCLEAR_DATE): "toStringOrNull(@)",
    mixed(UNCLEAR_NUMBER): "toStringOrNull(@)",
    BOOLEAN_TEXT: "toBooleanOrNull(@)",
    FLAG: "coalesce(@, false)",
    LOCAL_DATETIME: "datetime(@)",
    ONE_ITEM: "head(@)",
    DIGIT_DATE: "date(toString(@))",
    **{name: epoch.cast for name, epoch in EPOCHS.items()},
    **{as_text(name): epoch.cast.replace("@", "toFloat(@)") for name, epoch in EPOCHS.items()},
    **{name: form.cast for name, form in (TEXT_NUMBERS | TEXT_DATES).items()},
    **{mixed(name): form.cast.replace("@", "toString(@)") for name, form in TEXT_DATES.items()},
}
