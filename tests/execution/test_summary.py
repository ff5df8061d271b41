import pytest
from hypothesis import given
from hypothesis import strategies as st

from qa_agent.execution import Answer, Status
from qa_agent.execution.summary import summarize


def summary(columns, rows, **fields):
    return summarize(Answer("", Status.ANSWERED, columns=columns, rows=rows, **fields))


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        (["name"], [], "Nothing matches."),
        (["answer"], [[False]], "No."),
        (["number of orders"], [[1200]], "The number of orders is 1,200."),
        (["average fee"], [[None]], "The average fee is not stored."),
        (["city", "revenue"], [["Leeds", 1234.5]], "For Leeds, the revenue is 1,234.50."),
        (["name"], [["A"], ["B"], ["C"], ["D"], ["E"]], "There are 5 results: A, B, C and 2 more."),
        (["order id"], [[10248], [10249]], "There are 2 results: 10248 and 10249."),
        (
            ["city", "fee"],
            [["A", 1], ["B", 9], ["C", 9], ["D", None]],
            "In the 4 rows, the fee runs from 9 (B and C) down to 1 (A).",
        ),
        (
            ["year", "fee"],
            [[2022, 5], [2020, 3], [2021, 8]],
            "The fee goes from 3 in 2020 to 5 in 2022, with a high of 8 in 2021.",
        ),
        (["year", "month", "fee"], [[2025, 12, 3], [2026, 1, 5]], "The fee goes from 3 in 2025-12 to 5 in 2026-01."),
        (["month", "fee"], [[1, 5], [2, 3]], "The fee goes from 5 in month 1 to 3 in month 2."),
    ],
)
def test_the_sentence_follows_the_shape_of_the_rows(columns, rows, expected):
    assert summary(columns, rows) == expected


def test_nothing_is_claimed_of_rows_that_were_cut():
    assert summary(["name"], [["A"], ["B"]], truncated=True) == "There are over 2 results, starting with A and B."
    assert summary(["city", "fee"], [["A", 1], ["B", 2]], truncated=True).startswith("In the first 2 rows")


NUMBERS = st.integers(-5, 3000) | st.floats()
CELLS = st.none() | st.booleans() | NUMBERS | st.text(max_size=3) | st.sampled_from(["2024-01", [1], {"a": 1}])
NAMES = st.lists(st.sampled_from(["year", "name", "count", "id", ""]), min_size=1, max_size=3)


@given(NAMES, st.data(), st.booleans())
def test_any_rows_get_one_line(columns, data, truncated):
    kinds = [data.draw(st.sampled_from([CELLS, NUMBERS | st.none(), st.none() | st.dates().map(str)])) for _ in columns]
    rows = data.draw(st.lists(st.tuples(*kinds).map(list), max_size=4))
    sentence = summary(columns, rows, truncated=truncated)
    assert sentence.endswith(".") and "\n" not in sentence


@pytest.mark.parametrize(("value", "said"), [(2024.995, "2,025"), (-1.005, "-1.01"), (1.125, "1.13"), (2.0049, "2")])
def test_a_half_is_rounded_as_on_paper(value, said):
    assert summary(["average"], [[value]]).endswith(f" {said}.")
