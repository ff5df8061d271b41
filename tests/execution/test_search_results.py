"""Follow-ups that point at what a search found."""

import pytest

from qa_agent.assistant import Assistant
from qa_agent.desk.conversation import Conversation
from qa_agent.models import ScriptedModel


@pytest.fixture
def conversation(settings_for):
    with Assistant(settings_for("shop", no_bank=True)) as assistant:
        yield Conversation(assistant)


def found(conversation, words, top, label):
    return [result.element_id for result in conversation.search(words, top).results if label in result.labels]


def test_those_are_the_results(conversation, shop):
    ids = found(conversation, "dairy", 6, "Product")
    query = "MATCH (p:Product) WHERE elementId(p) IN $ids AND p.unitPrice > 10 RETURN count(p)"
    answer = conversation.ask("How many of those products have a price over 10?")
    assert answer.rows == shop.read(query, {"ids": ids}).rows and answer.rows[0][0] > 0
    assert answer.assumptions[-1] == f"Of the 6 search results, this is about the {len(ids)} products."
    assert shop.read(answer.statement).rows == answer.rows


def test_the_kind_that_is_meant_follows_from_the_question(conversation, shop):
    ids = found(conversation, "dairy", 6, "Product")
    query = "MATCH (p) WHERE elementId(p) IN $ids AND p.unitsInStock > 20 RETURN p.productName"
    rows = conversation.ask("Which of those have over 20 units in stock?").rows
    assert rows and sorted(row[:1] for row in rows) == sorted(shop.read(query, {"ids": ids}).rows)


def test_results_of_several_kinds_are_not_guessed_among(conversation):
    conversation.search("dairy", 6)
    answer = conversation.ask("How many of those are there?")
    assert answer.status == "declined" and "1 category" in answer.message


def test_a_model_is_told_of_the_results_but_not_their_names_and_may_not_drop_them(conversation):
    names = [result.name for result in conversation.search("dairy", 6).results if "Product" in result.labels]
    everything = '{"stages": [{"steps": [{"id": "a", "from": "", "via": "Product"}], "show": ["count(a)"]}]}'
    model = conversation.assistant.model = ScriptedModel([everything])
    assert conversation.ask("How many of those products are there?").status == "declined"
    assert "Last Plan" in str(model.requests) and not any(name in str(model.requests) for name in names)


def test_those_never_passes_over_the_users_own_cypher(conversation):
    conversation.cypher("MATCH (p:Product) RETURN p.productName LIMIT 3")
    assert conversation.ask("How many of those products are discontinued?").status == "declined"
