"""Times the catalog, and compiled Plans beside the Cypher that one would write by hand, on a million invented nodes.

python benchmarks/compiler.py [CASE ...]
"""

import argparse
import resource
import time

import psutil

from qa_agent.catalog.profile import profile
from qa_agent.compiler import compile_plan
from qa_agent.graph import Graph, open_graph
from qa_agent.loading.load import replace
from qa_agent.plan import Mention, Plan, Stage, Step, check
from qa_agent.server import Managed
from qa_agent.settings import Settings

GRAPH = "compiler-benchmark"
BUILD = [
    "UNWIND range(0, 999) AS i CREATE (:City {name: 'City ' + i, cityId: i})",
    """MATCH (c:City) CALL (c) {
         UNWIND range(0, 998) AS j WITH c, c.cityId * 999 + j AS i
         CREATE (:Person {name: 'Person ' + i, personId: i, score: (i * 7919) % 100003,
                          status: ['a', 'b', 'c'][i % 3]})-[:LIVES_IN]->(c)
       } IN TRANSACTIONS OF 20 ROWS""",
    "UNWIND range(0, 1999) AS i CREATE (:Item {name: 'Item ' + i, price: i % 97})",
    """MATCH (t:Item) WITH collect(t) AS items MATCH (p:Person) WHERE p.personId % 50 = 0
       UNWIND range(1, 5) AS k WITH p, k, items[toInteger(2000 * ((p.score * k * k) % 1009 / 1009.0) ^ 2)] AS t
       CREATE (p)-[:BOUGHT {quantity: k}]->(t)""",
]
MENTIONS = {f"M{n}": Mention("", "Item", (("name", (f"Item {n - 1}",)),)) for n in (1, 2)}
PERSON, ITEM = Step("p", "", "Person"), Step("t", "", "Item")
BUYER, BOUGHT = Step("p", "t", "Item<BOUGHT<Person"), Step("u", "p", "Person>BOUGHT>Item")
CASES = {
    "label count": (Stage((PERSON,), show=("count(p)",)), "MATCH (p:Person) RETURN count(p)"),
    "top of a million": (
        Stage((PERSON,), show=("p",), order=("-p.score",), top=10),
        "MATCH (p:Person) WHERE p.score IS NOT NULL RETURN p.name, p.score ORDER BY p.score DESC LIMIT 10",
    ),
    "top by a count": (
        Stage((PERSON, BOUGHT), show=("p", "n = sum(u_.quantity * u.price)"), order=("-n",), top=10),
        "MATCH (p:Person)-[b:BOUGHT]->(u:Item) WITH p, sum(b.quantity * u.price) AS n "
        "ORDER BY n DESC LIMIT 10 RETURN p.name, n",
    ),
    "count by group": (
        Stage((Step("c", "", "City"), Step("p", "c", "City<LIVES_IN<Person")), show=("c", "count(p)")),
        "MATCH (c:City)<-[:LIVES_IN]-(p:Person) WITH c, count(DISTINCT p) AS n RETURN c.name, n",
    ),
    "not has": (
        Stage((PERSON, BOUGHT), ("not has(u)",), ("count(p)",)),
        "MATCH (p:Person) WHERE NOT (p)-[:BOUGHT]->(:Item) RETURN count(p)",
    ),
    "not has, named": (
        Stage((PERSON, BOUGHT), ("not has(u)", "u == M1"), ("count(p)",)),
        "MATCH (p:Person) WHERE NOT (p)-[:BOUGHT]->(:Item {name: 'Item 0'}) RETURN count(p)",
    ),
    "both branches": (
        Stage((ITEM, BUYER, BOUGHT), ("t == M1", "u == M2"), ("p",)),
        "MATCH (:Item {name: 'Item 0'})<-[:BOUGHT]-(p:Person)-[:BOUGHT]->(:Item {name: 'Item 1'}) "
        "RETURN DISTINCT p.name",
    ),
    "similar": (
        Stage((ITEM, Step("u", "", "Item")), ("t == M1",), ("u", "n = similar(t, u)"), ("-n",), 10),
        "MATCH (t:Item {name: 'Item 0'})--(p)--(u:Item) WHERE u <> t "
        "RETURN u.name, count(DISTINCT p) AS n ORDER BY n DESC LIMIT 10",
    ),
    "category text": (
        Stage((PERSON,), ("p.status == 'B'",), ("count(p)",)),
        "MATCH (p:Person) WHERE p.status = 'b' RETURN count(p)",
    ),
    "other text": (
        Stage((PERSON,), ("p.name == 'person 77'",), ("p.score",)),
        "MATCH (p:Person) WHERE p.name = 'Person 77' RETURN p.score",
    ),
}


def fill(graph: Graph) -> None:
    for statement in BUILD:
        graph.run_alone(statement)


def server_seconds(server: psutil.Process) -> float:
    """CPU time, which other work on the machine disturbs less than the clock."""
    return sum(server.cpu_times()[:2])


def milliseconds(graph: Graph, server: psutil.Process, cypher: str, parameters: dict) -> float:
    """The mean over enough runs to outweigh the 10 ms steps in which CPU time is counted."""
    started, runs = server_seconds(server), 0
    while runs < 50 and server_seconds(server) - started < 0.15:
        graph.read(cypher, parameters, timeout=0)
        runs += 1
    return 1000 * (server_seconds(server) - started) / runs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES))
    parser.add_argument("--built", metavar="GRAPH", help="use this graph from an earlier run")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    settings = Settings.load(graph=args.built or GRAPH)
    managed = Managed.named(settings.home, args.built or GRAPH)
    if not args.built:
        with managed.loading():
            replace(managed, fill, large=True)
    with open_graph(settings) as graph:
        graph.read("RETURN 1")
        server = managed.store().process()
        before, own = server_seconds(server), time.process_time()
        catalog = profile(graph)
        spent, own = server_seconds(server) - before, time.process_time() - own
        print(f"catalog: {spent:.1f} s of server CPU and {own:.1f} s of ours")
        print(f"our peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024} MB")
        print(f"{'least CPU ms':<20}{'compiled':>10}{'by hand':>10}", flush=True)
        for name in args.cases:
            stage, by_hand = CASES[name]
            query = compile_plan(check(Plan((stage,), MENTIONS), catalog))
            texts = query.cypher, by_hand
            runs = [[milliseconds(graph, server, text, query.parameters) for text in texts] for _ in range(args.runs)]
            print(f"{name:<20}" + "".join(f"{min(times):>10.0f}" for times in zip(*runs, strict=True)), flush=True)


if __name__ == "__main__":
    main()
