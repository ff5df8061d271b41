"""The two periods that "Why did it change?" compares."""

from datetime import date, timedelta
from typing import NamedTuple

from qa_agent.catalog import Property
from qa_agent.errors import Refused
from qa_agent.linking.quantities import Quantity, QuantityKind
from qa_agent.plan.periods import bounds
from qa_agent.text import words_of

MOST_SEARCHED = 13  # periods, which gives twelve changes
FEWEST_IN_A_MONTH = 10  # Sparser dates are compared by the year.
NEARLY_WHOLE = 0.85  # Dates seldom reach the very first and last day of a period.


class Period(NamedTuple):
    start: date
    end: date  # the day after its last

    def __str__(self) -> str:
        start, last = self.start, self.end - timedelta(1)
        if self.months == 12 and start.month == 1:
            return str(start.year)
        if self.months == 3 and start.month % 3 == 1:
            return f"Q{start.month // 3 + 1} {start.year}"
        if self.months == 1:
            return f"{start:%B %Y}"
        return str(start) if start == last else f"{start} to {last}"

    @property
    def months(self) -> int:
        """How many whole months it is made of, or 0 if it is not."""
        start, end = self
        return 12 * (end.year - start.year) + end.month - start.month if start.day == end.day == 1 else 0

    def previous(self) -> "Period":
        """The period of the same length just before it."""
        if not self.months:
            return Period(self.start - (self.end - self.start), self.start)
        year, month = divmod(12 * self.start.year + self.start.month - 1 - self.months, 12)
        return Period(date(year, month + 1, 1), self.start)


def recent_periods(date_property: Property) -> list[Period]:
    """The last whole months or years that the dates cover, among which a change with no period is looked for."""
    stored = stored_span(date_property)
    if stored.start > date.min:
        stored = Period(stored.start, min(stored.end, date.today() + timedelta(1)))
        last = stored.end - timedelta(1)
        months = whole_periods_up_to(_period_of(f"{last.year:04}-{last.month:02}"), stored)
        years = whole_periods_up_to(_period_of(f"{last.year:04}"), stored)
        is_sparse = date_property.present < FEWEST_IN_A_MONTH * (stored.end - stored.start).days / 30
        periods = years if date_property.kind == "year" or (is_sparse and len(years) > 1) else months
        if len(periods) > 1:
            return periods
    raise Refused('That names no period, and the dates do not cover two whole months. Add one, as in "on 5 May".')


def whole_periods_up_to(period: Period, stored: Period) -> list[Period]:
    periods: list[Period] = []
    while period.end > stored.start and len(periods) < MOST_SEARCHED:
        covered = min(period.end, stored.end) - max(period.start, stored.start)
        if covered >= NEARLY_WHOLE * (period.end - period.start):
            periods.insert(0, period)
        period = period.previous()
    return periods


def named_periods(dates: list[Quantity], date_property: Property, assumptions: list[str]) -> tuple[Period, Period]:
    if any(quantity.doubtful for quantity in dates):
        raise Refused("That date can be read two ways. Write its month as a word.")
    if len(dates) > 2:
        raise Refused('That names more than two periods. Name one or two, as in "from May to June".')
    periods = sorted(_with_years(dates, date_property, assumptions))
    if len(periods) == 1:
        periods.insert(0, periods[0].previous())
        assumptions.append(f"{periods[1]} is compared with {periods[0]}.")
    before, after = periods
    if before.end > after.start:
        raise Refused(f"{before} and {after} overlap. Name two periods that do not.")
    is_whole_years = all(day.month == day.day == 1 for day in (*before, *after))
    if date_property.kind == "year" and not is_whole_years:
        raise Refused(f"Only a year is stored in {words_of(date_property.name)}. Name two years.")
    return before, after


def _with_years(dates: list[Quantity], date_property: Property, assumptions: list[str]) -> list[Period]:
    """A month or quarter with no year takes that of the other period, or else the latest that has data."""
    periods = [_period(quantity) for quantity in dates if quantity.kind == QuantityKind.PERIOD]
    if len(periods) == len(dates):
        return periods
    first, last = dates[0], dates[-1]
    if last.kind == QuantityKind.PERIOD:
        return [_latest(first, periods[0].start - timedelta(1)), periods[0]]
    if first.kind == QuantityKind.PERIOD:
        return [periods[0], _period(last.in_year(periods[0].start.year))]
    after = _latest(last, min(stored_span(date_property).end - timedelta(1), date.today()))
    assumptions.append(f"No year was given, so the latest with data is taken: {after}.")
    return [_latest(first, after.start - timedelta(1)), after] if len(dates) == 2 else [after]


def stored_span(date_property: Property) -> Period:
    """From its first stored date to its last, or all time if those are not known."""
    first, last = bounds(str(date_property.low)[:10]), bounds(str(date_property.high)[:10])
    return Period(first[0], last[1]) if first and last else Period(date.min, date.max)


def _latest(yearless: Quantity, day: date) -> Period:
    """The latest such period that has begun by the day."""
    period = _period(yearless.in_year(day.year))
    return period if period.start <= day else _period(yearless.in_year(day.year - 1))


def _period(quantity: Quantity) -> Period:
    return Period(_period_of(str(quantity.value)).start, _period_of(quantity.last or str(quantity.value)).end)


def _period_of(text: str) -> Period:
    days = bounds(text)
    if not days:
        raise Refused(f"{text} is not on the calendar. Name another period.")
    return Period(*days)
