"""Numbers, dates and times as people write them."""

import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from typing import NamedTuple

from qa_agent.linking.tokens import Token
from qa_agent.plan.periods import bounds

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_NAMED = {name: value for value, name in enumerate(_SMALL)} | {name: 10 * i for i, name in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "k": 10**3, "million": 10**6, "m": 10**6, "mn": 10**6}
_SCALES |= {"billion": 10**9, "bn": 10**9, "b": 10**9, "trillion": 10**12}
_IMPOSSIBLE = "impossible"  # 30 February 2024, whose parts must not be read as February 2024
_QUARTERS = ["first", "second", "third", "fourth"]
_MONTH = f"(?P<month>{'|'.join([*_MONTHS, *(name[:3] for name in _MONTHS), 'sept'])})\\.?"
_DAY = r"(?:the )?(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})"
_DATES = (
    rf"{_YEAR}[-/](?P<month>[01]?\d)(?:[-/](?P<day>[0-3]?\d))?",
    rf"(?P<one>[0-3]?\d)[-/.](?P<other>[0-3]?\d)[-/.]{_YEAR}",
    rf"(?P<month>[01]?\d)/{_YEAR}",
    rf"{_DAY} (?:of )?{_MONTH}(?:,? {_YEAR})?",
    rf"{_DAY}-{_MONTH}-{_YEAR}",
    rf"{_MONTH} {_DAY}(?:,? (?:of |in )?{_YEAR})?",
    rf"{_MONTH}(?:,? (?:of )?{_YEAR})?",
    rf"q(?P<quarter>[1-4])[- ](?:of )?{_YEAR}",
    rf"{_YEAR}[- ]?q(?P<quarter>[1-4])",
    rf"(?P<quarter>{'|'.join(_QUARTERS)}|[1-4](?:st|nd|rd|th)) quarter (?:of |in )?{_YEAR}",
)
_DECADE = rf"(?P<digits>(?:1\d|20)?\d0)'?s|(?P<name>{'|'.join(name[:-1] for name in _TENS)})ies"
_RELATIVE = r"(?P<which>this|last) (?P<unit>year|quarter|month)|today|yesterday|(?:last|past) (?P<days>\d{1,4}) days"
COUNTED_FROM_TODAY = re.compile(
    r"\b(today|yesterday|tomorrow|now|ago|current(ly)?|recent(ly)?|so far|to date|ytd|overdue|old(er)?|younger"
    r"|(this|last|past|previous|next) (\w+ )?(year|quarter|month|week|day)s?)\b",
    re.IGNORECASE,
)
_CLOCK = r"(?P<hour>[0-2]?\d)(?::(?P<minute>[0-5]\d))?(?: ?(?P<half>[ap])m|(?<=:\d\d))"
_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_SMALL[1:10])})|{'|'.join(_NAMED)})\b"
_SCALE = r" (?:dozen|hundred|thousand|million|billion|trillion)\b"
# "Between two hundred and five hundred" is two numbers, so what follows "and" may not be scaled itself.
_IN_WORDS = (
    rf"(?:{_BELOW_100}|(?:half )?a(?={_SCALE}))(?:(?:{_SCALE})+(?: {_BELOW_100}| and {_BELOW_100}(?!{_SCALE}))?)*"
)
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d{1,18})(?:\.\d+)?|(?<![^\s$€£¥(<>=−-])\.\d+"
_NUMBER = (
    rf"(?:(?P<minus>(?<![^\s(<>=])[-−][$€£¥]?)?(?P<digits>{_DIGITS})(?P<short>k|mn?|bn?)?(?P<unit>[a-z]{{1,7}})?"
    rf"(?P<scale>{_SCALE})?|(?P<words>{_IN_WORDS}))(?P<percent> ?%| per ?cent)?"
)


class Quantity(NamedTuple):
    """`kind` is number, period, clock, or day: a month or day with no year, as "03" or "03-15"."""

    span: tuple[int, int]
    kind: str
    value: int | float | str
    last: str = ""  # where a run of periods ends
    unit: str = ""
    doubtful: bool = False  # 01/02/2024, which also comes the other way round


def quantities(text: str, tokens: list[Token], today: date | None = None) -> list[Quantity]:
    """Every reading of every number and date, but none that lies inside a longer one."""
    lowered = "".join(char.lower()[0] for char in text)
    found = [*_dates(lowered), *_spans_of_time(lowered, today or date.today()), *_clocks(lowered), *_numbers(lowered)]
    kept = []
    for one in found:
        start, end = one.span
        inside = [index for index, token in enumerate(tokens) if start <= token.start and token.end <= end]
        covered = any(o.span != one.span and o.span[0] <= start and end <= o.span[1] for o in found)
        if inside and not covered and one.kind != _IMPOSSIBLE:
            kept.append(one._replace(span=(inside[0], inside[-1] + 1)))
    return kept


def _matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    return re.finditer(rf"(?<!\w)(?<!\d[.,:/])(?:{pattern})(?!\w)(?![.,:/]\d)", text, re.ASCII)


def _dates(text: str) -> Iterator[Quantity]:
    for found in (found for pattern in _DATES for found in _matches(pattern, text)):
        parts = found.groupdict()
        year, month, day, quarter = (parts.get(name) for name in ("year", "month", "day", "quarter"))
        if quarter:
            number = quarter[0] if quarter[0].isdigit() else _QUARTERS.index(quarter) + 1
            yield Quantity(found.span(), "period", f"{year}-Q{number}")
            continue
        if month and not month.isdigit():
            month = str([name[:3] for name in _MONTHS].index(month[:3]) + 1)
        one, other = parts.get("one"), parts.get("other")
        orders = [(month, day)] if month else dict.fromkeys([(other, one), (one, other)])
        values = ["-".join(f"{int(part):02}" for part in order if part) for order in orders]
        values = [value for value in values if bounds(f"{year or 2000}-{value}")]
        kind, prefix = ("period", f"{year}-") if year else ("day", "")
        yield from (Quantity(found.span(), kind, prefix + value, doubtful=len(values) > 1) for value in values)
        if year and day and not values:
            yield Quantity(found.span(), _IMPOSSIBLE, "")


def _spans_of_time(text: str, today: date) -> Iterator[Quantity]:
    for found in _matches(_DECADE, text):
        first = int(found["digits"] or _NAMED[found["name"] + "y"])
        first += 0 if first > 100 else 2000 if first <= today.year % 100 else 1900
        yield Quantity(found.span(), "period", str(first), str(first + 9))
    for found in _matches(_RELATIVE, text):
        if found["days"]:
            yield Quantity(found.span(), "period", str(today - timedelta(int(found["days"]) - 1)), str(today))
        elif not found["unit"]:
            yield Quantity(found.span(), "period", str(today - timedelta(found[0] == "yesterday")))
        else:
            back = {"year": 12, "quarter": 3, "month": 1}[found["unit"]] * (found["which"] == "last")
            year, month = divmod(today.year * 12 + today.month - 1 - back, 12)
            part = {"year": "", "quarter": f"-Q{month // 3 + 1}", "month": f"-{month + 1:02}"}[found["unit"]]
            yield Quantity(found.span(), "period", f"{year}{part}")


def _clocks(text: str) -> Iterator[Quantity]:
    for found in _matches(_CLOCK, text):
        hour = int(found["hour"]) % 12 + 12 * (found["half"] == "p") if found["half"] else int(found["hour"])
        if hour < 24:
            yield Quantity(found.span(), "clock", f"{hour:02}:{found['minute'] or '00'}")


def _numbers(text: str) -> Iterator[Quantity]:
    for found in _matches(_NUMBER, text):
        digits, short, unit = found["digits"], found["short"] or "", found["unit"] or ""
        if unit:
            short, unit = "", short + unit
        value = Decimal(digits.replace(",", "")) if digits else _from_words(found["words"])
        value *= _SCALES.get(short, 1) * _SCALES.get((found["scale"] or "").strip(), 1) * (-1 if found["minus"] else 1)
        start = found.start("digits" if digits else "words")
        money = text[start - 1 : start] in ("$", "€", "£", "¥")
        unit = "%" if found["percent"] else "$" if money else unit
        if abs(value) < 2**62:
            yield Quantity(found.span(), "number", int(value) if value == int(value) else float(value), unit=unit)
        if digits and found[0] == digits and re.fullmatch(r"1\d{3}|20\d\d", digits) and not unit:
            yield Quantity(found.span(), "period", digits)


def _from_words(text: str) -> Decimal:
    total = group = Decimal(0)
    for word in re.split("[- ]", text.replace("half a", "half")):
        if word not in _SCALES:
            group += Decimal({"a": "1", "half": "0.5"}.get(word) or _NAMED.get(word, 0))
        elif _SCALES[word] < 1000:
            group *= _SCALES[word]
        elif group:
            total, group = total + group * _SCALES[word], Decimal(0)
        else:
            total *= _SCALES[word]
    return total + group
