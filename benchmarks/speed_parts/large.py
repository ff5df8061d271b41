"""A million nodes with no Neo4j index, beside a tenth of that."""

from functools import partial
from statistics import median

from benchmarks.speed_parts import invented
from benchmarks.speed_parts.common import PROGRAM, Bench, figure, timed
from qa_agent.assistant import Assistant
from qa_agent.settings import Settings

ASKED = 40
TWO_HOPS = "Which companies do the people that {} knows work at?"
GOLD = "MATCH (:Person {name: $name})-[:KNOWS]-(:Person)-[:WORKS_AT]->(c:Company) RETURN DISTINCT c.name"


def run(bench: Bench) -> None:
    (small_index, small_question), (index, question) = (_measure(bench, n) for n in (bench.nodes // 10, bench.nodes))
    figure("index at ten times the size", index / small_index, "x", most=10)
    figure("a two-hop question at ten times the size", question / small_question, "x", most=2)


def _measure(bench: Bench, nodes: int) -> tuple[float, float]:
    title, settings = f"{nodes:,} nodes", Settings.load(graph=f"speed-{nodes}")
    invented.ensure(settings, partial(invented.people, nodes=nodes), large=True)
    managed = bench.managed(settings.graph)
    managed.stop()
    server = managed.start()[0].process()
    built = timed(PROGRAM, "index", "--graph", settings.graph)
    note = f"{built.processor:.0f} s of our processor; {len(built.errors.splitlines())} steps announced"
    figure(f"{title}: index", built.seconds, "s", most=60, note=note)
    note = f"the server: {server.memory_info().rss / 2**20:,.0f} MB"
    figure(f"{title}: its peak memory", built.megabytes, "MB", most=1000, note=note)
    names = [invented.person(number * 7919 % (nodes // 2)) for number in range(1, ASKED + 1)]
    with Assistant(settings) as assistant:
        answers = [assistant.ask(TWO_HOPS.format(name)) for name in names]
        slips = [assistant.ask(TWO_HOPS.format(name[:-3] + name[-2] + name[-3] + name[-1])) for name in names]
        gold = [sorted(assistant.graph.read(GOLD, {"name": name}).rows) for name in names[:10]]
    right = sum(sorted(answer.rows) == rows for answer, rows in zip(answers, gold, strict=False))
    figure(f"{title}: right answers, of those checked", right, least=len(gold))
    found = sum(slip.answered and slip.rows == answer.rows for slip, answer in zip(slips, answers, strict=True))
    note = f"median {1000 * median(slip.seconds for slip in slips):.0f} ms"
    figure(f"{title}: misspelt names found", found, least=ASKED, note=note)
    seconds = median(answer.seconds for answer in answers)
    figure(f"{title}: a two-hop question", 1000 * seconds, "ms")
    managed.stop()
    return built.seconds, seconds
