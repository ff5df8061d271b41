"""Numbers and dates that are stored as something else, read by real Cypher."""

import re

import pytest

from qa_agent.catalog.describe import describe_schema
from qa_agent.catalog.profile import profile
from qa_agent.catalog.stored import name_of, value_of
from qa_agent.graph.values import plain

MOMENT = "2023-11-14T22:13:20+00:00"
COLUMNS = {
    "dollars": {"$9.50": 9.5, "$1,999.00": 1999, "-$5": -5, "($20.25)": -20.25, "N/A": None},
    "commas": {"980,00": 980, "12.100,00": 12100, "−0,5": -0.5},
    "euros": {"1\xa0234,50\xa0€": 1234.5, "7 €": 7},
    "francs": {"CHF 1'200.50": 1200.5, "CHF 80": 80},
    "rupees": {"Rs. 12,34,567": 1234567, "Rs. 50": 50},
    "share": {"12.5%": 12.5, "+3%": 3, 40: 40},
    "stay": {"1 day": 1, "14 days": 14},
    "weight": {"2.5kg": 2.5, "10 kg": 10},
    "lastlogontimestamp": {1_700_000_000.0: MOMENT, -1.0: None, 0.0: None},
    "firstseen": {"1700000000": MOMENT, "0": None},
    "createdAt": {1_700_000_000_000_000: MOMENT},
    "updatedAt": {1_700_000_000_000_000_000: MOMENT},
    "lastlogon": {133_444_736_000_000_000: MOMENT},
    "orderDate": {20240131: "2024-01-31"},
    "due": {"13/02/2024": "2024-02-13", "NULL": None},
    "left": {"14/11/2023 22:13:20": MOMENT, "1/2/2024 0:05": "2024-02-01T00:05:00+00:00", "NULL": None},
    "back": {"11/14/2023 10:13:20 PM": MOMENT, "2/1/2024 12:05 am": "2024-02-01T00:05:00+00:00"},
}


@pytest.fixture(scope="module")
def catalog(scratch_server):
    scratch_server.write("MATCH (n) DETACH DELETE n")
    rows = [{name: stored, "place": place} for name in COLUMNS for place, stored in enumerate(COLUMNS[name])]
    scratch_server.write("UNWIND $rows AS row CREATE (n:Row) SET n = row", {"rows": rows})
    scratch_server.write("CREATE (:Concept {label: ['Otter', 'Loutre'], uri: 'http://example.com/1'})")
    return profile(scratch_server)


def read(graph, name, expression):
    return plain(graph.read(f"MATCH (n:Row) WHERE n.{name} IS NOT NULL RETURN {expression} ORDER BY n.place").rows)


@pytest.mark.parametrize("name", COLUMNS)
def test_each_value_is_read_as_what_it_means(catalog, scratch_server, name):
    expression = value_of("n", catalog.labels["Row"].properties[name])
    assert read(scratch_server, name, expression) == [[value] for value in COLUMNS[name].values()]


def test_whoever_writes_cypher_is_told_an_expression_that_works(catalog, scratch_server):
    told = dict(re.findall(r"^  (\w+): .*raw Cypher must read it as (.*)\)$", describe_schema(catalog), re.MULTILINE))
    assert told.keys() == COLUMNS.keys()
    for name in ("due", "firstseen", "dollars"):
        assert read(scratch_server, name, told[name]) == [[value] for value in COLUMNS[name].values()]


def test_a_name_held_in_a_list_is_its_first_item(catalog, scratch_server):
    assert scratch_server.read(f"MATCH (n:Concept) RETURN {name_of('n', catalog.labels['Concept'])}").rows == [
        ["Otter"]
    ]
