"""What can I ask, and tell me about X."""

import json

import pytest

from qa_agent.errors import Refused


def section(answer, name):
    return {item: detail for part, item, detail in answer.rows if part == name}


def test_what_can_i_ask_gives_counts_dates_and_questions_that_are_answered(assistant):
    answer = assistant.ask("What can I ask?")
    assert {"8 books", "6 authors", "6 readers"} == set(section(answer, "things")) and "8 books" in answer.summary
    assert section(answer, "dates")["book: published"] == "1960-02-02 to 2020-09-09"
    questions = section(answer, "try")
    assert len(questions) >= 3 and [text for text in questions if not assistant.ask(text).answered] == []
    assert "password" not in str(answer.rows)


def test_a_label_is_described_alone(assistant):
    assert list(section(assistant.ask("Tell me about the books"), "things")) == ["8 books"]


def test_a_thing_has_properties_neighbours_and_a_timeline(assistant):
    answer = assistant.ask("tell me about the author Iris Vane")
    assert section(answer, "property") == {"born": 1950, "name": "Iris Vane"}
    assert list(section(answer, "neighbours").values()) == ["Lantern, The and Salt Meridian"]
    assert list(section(answer, "timeline")) == ["1950", "1997-03-15", "1998-07-01"]
    assert answer.summary == "Iris Vane is an author, linked to 2 books."
    with pytest.raises(Refused):
        assistant.keep(answer, "iris")


def test_a_follow_up_is_about_that_thing(assistant, planned, plan):
    about = assistant.ask("Tell me about Iris Vane")
    assert planned("How many did she write?", plan("Author>WROTE>Book", "count(b)", "a == M1"), after=[about]).rows == [
        [2]
    ]


def test_namesakes_are_offered_and_the_choice_is_described(assistant):
    offer = assistant.ask("Tell me about Ada Pike")
    assert (offer.choices, offer.rows) == (["Ada Pike (author, 1931)", "Ada Pike (author, 1985)"], [])
    assert list(section(assistant.ask("2", [offer]), "neighbours").values()) == ["Fern Almanac"]


def test_nothing_hidden_is_told_and_no_model_is_called(assistant_with):
    answer = assistant_with("never asked for", yaml="hidden: [Reader.salary]\n").ask("Describe R-1001")
    assert section(answer, "property")["town"] == "Leeds" and answer.model_calls == 0
    assert "41234" not in str(answer.rows) and "hunter2" not in str(answer.rows)


def test_a_stored_description_or_a_list_of_links_is_given_where_that_is_what_was_asked(library, assistant):
    library.write(
        "CREATE (:Guild {name: 'Amber Guild', description: 'Traders in resin.'}), (:Guild {name: 'Slate Guild'}), "
        "(patron:Patron {name: 'Odo Marsh'}) WITH patron MATCH (guild:Guild) CREATE (patron)-[:FOUNDED]->(guild)"
    )
    assert assistant.ask("Describe Amber Guild").rows == [["Traders in resin."]]
    assert section(assistant.ask("Tell me about Amber Guild"), "property")["description"] == "Traders in resin."
    assert assistant.ask("Describe Slate Guild").rows == [["Odo Marsh", "Odo Marsh founded Slate Guild"]]
    links = assistant.ask("What do we know about Odo Marsh?")
    assert [row[0] for row in links.rows] == ["Amber Guild", "Slate Guild"]
    assert assistant.ask("Describe the first one", [links]).rows == [["Traders in resin."]]


def test_more_than_a_name_goes_to_the_planner(planned, plan):
    answer = planned("Tell me about the books of Iris Vane", plan("Author>WROTE>Book", "b", "a == <Author>"))
    assert (answer.planner, len(answer.rows)) == ("model", 2)


def test_the_command_gives_them_like_any_answer(command):
    status, out, _ = command("ask", "Tell me about Iris Vane", "--format", "json")
    assert status == 0 and json.loads(out)["summary"].startswith("Iris Vane is an author")
    assert command("ask", "What can I ask?", "-o", "about.xlsx")[0] == 0


def test_neighbours_of_one_label_are_counted_together(library, assistant):
    library.write(
        """MATCH (a:Author {name: 'Iris Vane'}), (b:Book) WHERE b.pages IN [300, 90] CREATE (a)-[:EDITED]->(b)"""
    )
    assert assistant.ask("Tell me about Iris Vane").summary == "Iris Vane is an author, linked to 3 books."
