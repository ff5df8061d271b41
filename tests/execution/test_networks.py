import json

import pytest

from qa_agent.algorithms import networks
from qa_agent.algorithms.writes import Writer
from qa_agent.errors import Refused

CIRCLES = "a:Reader b:a~KNOWS~Reader? ||  || a; component(a, b) ||"
STORED = "MATCH (r) WHERE r.qa_component IS NOT NULL RETURN r.qa_component, count(*) ORDER BY r.qa_component"


def test_a_measure_is_stored_on_its_whole_network_and_undone(assistant_with, library):
    assistant = assistant_with(CIRCLES)
    answer = assistant.ask("Which readers are linked together?")
    assert library.read(STORED).rows == [] and json.dumps(answer.to_dict())
    assert [str(written) for written in assistant.write(answer)] == ["Stored qa_component on 6 nodes."]
    assert library.read(STORED).rows == [[1, 2], [2, 1], [3, 1], [4, 1], [5, 1]]
    Writer(library, assistant.settings.home).undo()
    assert library.read(STORED).rows == []


def test_an_answer_with_no_measure_stores_nothing(command, library):
    before = library.fingerprint()
    status, _, error = command("ask", "How many books are there?", "--write", "--yes")
    assert status and "nothing to store" in error and library.fingerprint() == before


def test_a_network_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(networks, "MOST_SEARCH_STEPS", 10)
    chain = [("a", "b"), ("b", "c")]
    with pytest.raises(Refused, match="3 nodes and 2 links"):
        networks.measure("betweenness", chain)
    assert networks.measure("component", chain) == {"a": 1, "b": 1, "c": 1}
