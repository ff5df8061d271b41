"""Numbers, dates and times as people write them, including dates that count from today."""

import calendar
import re
from collections.abc import Iterator
from datetime import date, timedelta
from decimal import Decimal
from enum import StrEnum
from typing import NamedTuple

from qa_agent.linking.tokens import Token
from qa_agent.plan.periods import bounds

Span = tuple[int, int]


class QuantityKind(StrEnum):
    NUMBER = "number"
    PERIOD = "period"  # "1997", "1997-Q2", "1997-03" or "1997-03-15"
    YEARLESS = "yearless"  # a quarter, month or day whose year was not said: "Q2", "03" or "03-15"
    CLOCK = "clock"  # "21:30"


class Quantity(NamedTuple):
    """One reading of a number, date or time. The span counts tokens."""

    span: Span
    kind: QuantityKind
    value: int | float | str
    last: str = ""  # In a run of periods, such as a week or a decade, `value` is the first and this is the last.
    unit: str = ""
    doubtful: bool = False  # 01/02/2024 is read both ways round, and each reading is marked.
    relative: bool = False  # The words give another period on another day.

    def in_year(self, year: int | str) -> "Quantity":
        """A yearless quantity as a period of the given year."""
        last = f"{year}-{self.last}" if self.last else ""
        return self._replace(kind=QuantityKind.PERIOD, value=f"{year}-{self.value}", last=last)


def quantities(text: str, tokens: list[Token], today: date | None = None) -> list[Quantity]:
    """Every reading of every number and date, but none that lies inside a longer one."""
    today = today or date.today()
    # Lowering some letters gives two characters, which would shift every later offset.
    lowered = "".join(char.lower()[0] for char in text)
    readings = [
        *_dates(lowered, today),
        *_decades(lowered, today),
        *_relative_dates(lowered, today),
        *_clocks(lowered),
        *_numbers(lowered),
    ]
    kept = []
    for reading in dict.fromkeys(readings):
        start, end = reading.span
        inside = [index for index, token in enumerate(tokens) if start <= token.start and token.end <= end]
        covered = any(_is_strictly_inside(reading.span, other.span) for other in readings)
        if inside and not covered and _is_on_the_calendar(reading):
            kept.append(reading._replace(span=(inside[0], inside[-1] + 1)))
    return kept


def _is_strictly_inside(inner: Span, outer: Span) -> bool:
    return inner != outer and outer[0] <= inner[0] and inner[1] <= outer[1]


def _is_on_the_calendar(reading: Quantity) -> bool:
    """30 February 2024 is no date. It is dropped last, so that it first shuts out "February 2024"."""
    return reading.kind != QuantityKind.PERIOD or bounds(str(reading.value)) is not None


def _matches(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """The matches that cut no word or number in two."""
    return re.finditer(rf"(?<!\w)(?<!\d[.,:/])(?:{pattern})(?!\w)(?![.,:/]\d)", text, re.ASCII)


# Numbers

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
    seventeen eighteen nineteen""".split()  # noqa: SIM905
_TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_NUMBER_WORDS = {name: value for value, name in enumerate(_SMALL)}
_NUMBER_WORDS |= {name: 10 * tens for tens, name in enumerate(_TENS, 2)}
_SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_SUFFIXES = {"k": 10**3, "m": 10**6, "mn": 10**6, "b": 10**9, "bn": 10**9}
_CURRENCIES = ("$", "€", "£", "¥")
_LARGEST = 2**62  # Neo4j's integers have 64 bits.

_BELOW_100 = rf"(?:(?:{'|'.join(_TENS)})[- ](?:{'|'.join(_SMALL[1:10])})|{'|'.join(_NUMBER_WORDS)})\b"
_SCALE = rf" (?:{'|'.join(_SCALES)})\b"
# "Between two hundred and five hundred" is two numbers, so what follows "and" may not be scaled itself.
_IN_WORDS = (
    rf"(?:{_BELOW_100}|(?:half )?a(?={_SCALE}))(?:(?:{_SCALE})+(?: {_BELOW_100}| and {_BELOW_100}(?!{_SCALE}))?)*"
)
_DIGITS = r"(?:\d{1,3}(?:,\d{3})+|\d{1,18})(?:\.\d+)?|(?<![^\s$€£¥(<>=−-])\.\d+"
_MINUS = r"(?<![^\s(<>=])[-−][$€£¥]?"
_NUMBER = (
    rf"(?:(?P<minus>{_MINUS})?(?P<digits>{_DIGITS})(?P<letters>[a-z]{{1,9}})?(?P<scale>{_SCALE})?"
    rf"|(?P<words>{_IN_WORDS}))(?P<percent> ?%| per ?cent)?"
)


def _numbers(text: str) -> Iterator[Quantity]:
    for match in _matches(_NUMBER, text):
        value = _number_value(match)
        unit = _number_unit(match)
        if abs(value) < _LARGEST:
            number = int(value) if value == int(value) else float(value)
            yield Quantity(match.span(), QuantityKind.NUMBER, number, unit=unit)
        if not unit and re.fullmatch(r"1\d{3}|20\d\d", match[0]):
            yield Quantity(match.span(), QuantityKind.PERIOD, match[0])


def _number_value(match: re.Match[str]) -> Decimal:
    if match["words"]:
        return _from_words(match["words"])
    value = Decimal(match["digits"].replace(",", "")) * _SUFFIXES.get(match["letters"], 1)
    if match["scale"]:
        value *= _SCALES[match["scale"].strip()]
    return -value if match["minus"] else value


def _number_unit(match: re.Match[str]) -> str:
    """A percent sign, a dollar sign for any currency, or the letters written against the digits, as in 5kg."""
    if match["percent"]:
        return "%"
    start = match.start("digits" if match["digits"] else "words")
    if match.string[:start].endswith(_CURRENCIES):
        return "$"
    letters = match["letters"] or ""
    return "" if letters in _SUFFIXES else letters


def _from_words(text: str) -> Decimal:
    total = Decimal(0)
    group = Decimal(0)  # what has been read since the last "thousand", "million" or the like
    for word in re.split("[- ]", text.replace("half a", "half")):
        if word == "half":
            group += Decimal("0.5")
        elif word in ("a", "an"):
            group += 1
        elif word not in _SCALES:
            group += _NUMBER_WORDS.get(word, 0)
        elif _SCALES[word] < 1000:
            group *= _SCALES[word]
        elif group:
            total += group * _SCALES[word]
            group = Decimal(0)
        else:
            total *= _SCALES[word]
    return total + group


# Dates and times of the calendar

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_SHORT_MONTHS = [name[:3] for name in _MONTHS]
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_YEARS_FROM_NOW = {"last": -1, "this": 0, "next": 1}
_LEAP_YEAR = 2000

_MONTH = rf"(?P<month>{'|'.join([*_MONTHS, *_SHORT_MONTHS, 'sept'])})(?!(?<=may) (?:i|we|be|have|not)\b)\.?"
_DAY = r"(?:the )?(?P<day>[0-3]?\d)(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>[12]\d{3})"
_OF_YEAR = rf",? (?:of |in )?(?:{_YEAR}|(?P<which_year>last|this|next) year)"
_DATES = (
    rf"{_YEAR}[-/](?P<month>[01]?\d)(?:[-/](?P<day>[0-3]?\d))?",
    rf"(?P<first>[0-3]?\d)[-/.](?P<second>[0-3]?\d)[-/.]{_YEAR}",
    rf"(?P<month>[01]?\d)/{_YEAR}",
    rf"{_DAY} (?:of )?{_MONTH}(?:{_OF_YEAR})?",
    rf"{_DAY}-{_MONTH}-{_YEAR}",
    rf"{_MONTH}(?: {_DAY})?(?:{_OF_YEAR})?",
    rf"(?:q(?P<quarter>[1-4])|h(?P<half>[12]))(?:-{_YEAR})?",
    rf"(?:q(?P<quarter>[1-4])|h(?P<half>[12])){_OF_YEAR}",
    rf"{_YEAR}[- ]?(?:q(?P<quarter>[1-4])|h(?P<half>[12]))",
    rf"(?P<quarter>first|second|third|fourth|[1-4](?:st|nd|rd|th)) quarter(?:{_OF_YEAR})?",
    rf"(?:(?P<quarter>last|final) quarter|(?P<half>first|second|1st|2nd) half){_OF_YEAR}",
)
_DECADE = rf"(?P<digits>(?:1\d|20)?\d0)'?s|(?P<name>{'|'.join(name[:-1] for name in _TENS)})ies"
_CLOCK = r"(?P<hour>[0-2]?\d)(?::(?P<minute>[0-5]\d))?(?: ?(?P<half>[ap])m|(?<=:\d\d))"


def _dates(text: str, today: date) -> Iterator[Quantity]:
    for pattern in _DATES:
        for match in _matches(pattern, text):
            parts = {name: part for name, part in match.groupdict().items() if part}
            readings = _within_a_year(match.span(), parts)
            possible = [reading for reading in readings if _is_on_the_calendar(reading.in_year(_LEAP_YEAR))]
            if len(possible) > 1:
                possible = [reading._replace(doubtful=True) for reading in possible]
            if "which_year" in parts:
                year = today.year + _YEARS_FROM_NOW[parts["which_year"]]
                yield from (reading.in_year(year)._replace(relative=True) for reading in possible or readings)
            elif "year" in parts:
                # An impossible day is passed on to shut out its parts. "2010-15" is not, since it may be two years.
                names_a_day = "day" in parts or "first" in parts
                if names_a_day and not possible:
                    possible = readings
                yield from (reading.in_year(parts["year"]) for reading in possible)
            else:
                yield from possible


def _within_a_year(span: Span, parts: dict[str, str]) -> list[Quantity]:
    """The readings of a date apart from its year."""
    if "half" in parts:
        first, last = ("01", "06") if _ordinal(parts["half"]) == 1 else ("07", "12")
        return [Quantity(span, QuantityKind.YEARLESS, first, last)]
    if "quarter" in parts:
        quarter = 4 if parts["quarter"] in ("last", "final") else _ordinal(parts["quarter"])
        values = [f"Q{quarter}"]
    elif "first" in parts:
        left, right = int(parts["first"]), int(parts["second"])
        values = [f"{right:02}-{left:02}", f"{left:02}-{right:02}"]
    elif "day" in parts:
        values = [f"{_month_number(parts['month']):02}-{int(parts['day']):02}"]
    else:
        values = [f"{_month_number(parts['month']):02}"]
    return [Quantity(span, QuantityKind.YEARLESS, value) for value in dict.fromkeys(values)]


def _ordinal(text: str) -> int:
    return _ORDINALS.get(text) or int(text[0])


def _month_number(text: str) -> int:
    return int(text) if text.isdigit() else _SHORT_MONTHS.index(text[:3]) + 1


def _decades(text: str, today: date) -> Iterator[Quantity]:
    for match in _matches(_DECADE, text):
        first = int(match["digits"] or _NUMBER_WORDS[match["name"] + "y"])
        if first < 100:
            first += 2000 if first <= today.year % 100 else 1900
        yield Quantity(match.span(), QuantityKind.PERIOD, str(first), str(first + 9))


def _clocks(text: str) -> Iterator[Quantity]:
    for match in _matches(_CLOCK, text):
        hour = int(match["hour"])
        if match["half"]:
            hour = hour % 12 + (12 if match["half"] == "p" else 0)
        if hour < 24:
            yield Quantity(match.span(), QuantityKind.CLOCK, f"{hour:02}:{match['minute'] or '00'}")


# Dates that count from today

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_DAYS_IN = {"day": 1, "week": 7, "fortnight": 14}
_MONTHS_IN = {"month": 1, "quarter": 3, "year": 12, "decade": 120}
_NAMED_DAYS = {"day before yesterday": -2, "yesterday": -1, "today": 0, "tomorrow": 1, "day after tomorrow": 2}
_UNITS = "|".join([*_DAYS_IN, *_MONTHS_IN])
_COUNT = rf"(?P<count>\d{{1,4}}|{_BELOW_100}|an?)"
_BEFORE_A_LIMIT = ("than ", "over ", "under ", "least ", "most ", "within ", "since ", "before ", "after ", "until ")
_CALENDAR_UNIT = "(?P<unit>week|month|quarter|year)"

# Whether a question's answer can depend on the day it is asked. This is wider than what is read as a date.
COUNTED_FROM_TODAY = re.compile(
    r"\b(today|yesterday|tomorrow|now|ago|current(ly)?|recent(ly)?|so far|to[- ]date|[ymqw]td|overdue|old(er)?|younger"
    rf"|before last|(this|last|past|previous|prior|next|coming|trailing) ([\w-]+ ){{0,3}}({_UNITS})s?"
    rf"|(this|last|next) ({'|'.join([*_MONTHS, *_SHORT_MONTHS, 'sept', *_WEEKDAYS])}))\b",
    re.IGNORECASE,
)

Run = tuple[str, str]  # the first period, and the last if there are several


def _relative_dates(text: str, today: date) -> Iterator[Quantity]:
    if not COUNTED_FROM_TODAY.search(text):
        return
    for pattern, read in _RELATIVE_DATES:
        for match in _matches(pattern, text):
            try:
                first, last = read(match, today)
            except (ValueError, OverflowError):  # "5000 years ago" is before the calendar starts.
                continue
            yield Quantity(match.span(), QuantityKind.PERIOD, first, "" if last == first else last, relative=True)


def _named_day(match: re.Match[str], today: date) -> Run:
    return _period_around(_shifted(today, _NAMED_DAYS[match[0]], "day"), "day")


def _calendar_period(match: re.Match[str], today: date) -> Run:
    """Last week is the whole week before this one."""
    offset = {"last": -1, "next": 1}.get(match["which"], 0)
    return _period_around(_shifted(today, offset, match["unit"]), match["unit"])


def _period_before_last(match: re.Match[str], today: date) -> Run:
    return _period_around(_shifted(today, -2, match["unit"]), match["unit"])


def _same_period_last_year(match: re.Match[str], today: date) -> Run:
    return _period_around(_shifted(today, -1, "year"), match["unit"])


def _window(match: re.Match[str], today: date) -> Run:
    """The past 3 months end today. Quarters, and units called full or whole, are those of the calendar."""
    count, unit = _count(match["count"] or "1"), match["unit"]
    if count == 0:
        raise ValueError("an empty window")
    ahead = match["which"] in ("next", "coming")
    if match["whole"] or unit == "quarter":
        start, end = (1, count) if ahead else (-count, -1)
        first, _ = _period_around(_shifted(today, start, unit), unit)
        _, last = _period_around(_shifted(today, end, unit), unit)
        return first, last
    if ahead:
        return str(today), str(_shifted(today, count, unit))
    return str(_shifted(today, -count, unit) + timedelta(1)), str(today)


def _ago(match: re.Match[str], today: date) -> Run:
    """Alone, "3 years ago" is that whole year, but "more than 3 years ago" is measured from the very day."""
    count = _count(match["count"])
    day = _shifted(today, -count if match["direction"] == "ago" else count, match["unit"])
    is_limit = match.string[: match.start()].endswith(_BEFORE_A_LIMIT)
    return _period_around(day, "day" if is_limit else match["unit"])


def _to_date(match: re.Match[str], today: date) -> Run:
    unit = match["unit"] or {"y": "year", "q": "quarter", "m": "month", "w": "week"}[match["initial"]]
    return str(_start_of(today, unit)), str(today)


def _named_month(match: re.Match[str], today: date) -> Run:
    """Last March is the latest March that has ended, and next March the first that has not begun."""
    month, year = _month_number(match["month"]), today.year
    if match["which"] == "last" and month >= today.month:
        year -= 1
    elif match["which"] == "next" and month <= today.month:
        year += 1
    return _period_around(date(year, month, 1), "month")


def _named_weekday(match: re.Match[str], today: date) -> Run:
    offset = _WEEKDAYS.index(match["weekday"]) - today.weekday()
    if match["which"] == "last" and offset >= 0:
        offset -= 7
    elif match["which"] == "next" and offset <= 0:
        offset += 7
    return _period_around(today + timedelta(offset), "day")


# "The last month of 2024" and "the last week in March" do not count from today.
_NOT_OF_A_PERIOD = rf"(?! (?:of|in) (?:the |each |every |last |this |\d|q\d|(?:{'|'.join(_MONTHS)})\b))"
_RELATIVE_DATES = (
    ("|".join(_NAMED_DAYS), _named_day),
    (
        rf"(?P<which>this|current|(?<!the )last|(?<!the )next) (?:calendar )?{_CALENDAR_UNIT}{_NOT_OF_A_PERIOD}",
        _calendar_period,
    ),
    (rf"{_CALENDAR_UNIT} before last", _period_before_last),
    (r"(?:this|same) (?P<unit>day|week|month|quarter),? (?:last year|a year ago)", _same_period_last_year),
    (
        # With no count, "last year" is the calendar's, and "the last year" ends today.
        rf"(?P<which>past|coming|trailing|(?<=the )(?:last|next)|(?:last|next|previous|prior)(?= (?!{_UNITS})))"
        rf" (?:{_COUNT}[- ])?(?P<whole>(?:full|whole|complete|calendar) )?(?P<unit>{_UNITS})s?{_NOT_OF_A_PERIOD}",
        _window,
    ),
    (rf"{_COUNT} (?P<unit>{_UNITS})s? (?P<direction>ago|from now|from today)", _ago),
    (rf"(?:this )?{_CALENDAR_UNIT}[- ]to[- ]date|(?P<initial>[yqmw])td", _to_date),
    (rf"(?P<which>last|this|next) {_MONTH}(?! ?\d)", _named_month),
    (rf"(?P<which>last|this|next) (?P<weekday>{'|'.join(_WEEKDAYS)}){_NOT_OF_A_PERIOD}", _named_weekday),
)


def _count(text: str) -> int:
    return int(text if text.isdigit() else _from_words(text))


def _shifted(day: date, count: int, unit: str) -> date:
    """The day so many units later. A month before 31 March is the last day of February."""
    if unit in _DAYS_IN:
        return day + timedelta(count * _DAYS_IN[unit])
    year, month_index = divmod(day.year * 12 + day.month - 1 + count * _MONTHS_IN[unit], 12)
    month = month_index + 1
    return date(year, month, min(day.day, calendar.monthrange(year, month)[1]))


def _start_of(day: date, unit: str) -> date:
    if unit == "week":
        return day - timedelta(day.weekday())
    return date(day.year, day.month - (day.month - 1) % _MONTHS_IN[unit], 1)


def _period_around(day: date, unit: str) -> Run:
    """The calendar's day, week, month, quarter or year that holds a day. A week runs from Monday to Sunday."""
    if unit in ("week", "fortnight"):
        monday = _start_of(day, "week")
        return str(monday), str(monday + timedelta(6))
    if unit == "day":
        period = str(day)
    elif unit == "month":
        period = f"{day.year:04}-{day.month:02}"
    elif unit == "quarter":
        period = f"{day.year:04}-Q{(day.month + 2) // 3}"
    else:
        period = f"{day.year:04}"
    return period, period
