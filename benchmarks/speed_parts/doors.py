"""One question on the sample films, through each interface."""

import asyncio
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from statistics import median

from benchmarks.speed_parts.common import PROGRAM, QUESTION, Bench, Timed, figure, timed
from benchmarks.speed_parts.mock import plan
from qa_agent.assistant import Assistant

CYPHER = (
    "MATCH (:Person {name: 'Hugo Weaving'})-[:ACTED_IN]->(:Movie)-[:IN_GENRE]->(g:Genre) "
    "RETURN DISTINCT g.name AS genre ORDER BY genre"
)
PLAN = plan(
    [("p", "", "Person"), ("m", "p", "Person>ACTED_IN>Movie"), ("g", "m", "Movie>IN_GENRE>Genre")], ["p == M1"], ["g"]
)
FILMS = ("--graph", "films", "--no-bank")
REPEATS = 50
# The SDK is used only for a named account at OpenAI's own address, so this program gives it the mock's as well.
THROUGH_THE_SDK = """from qa_agent.models import openai_chat
openai_chat.ChatCompletionsModel = openai_chat.OpenAIModel
from qa_agent.cli.startup import ask
ask()"""


def whole_processes(bench: Bench) -> None:
    ask = (PROGRAM, "ask", *FILMS, QUESTION)
    with Assistant(graph="films", no_bank=True) as assistant, bench.peer_environment(assistant, CYPHER) as peers:
        wanted = [genre for (genre,) in assistant.graph.read(CYPHER).rows]
        programs = {
            "the bare driver, one query": ([sys.executable, *bench.peer_command("bare")[1:]], peers, ""),
            "GraphCypherQAChain": ([*bench.peer_command("chain"), QUESTION], peers, CYPHER),
            "ask, no model": (ask, {}, ""),
            "ask, with a model": ([*ask, "--model", "mock"], bench.mock.environment, PLAN),
            "ask, through OpenAI's SDK": (
                [sys.executable, "-c", THROUGH_THE_SDK, *FILMS, QUESTION, "--model", "mock"],
                bench.mock.environment,
                PLAN,
            ),
        }
        runs: dict[str, list[Timed]] = {name: [] for name in programs}
        for _ in range(bench.runs + 1):
            for name, (command, environment, bench.mock.reply) in programs.items():
                runs[name].append(timed(*command, environment=environment))
                assert wanted and all(genre in runs[name][-1].output for genre in wanted), runs[name][-1]
    seconds = {name: median(one.seconds for one in found[1:]) for name, found in runs.items()}
    for name, found in runs.items():
        figure(name, seconds[name], "s", note=f"{median(one.processor for one in found[1:]):.2f} s of processor")
    bare, chain, alone, with_model, _ = seconds.values()
    figure("the chain's time over ours, no model", chain / alone, "x", least=4)
    figure("the chain's time over ours, with a model", chain / with_model, "x", least=2)
    figure("ours over the bare driver's, no model", alone / bare, "x")


def repeated(bench: Bench) -> None:
    from qa_agent.integrations.langchain import qa_chain

    def show(name: str, seconds: list[float]) -> None:
        figure(name, 1000 * median(seconds[1:]), "ms", note=f"the first: {1000 * seconds[0]:.0f} ms")

    with Assistant(graph="films", no_bank=True) as assistant:
        show("Python", _times(lambda: assistant.ask(QUESTION).answered))
        chain = qa_chain(assistant)
        show("LangChain (qa_chain)", _times(lambda: chain.invoke(QUESTION)["status"] == "answered"))
        show("chat", chat_times("films", [QUESTION, "/new"] * REPEATS)[::2])
        show("MCP, over standard input and output", asyncio.run(_mcp_times()))
        bench.mock.reply = PLAN
        with Assistant(graph="films", no_bank=True, model="mock", base_url=bench.mock.url) as modelled:
            show("Python, with a model", _times(lambda: modelled.ask(QUESTION).answered))
        bench.mock.reply = CYPHER
        with bench.peer_environment(assistant, CYPHER) as peers:
            found = timed(*bench.peer_command("chain"), QUESTION, REPEATS, environment=peers)
        show("GraphCypherQAChain", json.loads(found.output)["seconds"])
        show("the query alone", _times(lambda: bool(assistant.graph.read(CYPHER).rows)))


def chat_times(graph: str, lines: list[str]) -> list[float]:
    """Seconds for each line typed into one chat, which echoes a line as it takes it up."""
    typed, taken = [*lines, "/new"], []
    command = [PROGRAM, "chat", "--graph", graph, "--no-bank"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as chat:
        chat.stdin.write("\n".join(typed) + "\n")
        chat.stdin.close()
        taken = [time.perf_counter() for line in chat.stdout if line.startswith("> ")]
    assert len(taken) == len(typed), f"The chat on {graph} took up {len(taken)} of {len(typed)} lines."
    return [after - before for before, after in pairwise(taken)]


def _times(answered: Callable[[], bool]) -> list[float]:
    ends = [time.perf_counter()]
    for _ in range(REPEATS):
        assert answered()
        ends.append(time.perf_counter())
    return [after - before for before, after in pairwise(ends)]


async def _mcp_times() -> list[float]:
    from mcp import Client, StdioServerParameters

    seconds = []
    async with Client(
        StdioServerParameters(command=str(PROGRAM), args=["mcp", *FILMS], env=dict(os.environ))
    ) as client:
        for _ in range(REPEATS):
            started = time.perf_counter()
            reply = await client.call_tool("ask", {"question": QUESTION})
            seconds.append(time.perf_counter() - started)
            assert reply.structured_content["status"] == "answered"
    return seconds
