"""What an answer says about the things that it leaves out, and how it tells look-alike things apart."""

import pytest

from qa_agent.execution import probes
from qa_agent.plan import Plan
from qa_agent.plan.notation import read_stages


@pytest.fixture
def answer_to(assistant, monkeypatch):
    monkeypatch.setattr(probes, "PROBE_SECONDS", 60)  # A probe that times out gives no note.
    return lambda line: assistant.run("?", Plan(read_stages([line])))


def test_an_empty_both_does_not_deny_a_link_that_exists(answer_to):
    both = "a:Book r:a<BORROWED<Reader b:r>BORROWED>Book || a.title == 'Salt Meridian'; b.title == 'Tide/Ebb' || r ||"
    assert answer_to(both).notes == ['Nothing matches: there are matches, but none with book "Tide/Ebb".']
    unlent = "b:Book r:b<BORROWED<Reader || b.title == 'Fern Almanac' || r ||"
    assert answer_to(unlent).notes == ['Nothing matches: book "Fern Almanac" has no such link in the graph.']


@pytest.mark.parametrize("percentage", ["percent(b, b.pages > 200)", "100 * count(b.pages > 200) / count(b)"])
def test_a_percentage_says_that_missing_values_are_in_its_whole(answer_to, percentage):
    answer = answer_to(f"b:Book ||  || {percentage} ||")
    assert answer.rows == [[50]]
    assert answer.notes == ["6 of 8 books have a value for pages. The other 2 count as not meeting the condition."]


def test_a_breakdown_counts_the_things_that_are_in_no_group(answer_to):
    by_town = "r:Reader b:r>BORROWED>Book || {} || r.town; count(b) ||"
    assert answer_to(by_town.format("")).notes == ["3 books have no reader and are left out."]
    assert answer_to(by_town.format("b.form == 'hardback'")).notes == ["1 book has no reader and is left out."]
    assert answer_to(by_town.format("r.salary > 50000")).notes == []


def test_a_period_with_no_rows_is_a_zero(answer_to):
    by_month = "b:Book || b.published >= '1997-03'; b.published <= '1997' || month(b.published); count(b) || {}"
    answer = answer_to(by_month.format(""))
    assert answer.rows == [[3, 1], *([month, 0] for month in range(4, 12)), [12, 1]] and answer.notes == []
    assert answer.summary == "The number of books goes from 1 in March to 1 in December, with a low of 0 in April."
    assert len(answer_to(by_month.format("count(b) top 1")).rows) == 8


def test_periods_that_are_not_filled_in_are_said_to_be_missing(answer_to):
    answer = answer_to("b:Book || b.published < '1999' || b.published; count(b) ||")
    assert len(answer.rows) == 4 and "has no row" in answer.message and "in between have no row" in answer.summary
    chosen = "b:Book || b.published == '1997'; month(b.published) in [3, 12] || month(b.published); count(b) ||"
    assert answer_to(chosen).rows == [[3, 1], [12, 1]]
    assert "has no row" not in answer_to("b:Book r:b<BORROWED<Reader || || b; b.published; count(r) ||").message


def test_a_month_of_several_years_says_so(answer_to):
    by_month = "b:Book || {} || month(b.published); sum(b.price) || -sum(b.price) top 1"
    assert (
        answer_to(by_month.format("b.published >= '1997'"))
        .notes[0]
        .startswith("Each month takes the years 1997 to 2020")
    )
    assert answer_to(by_month.format("year(b.published) == 1997")).notes == []


def test_things_that_look_alike_gain_what_tells_them_apart(library, answer_to):
    assert answer_to("a:Author || a.born < 1960 || a ||").rows == [["Ada Pike"], ["Iris Vane"]]
    assert answer_to("a:Author || a.name == 'Ada Pike' || a ||").rows == [["Ada Pike", 1931], ["Ada Pike", 1985]]
