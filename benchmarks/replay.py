"""Scores a model's replies to a file of questions, with the requests and replies passed through a folder.

    python -m benchmarks.replay sample FOLDER QUESTIONS ... [--size 150] [--seed 13]
    python -m benchmarks.replay requests FOLDER QUESTIONS --graph NAME
    python -m benchmarks.replay score FOLDER QUESTIONS --graph NAME [--time]
    python -m benchmarks.replay report FOLDER [SET ...]

`sample` draws from all the files at once, and writes each one's part as SET.jsonl, where SET is the file's name.
`requests` writes system.txt, and SET.N.request.txt for the Nth question. A follow-up's request holds the Plan before
it, so SET.N.after1.request.txt comes first, for the earlier question. Run `requests` again once that has its reply.
`score` reads SET.N.reply.txt. Where a reply needs repair it writes SET.N.request2.txt, and reads SET.N.reply2.txt if
that is there.
`report` sums up what was scored, and counts tokens with the package bpe-openai.
"""

import argparse
import json
import random
from collections import Counter
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.compiler import milliseconds
from qa_agent.assistant import Assistant
from qa_agent.compiler import compile_plan
from qa_agent.errors import QaError
from qa_agent.evaluation.questions import Line, read_questions
from qa_agent.evaluation.scoring import verdict
from qa_agent.execution import Answer, Status
from qa_agent.execution.cheapest import with_cheapest_links
from qa_agent.files import read_lines
from qa_agent.models import ScriptedModel
from qa_agent.plan import Plan
from qa_agent.planners import Source
from qa_agent.server import Managed

NO_SECOND_REPLY = "decline: No second reply was written."
RUNS = 2
NEGLIGIBLE_MS = 20


def set_name(questions: Path) -> str:
    return questions.name.removesuffix(".gz").removesuffix(".jsonl").removesuffix(".txt")


def write_sample(files: list[Path], folder: Path, size: int, seed: int) -> None:
    lines = [(set_name(file), text.strip()) for file in sorted(files) for text in read_lines(file)]
    drawn = [lines[at] for at in sorted(random.Random(seed).sample(range(len(lines)), size))]
    for name in map(set_name, files):
        own = "".join(f"{text}\n" for source, text in drawn if source == name)
        (folder / f"{name}.jsonl").write_text(own, encoding="utf-8")


def write_requests(assistant: Assistant, questions: Path, folder: Path) -> None:
    for number, line in enumerate(read_questions(questions), 1):
        stem = f"{set_name(questions)}.{number}"
        earlier = _earlier_answers(assistant, line, folder, stem)
        question = (*line.after, line.question)[len(earlier)]
        if len(earlier) < len(line.after):
            stem += f".after{len(earlier) + 1}"
        rules, request = assistant.prompt(question, earlier)
        (folder / "system.txt").write_text(rules["content"], encoding="utf-8")
        (folder / f"{stem}.request.txt").write_text(request["content"], encoding="utf-8")


def _earlier_answers(assistant: Assistant, line: Line, folder: Path, stem: str) -> list[Answer]:
    """The answers to the questions before a follow-up, as far as they have replies."""
    answers: list[Answer] = []
    for turn, question in enumerate(line.after, 1):
        reply = folder / f"{stem}.after{turn}.reply.txt"
        if not reply.exists():
            break
        assistant.model = ScriptedModel([reply.read_text(encoding="utf-8"), NO_SECOND_REPLY])
        answers.append(assistant.ask(question, answers))
    return answers


def score(assistant: Assistant, questions: Path, folder: Path, timed: bool = False) -> None:
    results = []
    for number, line in enumerate(read_questions(questions), 1):
        stem = f"{set_name(questions)}.{number}"
        if (folder / f"{stem}.reply.txt").exists():
            results.append(_replay(assistant, line, folder, stem, timed))
    text = "".join(f"{json.dumps(result, default=str)}\n" for result in results)
    (folder / f"{set_name(questions)}.results.jsonl").write_text(text, encoding="utf-8")


def _replay(assistant: Assistant, line: Line, folder: Path, stem: str, timed: bool) -> dict[str, Any]:
    first, second = folder / f"{stem}.reply.txt", folder / f"{stem}.reply2.txt"
    replies = [first.read_text(encoding="utf-8")]
    replies.append(second.read_text(encoding="utf-8") if second.exists() else NO_SECOND_REPLY)
    earlier = _earlier_answers(assistant, line, folder, stem)
    model = assistant.model = ScriptedModel(replies)
    try:
        answer = assistant.ask(line.question, earlier)
    except QaError as error:
        answer = Answer(line.question, Status.ERROR, str(error))
    if len(model.requests) > 1:
        turns = (f"[{message['role']}]\n{message['content']}\n" for message in model.requests[1].messages[1:])
        (folder / f"{stem}.request2.txt").write_text("\n".join(turns), encoding="utf-8")
    sent = folder / f"{stem}.request.txt"
    has_gold = "answers" in line.fields or "decline" in line.fields
    gold = line.fields.get("cypher")
    result = answer.to_dict() | {
        "id": stem,
        "verdict": verdict(line.fields, answer) if has_gold else f"{answer.status}, with no gold",
        "model_calls": len(model.requests),
        "reply": replies[0].strip(),
        "gold": gold[0] if isinstance(gold, list) else gold,  # A list holds a query for each acceptable table.
        # A reply's mentions mean something else if the request has changed since it was written.
        "is_stale": bool(model.requests) and sent.read_text("utf-8") != model.requests[0].messages[1]["content"],
    }
    if timed and answer.answered and answer.plan and result["gold"]:
        result["ms"], result["gold_ms"] = _server_milliseconds(assistant, answer.plan, result["gold"])
    return result


def _server_milliseconds(assistant: Assistant, plan: Plan, gold: str) -> list[float]:
    """The server's CPU time for the query that runs, and for the gold. Each is the least of a few runs."""
    graph = assistant.graph
    server = Managed.named(assistant.settings.home, graph.name).store().process()
    query = compile_plan(with_cheapest_links(assistant.runner().prepare(plan), graph), seek=True)
    queries = [(query.cypher, query.parameters), (gold, {})]
    runs = [[milliseconds(graph, server, *each) for each in queries] for _ in range(RUNS)]
    return [min(times) for times in zip(*runs, strict=True)]


def report(folder: Path, sets: list[str]) -> None:
    import bpe_openai

    files = [folder / f"{name}.results.jsonl" for name in sets] or sorted(folder.glob("*.results.jsonl"))
    results = [json.loads(line) for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    print(f"{len(results)} questions:", dict(Counter(result["verdict"] for result in results)))
    _list("not right", [result for result in results if result["verdict"] in ("wrong", "declined")])
    _list("second calls", [result for result in results if result["model_calls"] > 1])
    _list("free Cypher", [result for result in results if result["planner"] == Source.MODEL_CYPHER])
    _list("requests that have changed", [result for result in results if result["is_stale"]])
    planned = [
        result for result in results if result["status"] == Status.ANSWERED and result["planner"] == Source.MODEL
    ]
    print("median words in a reading:", median(len(result["reading"].split()) for result in planned))
    encoding = bpe_openai.get_encoding("o200k_base")
    if with_gold := [result for result in results if result["gold"]]:
        for field in ("reply", "gold"):
            print(f"median tokens, {field}:", median(len(encoding.encode(result[field])) for result in with_gold))
    if timed := [result for result in results if "ms" in result]:
        print(f"median query time against gold: {median(result['ms'] / result['gold_ms'] for result in timed):.2f}")
        slow = [
            result for result in timed if result["ms"] > max(2 * result["gold_ms"], result["gold_ms"] + NEGLIGIBLE_MS)
        ]
        _list("over twice as slow", slow)


def _list(title: str, results: list[dict[str, Any]]) -> None:
    print(f"{title}: {len(results)}", *(result["id"] for result in results))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=["sample", "requests", "score", "report"])
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", help="files of questions, or for `report` the names of sets")
    parser.add_argument("--graph", help="a managed graph, already indexed")
    parser.add_argument("--time", action="store_true", help="time each query beside its question's `cypher`")
    parser.add_argument("--size", type=int, default=150, help="how many questions `sample` draws")
    parser.add_argument("--seed", type=int, default=13)
    args = parser.parse_args()
    if args.action == "report":
        report(args.folder, args.names)
        return
    args.folder.mkdir(exist_ok=True)
    if args.action == "sample":
        write_sample(list(map(Path, args.names)), args.folder, args.size, args.seed)
        return
    with Assistant(graph=args.graph) as assistant:
        for questions in map(Path, args.names):
            if args.action == "requests":
                write_requests(assistant, questions, args.folder)
            else:
                score(assistant, questions, args.folder, args.time)


if __name__ == "__main__":
    main()
