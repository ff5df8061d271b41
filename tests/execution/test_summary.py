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
        (
            ["year", "month", "fee"],
            [[2025, 12, 3], [2026, 1, 5]],
            "The fee goes from 3 in December 2025 to 5 in January 2026.",
        ),
        (["month", "fee"], [[1, 5], [2, 3]], "The fee goes from 5 in January to 3 in February."),
    ],
)
def test_the_sentence_follows_the_shape_of_the_rows(columns, rows, expected):
    assert summary(columns, rows) == expected


@pytest.mark.parametrize(
    ("columns", "rows", "expected"),
    [
        (["sales"], [[3]], "The sales are 3."),
        (["number of links"], [[3]], "The number of links is 3."),
        (["tags"], [[list("abcdefg")]], "The tags are a, b, c and 4 more."),
        (["firm"], [["Dale & Co."]], "The firm is Dale & Co."),
        (["children"], [[3]], "The children are 3."),
        (["speed", "interest"], [[3, 4]], "The speed is 3 and the interest is 4."),
        (["per_month"], [[1.25]], '"Per month" is 1.25.'),
        (["rated on"], [["2005-10-06"]], '"Rated on" is 2005-10-06.'),
        (["count(n)"], [[7]], '"Count(n)" is 7.'),
        (["name", "born", "longest"], [["Bo", 80, 3]], 'For Bo, "born" is 80 and "longest" is 3.'),
        (
            ["city", "trips per day"],
            [["A", 2], ["B", 1]],
            "In the 2 rows, the trips per day run from 2 (A) down to 1 (B).",
        ),
        (
            ["day", "visits"],
            [["2020-05-01", 5], ["2020-05-02", 6]],
            "The visits go from 5 on 2020-05-01 to 6 on 2020-05-02.",
        ),
    ],
)
def test_any_title_makes_a_sentence(columns, rows, expected):
    assert summary(columns, rows) == expected


@pytest.mark.parametrize(
    ("columns", "rows", "said"),
    [
        (["kind", "quarter", "fee"], [["Fish", 2, 9], ["Fish", 3, 1]], "9 (Fish in Q2) down to 1 (Fish in Q3)"),
        (["kind", "year", "quarter", "fee"], [["Fish", 2025, 2, 9], ["Fish", 2025, 3, 1]], "(Fish in Q2 2025)"),
        (["weekday", "hour", "fee"], [[1, 14, 9], [2, 8, 1]], "9 (weekday 1, hour 14)"),
        (["hour", "fee"], [[9, 5], [14, 3]], "from 5 at hour 9 to 3 at hour 14"),
        (["day_of_month", "fee"], [[5, 64]], "For day of month 5, "),
        (["month", "fee"], [[12, 64]], "For December, "),
        (["bike id", "fee"], [[619, 64]], "For bike id 619, "),
        (["late", "fee"], [[True, 9], [False, 1]], "9 (late) down to 1 (not late)"),
        (["kind", "product", "fee"], [["Drinks", "Tea", 9]], "For Drinks / Tea, "),
        (["name", "surname", "name 2", "last name"], [["Al", "Ward", "Bo", "Lee"]], "Al Ward / Bo Lee."),
        (["id", "type", "tags"], [["0f" * 32, "Theft", ["a"]], ["1e" * 32, "Fraud", []]], ": Theft and Fraud."),
    ],
)
def test_a_row_is_named_so_that_it_can_be_told(columns, rows, said):
    assert said in summary(columns, rows)


def test_a_percentage_has_its_sign():
    assert summary(["share"], [[13.5]], titles=["Share (%)"], units=["%"]) == "The share is 13.50%."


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
    assert sentence.endswith((".", "…")) and "\n" not in sentence


@pytest.mark.parametrize(("value", "said"), [(2024.995, "2,025"), (-1.005, "-1.01"), (1.125, "1.13"), (2.0049, "2")])
def test_a_half_is_rounded_as_on_paper(value, said):
    assert summary(["average"], [[value]]).endswith(f" {said}.")
