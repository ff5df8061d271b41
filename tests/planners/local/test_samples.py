"""Questions with no model, on the samples. Each answer is held against Cypher written for it."""

from contextlib import ExitStack
from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qa_agent.assistant import Assistant
from qa_agent.execution.history import History
from qa_agent.plan import check
from qa_agent.planners.local import LocalPlanner

WEAVING = "MATCH (a:Person {name: 'Hugo Weaving'})-[:ACTED_IN]->(m)"
CRANE = "(:Person {name: 'Victor', surname: 'Crane'})"
CALLS = "-[:HAS_PHONE]->()<-[:CALLER]-(c)-[:CALLED]->()<-[:HAS_PHONE]-"
LINES = "MATCH (c:Customer)-[:PURCHASED]->(o)-[l:ORDERS]->(p)-[:PART_OF]->(k)"


@pytest.fixture(scope="module")
def on(home, neo4j_jars):
    """on("shop") is an Assistant for that sample."""
    with ExitStack() as stack:
        yield cache(lambda graph: stack.enter_context(Assistant(home=home, graph=graph, no_bank=True)))


def conversation(assistant, questions):
    answers = []
    for question in questions.split(" | "):
        answers.append(assistant.ask(question, answers))
    return answers[-1]


def rounded(rows, width):
    return {tuple(round(cell, 6) if isinstance(cell, float) else cell for cell in row[:width]) for row in rows}


@pytest.mark.parametrize(
    ("graph", "questions", "cypher"),
    [
        ("films", "Which genres did Hugo Weaving act in?", f"{WEAVING}-[:IN_GENRE]->(g) RETURN g.name"),
        ("films", "who directed the films hugo weavng acted in", f"{WEAVING}<-[:DIRECTED]-(d) RETURN d.name"),
        ("films", "Who acted with Hugo Weaving?", f"{WEAVING}<-[:ACTED_IN]-(o) RETURN o.name"),
        ("films", "How many films has Hugo Weaving been in?", f"{WEAVING} RETURN count(m)"),
        ("films", "Did Hugo Weaving act in The Matrix?", "RETURN true"),
        ("films", "Did Tom Hanks act in The Matrix?", "RETURN false"),
        ("films", "Which films are longer than 3 hours?", "MATCH (m:Movie) WHERE m.runtime > 180 RETURN m.title"),
        (
            "films",
            "the 3 longest movies",
            "MATCH (m:Movie) WHERE m.runtime > 0 RETURN m.title ORDER BY m.runtime DESC LIMIT 3",
        ),
        (
            "films",
            "Which films star both Hugo Weaving and Keanu Reeves?",
            f"{WEAVING}<-[:ACTED_IN]-({{name: 'Keanu Reeves'}}) RETURN m.title",
        ),
        ("films", "films per genre", "MATCH (g:Genre)<-[:IN_GENRE]-(m) RETURN g.name, count(m)"),
        (
            "films",
            "Which directors directed more than 3 films?",
            "MATCH (d:Director) WHERE COUNT { (d)-[:DIRECTED]->() } > 3 RETURN d.name",
        ),
        (
            "films",
            "Which films did Hugo Weaving act in? | Who directed them?",
            f"{WEAVING}<-[:DIRECTED]-(d) RETURN d.name",
        ),
        (
            "films",
            "Which films did Hugo Weaving act in? | only those after 2000",
            f"{WEAVING} WHERE m.year > 2000 RETURN m.title",
        ),
        (
            "films",
            "Which films did Tom Hanks act in? | What about Hugo Weaving?",
            f"{WEAVING} RETURN m.title",
        ),
        (
            "films",
            "Which films did Hugo Weaving act in? | Who directed each one?",
            f"{WEAVING}<-[:DIRECTED]-(d) RETURN m.title, d.name",
        ),
        (
            "films",
            "the 3 longest movies | Who directed them? | only those born after 1950",
            "MATCH (m:Movie) WHERE m.runtime > 0 WITH m ORDER BY m.runtime DESC LIMIT 3 "
            "MATCH (m)<-[:DIRECTED]-(d) WHERE toString(d.born) >= '1951' RETURN d.name",
        ),
        (
            "shop",
            "Which products have never been ordered?",
            "MATCH (p:Product) WHERE NOT (p)<-[:ORDERS]-() RETURN p.productName",
        ),
        ("shop", "What is the average price of our products?", "MATCH (p:Product) RETURN avg(p.unitPrice)"),
        (
            "shop",
            "revenue by category",
            f"{LINES} RETURN k.categoryName, sum(l.unitPrice * l.quantity * (1 - l.discount))",
        ),
        (
            "shop",
            "Which customers ordered in Q2 2026?",
            f"{LINES} WHERE '2026-04' <= toString(o.orderDate) < '2026-07' RETURN c.companyName",
        ),
        ("casefile", "Who did Victor Crane call?", f"MATCH {CRANE}{CALLS}(p) RETURN p.name, p.surname"),
        (
            "casefile",
            "Who does Victor Crane know? | Who did they call?",
            f"MATCH {CRANE}-[:KNOWS]-(){CALLS}(p) RETURN p.name, p.surname",
        ),
        ("shop", "Which products are discontinued?", "MATCH (p:Product) WHERE p.discontinued RETURN p.productName"),
        ("casefile", "Who called Victor Crane?", f"MATCH (p){CALLS}{CRANE} RETURN p.name, p.surname"),
        (
            "casefile",
            "Who did Victor Crane call on 13 March 2026?",
            f"MATCH {CRANE}{CALLS}(p) WHERE toString(c.date) = '2026-03-13' RETURN p.name, p.surname",
        ),
    ],
)
def test_the_rows_are_those_of_the_cypher(on, graph, questions, cypher):
    answer, gold = conversation(on(graph), questions), on(graph).graph.read(cypher)
    assert (answer.status, answer.planner) == ("answered", "local"), answer.message
    assert gold.rows and rounded(answer.rows, len(gold.columns)) == rounded(gold.rows, len(gold.columns))


def test_a_connection_is_the_shortest_chain(on):
    answer = on("casefile").ask("How is Jack Marlowe connected to Raymond Teague?")
    assert answer.answered and "Crane" in str(answer.rows) and "Garrick" in str(answer.rows)
    assert not on("casefile").ask("How is Jack Marlowe connected to Raymond Teague, avoiding friends?").answered


@pytest.mark.parametrize(
    ("graph", "question", "said"),
    [
        ("films", "Which films won an Oscar?", "won"),
        ("films", "Who composed The Matrix?", "composed"),
        ("films", "Which films did Zebulon Quarrington direct?", "Zebulon Quarrington"),
        ("films", "Who directed them?", ""),
        ("shop", "Who directed the order of the week?", "directed"),
        ("shop", "What is the weather tomorrow?", "weather"),
        ("shop", "why " * 61, "60 words"),
    ],
)
def test_what_cannot_be_placed_gets_no_answer(on, graph, question, said):
    answer = on(graph).ask(question)
    assert not answer.answered and not answer.rows and said in answer.message


def test_a_name_that_fits_several_gives_the_choices(on):
    answer = on("casefile").ask("Who does Marlowe know?")
    assert answer.status == "ambiguous" and answer.choices == ["Ellen Marlowe", "Jack Marlowe", "Peter Marlowe"]
    assert on("films").ask("Which films did Tom act in?").status == "ambiguous"


WORDS = """which who what how many when films actors director genre users rated directed acted with in by of per each
    not never and or both most top 3 1999 before over than longer average total rating budget percentage them same
    Babe Comedy Weaving "Matrix" like between connected sorted first ? , 's""".split()  # noqa: SIM905


@settings(max_examples=60)
@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=9), st.booleans())
def test_any_words_give_checked_plans_or_a_reason(on, words, follows):
    assistant = on("films")
    runner, question = assistant.runner(), " ".join(["list", *words])
    linked = runner.link(question)
    past = History([assistant.ask("Which films did Hugo Weaving act in?")] if follows else [], runner).past(linked)
    proposal = LocalPlanner().propose(runner.graph_index.linker.link(question), runner.graph_index, past)
    assert proposal.candidates or proposal.reason
    assert all(check(reading.plan, runner.graph_index.catalog).stages for reading in proposal.candidates)


@settings(max_examples=25)
@given(st.sampled_from(["blue", "Belgian", "cheerfully", "subtitled", "zxqv", "illegal"]), st.integers(1, 3))
def test_a_word_that_means_nothing_here_is_never_passed_over(on, word, at):
    words = ["Which", "genres", "did", "Hugo Weaving", "act in?"]
    assert not on("films").ask(" ".join([*words[:at], word, *words[at:]])).answered
