"""After any writes, a long-lived Assistant answers as one that has just indexed the graph."""

import random

import pytest

from qa_agent.assistant import Assistant
from qa_agent.catalog import scan
from qa_agent.plan import Plan, PlanError

NAMES = ["Ada Rook", "Ben Sill", "Cy Tarn", "Dee Ulm", "Red Mill", "Blue Barn", "ada rook", "Ada Rook ", "Spain"]
VALUES = {
    "name": NAMES,
    "country": ["Spain", "spain", "Norway", "Chile", "NULL", ["Spain", "Peru"]],
    "balance": ["10", "20", "20.75", 30, 4.5, "$1,999.00", "980,00", "", float("nan"), None],
    "createdAt": [1_700_000_000, 1_750_000_000, -1, "2024-02-29", "13/02/2024", None],
}
LABELS = ["Customer", "Supplier", "House", "Car"]
TYPES = ["OWNS", "SUPPLIES"]
START = """
    CREATE (:Customer {i: 0, name: 'Ada Rook', country: 'Spain', balance: '10'})
            -[:OWNS]->(:House {i: 1, name: 'Red Mill'}),
        (:Supplier {i: 2, name: 'Ben Sill', country: 'Norway', balance: '20'})
            -[:OWNS]->(:Car {i: 3, name: 'Blue Barn'}),
        (:Customer {i: 4, name: 'Cy Tarn', country: 'Chile', balance: '20'})"""
FILLER = """
    CREATE (depot:Depot {name: 'Quayside'}) WITH depot UNWIND range(1, 5200) AS n
    CREATE (p:Parcel {name: 'Lot ' + n}) FOREACH (_ IN range(1, 3) | CREATE (p)-[:STORED_AT]->(depot))"""
QUESTIONS = [
    "Which suppliers have country Spain?",
    "Who owns Blue Barn?",
    "What does Ada Rook own?",
    "What is the total balance of customers?",
    "Where is Lot 17 stored?",
]
PLANS = [
    {"steps": [{"id": "c", "via": "Customer"}], "show": ["sum(c.balance)"]},
    {"steps": [{"id": "c", "via": "Customer"}], "show": ["c.country", "count(c)"]},
    {"steps": [{"id": "c", "via": "Customer"}], "where": ["c.createdAt >= '2024'"], "show": ["c"]},
    {"steps": [{"id": "c", "via": "Car"}, {"id": "o", "from": "c", "via": "Car<OWNS<Customer"}], "show": ["o"]},
]


def random_write(rng, nodes):
    """A statement and its parameters. Each of the few nodes that matter has a number `i`, below `nodes`."""
    name = rng.choice(list(VALUES))
    given = {"a": rng.randrange(nodes), "b": rng.randrange(nodes), "new": nodes, "name": rng.choice(NAMES)}
    given |= {"values": {name: rng.choice(VALUES[name])}, "lot": f"Lot {rng.randrange(15, 20)}"}
    label, type_, any_label = rng.choice(LABELS), rng.choice(TYPES), "|".join(LABELS)
    first, second = f"MATCH (a:{any_label} {{i: $a}})", f"MATCH (b:{any_label} {{i: $b}})"
    statements = [
        *[f"{first} SET a += $values"] * 4,
        *[f"{first} {second} CREATE (a)-[:{type_}]->(b)"] * 2,
        f"CREATE (n:{label} {{i: $new, name: $name}}) SET n += $values",
        f"{first} SET a:{label}",
        f"{first} REMOVE a:{label}",
        f"{first} MATCH (a)-[r]->() SET r += $values",
        f"{first} MATCH (a)-[r:{type_}]->() DELETE r",
        f"{first} WHERE $a > 3 DETACH DELETE a",
        "MATCH (p:Parcel {name: $lot}) SET p.name = $name",
        "MATCH (p:Parcel {name: $lot}) DETACH DELETE p",
        "MATCH (d:Depot) CREATE (:Parcel {name: toLower($lot)})-[:STORED_AT]->(d)",
    ]
    return rng.choice(statements), given


def everything_said(assistant):
    """The catalog, the mentions and the prompts decide what any planner does, so they are compared too."""

    def outcome(answer):
        return answer.status, answer.message, answer.rows, answer.choices, answer.cypher

    said = [assistant.catalog.to_dict()]
    for question in QUESTIONS:
        mentions = assistant.graph_index.linker.link(question).mentions
        said.append([(mention, mention.score, mention.ids) for mention in mentions])
        said += [assistant.prompt(question), outcome(assistant.ask(question))]
    for stage in PLANS:
        try:
            said.append(outcome(assistant.run("A question", Plan.from_dict({"stages": [stage]}))))
        except PlanError as error:
            said.append(str(error))
    return said


@pytest.mark.parametrize(("seed", "large", "rounds"), [(1, False, 6), (3, True, 4)])
def test_every_answer_equals_a_fresh_index(scratch, login, tmp_path, monkeypatch, seed, large, rounds):
    rng, nodes, seen = random.Random(seed), 5, set()
    scratch.write(START)
    if large:
        scratch.write(FILLER)
        assert scratch.read("RETURN COUNT { () } + COUNT { ()-->() }").rows[0][0] > 20_000
    with Assistant(home=tmp_path / "old", no_bank=True, **login) as old:
        assert old.ask("How many customers are there?").rows == [[2]]
        for round_ in range(rounds):
            writes = []
            for _ in range(5):
                writes.append(random_write(rng, nodes))
                scratch.write(*writes[-1])
                if writes[-1][0].startswith("CREATE"):
                    nodes += 1
            with monkeypatch.context() as patch:
                if large:  # The old one takes the short cut that is meant for far more relationships.
                    patch.setattr(scan, "COUNTED_FROM", 0)
                said = everything_said(old)
            with Assistant(home=tmp_path / f"fresh{round_}", no_bank=True, **login) as fresh:
                assert said == everything_said(fresh), writes
            seen.add(repr(said))
    assert len(seen) == rounds
