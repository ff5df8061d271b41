"""Time to the chat's prompt, and whether exported Cypher gives the answer's rows.

python benchmarks/desk.py prompt
python benchmarks/desk.py export DATA/questions/everyday.movies.jsonl.gz ...

The graph of a file SET.GRAPH.jsonl.gz must be loaded as GRAPH. `export` also traces and draws each answer.
"""

import argparse
import math
import os
import pty
import select
import statistics
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import neo4j
import psutil

from qa_agent.assistant import Assistant
from qa_agent.desk.export import cypher_text
from qa_agent.desk.subgraph import answer_picture
from qa_agent.desk.why import why
from qa_agent.errors import QaError, Refused
from qa_agent.evaluation.batch import answer_all
from qa_agent.evaluation.questions import read_questions
from qa_agent.graph.values import plain
from qa_agent.server import Managed

RUNS = 15
PROGRAMS = {
    "qa-agent chat": [str(Path(sys.executable).with_name("qa-agent")), "chat", "--graph", "shop"],
    "a bare prompt_toolkit prompt": [sys.executable, "-c", "import prompt_toolkit; prompt_toolkit.prompt('> ')"],
}


def time_to_prompt(command: list[str]) -> tuple[float, float]:
    """Seconds on the clock, and of the processor, until the prompt is drawn."""
    ours, theirs = pty.openpty()
    started, seen = time.perf_counter(), b""
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"})
    try:
        while b">" not in seen:
            if not select.select([ours], [], [], 30)[0]:
                raise SystemExit(f"No prompt came: {seen.decode()}")
            seen += os.read(ours, 4096)
        return time.perf_counter() - started, sum(psutil.Process(process.pid).cpu_times()[:2])
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


def prompt() -> None:
    times = {name: [] for name in PROGRAMS}
    for _ in range(RUNS + 1):
        for name, command in PROGRAMS.items():
            times[name].append(time_to_prompt(command))
    for name, runs in times.items():
        clock, processor = (statistics.median(part) for part in zip(*runs[1:], strict=True))
        print(
            f"{name}: {clock:.2f} s, {processor:.2f} s of processor (median of {RUNS}; load {os.getloadavg()[0]:.1f})"
        )


def same(one: object, other: object) -> bool:
    """Sums of floats differ in their last digits with the order of adding."""
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return math.isclose(one, other, rel_tol=1e-9) if type(one) is type(other) is float else one == other


def export(path: Path) -> Counter[str]:
    name, counts = path.name.split(".")[1], Counter()
    with Assistant(graph=name, no_bank=True) as assistant:
        login = Managed.named(assistant.settings.home, name).start()[1]
        with neo4j.GraphDatabase.driver(login.uri, auth=("neo4j", login.password)) as driver:
            for answer in answer_all(read_questions(path), assistant):
                counts["questions"] += 1
                if not answer.answered:
                    continue
                found = driver.execute_query(cypher_text(answer), routing_="r")
                rows = [plain(list(record)) for record in found.records]
                whole = len(rows) > len(answer.rows) if answer.truncated else len(rows) == len(answer.rows)
                agrees = whole and found.keys == answer.columns and same(rows[: len(answer.rows)], answer.rows)
                counts.update(["answered", "same rows" if agrees else "OTHER ROWS"])
                if not agrees:
                    print("  other rows:", answer.question)
                for what, work, given in (("traced", why, answer), ("drawn", answer_picture, [answer])):
                    try:
                        work(assistant, given)
                        counts[what] += 1
                    except Refused:
                        counts[f"nothing to be {what}"] += 1
                    except QaError as error:
                        print(f"  not {what}: {answer.question} {error}")
    print(path.name, dict(counts), flush=True)
    return counts


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["prompt", "export"])
    parser.add_argument("files", nargs="*", type=Path)
    args = parser.parse_args()
    if args.what == "prompt":
        prompt()
    else:
        print("all", dict(sum(map(export, args.files), Counter())))
