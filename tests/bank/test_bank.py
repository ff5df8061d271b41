import json
import shutil
from pathlib import Path

import pytest

from qa_agent.errors import QaError, UsageError
from qa_agent.graph import open_bank
from qa_agent.models import ModelError
from qa_agent.server import Managed
from qa_agent.vocabulary import generate as teaching

TOMES = {"labels": {"Book": {"nouns": ["zorbet"]}}}
ASKED = "How many zorbets are there?"


@pytest.fixture(scope="module")
def bank_server(settings_for):
    with open_bank(settings_for("scratch")) as bank:
        yield bank


@pytest.fixture
def bank(bank_server):
    bank_server.write("MATCH (n:QaBank) WHERE n.graph STARTS WITH '127.0.0.1' DETACH DELETE n")
    return bank_server


@pytest.fixture
def team(bank, home):
    """Settings for a bank on the user's own server."""
    login = Managed.bank(home).start()[1]
    return {"bank_uri": login.uri, "bank_password": login.password, "no_bank": False}


def test_the_bank_holds_an_answered_pair_for_every_edge_both_ways(assistant_with, team, bank, library):
    before = library.fingerprint()
    for _ in range(2):
        assistant_with(yaml="hidden: [salary]", **team).index()
    query = (
        "MATCH (a:Label)<-[:FROM]-(p:Pair {graph: $key})-[:TO]->(b:Label) RETURN p.via, a.name, b.name, properties(p)"
    )
    rows = bank.read(query, {"key": library.name}).rows
    edges = {(via, start, end) for via, start, end, _ in rows if "." not in via}
    assert len(rows) == len({row[0] for row in rows}) and edges == {
        ("Author>WROTE>Book", "Author", "Book"),
        ("Book<WROTE<Author", "Book", "Author"),
        ("Reader>BORROWED>Book", "Reader", "Book"),
        ("Book<BORROWED<Reader", "Book", "Reader"),
        ("Reader~KNOWS~Reader", "Reader", "Reader"),
    }
    assert all(pair["subject"] and pair["answer"] and f"{{{start}}}" in pair["question"] for _, start, _, pair in rows)
    assert "Book.pages" in str(rows) and not any(word in str(rows) for word in ("salary", "password", "hunter2"))
    assert library.fingerprint() == before


def test_asking_and_no_bank_start_no_second_server(assistant_with, tmp_path):
    assistant_with(home=tmp_path / "new", no_bank=False).ask("How many books are there?")
    assert assistant_with(home=tmp_path / "new").index().pairs > 5
    assert not (tmp_path / "new" / "servers").exists()


def test_the_managed_bank_is_opened_only_for_a_graph_that_it_holds_and_restores_its_words(
    assistant_with, bank, home, monkeypatch
):
    assistant = assistant_with(home=home, no_bank=False)
    with monkeypatch.context() as patch:
        patch.setattr("qa_agent.bank.store.open_bank", lambda _: pytest.fail("The bank was opened."))
        assert not assistant.ask(ASKED).answered
    assistant_with(TOMES, home=home, no_bank=False).index()
    shutil.rmtree(assistant.indexer.store.folder)
    assert assistant.ask(ASKED).rows == [[8]]


def test_two_homes_share_words_and_approved_questions_but_no_results(assistant_with, team, bank, tmp_path):
    first = assistant_with(TOMES, **team)
    first.index()
    first.model = None
    first.keep(first.ask("Who wrote Tide/Ebb?"), "writer").unlink()
    second = assistant_with(home=tmp_path / "second", **team)
    assert second.ask(ASKED).rows == [[8]] and second.ask("Who wrote Moss Almanac?").planner == "approved"
    assert "digest" not in str(bank.read("MATCH (n:Entry) RETURN n.json").rows)


def test_a_damaged_entry_is_left_out_and_a_newer_bank_is_left_alone(assistant_with, team, bank, library, tmp_path):
    assistant_with(TOMES | {"properties": {"Book.pages": {"nouns": ["leaf"]}}}, **team).index()
    bank.write("MATCH (n:Entry {key: 'Book.pages'}) SET n.json = '[1'")
    second = assistant_with(home=tmp_path / "second", **team)
    answer = second.ask(ASKED)
    assert answer.rows == [[8]]
    bank.write("MATCH (n:Bank {graph: $key}) SET n.version = 2", {"key": library.name})
    before = bank.fingerprint()
    for work in (second.index, lambda: second.keep(answer, "n")):
        with pytest.raises(QaError, match="format 2"):
            work()
    assert bank.fingerprint() == before


def test_the_bank_is_never_written_into_the_graph_itself(assistant_with, login, library):
    before = library.fingerprint()
    with pytest.raises(UsageError, match="own database"):
        assistant_with(bank_uri=login["uri"], bank_password=login["password"], no_bank=False).index()
    assert library.fingerprint() == before


def test_a_failed_piece_is_asked_for_again_alone(assistant_with, monkeypatch):
    monkeypatch.setattr(teaching, "CHUNK_SIZE", 8)
    first = assistant_with(TOMES, ModelError("Down."), {"labels": {"Reader": {"nouns": ["patron"]}, "Film": {}}})
    report = first.index()
    assert (report.calls, report.failures, len(report.dropped)) == (3, ["Down."], 1)
    second = assistant_with({"labels": {"Author": {"nouns": ["scribe"]}}})
    assert (second.index().calls, second.index().calls) == (1, 0)
    assert second.model.requests[0].messages == first.model.requests[1].messages
    assert assistant_with().ask(ASKED).rows == [[8]]
    assert not any(word in str(first.model.requests) for word in ("Iris", "Lantern", "password", "hunter2"))


@pytest.mark.parametrize(
    "name", ["index.json", "learnt.json", "learnt-spare.json", "names-*/*.term", "names-*/*.store"]
)
@pytest.mark.parametrize("damage", ["cut", "flipped", "gone"])
def test_a_damaged_file_loses_nothing(assistant_with, name, damage):
    taught = assistant_with(TOMES)
    taught.indexer.store.keep(TOMES, {})
    [path] = taught.indexer.store.folder.glob(name)
    data = path.read_bytes()
    middle = max(data.find(b"zorbet"), data.find(b"WROTE"), 0) or len(data) // 2
    path.write_bytes(
        data[:middle] if damage == "cut" else data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    )
    if damage == "gone":
        path.unlink()
    assert assistant_with().ask("Which zorbets did Omar O'Finch write?").rows == [["Tide/Ebb"]]


def test_words_outlast_indexing_and_unreadable_ones_are_set_aside(assistant_with, assistant):
    assistant_with(TOMES).index()
    assistant.index()
    assert assistant.ask(ASKED).rows == [[8]]
    folder = assistant.indexer.store.folder
    for path in folder.glob("learnt*.json"):
        path.write_bytes(path.read_bytes()[:-9])
    assert assistant.ask("How many books are there?").rows == [[8]]
    assert "zorbet" in next(folder.glob("learnt-damaged-*")).read_text()
    assert not any(path.stat().st_mode & 0o077 for path in folder.rglob("*.json"))


def test_an_index_of_another_format_is_rebuilt_but_words_of_one_are_not_overwritten(assistant):
    folder = assistant.indexer.store.folder
    (folder / "index.json").write_text('{"version": 99, "names": "x"}')
    assert assistant.ask("How many books are there?").rows == [[8]]
    (folder / "learnt.json").write_text('{"version": 2}')
    with pytest.raises(QaError, match="newer qa-agent"):
        assistant.index()
    assert (folder / "learnt.json").read_text() == '{"version": 2}'


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(TOMES, indent="\t"),
        f"Here you are:\n```json\n{json.dumps(TOMES | {'notes': 'none'})}\n```\nAnything else?",
        f"Here you are: {json.dumps(TOMES)}",
        "Sure.\r\n```yaml\r\nlabels:\r\n  book: {nouns: [zorbet]}\r\n```\r\n",
        "\ufefflabels:\n  Book: {nouns: zorbet}\n  Film: {}\n",
    ],
)
def test_a_vocabulary_comes_from_a_file_or_a_pasted_reply(command, text):
    Path("words.txt").write_bytes(text.encode())
    status, _, err = command("index", "--vocabulary", "words.txt")
    assert status == 0 and ("line 3: labels > Film" in err) == ("Film" in text)
    assert command("ask", ASKED)[0] == 0


def test_a_vocabulary_goes_out_and_comes_back_and_a_bad_file_loses_nothing(assistant_with, command):
    assistant_with(TOMES | {"links": {"Reader>BORROWED>Book<WROTE<Author": {"verbs": ["read"]}}}).index()
    printed = command("bank", "--vocabulary")[1]
    for text in ("", "Sorry, I cannot.", json.dumps(TOMES)[:-2], "labels: {Film: {}}"):
        Path("bad.txt").write_text(text)
        assert command("index", "--vocabulary", "bad.txt")[0] == 2
    Path("words.yaml").write_text(command("bank", "--vocabulary")[1])
    assert command("index", "--vocabulary", "words.yaml", "--home", "new")[0] == 0
    assert command("bank", "--vocabulary", "--home", "new")[1] == printed
    assert "Iris Vane" in command("bank")[1]


def test_words_for_what_has_gone_break_nothing_and_return_with_it(assistant_with, assistant, library):
    words = {
        "labels": {"Reader": {"nouns": ["patron"], "show": ["town"]}, "Book": {"show": ["pages"]}},
        "properties": {"Reader.town": {"nouns": ["home"]}},
        "links": {"Reader>BORROWED>Book<WROTE<Author": {"verbs": ["read"]}},
        "filters": {"Book.slim": {"when": "pages < 150", "words": ["slim"]}},
        "values": {"Reader.town": {"Leeds": ["north"]}},
    }
    assistant_with(words).index()
    library.write("MATCH (r:Reader) REMOVE r:Reader SET r:Member WITH 1 AS x MATCH (b:Book) REMOVE b.pages")
    assert assistant.ask("Which books did Omar O'Finch write?").rows == [["Tide/Ebb"]]
    assert not assistant.ask("Which slim books did patrons in the north read?").answered
    assert "slim" not in str(assistant.prompt("Which books are there?")) and assistant.index().pairs
    library.write("MATCH (r:Member) SET r:Reader")
    assert assistant.ask("How many patrons are there?").rows == [[6]]


def test_indexing_twice_gives_the_same_prompt(assistant_with, team):
    measures = {f"Book.{name}": {"formula": "price / pages"} for name in ("zeal", "mirth", "awe")}
    assistant = assistant_with({"measures": measures}, **team)
    prompts = []
    for _ in range(2):
        assistant.index()
        prompts.append(assistant.prompt("Which book has the most zeal?"))
    assert prompts[0] == prompts[1] and "mirth" in str(prompts[0])
