"""Times functions of ordered rows beside a plain sort of the same rows, to show that they grow alike.

python benchmarks/windows.py [--graph MANAGED]

The rows are invented inside a transaction that is rolled back.
"""

import argparse

from qa_agent.catalog import Catalog, ElementType, Property
from qa_agent.compiler import compile_plan
from qa_agent.graph import open_graph
from qa_agent.plan import Plan, check
from qa_agent.plan.notation import read_stages
from qa_agent.server import Managed
from qa_agent.settings import Settings

SIZES = (25_000, 100_000)
RUNS = 2
BUILD = "UNWIND range($first, $last) AS i CREATE (:WindowRow {place: (i * 7919) % 1000003, amount: i % 97})"
SORT = "MATCH (r:WindowRow) WITH r ORDER BY r.place WITH collect(r.amount) AS amounts RETURN size(amounts)"
# `growth`, `previous` and `next` are worked out as `change` is.
WINDOWS = (
    "rank(r.place)",
    "share(r.amount)",
    "change(r.amount, r.place)",
    "running(r.amount, r.place)",
    "running(r.amount, r.place, r.amount)",
    "peak(r.amount, r.place)",
    "streak(r.amount > 9, r.place)",
    "moving(r.amount, 7, r.place)",
)


def compiled(window: str) -> tuple[str, dict]:
    properties = {name: Property(name, "integer") for name in ("place", "amount")}
    catalog = Catalog({"WindowRow": ElementType("WindowRow", 0, properties)})
    stages = read_stages([f"r:WindowRow ||  || r; w = {window} ||", "then ||  || max(w) ||"])
    query = compile_plan(check(Plan(stages), catalog))
    return query.cypher, query.parameters


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--graph", default="shop")
    name = parser.parse_args().graph
    settings = Settings.load(graph=name)
    queries = {"a sort": (SORT, {})} | {window: compiled(window) for window in WINDOWS}
    with open_graph(settings) as graph, graph.transaction() as transaction:
        server = Managed.named(settings.home, name).store().process()
        least: dict[str, list[float]] = {title: [] for title in queries}
        for before, size in zip((0, *SIZES), SIZES, strict=False):
            transaction.run(BUILD, {"first": before + 1, "last": size})
            for title, query in queries.items():
                times = []
                for _ in range(RUNS):
                    started = sum(server.cpu_times()[:2])
                    transaction.run(*query)
                    times.append(sum(server.cpu_times()[:2]) - started)
                least[title].append(1000 * min(times))
        transaction.rollback()
    print(f"{'ms of server CPU':<38}{SIZES[0]:>9,}{SIZES[1]:>9,}   growth")
    for title, (small, large) in least.items():
        print(f"{title:<38}{small:>9,.0f}{large:>9,.0f}{large / small:>9.1f}")


if __name__ == "__main__":
    main()
