import io
import json
import os
import pty
import select
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import pytest
from prompt_toolkit.completion import CompleteEvent
from prompt_toolkit.document import Document
from rich.console import Console

from qa_agent.assistant import Assistant
from qa_agent.cli.chat.completer import ChatCompleter
from qa_agent.cli.chat.session import Session
from qa_agent.cli.main import main
from qa_agent.desk.conversation import Conversation
from qa_agent.desk.subgraph import answer_picture
from qa_agent.graph import QueryError
from qa_agent.models import ScriptedModel
from qa_agent.overviews.suggestions import suggestions

SHOP = ["--graph", "shop", "--no-bank"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def assistant(settings_for, folder):
    with Assistant(settings_for("shop", no_bank=True)) as opened:
        yield opened


@pytest.fixture
def say(assistant):
    """say(line) gives what a terminal of 20 lines then shows."""
    console = Console(file=io.StringIO(), force_terminal=True, color_system=None, width=200, height=20, markup=False)
    session = Session(assistant, console, console)

    def typed(line):
        console.file = io.StringIO()
        session.handle(line)
        return console.file.getvalue()

    return typed


def test_piped_lines_are_answered_and_a_failure_does_not_end_the_chat(shop, monkeypatch, capsys):
    typed = "\ufeffHow many products are there?\r\n\r\n/whyy\r\n/CYPHER\r\nexit\r\n/help\r\n"
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(typed.encode())))
    assert main(SHOP) == 2
    out, err = capsys.readouterr()
    assert " 45" in out and "MATCH (" in out and "/help" not in out and "Did you mean /why?" in err


def test_long_answers_are_paged_and_rankings_have_bars(say):
    assert "Rows 1 to 10 of 45." in say("List the products") and "Rows 11 to 20 of 45." in say("/more")
    assert "█" * 20 in say("Which 3 customers have the most orders?") and "no more rows" in say("/more")


def test_a_declined_question_never_exports_the_answer_before_it(say):
    say("How many products are there?")
    say("What is the zorble of the quux?")
    assert "has no answer" in say("/export a.csv") and not Path("a.csv").exists()
    assert "45" in say("/back") and "Wrote 1 row" in say("/export a.csv")
    say("/save my record.json")
    turns = json.loads(Path("my record.json").read_text())["turns"]
    assert [turn["status"] == "answered" for turn in turns] == [True, False]


def test_all_takes_side_branches_but_not_what_was_dropped(say):
    for line in ["List the products", "how many is that?", "/back", "List the suppliers", "/drop", "List the products"]:
        say(line)
    assert "Wrote 2 answers (46 rows)" in say("/export all all.json")
    assert "Saved 4 turns" in say("/save all.md") and Path("all.md").read_text().count("Dropped") == 1
    say("/new")
    assert "no answer yet" in say("/draw all")


def test_a_file_from_elsewhere_is_replaced_only_on_request(say):
    Path("a.csv").write_text("mine")
    say("How many products are there?")
    assert "already there" in say("/export a.csv") and Path("a.csv").read_text() == "mine"
    assert "Wrote" in say("/export a.csv --replace") and "Wrote" in say("/export a.csv")


def test_a_failure_is_a_turn_that_follow_ups_do_not_reach_past(assistant):
    conversation = Conversation(assistant)
    conversation.ask("List the products")
    with pytest.raises(QueryError):
        conversation.cypher("RETURN 1 / 0")
    assert not conversation.ask("how many of those are there?").answered


def test_a_wrong_number_leaves_the_choices_open(settings_for):
    with Assistant(settings_for("casefile", no_bank=True)) as casefile:
        conversation = Conversation(casefile)
        choices = conversation.ask("Who does Marlowe know?").choices
        assert len(choices) > 1 and not conversation.ask("99").answered
        assert choices[1] in conversation.ask("2").reading


def test_definitions_are_taught_in_a_line(say, shop):
    [[count]] = shop.read("MATCH (o:Order) WHERE o.freight > 150 RETURN count(o)").rows
    assert "filter Order.hefty" in say("/define hefty = freight > 150")
    assert f" {count}" in say("How many hefty orders are there?")
    say("/define order.hefty: whopping")
    say("/define Order: docket")
    assert f" {count}" in say("How many whopping dockets are there?")
    assert "measure ORDERS.takings" in say("/define takings = unitPrice * quantity")
    before = Path("qa-agent.yaml").read_text()
    for line, cause in [
        ("dear = unitPrice > 50", "Product.dear or ORDERS.dear"),
        ("Order.odd = fraight > 1", "freight"),
        ("Order.freight = freight * 2", "already a stored property"),
        ("Ordr: slip", "Nearest: Order"),
        ("hefty", "NAME = FORMULA"),
    ]:
        assert cause in say(f"/define {line}")
    assert Path("qa-agent.yaml").read_text() == before


def test_kept_questions_rerun_with_other_dates(say, shop, capsys):
    say("How many orders were there in Q1 2026?")
    assert 'can change "Q1 2026"' in say("/keep orders")
    say("How many products are there?")
    assert "already holds" in say("/keep orders") and "Kept" in say("/keep products")
    assert main(["rerun", *SHOP, "--set", "Q3 2026=Q2 2026"]) == 2
    assert main(["rerun", *SHOP, "--set", "Q1 2026=Dairy", "orders"]) == 3
    assert main(["rerun", *SHOP, "--set", "the first quarter of 2026=Q2 2026", "-o", "next.xlsx"]) == 0
    assert "products holds nothing that was set" in capsys.readouterr().err
    book = openpyxl.load_workbook("next.xlsx")
    query = "MATCH (o:Order) WHERE date(o.orderDate).year = 2026 AND date(o.orderDate).quarter = 2 RETURN count(o)"
    assert book.sheetnames == ["orders", "products", "About"]
    assert list(book["orders"].values)[-1][0] == shop.read(query).rows[0][0]


def test_a_search_result_can_be_pointed_at(assistant, shop):
    conversation = Conversation(assistant)
    results = conversation.search("dairy").results
    place = next(one.rank for one in results if "Product" in one.labels and one.rank > 1)
    picture = answer_picture(assistant, conversation.answered)
    assert list(picture.nodes) == [one.element_id for one in results] and picture.links
    answer = conversation.ask(f"who supplies the {place}th one?")
    query = "MATCH (s)-[:SUPPLIES]->(p) WHERE elementId(p) = $id RETURN s.companyName"
    expected = shop.read(query, {"id": results[place - 1].element_id}).rows
    assert [row[:1] for row in shop.read(answer.statement).rows] == expected


def test_similar_tells_namesakes_apart(settings_for):
    with Assistant(settings_for("films", no_bank=True)) as films:
        answer = Conversation(films).similar("Hamlet 1996")
        node = films.find("Hamlet 1996")
        assert [answer.rows[0][-2]] == list(films.searcher.alike(node.element_id, [node.label], 1).values())


def test_suggestions_call_no_model_and_are_answered(assistant):
    model = ScriptedModel([])
    with Assistant(assistant.settings, model=model) as modelled:
        questions = suggestions(modelled.runner())
    assert len(questions) == 4 and not model.requests
    assert all(assistant.ask(question).rows for question in questions)


def test_completion_offers_names_and_labels_but_nothing_hidden(assistant, shop):
    def offered(text):
        completer = ChatCompleter()
        completer.graph_index = assistant.graph_index
        found = completer.get_completions(Document(text), CompleteEvent(completion_requested=True))
        return [text[: len(text) + one.start_position] + one.text for one in found]

    [[name]] = shop.read("MATCH (c:Customer) RETURN max(c.contactName)").rows
    assert f"orders of {name}" in offered(f"orders of {name[:-2].lower()}")
    assert offered("list each supp")[0] == "list each supplier" and offered("/ex") == ["/export", "/examples"]
    assert offered("/define x = requi") == ["/define x = requiredDate"] and offered("?? ") == []
    Path("hide.yaml").write_text("hidden: [Customer.contactName]\n")
    assistant.indexer.definitions = Path("hide.yaml")
    assert offered(f"orders of {name[:-2]}") == []


def test_in_a_terminal_ctrl_c_ends_the_query_and_not_the_chat(shop, home, eventually):
    ours, theirs = pty.openpty()
    start = """if True:
        import os, signal, sys
        from qa_agent.cli.main import main
        os.login_tty(0)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job inherits it as ignored.
        sys.exit(main())"""
    chat = subprocess.Popen([sys.executable, "-c", start, *SHOP], stdin=theirs, env=os.environ | {"TERM": "xterm"})

    def shown(text):
        seen, deadline = b"", time.monotonic() + 90
        while text.encode() not in seen and time.monotonic() < deadline:
            seen += os.read(ours, 65536) if select.select([ours], [], [], 0.1)[0] else b""
        return text.encode() in seen

    def running():
        while select.select([ours], [], [], 0)[0]:
            os.read(ours, 65536)
        query = "SHOW TRANSACTIONS YIELD currentQuery WHERE currentQuery STARTS WITH 'MATCH (a), (b)' RETURN count(*)"
        return shop.read(query).rows[0][0]

    try:
        assert shown("Try:")
        os.write(ours, b"/cypher MATCH (a), (b), (c), (d) WHERE a.x + b.x + c.x + d.x = 1 RETURN count(*)\r")
        assert eventually(running)
        os.write(ours, b"\x03")
        assert shown("Stopped.") and eventually(lambda: not running())
        os.write(ours, b"How many products are there?\r")
        assert shown("Reading:")
        os.write(ours, b"/quit\r")
        assert eventually(lambda: running() or chat.poll() is not None) and chat.returncode == 0
    finally:
        chat.kill()
        os.close(ours)
        os.close(theirs)
    history = home / "history" / "shop"
    assert "How many products" in history.read_text() and history.stat().st_mode & 0o077 == 0


def test_a_chart_is_named_in_the_question_or_after_it(say):
    assert "█" in say("How many orders are there per year, as a line") and "Drew a line chart" in say("/export a.svg")
    assert "needs points" in say("as a map") and "█" in say("show it as bars")
    assert "Drew a bar chart" in say("/export a.png")
    say("Who supplies products in Dairy?")
    assert "links in b.png" in say("/export b.png") and "a report of 2 answers" in say("/export all review.html")
