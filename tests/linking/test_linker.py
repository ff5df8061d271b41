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
WORDS = (
    "who what which how many books readers authors wrote borrowed knows the of by in not no and or both most top each "
    "average total pages price over under between before than is did same connected to Iris Vane Ada Pike Marsh Leeds "
    "Lantern paperback 0 1 3 1997 99999999999999999999 Q1 March 31/02/2020 -5 1e9 those it ? \" ' ( ` \\ $ % > ½ ß İ"
)
TEXTS = st.text(max_size=60) | st.lists(st.sampled_from(WORDS.split()) | st.text(max_size=3), max_size=9).map(" ".join)


def test_names_are_linked_as_people_type_them(assistant):
    def best(typed):
        linked = assistant.graph_index.linker.link(f"What about {typed}?")
        end = len(linked.tokens)
        fits = [mention for mention in linked.mentions if mention.span in ((2, end), (3, end))]
        return max(fits, key=lambda mention: (-mention.span[0], mention.score)).shown if fits else None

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


@given(TEXTS)
def test_tokens_and_quantities_lie_in_order_within_any_text(typed):
    text = tidy(typed)
    tokens = tokenize(text)
    assert (
        "".join(token.gap + text[token.start : token.end] for token in tokens)
        == text[: tokens[-1].end if tokens else 0]
    )
    assert all(0 <= found.span[0] < found.span[1] <= len(tokens) for found in quantities(text, tokens))


@pytest.fixture
def earlier(assistant):
    return assistant.ask("Which books did Iris Vane write?")


@settings(max_examples=120, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(TEXTS, st.booleans())
def test_any_text_gives_an_answer_or_one_clear_line(assistant, earlier, text, follows):
    try:
        answer = assistant.ask(text, [earlier] if follows else [])
    except UsageError as error:
        assert "empty" in str(error)
    except QaError as error:
        pytest.fail(str(error))
    else:
        assert answer.reading if answer.answered else answer.message
