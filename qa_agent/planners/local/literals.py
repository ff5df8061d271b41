"""The values that a number or a date of the question can stand for in a Plan."""

from collections.abc import Iterable
from datetime import date, timedelta

from qa_agent.plan.periods import bounds
from qa_agent.planners.local.items import Item, Literal

SCALES = (1, 0.01, 100, 60, 1000, 60_000, 3600, 1_000_000, 24, 7, 12, 0.001, 365, 86_400)
FORMS = (
    *(f"times {scale}" for scale in SCALES),
    *("period", "last", "period before", "period after", "year before", "year after", "its year", "part", "as typed"),
)

Value = int | float | str


def as_number(literal: Literal, subject: Item | None) -> dict[str, Value]:
    """`subject` is the property that it is compared with. Its vocabulary, if it knows the unit, settles the scale."""
    forms: dict[str, Value] = {}
    if literal.number is not None:
        if subject and literal.unit in subject.units:
            return {"times 1": _tidy(literal.number * subject.units[literal.unit])}
        forms = {f"times {scale}": _tidy(literal.number * scale) for scale in (SCALES if subject else (1,))}
    if literal.period.isdigit():
        year = int(literal.period)
        forms = {"times 1": year} | forms | {"period before": year - 1, "period after": year + 1}
    if literal.last.isdigit():
        forms["last"] = int(literal.last)
    if part := (literal.clock[:2] or literal.yearless.removeprefix("Q"))[:3]:
        forms |= {"part": int(part)} if part.isdigit() else {}
    return forms


def as_period(literal: Literal, year: int) -> dict[str, Value]:
    """`year` is the one meant where none is said."""
    period, last = literal.period, literal.last
    if literal.yearless:
        period, last = f"{year}-{literal.yearless}", last and f"{year}-{last}"
    span = bounds(period)
    if span is None:
        return {}
    forms = {
        "period": period,
        "last": last,
        "period before": _like(period, span[0] - timedelta(1)),
        "period after": _like(period, span[1]),
    }
    if len(period) > 4:
        said = int(period[:4])
        forms |= {
            "year before": f"{said - 1}{period[4:]}",
            "year after": f"{said + 1}{period[4:]}",
            "its year": period[:4],
        }
    return {form: value for form, value in forms.items() if bounds(value)}


def as_text(literal: Literal, typed: str) -> dict[str, Value]:
    return {"as typed": literal.clock or literal.period or typed}


def year_meant(item: Item, others: Iterable[Item], subject: Item | None, today: date) -> int:
    """For "in August": the year of another date in the question or the last Plan, or else the data's last August."""
    assert item.literal is not None
    dated = [other for other in others if other.literal and other.literal.period]
    dated.sort(key=lambda other: ("earlier" in other.traits, other.span[0] < item.span[0]))
    if dated and dated[0].literal:
        return int(dated[0].literal.period[:4])
    latest = str(today)
    if subject and subject.property and isinstance(subject.property.high, str):
        latest = min(latest, subject.property.high)
    year = int(latest[:4])
    span = bounds(f"{year}-{item.literal.yearless}")
    return year - 1 if span and str(span[0]) > latest else year


def in_range(value: Value, subject: Item | None) -> bool:
    """Whether the value is near those that the property holds."""
    if subject is None or subject.property is None:
        return False
    low, high = subject.property.low, subject.property.high
    if isinstance(low, str) and isinstance(value, str):
        return low[:4] <= value[:4] <= high[:4]
    return isinstance(low, int | float) and not isinstance(value, str) and low - abs(low) / 2 <= value <= high * 1.5


def _tidy(number: float) -> int | float:
    number = round(number, 8)
    return int(number) if number == int(number) else number


def _like(period: str, day: date) -> str:
    """The period of the same length that holds the day."""
    return f"{day.year}-Q{(day.month + 2) // 3}" if "Q" in period else str(day)[: len(period)]
