"""The learned parser's shipped weights, on the samples."""

import io
from dataclasses import replace

import pytest
from rich.console import Console

from qa_agent.assistant import Assistant
from qa_agent.cli.chat.session import Session
from qa_agent.planners import Past, confidence
from qa_agent.planners.local import planner, trees
from qa_agent.planners.local.ignoring import without_ignored_words
from training.notation import read_plan

REVENUE = "o:Order p:o>ORDERS>Product k:p>PART_OF>Category"


@pytest.fixture(scope="module")
def samples(settings_for):
    with Assistant(settings_for("films", no_bank=True)) as films, Assistant(settings_for("shop", no_bank=True)) as shop:
        yield {"films": films, "shop": shop}


def signature(plan, catalog):
    """With each mention written out, so that it can be held against a Plan of the corpus's notation."""
    tree = trees.from_plan(plan)
    where = tree.where
    for name, mention in tree.mentions.items():
        where = [text.replace(f" == {name}", f".{mention.properties[0]} == {mention.shown!r}") for text in where]
    return trees.signature(replace(tree, where=tuple(where), mentions={}), catalog)


@pytest.mark.parametrize(
    ("graph", "question", "notation"),
    [
        (
            "films",
            "Which genres did Hugo Weaving act in?",
            "a:Actor m:a>ACTED_IN>Movie g:m>IN_GENRE>Genre || a.name == 'Hugo Weaving' || g",
        ),
        ("films", "How long is Babe?", "m:Movie || m.title == 'Babe' || m.runtime"),
        ("films", "the 3 longest movies", "m:Movie || || m || -m.runtime top 3"),
        ("films", "films per genre", "g:Genre m:g<IN_GENRE<Movie || || g; count(m)"),
        ("shop", "Which products have never been ordered?", "p:Product o:p<ORDERS<Order || not has(o) || p"),
        ("shop", "Which products cost more than average?", "p:Product || p.unitPrice > overall(avg(p.unitPrice)) || p"),
    ],
)
def test_the_first_plan_with_no_vocabulary(samples, graph, question, notation):
    bare = replace(samples[graph].graph_index, vocabulary={})
    first = planner.propose(bare.linker.link(question), bare, Past()).candidates[0]
    assert signature(first.plan, bare.catalog) == signature(read_plan(notation), bare.catalog)


@pytest.mark.parametrize(
    ("question", "read"),
    [
        ("How many films are in our vault?", "How many films are?"),
        ("Which vault films are longer than 3 hours?", "Which films are longer than 3 hours?"),
        ("What does the vault hold?", "What does the vault hold?"),
        ("Who directed Babe?", "Who directed Babe?"),
    ],
)
def test_words_to_ignore_are_taken_out(samples, question, read):
    films = samples["films"].graph_index
    taught = replace(films, vocabulary=films.vocabulary | {"ignore": ["vault", "babe"]})
    assert without_ignored_words(taught.linker.link(question), taught).text == read


def last_answer(assistant, questions):
    """After an offer, its first reading is taken."""
    answers = []
    for question in questions.split(" | "):
        answers.append(assistant.ask(question, answers))
        if answers[-1].choices:
            answers.append(assistant.ask("1", answers))
    return answers[-1]


@pytest.mark.parametrize(
    ("questions", "notation"),
    [
        ("What percentage of orders were late in 2026?", "o:Order || o.orderDate == '2026' || percent(o, o.late)"),
        (
            "Revenue by category in September 2026 | what about August?",
            f"{REVENUE} || o.orderDate == '2026-08' || k; sum(p_.revenue)",
        ),
        (
            "What was the revenue in September 2026? | by category",
            f"{REVENUE} || o.orderDate == '2026-09' || k; sum(p_.revenue)",
        ),
        (
            "Revenue by category in 2026 | only German customers",
            f"{REVENUE} c:o<PURCHASED<Customer || o.orderDate == '2026'; c.country == 'Germany' || k; sum(p_.revenue)",
        ),
    ],
)
def test_rates_and_edits_of_the_last_plan(samples, questions, notation):
    answer, wanted = last_answer(samples["shop"], questions), samples["shop"].run("", read_plan(notation))
    assert wanted.rows and [row[0] for row in answer.rows] == [row[0] for row in wanted.rows]
    assert [row[-1] for row in answer.rows] == pytest.approx([row[-1] for row in wanted.rows])
    assert ("follows the last question" in " ".join(answer.assumptions)) == ("|" in questions)


@pytest.mark.parametrize(
    "question",
    [
        "Recommend a movie for Alice Thornbury",
        "Who acted in all the movies that Lana Wachowski directed?",
        "Who acted only in Babe?",
        "Who is the main actor of Babe?",
    ],
)
def test_a_word_that_no_plan_says_is_not_dropped(samples, question):
    answer = samples["films"].ask(question)
    assert not answer.answered and answer.message


def test_a_choice_teaches_a_word_and_the_question_is_then_answered(scratch, settings_for, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scratch.write(
        """UNWIND [['Low Tide', 'Shoals'], ['Ash Choir', 'Embers'], ['Ash Choir', 'Cinders']] AS row
           MERGE (a:Artist {name: row[0]}) CREATE (a)-[:RELEASED]->(:Album {title: row[1]})"""
    )
    usual = confidence.threshold()
    monkeypatch.setattr(confidence, "threshold", lambda: 1.1)
    console = Console(file=io.StringIO(), width=200, markup=False)
    with Assistant(settings_for("scratch", no_bank=True)) as assistant:
        session = Session(assistant, console, console)
        session.handle("Which musician released Shoals?")
        session.handle(session.default_line())
        assert session.conversation.last.rows == [["Low Tide"]] and session.default_line() == ""
        assert session.handle("/remember") == 0 and 'keeps "musician" as a word for Artist' in console.file.getvalue()
        monkeypatch.setattr(confidence, "threshold", lambda: usual)
        answer = assistant.ask("Which musician released Embers?")
    assert answer.rows == [["Ash Choir"]]
