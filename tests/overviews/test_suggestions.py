"""How a suggested question is worded."""

from types import SimpleNamespace

import pytest

from qa_agent.catalog import Catalog, Edge, ElementType
from qa_agent.overviews.suggestions import hop_question

SIZES = {"Job": 100, "Customer": 10, "Supplier": 10, "Product": 100, "Tag": 20, "Person": 30}


@pytest.mark.parametrize(
    ("edge", "count", "along", "against"),
    [
        ("Job HAS_CUSTOMER Customer", 100, "What is the customer of X?", "Which jobs does X have?"),
        ("Customer HAS_JOB Job", 100, "Which jobs does X have?", "Which customer has X?"),
        ("Job HAS_TAG Tag", 300, "Which tags does X have?", "Which jobs have X?"),
        ("Job HAS_OWNER Person", 100, "Who is the owner of X?", "Which jobs have X as their owner?"),
        ("Supplier SUPPLIES Product", 200, "Which products does X supply?", "Which suppliers supply X?"),
        ("Job ASSIGNED_TO Person", 100, "Which person is X assigned to?", "Which jobs are assigned to X?"),
        ("Job CREATED_BY Person", 100, "Which person is X created by?", "Which jobs are created by X?"),
        ("Person WORKED_ON Job", 300, "Which jobs has X worked on?", "Which people worked on X?"),
        ("Person REPORTS_TO Person", 29, "Which person does X report to?", "Which people report to X?"),
    ],
)
def test_a_hop_is_asked_in_plain_english(edge, count, along, against):
    start, type_, end = edge.split()
    labels = {name: ElementType(name, size, {}, person=name == "Person") for name, size in SIZES.items()}
    catalog = Catalog(labels, {}, (Edge(start, type_, end, count, (start,), (end,)),))
    index, hop = SimpleNamespace(catalog=catalog, vocabulary={}), catalog.edges[0].hop
    assert (hop_question(hop, "X", index), hop_question(hop.back(), "X", index)) == (along, against)
