import json
import socket
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import neo4j
import pytest

from qa_agent.assistant import Assistant
from qa_agent.errors import Refused, UsageError

ASKED = "Which books did Iris Vane write?"
CONTRACT = (
    "id graph status message choices reading columns rows truncated cypher parameters planner model_calls seconds"
)


def test_an_empty_answer_names_the_condition_that_emptied_it(planned, plan):
    answer = planned(ASKED, plan("Author>WROTE>Book", "b", "a == <Author>", "b.price > 1", "b.pages > 900"))
    assert answer.rows == [] and "Nothing matches" in answer.notes[0] and "900" in answer.notes[0]
    answer = planned("What did Fay Wexler borrow?", plan("Reader>BORROWED>Book", "count(b)", "a.firstName == 'Fay'"))
    assert answer.rows == [[0]] and "Fay" in answer.notes[0]
    answer = planned("Who wrote over 5 books?", plan("Author>WROTE>Book", "a", "count(b) > 5"))
    assert "there are matches, but none where" in answer.message


def test_a_total_of_zero_is_not_called_empty(planned, plan):
    answer = planned("The fines on Salt Meridian?", plan("Reader>BORROWED>Book", "sum(b_.fine)", "b == <Book>"))
    assert (answer.rows, answer.notes) == ([[0.0]], [])


def test_things_left_out_are_counted_within_the_question(planned, plan):
    def told(path, show, *where):
        return planned(ASKED, plan(path, show, *where)).notes

    assert told("Book", "avg(a.pages)") == ["6 of 8 books have a value for pages. The other 2 are left out."]
    assert told("Book", "a", "a.pages > 100", "a.price > 13") == [
        "3 of 4 books in question have a value for pages. The other 1 is left out."
    ]
    assert told("Reader>BORROWED>Book", "sum(b_.fine)", "b.pages == 300")[-1].startswith("1 of 2 BORROWED links in")
    assert told("Author>WROTE>Book", "avg(b.pages)", "a == <Author>") == []
    assert told("Book", "a", "a.pages is None or a.pages < 100") == []
    assert told("Author>WROTE>Book", "a", "has(b)", "b.pages > 400")[0].startswith("6 of 8 books have")


def test_ties_and_cuts_are_stated(planned, plan, assistant_with):
    answer = planned("The longest book?", plan("Book", "a; n = a.pages", order=["-n"], top=1))
    assert len(answer.rows) == 2 and "2 tie for place 1" in answer.message
    answer = planned("Which books are there?", plan("Book", "a"), assistant_with(limit=3))
    assert (len(answer.rows), answer.truncated) == (3, True) and "first 3 of 8 rows" in answer.message
    assert not planned("Which books are there?", plan("Book", "a"), assistant_with(limit=8)).truncated


def test_namesakes_are_kept_apart(assistant):
    answer = assistant.ask("Which books did Ada Pike write?")
    assert '2 authors are called "Ada Pike"' in answer.message and len(answer.rows) == 2


def test_a_choice_is_picked_by_number_or_name_and_remembered(assistant):
    offer = assistant.ask("Which books did Marsh borrow?")
    assert (offer.status, offer.exit_status, sorted(offer.choices)) == ("ambiguous", 3, ["Ann Marsh", "Bob Marsh"])
    place = offer.choices.index("Bob Marsh") + 1
    for reply in (str(place), f"{place}.", ["the first one", "2nd"][place - 1], "bob"):
        picked = assistant.ask(reply, [offer])
        assert picked.rows == [["Glass Orchard (Revised)"]]
    assert "no choice 7" in assistant.ask("7", [offer]).message
    assert assistant.ask("How many books did Marsh borrow?", [offer, picked]).rows == [[1]]


def test_a_row_can_be_pointed_at(assistant, planned, plan):
    listed = planned("Books by price", plan("Book", "a; p = a.price", order=["p"]))
    assert assistant.ask("Who wrote the third one?", [listed]).rows == [["Iris Vane"]]
    assert assistant.ask("Who wrote the last one?", [listed]).rows == [["Omar O'Finch"]]
    assert "which has 8" in assistant.ask("Who wrote the 9th one?", [listed]).message


def test_the_last_row_of_a_cut_list_is_not_the_last(assistant_with, planned, plan):
    assistant = assistant_with(limit=3)
    listed = planned("Books by price", plan("Book", "a; p = a.price", order=["p"]), assistant)
    assert assistant.ask("Who wrote the last one?", [listed]).status == "declined"


def test_keywords_are_sent_to_search_and_questions_are_not(assistant):
    assert "qa-agent search lantern zeppelin Truro" in assistant.ask("lantern zeppelin Truro").message
    for question in ("Which books mention a zeppelin?", "list zeppelins", "zeppelins per reader", "2"):
        assert "search" not in assistant.ask(question).message


def test_the_command_keeps_to_the_contract(command):
    status, out, _ = command("ask", "Who wrote Tide/Ebb?", "--format", "json")
    answer = json.loads(out)
    assert status == 0 and set(CONTRACT.split()) <= answer.keys() and answer["rows"] == [["Omar O'Finch"]]
    assert command("ask", "Who wrote Nothing Like It?")[:2] == (3, "")
    assert command("ask", "?")[0] == command("ask", "word " * 121)[0] == command("ask")[0] == 2


def test_dates_are_iso_text_and_a_yes_or_no_is_one_boolean(planned, plan):
    assert planned("When was Tide/Ebb published?", plan("Book", "a.published", "a == <Book>")).rows == [["1997-12-01"]]
    assert planned("Is any book over 400 pages?", plan("Book", "a.pages > 400")).rows == [[True]]


def test_a_decline_is_never_an_empty_frame(assistant):
    assert assistant.ask("Who wrote Tide/Ebb?").to_frame().shape == (1, 1)
    with pytest.raises(Refused):
        assistant.ask("Who wrote Nothing Like It?").to_frame()


def test_each_failure_is_one_line(command, library, monkeypatch):
    def fails(*options):
        status, out, err = command("ask", ASKED, *options)
        assert (status, out) == (1, "") and "Traceback" not in err
        return err.splitlines()[-1]

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        port = closed.getsockname()[1]
        assert "Nothing answers" in fails("--uri", f"bolt://127.0.0.1:{port}")
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{port}/v1")
        assert str(port) in fails("--model", "m")
    library.write("MATCH (n) DETACH DELETE n")
    assert "no labelled nodes" in fails()
    monkeypatch.setenv("NEO4J_PASSWORD", "not-the-password")
    assert "NEO4J_PASSWORD" in fails()


def test_own_cypher_needs_no_index_and_still_hides(command, tmp_path):
    Path("qa-agent.yaml").write_text("hidden: [reader.SALARY]")
    status, out, err = command("cypher", "MATCH (r:Reader) RETURN r", "--home", "new", "--format", "json")
    assert status == 0 and "Marsh" in out and "41234" not in out and "hunter2" not in out
    assert "Indexing" not in err and not (tmp_path / "new").exists()
    assert command("cypher", "CREATE (:Note)")[0] == 3
    assert command("cypher", "MATCH (")[0] == command("cypher", "")[0] == 1


def test_schema_lists_what_is_there_and_names_what_is_withheld(command):
    status, out, _ = command("schema")
    assert status == 0 and "(Author)-[:WROTE]->(Book)" in out and "hidden: password" in out
    assert set(json.loads(command("schema", "--format", "json")[1])["labels"]) == {"Author", "Book", "Reader"}


def test_threads_share_one_assistant_and_a_callers_driver_stays_open(library, login, tmp_path):
    wanted = {"Who wrote Tide/Ebb?": [["Omar O'Finch"]], "How many books are there?": [[8]]}
    with neo4j.GraphDatabase.driver(login["uri"], auth=("neo4j", login["password"])) as driver:
        with Assistant(driver=driver, home=tmp_path / "new", no_bank=True) as assistant, ThreadPoolExecutor(8) as pool:
            answers = list(pool.map(assistant.ask, list(wanted) * 8))
        assert all(answer.rows == wanted[answer.question] for answer in answers)
        assert driver.execute_query("RETURN 1").records[0][0] == 1


def test_a_question_past_the_limit_is_refused(assistant):
    with pytest.raises(UsageError, match="1,000 characters"):
        assistant.ask("x" * 5_000_000)
