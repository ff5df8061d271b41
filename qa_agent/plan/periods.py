"""A date in a Plan is a period: "1997", "1997-Q2", "1997-03" or "1997-03-15"."""

import re
from datetime import date, timedelta

_PERIOD = re.compile(r"(\d{4})(?:-[Qq]([1-4])|-(\d\d)(?:-(\d\d))?)?")


def bounds(text: str) -> tuple[date, date] | None:
    """The period's first day and the day after its last, or None if the text is not a period."""
    found = _PERIOD.fullmatch(text)
    if not found:
        return None
    year, quarter, month, day = (int(part) if part else None for part in found.groups())
    assert year is not None
    first, months = (month, 1) if month is not None else (3 * quarter - 2, 3) if quarter else (1, 12)
    try:
        start = date(year, first, 1 if day is None else day)
        after = first - 1 + months
        return start, start + timedelta(1) if day else date(year + after // 12, after % 12 + 1, 1)
    except (ValueError, OverflowError):
        return None
