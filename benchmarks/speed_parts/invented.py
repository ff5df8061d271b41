"""Invented graphs, made by Cypher on the server, which is much faster than loading a file."""

import random
from collections.abc import Callable
from itertools import product

from qa_agent.graph import Graph
from qa_agent.loading.load import replace
from qa_agent.server import Managed
from qa_agent.settings import Settings

_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
WORDS = [("".join(parts) + "n").title() for parts in product(_SYLLABLES, repeat=3)]
random.Random(0).shuffle(WORDS)
FIRST, LAST, OTHER = WORDS[:4999], WORDS[5000:45_009], WORDS[50_000:]


def ensure(settings: Settings, fill: Callable[[Graph], None], large: bool = False) -> None:
    """Make the settings' graph, unless an earlier run has."""
    managed = Managed.named(settings.home, settings.graph)
    if managed.store() is None:
        with managed.loading():
            replace(managed, fill, large=large)


def person(number: int) -> str:
    return f"{FIRST[number % len(FIRST)]} {LAST[number % len(LAST)]}"


def people(graph: Graph, nodes: int) -> None:
    """Three relationships to a node, and no index. No two people share a name."""
    sizes = {"Person": nodes * 900 // 1000, "Company": nodes * 99 // 1000, "City": nodes // 1000}
    names = {"first": FIRST, "last": LAST, "other": OTHER}
    values = {
        "Person": "name: $first[i % size($first)] + ' ' + $last[i % size($last)], born: 1940 + i % 67",
        "Company": "name: $other[i] + ' Ltd', founded: 1900 + i % 121",
        "City": "name: $other[-1 - i], population: 5000 + i * 37",
    }
    for label, size in sizes.items():
        create = f"CALL (i) {{ CREATE (:{label} {{{values[label]}}}) }} IN TRANSACTIONS OF 20000 ROWS"
        graph.run_alone(f"UNWIND range(0, {size - 1}) AS i {create}", names)
    edges = [
        ("Person", "LIVES_IN", "City", sizes["Person"]),
        ("Person", "WORKS_AT", "Company", sizes["Person"]),
        ("Company", "BASED_IN", "City", sizes["Company"]),
        ("Person", "KNOWS", "Person", 3 * nodes - 2 * sizes["Person"] - sizes["Company"]),
    ]
    for start, type_, end, count in edges:
        graph.run_alone(
            f"""WITH COLLECT {{ MATCH (a:{start}) RETURN a }} AS starts, COLLECT {{ MATCH (b:{end}) RETURN b }} AS ends
                UNWIND range(0, {count - 1}) AS i
                WITH starts[i % size(starts)] AS a, ends[(i * 7919 + i / size(starts) * 101 + 1) % size(ends)] AS b
                CALL (a, b) {{ CREATE (a)-[:{type_}]->(b) }} IN TRANSACTIONS OF 20000 ROWS"""
        )


_KINDS = "amber basalt cedar delta ember fjord granite harbour indigo juniper kelp lagoon maple nickel onyx"
_THINGS = (
    "pump valve sensor ledger permit vessel crate depot route ticket invoice sample kiln turbine cable beacon "
    "parcel furnace gauge hangar"
)
_PLACES = (
    "inlet outlet rotor stator casing bearing shaft nozzle gasket filter piston chamber intake exhaust coolant "
    "spindle housing damper boiler duct"
)
_MEASURES = (
    "pressure temperature humidity voltage torque vibration density viscosity width depth mass friction leakage "
    "noise strain tension wear flow charge drift tilt lag glare hardness salinity"
)
LABELS = [f"{kind} {thing}" for kind in _KINDS.split() for thing in _THINGS.split()]
PROPERTIES = [f"{place} {measure}" for place in _PLACES.split() for measure in _MEASURES.split()]
TYPES = ["SUPPLIES", "FEEDS", "REPLACES", "MONITORS", "CONTAINS"]
ROWS = 20


def camel(phrase: str, label: bool = False) -> str:
    joined = phrase.title().replace(" ", "")
    return joined if label else joined[0].lower() + joined[1:]


def thing(owner: int, row: int) -> str:
    return OTHER[owner * ROWS + row]


def reading(row: int, column: int) -> int:
    return (row * 7 + column) % ROWS * 1000 + column


def many_labels(graph: Graph) -> None:
    """300 labels in a ring. Each node points at the node of its own row under the next label."""
    rows = [
        {"label": camel(phrase, True), "type": TYPES[at % len(TYPES)], "name": thing(at, row), "cost": reading(row, at)}
        for row in range(ROWS)
        for at, phrase in enumerate(LABELS)
    ]
    query = """
        UNWIND $rows AS row CREATE (n:$(row.label) {name: row.name, cost: row.cost, grade: row.cost % 7})
        WITH collect([n, row.type]) AS ring UNWIND range(0, size(ring) - 1) AS i
        WITH ring[i][0] AS a, ring[i][1] AS type, ring[(i + 1) % size(ring)][0] AS b CREATE (a)-[:$(type)]->(b)"""
    for start in range(0, len(rows), len(LABELS)):
        graph.write(query, {"rows": rows[start : start + len(LABELS)]})


def many_properties(graph: Graph) -> None:
    """Machines with 500 readings each, and the sites where they stand."""
    rows = [
        {"name": thing(0, row)} | {camel(phrase): reading(row, at) for at, phrase in enumerate(PROPERTIES)}
        for row in range(ROWS)
    ]
    graph.write(
        """UNWIND range(0, size($rows) - 1) AS i CREATE (m:Machine) SET m = $rows[i]
           MERGE (s:Site {name: $sites[i % 4]}) CREATE (m)-[:INSTALLED_AT]->(s)""",
        {"rows": rows, "sites": [thing(1, row) for row in range(4)]},
    )
