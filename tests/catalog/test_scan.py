"""Reading a graph in pieces, on servers that limit a transaction."""

import pytest

from benchmarks.speed_parts.limits import configured_server
from qa_agent.assistant import Assistant
from qa_agent.catalog import scan
from qa_agent.catalog.profile import profile
from qa_agent.graph import QueryError, QueryTimeout
from qa_agent.server import Store, java


def test_indexing_keeps_within_the_owners_limits_on_memory_and_time(neo4j_jars, tmp_path):
    java.fetch()
    limits = {"db.memory.transaction.max": "2m", "db.transaction.timeout": "3s"}
    with (
        configured_server(Store(tmp_path), limits) as (login, _),
        Assistant(home=tmp_path / "home", no_bank=True, uri=login.uri, password=login.password) as assistant,
    ):
        graph = assistant.graph
        graph.write("CREATE (:Town {name: 'Leeds'})")
        for first in range(0, 20_000, 500):  # The town is a hub, whose relationships fit no one transaction.
            graph.write(
                """MATCH (t:Town) UNWIND range($first, $first + 499) AS i
                   CREATE (t)-[:HOUSES {note: 'a note of middling length, numbered ' + i}]
                       ->(:Person {name: 'Person ' + i})""",
                {"first": first},
            )
        with pytest.raises(QueryError, match="memory"):
            graph.read("MATCH (p:Person) WITH p.name AS name, count(*) AS c RETURN collect([name, c])")
        with pytest.raises(QueryTimeout, match="server's time limit"):
            graph.read_piece(
                "UNWIND range(1, 1000000) AS a UNWIND range(1, 1000000) AS b RETURN sum(a % b)", patience=0
            )
        assistant.index()
        catalog = assistant.catalog
        assert catalog.labels["Person"].properties["name"].distinct == 20_000
        assert catalog.types["HOUSES"].properties["note"].distinct == catalog.edges[0].count == 20_000


def test_gaps_among_the_ids_lose_no_node(scratch, monkeypatch):
    monkeypatch.setattr(scan, "MOST_WIDTH", 50)
    monkeypatch.setattr(scan, "FIRST_WIDTH", 50)
    scratch.write("UNWIND range(1, 3000) AS i CREATE (:Item {n: i})")
    scratch.write("MATCH (item:Item) WHERE item.n % 1000 > 0 DELETE item")
    assert sorted(scan.scan_graph(scratch).column("Item", "n").values) == [1000, 2000, 3000]


def test_counting_relationships_gives_what_scanning_them_does(scratch, monkeypatch):
    scratch.write("""
        CREATE (a:A), (b:B), (c:C), (a)-[:PLAIN]->(b), (a)-[:PLAIN]->(b), (a)-[:`ODD``ONE`]->(c),
            (a)-[:CHAIN]->(b)-[:CHAIN]->(c), (a)-[:RATED]->(b), (a)-[:RATED {stars: 3}]->(b),
            (a)-[:LOOSE]->(b), (a)-[:LOOSE]->(), (:A:B)-[:BOTH]->(c), (a)-[:SHOWN]->(:_Bloom_Scene_)""")
    scanned = profile(scratch).to_dict()
    monkeypatch.setattr(scan, "COUNTED_FROM", 0)
    assert profile(scratch).to_dict() == scanned
    assert "PLAIN" not in scan._count_simple_types(scratch, scan.Scan())
