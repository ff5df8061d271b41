"""Schemas far larger than a prompt."""

import json
import tempfile
from collections.abc import Callable
from statistics import median
from typing import NamedTuple

from benchmarks.speed_parts import invented
from benchmarks.speed_parts.common import PROGRAM, Bench, figure, timed
from benchmarks.speed_parts.invented import LABELS, PROPERTIES, ROWS, TYPES, camel, reading, thing
from benchmarks.speed_parts.mock import plan
from qa_agent.assistant import Assistant
from qa_agent.graph import Graph
from qa_agent.settings import Settings


class Case(NamedTuple):
    """A model could write `reply` only if its prompt held each of `needs`."""

    question: str
    cell: object
    reply: str
    needs: list[str]


def label_cases(at: int) -> list[Case]:
    row, phrases = at % ROWS, [LABELS[(at + step) % len(LABELS)] for step in range(3)]
    a, b, c = (camel(phrase, True) for phrase in phrases)
    first, second = (TYPES[(at + step) % len(TYPES)] for step in range(2))
    steps = [("a", "", a), ("b", "a", f"{a}>{first}>{b}"), ("c", "b", f"{b}>{second}>{c}")]
    name, paths = thing(at, row), [via for _, _, via in steps]
    return [
        Case(f"How many {phrases[0]}s are there?", ROWS, plan(steps[:1], [], ["count(a)"]), [a]),
        Case(f"What is the cost of {name}?", reading(row, at), plan(steps[:1], ["a == M1"], ["a.cost"]), [a, "cost"]),
        Case(
            f"Which {phrases[2]} is linked to the {phrases[1]} that {name} {first.lower()}?",
            thing((at + 2) % len(LABELS), row),
            plan(steps, ["a == M1"], ["c"]),
            paths,
        ),
    ]


def property_cases(at: int) -> list[Case]:
    phrase, name, row, steps = PROPERTIES[at], camel(PROPERTIES[at]), at % ROWS, [("m", "", "Machine")]
    best = max(range(ROWS), key=lambda one: reading(one, at))
    return [
        Case(
            f"What is the {phrase} of {thing(0, row)}?",
            reading(row, at),
            plan(steps, ["m == M1"], [f"m.{name}"]),
            [name],
        ),
        Case(
            f"Which machine has the highest {phrase}?",
            thing(0, best),
            plan(steps, [], ["m"], order=[f"-m.{name}"], top=1),
            [name],
        ),
    ]


def run(bench: Bench) -> None:
    _measure(bench, "labels", invented.many_labels, [case for at in range(3, 300, 19) for case in label_cases(at)])
    cases = [case for at in range(3, 500, 21) for case in property_cases(at)]
    _measure(bench, "properties", invented.many_properties, cases)


def _measure(bench: Bench, kind: str, fill: Callable[[Graph], None], cases: list[Case]) -> None:
    title, settings = "300 labels" if kind == "labels" else "500 properties", Settings.load(graph=f"speed-{kind}")
    invented.ensure(settings, fill)
    bench.managed(settings.graph).stop()
    bench.managed(settings.graph).start()
    figure(f"{title}: index", timed(PROGRAM, "index", "--graph", settings.graph).seconds, "s")
    bench.mock.prompts.clear()
    for name, given in (("no model", {}), ("with a model", {"model": "mock", "base_url": bench.mock.url})):
        right, wrong, seconds = 0, 0, []
        with Assistant(settings, **given) as assistant:
            for case in cases:
                bench.mock.reply = case.reply
                answer = assistant.ask(case.question)
                seen = not given or all(need in bench.mock.prompts[-1] for need in case.needs)
                good = seen and len(answer.rows) == 1 and case.cell in answer.rows[0]
                right, wrong = right + good, wrong + (answer.answered and not good)
                seconds.append(answer.seconds)
        note = f"{wrong} wrong; median {1000 * median(seconds):.0f} ms"
        figure(f"{title}: right answers, {name}", right, least=len(cases), note=note)
    whole = [timed(PROGRAM, "ask", "--graph", settings.graph, cases[1].question).seconds for _ in range(3)]
    figure(f"{title}: ask as a whole process", median(whole), "s")
    ours, bench.mock.reply = len(bench.mock.prompts), "RETURN 1"
    with Assistant(settings) as assistant, bench.peer_environment(assistant, "") as peers:
        timed(*bench.peer_command("chain"), cases[0].question, environment=peers)
    with tempfile.NamedTemporaryFile("w") as file:
        json.dump(bench.mock.prompts, file)
        file.flush()
        counts = json.loads(timed(*bench.peer_command("tokens"), file.name).output)
    figure(f"{title}: longest prompt", max(counts[:ours]), "tokens", most=4000, note=f"the chain's: {counts[ours]:,}")
    bench.managed(settings.graph).stop()
