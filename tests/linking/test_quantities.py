from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_agent.linking.quantities import COUNTED_FROM_TODAY, quantities
from qa_agent.linking.tokens import tidy, tokenize
from qa_agent.plan.periods import bounds

QUANTITIES = {
    "1,200": ("number", 1200),
    "1.5k": ("number", 1500),
    "$2.5 million": ("number", 2_500_000),
    "twenty-five": ("number", 25),
    "half a million": ("number", 500_000),
    "two dozen": ("number", 24),
    "two hundred and fifty": ("number", 250),
    "one hundred thousand": ("number", 100_000),
    "two thousand five hundred": ("number", 2500),
    "-3": ("number", -3),
    "−3": ("number", -3),
    "-$3": ("number", -3),
    ".5": ("number", 0.5),
    "1.1k": ("number", 1100),
    "4.35m": ("number", 4_350_000),
    "15%": ("number", 15),
    "March 1997": ("period", "1997-03"),
    "15 March 1997": ("period", "1997-03-15"),
    "Mar. 15th, 1997": ("period", "1997-03-15"),
    "15-Mar-1997": ("period", "1997-03-15"),
    "1997-03-15": ("period", "1997-03-15"),
    "15/03/1997": ("period", "1997-03-15"),
    "03/15/1997": ("period", "1997-03-15"),
    "03/1997": ("period", "1997-03"),
    "Q2 1997": ("period", "1997-Q2"),
    "2nd quarter of 1997": ("period", "1997-Q2"),
    "third quarter of 1997": ("period", "1997-Q3"),
    "last year": ("period", "2023"),
    "last month": ("period", "2023-12"),
    "yesterday": ("period", "2024-01-09"),
    "9:30 pm": ("clock", "21:30"),
    "12 am": ("clock", "00:00"),
    "March 15": ("yearless", "03-15"),
    "August": ("yearless", "08"),
    "Q3": ("yearless", "Q3"),
    "the last quarter of 1997": ("period", "1997-Q4"),
}
WEDNESDAY = date(2026, 6, 17)
RELATIVE = {
    "today": ("2026-06-17", ""),
    "the day before yesterday": ("2026-06-15", ""),
    "this week": ("2026-06-15", "2026-06-21"),
    "last week": ("2026-06-08", "2026-06-14"),
    "next month": ("2026-07", ""),
    "this quarter": ("2026-Q2", ""),
    "the last quarter": ("2026-Q1", ""),
    "the current year": ("2026", ""),
    "last calendar year": ("2025", ""),
    "the year before last": ("2024", ""),
    "the same month last year": ("2025-06", ""),
    "the past 30 days": ("2026-05-19", "2026-06-17"),
    "last 30 days": ("2026-05-19", "2026-06-17"),
    "the past week": ("2026-06-11", "2026-06-17"),
    "the last year": ("2025-06-18", "2026-06-17"),
    "the last six months": ("2025-12-18", "2026-06-17"),
    "the last 3 full months": ("2026-03", "2026-05"),
    "the last two quarters": ("2025-Q4", "2026-Q1"),
    "the next 7 days": ("2026-06-17", "2026-06-24"),
    "3 years ago": ("2023", ""),
    "a month ago": ("2026-05", ""),
    "two weeks ago": ("2026-06-01", "2026-06-07"),
    "more than 3 years ago": ("2023-06-17", ""),
    "year to date": ("2026-01-01", "2026-06-17"),
    "YTD": ("2026-01-01", "2026-06-17"),
    "quarter-to-date": ("2026-04-01", "2026-06-17"),
    "last March": ("2026-03", ""),
    "last June": ("2025-06", ""),
    "March last year": ("2025-03", ""),
    "Q3 of last year": ("2025-Q3", ""),
    "the first half of this year": ("2026-01", "2026-06"),
    "last Friday": ("2026-06-12", ""),
    "last Wednesday": ("2026-06-10", ""),
}


def read(text, today=date(2024, 1, 10)):
    text = tidy(text)
    return quantities(text, tokenize(text), today)


@pytest.mark.parametrize(("typed", "meant"), QUANTITIES.items())
def test_numbers_and_dates_as_people_write_them(typed, meant):
    assert [(found.kind, found.value) for found in read(f"over {typed} please")] == [meant]


def test_a_date_that_reads_both_ways_is_marked_and_an_impossible_one_is_no_date():
    assert {(found.value, found.doubtful) for found in read("on 01/02/2024")} == {
        ("2024-02-01", True),
        ("2024-01-02", True),
    }
    assert not read("on 31/02/2024") and not read("on 30 February 2024")


def test_two_numbers_in_words_stay_two():
    assert [found.value for found in read("between two hundred and five hundred")] == [200, 500]
    assert [found.value for found in read("from 5-10 a day")] == [5, 10]


def test_a_decade_and_a_run_of_days_have_both_ends():
    assert [(found.value, found.last) for found in read("the 90s")][0] == ("1990", "1999")
    assert [(found.value, found.last) for found in read("the past 10 days")] == [("2024-01-01", "2024-01-10")]


@given(st.integers(0, 10**12))
def test_any_whole_number_reads_back(number):
    for typed in (str(number), f"{number:,}"):
        assert [found.value for found in read(f"over {typed}.") if found.kind == "number"] == [number]


@given(
    st.dates(date(1000, 1, 1), date(2999, 12, 31)), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%Y/%m/%d"])
)
def test_any_date_reads_back(day, form):
    assert [found.value for found in read(f"since {day.strftime(form)}?")] == [day.isoformat()]


@pytest.mark.parametrize(("typed", "meant"), RELATIVE.items())
def test_dates_that_count_from_today(typed, meant):
    [found] = read(f"orders {typed}?", WEDNESDAY)
    assert (found.kind, found.value, found.last, found.relative) == ("period", *meant, True)
    assert COUNTED_FROM_TODAY.search(typed)


@pytest.mark.parametrize(
    "typed",
    ["the last month of 2024", "the last week in March", "the previous year", "the last 5 orders", "5000 years ago"],
)
def test_words_that_only_look_relative_give_no_relative_date(typed):
    assert not any(found.relative for found in read(typed))


@given(st.dates(date(1900, 1, 1), date(2200, 1, 1)), st.sampled_from(sorted(RELATIVE)))
def test_a_relative_date_is_a_real_run_of_days_whatever_today_is(today, typed):
    [found] = read(typed, today)
    assert bounds(found.value)[0] < bounds(found.last or found.value)[1]


def test_a_month_with_no_year_can_be_given_one():
    [march] = read("what about March?")
    assert (march.kind, march.in_year(2025).kind, march.in_year(2025).value) == ("yearless", "period", "2025-03")
    assert not read("May I see them?")
