"""Files of questions in chat, and each compiled query beside its gold Cypher. No question is printed, only its id."""

import time
from statistics import median, quantiles

from benchmarks.speed_parts.common import Bench, figure
from benchmarks.speed_parts.doors import chat_times
from qa_agent.assistant import Assistant
from qa_agent.compiler import compile_plan
from qa_agent.evaluation.batch import answer_all
from qa_agent.evaluation.questions import Line, read_questions
from qa_agent.plan import check

ALLOWANCE = 0.020


def run(bench: Bench) -> None:
    if not bench.questions:
        print("  Skipped: give --questions.")
        return
    cold, warm, pairs = [], [], {}
    for path in bench.questions:
        graph, lines = path.name.split(".")[1], read_questions(path)
        bench.managed(graph).stop()
        cold += _asked_once(graph, lines)
        with Assistant(graph=graph, no_bank=True) as assistant:
            pairs |= _beside_gold(assistant, lines)
            assistant.graph.run_alone("CALL db.clearQueryCaches()")
        warm += (seconds := _asked_once(graph, lines))
        bench.managed(graph).stop()
        figure(f"{graph}, median", 1000 * median(seconds), "ms", note=f"slowest: {1000 * max(seconds):.0f} ms")
    for name, seconds in ((f"{len(warm)} questions", warm), ("on servers just started", cold)):
        figure(f"{name}, median", 1000 * median(seconds), "ms", most=80)
        figure(f"{name}, 95th percentile", 1000 * quantiles(seconds, n=20)[-1], "ms", most=250)
    figure(f"compiled over gold, median of {len(pairs)}", median(ours / gold for ours, gold in pairs.values()), "x")
    slow = {name: (ours, gold) for name, (ours, gold) in pairs.items() if ours > max(2 * gold, gold + ALLOWANCE)}
    figure("queries over twice as slow as gold, by over 20 ms", len(slow), most=0)
    for name, (ours, gold) in slow.items():
        figure(f"  {name}", 1000 * ours, "ms", note=f"gold: {1000 * gold:.0f} ms")


def _asked_once(graph: str, lines: list[Line]) -> list[float]:
    """A question that is also an earlier turn of another is timed where it first comes."""
    threads = [(*line.after, line.question, "/new") for line in lines]
    turns = [thread[: end + 1] for thread in threads for end in range(len(thread))]
    first = dict(reversed(list(zip(turns, chat_times(graph, [turn[-1] for turn in turns]), strict=True))))
    return [first[thread[:-1]] for thread in threads]


def _beside_gold(assistant: Assistant, lines: list[Line]) -> dict[str, tuple[float, float]]:
    def seconds(cypher: str, parameters: dict) -> float:
        started = time.perf_counter()
        assistant.graph.read(cypher, parameters, limit=assistant.settings.limit)
        return time.perf_counter() - started

    pairs = {}
    for line, answer in zip(lines, answer_all(lines, assistant), strict=True):
        if answer.answered and answer.plan and line.fields.get("cypher"):
            query = compile_plan(check(answer.plan, assistant.catalog), seek=True)
            runs = [(seconds(query.cypher, query.parameters), seconds(line.fields["cypher"], {})) for _ in range(4)]
            pairs[line.id] = tuple(map(min, zip(*runs, strict=True)))
    return pairs
