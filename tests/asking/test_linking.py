from datetime import date

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from qa_agent.errors import QaError, Refused, UsageError
from qa_agent.linking.quantities import quantities
from qa_agent.linking.tokens import tidy, tokenize

NAMES = {
    "Iris Vane": "Iris Vane",
    "iris vane": "Iris Vane",
    "IRIS VANE": "Iris Vane",
    "Iris Vaen": "Iris Vane",
    "Iris   Vane": "Iris Vane",
    "Zoe Nunez": "Zoë Núñez",
    "Zoe\u0308 Nu\u0301n\u0303ez": "Zoë Núñez",
    "Omar O’Finch": "Omar O'Finch",
    "Omar OFinch": "Omar O'Finch",
    "Jean Luc Sablon": "Jean-Luc Sablon",
    "Sablon": "Jean-Luc Sablon",
    "The Lantern": "Lantern, The",
    "Lantern": "Lantern, The",
    "Salt Meridian": "Salt Meridian",
    "Salt Meridien": "Salt Meridian",
    "Glass Orchard": "Glass Orchard (Revised)",
    "Glass Orchard (Revised)": "Glass Orchard (Revised)",
    "Tide/Ebb": "Tide/Ebb",
    "tide ebb": "Tide/Ebb",
    'Call Me "Juniper"': 'Call Me "Juniper"',
    "Call Me Juniper": 'Call Me "Juniper"',
    "Cleo Quist": "Cleo Quist",
    "cleo qiust": "Cleo Quist",
    "R-1004": "R-1004",
    "r1004": "R-1004",
}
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
    "March 15": ("day", "03-15"),
}
WORDS = (
    "who what which how many books readers authors wrote borrowed knows the of by in not no and or both most top each "
    "average total pages price over under between before than is did same connected to Iris Vane Ada Pike Marsh Leeds "
    "Lantern paperback 0 1 3 1997 99999999999999999999 Q1 March 31/02/2020 -5 1e9 those it ? \" ' ( ` \\ $ % > ½ ß İ"
)
TEXTS = st.text(max_size=60) | st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=9).map(" ".join)


def read(text):
    text = tidy(text)
    return quantities(text, tokenize(text), date(2024, 1, 10))


def test_names_are_linked_as_people_type_them(assistant):
    def best(typed):
        linked = assistant.graph_index.linker.link(f"What about {typed}?")
        fits = [one for one in linked.mentions if one.span[0] in (2, 3) and one.span[1] == len(linked.tokens)]
        return max(fits, key=lambda one: (-one.span[0], one.score)).shown if fits else None

    assert {typed: best(typed) for typed in NAMES} == NAMES


def test_a_loose_name_is_answered_and_the_answer_says_to_what(assistant):
    answer = assistant.ask("Who wrote salt meridien?")
    assert answer.rows == [["Iris Vane"]]
    assert 'Took "salt meridien" to mean book "Salt Meridian"' in answer.message


def test_an_unknown_name_is_declined_with_the_nearest(assistant):
    answer = assistant.ask("Which books did Boris Vanek write?")
    assert (answer.status, answer.rows) == ("declined", []) and "Iris Vane" in answer.message


def test_secrets_and_hidden_values_are_never_linked(assistant_with):
    linker = assistant_with(yaml="hidden: [Reader.town]").graph_index.linker
    assert not linker.link("hunter2-ann Truro").mentions and not linker.nearest("Truro")


def test_find_gives_one_node_or_says_why_not(assistant):
    assert assistant.find("zoe nunez")[::2] == ("Author", "Zoë Núñez")
    assert assistant.find("The Lantern", "book").name == "Lantern, The"
    assert assistant.find("Ada Pike 1985").name == "Ada Pike (1985)"
    with pytest.raises(Refused, match=r"fits several: Ada Pike \(1931\)"):
        assistant.find("Ada Pike")
    with pytest.raises(Refused, match="Nothing is called"):
        assistant.find("Iris Vane", "Book")
    with pytest.raises(UsageError, match="no label Film"):
        assistant.find("Iris Vane", "Film")


@pytest.mark.parametrize(("typed", "meant"), QUANTITIES.items())
def test_numbers_and_dates_as_people_write_them(typed, meant):
    assert [(one.kind, one.value) for one in read(f"over {typed} please")] == [meant]


def test_a_date_that_reads_both_ways_is_marked_and_an_impossible_one_is_no_date():
    assert {(one.value, one.doubtful) for one in read("on 01/02/2024")} == {("2024-02-01", True), ("2024-01-02", True)}
    assert not read("on 31/02/2024") and not read("on 30 February 2024")


def test_two_numbers_in_words_stay_two():
    assert [one.value for one in read("between two hundred and five hundred")] == [200, 500]
    assert [one.value for one in read("from 5-10 a day")] == [5, 10]


def test_a_decade_and_a_run_of_days_have_both_ends():
    assert [(one.value, one.last) for one in read("the 90s")][0] == ("1990", "1999")
    assert [(one.value, one.last) for one in read("the past 10 days")] == [("2024-01-01", "2024-01-10")]


@given(st.integers(0, 10**12))
def test_any_whole_number_reads_back(number):
    for typed in (str(number), f"{number:,}"):
        assert [one.value for one in read(f"over {typed}.") if one.kind == "number"] == [number]


@given(
    st.dates(date(1000, 1, 1), date(2999, 12, 31)), st.sampled_from(["%Y-%m-%d", "%d %B %Y", "%b %d, %Y", "%Y/%m/%d"])
)
def test_any_date_reads_back(day, form):
    assert [one.value for one in read(f"since {day.strftime(form)}?")] == [day.isoformat()]


@given(TEXTS)
def test_tokens_and_quantities_lie_in_order_within_any_text(typed):
    text = tidy(typed)
    tokens = tokenize(text)
    assert (
        "".join(token.gap + text[token.start : token.end] for token in tokens)
        == text[: tokens[-1].end if tokens else 0]
    )
    assert all(0 <= one.span[0] < one.span[1] <= len(tokens) for one in quantities(text, tokens))


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXTS, st.booleans())
def test_any_text_gives_an_answer_or_one_clear_line(assistant, text, follows):
    try:
        answer = assistant.ask(text, [assistant.ask("Which books did Iris Vane write?")] if follows else [])
    except UsageError as error:
        assert "empty" in str(error)
    except QaError as error:
        pytest.fail(str(error))
    else:
        assert answer.reading if answer.answered else answer.message
