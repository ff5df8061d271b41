"""Schemas far larger than a prompt."""

import pytest

from benchmarks.speed_parts import invented, wide
from qa_agent.assistant import Assistant
from qa_agent.bank.pairs import answered_pairs
from qa_agent.models import ScriptedModel
from qa_agent.planners.model.prompt import REQUEST_CHARACTERS

PROMPT_CHARACTERS = 12_800  # 4,000 tokens at 3.2 characters each. benchmarks/speed.py counts the tokens themselves.


@pytest.mark.parametrize(
    ("fill", "cases"),
    [(invented.many_labels, wide.label_cases(250)), (invented.many_properties, wide.property_cases(480))],
    ids=["300 labels", "500 properties"],
)
def test_the_prompt_stays_small_and_holds_what_the_question_needs(scratch, settings_for, fill, cases):
    fill(scratch)
    model = ScriptedModel(case.reply for case in cases)
    with Assistant(settings_for("scratch", no_bank=True), model=model) as assistant:
        for case in cases:
            [row] = assistant.ask(case.question).rows
            prompt = "".join(message["content"] for message in model.requests[-1].messages)
            assert case.cell in row and all(need in prompt for need in case.needs)
            assert len(prompt) < PROMPT_CHARACTERS


def test_labels_with_many_properties_do_not_crowd_out_one_that_the_question_names(scratch, settings_for):
    scratch.write(
        """UNWIND range(1, 12) AS i CREATE (hub:Pilot {name: 'pilot ' + i}) WITH hub, i UNWIND range(1, 9) AS kind
           CREATE (hub)-[:FLIES]->(n:$('Craft' + kind) {name: 'model ' + kind + 'x' + i})
           FOREACH (at IN range(1, 28) | SET n['measurement_number_' + at] = toString(1.5 * at * i))"""
    )
    with Assistant(settings_for("scratch", no_bank=True)) as assistant:
        short = "Which pilots fly model 9x3?"
        long = f"Which pilots fly {' or '.join(f'model 9x{number}' for number in range(1, 13))}?"
        requests = [assistant.prompt(question)[1]["content"] for question in (short, long)]
    for request in requests:
        assert all(f"Pilot>FLIES>Craft{kind}" in request for kind in range(1, 10))
        assert "toFloat(n.x) for Craft" in request and len(request) <= REQUEST_CHARACTERS


def test_queries_shared_by_many_labels_give_each_pair_its_own_sample(scratch, settings_for):
    scratch.write(
        """UNWIND range(1, 50) AS i CREATE (:$('From' + i) {name: 'from ' + i, size: i})
           -[:$('TO_' + i) {weight: -i}]->(:$('To ' + i) {title: 'to ' + i})"""
    )
    with Assistant(settings_for("scratch", no_bank=True)) as assistant:
        pairs = {pair.via: (pair.subject, *pair.answer) for pair in answered_pairs(scratch, assistant.catalog, {})}
    assert len(pairs) == 200
    assert pairs["From7>TO_7>To 7"] == ("from 7", "to 7") and pairs["To 7<TO_7<From7"] == ("to 7", "from 7")
    assert pairs["From7.size"] == ("from 7", "7") and pairs["TO_7.weight"] == ("from 7 to to 7", "-7")
