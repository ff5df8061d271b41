"""The chain and the subgraph behind an answer, checked against hand-written Cypher."""

import pytest

from qa_agent.assistant import Assistant
from qa_agent.desk import subgraph
from qa_agent.desk.conversation import Conversation
from qa_agent.desk.report import report
from qa_agent.desk.subgraph import answer_picture
from qa_agent.desk.why import why
from qa_agent.errors import Refused
from qa_agent.plan import Mention, Plan, Stage, Step

DAIRY = {"M1": Mention("Dairy", "Category", (("categoryName", ("Dairy",)),))}
SUPPLY = (
    Step("s", "", "Supplier"),
    Step("p", "s", "Supplier>SUPPLIES>Product"),
    Step("k", "p", "Product>PART_OF>Category"),
)
BUYING = (Step("c", "", "Customer"), Step("o", "c", "Customer>PURCHASED>Order"))
FROM_DAIRY = "MATCH (s:Supplier)-[:SUPPLIES]->(p)-[:PART_OF]->(k {categoryName: 'Dairy'})"
BEST = "MATCH (c:Customer)-[:PURCHASED]->(o) WITH c, count(o) AS n ORDER BY n DESC LIMIT 1"


@pytest.fixture(scope="module")
def assistant(settings_for):
    with Assistant(settings_for("shop", no_bank=True)) as opened:
        yield opened


def run(assistant, *stages, mentions=DAIRY):
    return assistant.run("Well?", Plan(stages, mentions))


def ids(graph, query):
    return {row[0] for row in graph.read(f"{query} AS found UNWIND found AS node RETURN elementId(node)").rows}


def test_the_chain_starts_at_the_name_and_answers_each_hop(assistant, shop):
    chain = why(assistant, run(assistant, Stage(SUPPLY, ("k == M1", "p.unitPrice > 20"), ("s",))))
    [[products, suppliers]] = shop.read(
        f"{FROM_DAIRY} WHERE p.unitPrice > 20 RETURN count(DISTINCT p), count(DISTINCT s)"
    ).rows
    assert [exchange.count for exchange in chain] == [1, products, suppliers, suppliers] and suppliers
    assert [exchange.via for exchange in chain[1:3]] == ["Category<PART_OF<Product", "Product<SUPPLIES<Supplier"]
    assert "Dairy" in chain[1].question and "20" in chain[1].kept and not chain[2].kept


def test_the_chain_shows_where_an_empty_answer_emptied(assistant):
    chain = why(assistant, run(assistant, Stage(SUPPLY, ("k == M1", "s.country == 'Atlantis'"), ("s",))))
    assert [bool(exchange.count) for exchange in chain] == [True, True, False, False] and "Atlantis" in chain[2].kept


def test_a_missing_link_is_a_condition_and_not_a_hop(assistant):
    chain = why(assistant, run(assistant, Stage(BUYING, ("not has(o)",), ("c",))))
    assert [exchange.count for exchange in chain] == [2, 2] and chain[0].kept


@pytest.mark.parametrize(
    ("stages", "query"),
    [
        ([Stage(SUPPLY, ("k == M1",), ("s",))], f"{FROM_DAIRY} WITH [s, p, k]"),
        ([Stage(SUPPLY, ("k == M1", "has(p)"), ("s",))], f"{FROM_DAIRY} WITH [s, p, k]"),
        ([Stage(SUPPLY, ("k == M1",), ("count(p)",))], f"{FROM_DAIRY} WITH [s, p, k]"),
        ([Stage(SUPPLY[:1], (), ("count(s)",))], "MATCH (s:Supplier) WITH [s]"),
        ([Stage(BUYING, (), ("c", "n = count(o)"), ("-n",), 1)], f"{BEST} MATCH (c)-[:PURCHASED]->(o) WITH [c, o]"),
        ([Stage(BUYING, (), ("c", "n = count(o)"), ("n",), 1)], "MATCH (c:Customer) WHERE NOT (c)--() WITH [c]"),
        (
            [Stage(BUYING[:1], ("n > 3",), ("c.country", "n = count(c)"))],
            "MATCH (c:Customer) WITH c.country AS country, collect(c) AS cs WHERE size(cs) > 3 WITH cs",
        ),
        (
            [Stage(SUPPLY[:2], (), ("p",)), Stage(SUPPLY[2:], ("k == M1",), ("p",))],
            f"{FROM_DAIRY} WITH [s, p, k]",
        ),
    ],
    ids=["hops", "has", "count", "one step", "top", "zero", "having", "stages"],
)
def test_a_picture_holds_just_the_nodes_behind_the_rows(assistant, shop, stages, query):
    answer = run(assistant, *stages)
    picture = answer_picture(assistant, [answer])
    assert set(picture.nodes) == ids(shop, query) and not picture.cut
    stored = shop.read("MATCH (a)-[r]->(b) RETURN elementId(a), type(r), elementId(b)").rows
    words = {edge.type: edge.reads for edge in assistant.catalog.edges}
    assert {link[:3] for link in picture.links} <= {(start, words[kind], end) for start, kind, end in stored}
    assert why(assistant, answer)[-1].count == len(answer.rows)


def test_a_connection_is_traced_link_by_link_and_drawn_whole(assistant, shop):
    ends = DAIRY | {"M2": Mention("Bakery", "Category", (("categoryName", ("Bakery",)),))}
    steps = (Step("a", "", "Category"), Step("b", "a", "Category**Category"))
    answer = run(assistant, Stage(steps, ("a == M1", "b == M2"), ("chain(b)", "hops(b)")), mentions=ends)
    paths = "MATCH p = allShortestPaths((:Category {categoryName: 'Dairy'})-[*]-(:Category {categoryName: 'Bakery'}))"
    [[count, length]] = shop.read(f"{paths} RETURN count(DISTINCT nodes(p)), min(length(p))").rows
    _, chains, *links, _ = why(assistant, answer)
    assert (chains.count, len(links)) == (count, length) and links[-1].answer.endswith("Bakery")
    assert set(answer_picture(assistant, [answer]).nodes) == ids(shop, f"{paths} WITH nodes(p)")


def test_a_picture_of_several_answers_leaves_out_totals_over_the_whole_graph(assistant):
    finding = run(assistant, Stage(SUPPLY, ("k == M1",), ("s",)))
    totals = [run(assistant, Stage(BUYING, (), show)) for show in [("count(o)",), ("c", "count(o)")]]
    picture = answer_picture(assistant, [finding, *totals])
    assert picture.nodes == answer_picture(assistant, [finding]).nodes
    assert sum(note.startswith("Not drawn") for note in picture.notes) == 2


def test_a_report_draws_the_network_without_the_nodes_properties(assistant):
    page = report([run(assistant, Stage(SUPPLY, ("k == M1",), ("s",)))], assistant)
    assert 'class="network"' in page and "Smoked Raclette" in page and "unitPrice" not in page


def test_one_thing_is_drawn_with_a_few_of_each_kind_of_neighbour(assistant, shop):
    query = "MATCH (p:Product)<--(o:Order) RETURN elementId(p), count(o) AS n ORDER BY n DESC LIMIT 1"
    [[busiest, _]] = shop.read(query).rows
    picture = answer_picture(assistant, [Conversation(assistant).about(busiest)])
    labels = sorted(node.label for node in picture.nodes.values())
    assert labels == ["Category", *["Order"] * 8, "Product", "Supplier"] and picture.cut


def test_a_cut_picture_says_so_and_has_every_row(assistant, monkeypatch):
    monkeypatch.setattr(subgraph, "MOST_NODES", 12)
    answer = run(assistant, Stage(BUYING, (), ("c.companyName", "n = count(o)"), ("-n",), 3))
    picture = answer_picture(assistant, [answer])
    assert picture.cut and len(picture.nodes) == 12
    assert {node.name for node in picture.nodes.values()} >= {row[0] for row in answer.rows}


def test_free_cypher_draws_the_nodes_that_it_returns(assistant):
    paths = assistant.cypher("MATCH p = (:Product)-[:PART_OF]->(:Category {categoryName: 'Dairy'}) RETURN {p: [p]}")
    picture = answer_picture(assistant, [paths])
    assert len(picture.nodes) - 1 == len(picture.links) == len(paths.rows)
    for work in (lambda answer: answer_picture(assistant, [answer]), lambda answer: why(assistant, answer)):
        with pytest.raises(Refused):
            work(assistant.cypher("RETURN 1"))
