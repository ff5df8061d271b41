"""What the catalog learns from awkward graphs, on a real server."""

import json
from types import SimpleNamespace

import pytest

from qa_agent.catalog import Catalog, Hop, scan
from qa_agent.catalog.hops import read_path
from qa_agent.catalog.profile import profile
from qa_agent.errors import QaError
from tests.plan_world import world  # noqa: F401


def edges(catalog):
    return {str(edge.hop): edge.count for edge in catalog.edges}


class TestTheFixtureGraph:
    @pytest.fixture
    def catalog(self, world):  # noqa: F811
        return world.catalog

    def test_odd_names_are_learnt_and_can_be_spelt_in_an_edge(self, catalog):
        assert list(catalog.labels["Odd: label"].properties) == ["a.b", "end", "name", "unit price"]
        assert catalog.types["SOLD-TO >"].properties["how many"].kind == "integer"
        assert all(read_path(str(edge.hop)) == (edge.hop,) for edge in catalog.edges)

    def test_one_name_can_be_a_label_and_a_type(self, catalog):
        assert (catalog.owners["Genre"].count, catalog.owners["[Genre]"].count) == (3, 1)

    def test_a_node_with_two_labels_is_counted_once(self, catalog):
        assert [catalog.labels[name].count for name in ("Person", "Actor", "Director")] == [7, 5, 2]
        assert catalog.labels["Director"].within == ("Person",)
        assert catalog.labels["Director"].overlaps == ("Actor", "Person")
        assert [(edge.start, edge.count) for edge in catalog.edges if edge.type == "ACTED_IN"] == [("Actor", 9)]

    def test_direction_is_as_stored_unless_the_type_is_meant_both_ways(self, catalog):
        assert {"Actor~KNOWS~Actor", "Person>MANAGES>Person", "Director>DIRECTED>Film"} <= set(edges(catalog))
        assert not catalog.edges_of(Hop("Film", ">", ("DIRECTED",), "Person"))

    def test_each_way_of_storing_has_its_kind(self, catalog):
        kinds = {}
        for name, prop in catalog.labels["Event"].properties.items():
            kinds.setdefault(prop.kind, set()).add(name)
        assert kinds == {
            "date": {*"native finish iso dmy mdy ymd dots dashes usdashes worded spelt short both".split()},  # noqa: SIM905
            "datetime": {"zoned", "local", "moment", "created", "updated"},
            "integer": {"seats", "visitors", "score"},
            "float": {"takings", "rain"},
            "boolean": {"free"},
            "duration": {"length"},
            "time": {"opens"},
            "point": {"place"},
            "text": {"name", "host", "notes", "ticketId", "unclear"},
        }

    def test_placeholders_are_not_counted_as_values(self, catalog):
        price = catalog.labels["Film"].properties["price"]
        assert (price.blanks, price.present, price.low, price.high) == (("", "NULL"), 3, 2.5, 10)

    def test_tool_labels_are_left_out(self, catalog):
        assert "_Bloom_Scene_" not in catalog.labels

    def test_it_survives_being_stored(self, catalog):
        stored = json.dumps(catalog.to_dict())
        assert json.dumps(Catalog.from_dict(json.loads(stored)).to_dict()) == stored

    def test_the_size_of_a_piece_changes_nothing(self, world, monkeypatch):  # noqa: F811
        whole = profile(world.graph).to_dict()
        monkeypatch.setattr(scan, "FIRST_WIDTH", 3)
        monkeypatch.setattr(scan, "PIECE_VALUES", 40)
        assert profile(world.graph).to_dict() == whole


def test_no_edge_is_invented_and_no_rare_one_is_missed(scratch):
    scratch.write("""
        CREATE (a:A), (b:B), (b)-[:NEXT]->(:C), (:D)-[:NEXT]->(a)
        FOREACH (_ IN range(1, 5000) | CREATE (a)-[:NEXT]->(b))""")
    assert edges(profile(scratch)) == {"A>NEXT>B": 5000, "B>NEXT>C": 1, "D>NEXT>A": 1}


def test_a_label_that_everything_has_does_not_merge_the_edges(scratch):
    scratch.write("CREATE (:Entity:Cat)-[:IN]->(:Entity:Room)-[:IN]->(:Entity:House)")
    catalog = profile(scratch)
    assert edges(catalog) == {"Cat>IN>Room": 1, "Room>IN>House": 1}
    assert catalog.labels["Cat"].within == ()


def test_names_are_found_whole_in_two_parts_or_by_key(scratch):
    scratch.write("""
        UNWIND range(1, 6) AS i
        CREATE (:Staff {firstName: 'F' + i, lastName: 'L' + i}), (:Ticket {ticketId: 'T-' + i, staffId: 7}),
               (:Shop {shopName: 'S' + i, ownerName: 'O' + i})""")
    naming = {name: label.naming for name, label in profile(scratch).labels.items()}
    assert naming == {"Staff": ("firstName", "lastName"), "Ticket": ("ticketId",), "Shop": ("shopName",)}


def test_secrets_and_vectors_leave_no_value_behind(scratch):
    scratch.write("""
        UNWIND range(1, 9) AS i
        CREATE (n:User {name: 'U' + i, password: 'hunter2', apiKey: 'hunter2', pin: 4321, key: 'PROJ-' + i,
                        hash: 'hunter2hunter2hunter2hunter2' + i, vector: [j IN range(1, 1536) | j / 7.0]})
        CREATE (n)-[:LOGIN {token: 'hunter2'}]->(n)""")
    catalog = profile(scratch)
    user = catalog.labels["User"]
    assert {name: prop.kind for name, prop in user.properties.items()} == {
        "key": "text",
        "name": "text",
        "vector": "vector",
    }
    assert (user.hidden, catalog.types["LOGIN"].hidden) == (("apiKey", "hash", "password", "pin"), ("token",))
    assert not any(value in json.dumps(catalog.to_dict()) for value in ("hunter2", "4321", "0.1428"))


def test_mixed_types_get_a_kind_that_holds_them_all(scratch):
    scratch.write("""
        CREATE (:N {number: 1, word: 1, when: date('2020-01-01'), odd: true, items: [1], some: []}),
               (:N {number: 2.5, word: 'two', when: datetime('2021-01-01T10:00Z'), odd: date(),
                    items: ['a'], some: [1]})""")
    found = {name: (prop.kind, prop.is_list) for name, prop in profile(scratch).labels["N"].properties.items()}
    assert found == {
        "number": ("float", False),
        "word": ("text", False),
        "when": ("datetime", False),
        "odd": ("text", False),
        "items": ("text", True),
        "some": ("integer", True),
    }


def test_a_wide_schema_takes_a_handful_of_query_texts(scratch):
    scratch.write("UNWIND range(1, 300) AS i CREATE (:$('L' + i) {name: 'n' + i, size: i})")
    scratch.write("CREATE (n:Wide) SET n = $values", {"values": {f"p{i}": f"v{i}" if i % 2 else i for i in range(500)}})
    sent = []
    catalog = profile(
        SimpleNamespace(read_piece=lambda *query, **_: sent.append(query[0]) or scratch.read_piece(*query))
    )
    assert (len(catalog.labels), len(catalog.labels["Wide"].properties)) == (301, 500)
    assert len(set(sent)) <= 8


def test_an_empty_graph_says_so(scratch):
    with pytest.raises(QaError, match="holds no labelled nodes"):
        profile(scratch)
