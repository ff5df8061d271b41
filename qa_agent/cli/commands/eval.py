"""Score questions whose answers are known: right, wrong and declined, by tag.

qa-agent eval questions.jsonl --min-right 95 --max-wrong 0
qa-agent eval qa-agent.yaml --min-right 100      checks that each approved question still gets its approved rows
"""

import json
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from qa_agent import progress
from qa_agent.answers import Answer
from qa_agent.answers.batch import Line, answer_all, read_questions
from qa_agent.answers.scoring import verdict
from qa_agent.assistant import Assistant
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.cli.render import print_table
from qa_agent.errors import QaError, UsageError

VERDICTS = ("right", "wrong", "declined")


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "file", type=Path, help="JSON lines with question and answers, cypher or decline; or definitions"
    )
    parser.add_argument("--min-right", type=float, default=0, metavar="PERCENT", help="fail below this share of right")
    parser.add_argument(
        "--max-wrong", type=float, default=100, metavar="PERCENT", help="fail above this share of wrong"
    )
    parser.add_argument("--show", choices=VERDICTS[1:], action="append", default=[], help="also list those questions")
    parser.add_argument("--format", choices=["table", "json"], default="table", type=str.lower)
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    approved = args.file.suffix.lower() in (".yaml", ".yml")
    settings = replace(settings_from(args), **{"definitions": args.file} if approved else {})
    lines = [] if approved else read_questions(args.file)
    tags: dict[str, list[tuple[str, Answer]]] = defaultdict(list)
    with Assistant(settings) as assistant:
        lines = [_with_rows(line, assistant, args.file) for line in lines] or _approved(assistant, args.file)
        with progress.bar("Asking", len(lines)) as advance:
            for line, answer in zip(lines, answer_all(lines, assistant.ask, assistant.graph.name), strict=True):
                result, listed = verdict(line.fields, answer), line.fields.get("tags") or []
                for tag in {*map(str, listed if isinstance(listed, list) else [listed]), "all"}:
                    tags[tag].append((result, answer))
                advance(1)
    for result, answer in tags["all"]:
        if result in args.show:
            progress.tell(f"{result} {answer.id}: {answer.question}\n  {answer.reading or answer.message}")
    table = {tag: _summary(tags[tag]) for tag in sorted(tags, key=lambda tag: (tag == "all", tag))}
    if args.format == "json":
        print(json.dumps(table))
    else:
        print_table(["tag", *table["all"]], [[tag, *row.values()] for tag, row in table.items()])
    right, wrong = table["all"]["right %"], table["all"]["wrong %"]
    if right < args.min_right or wrong > args.max_wrong:
        raise QaError(
            f"{right:.1f}% right and {wrong:.1f}% wrong misses the level set. --show wrong lists the questions."
        )
    return 0


def _summary(judged: list[tuple[str, Answer]]) -> dict[str, Any]:
    shares = {f"{name} %": 100 * sum(result == name for result, _ in judged) / len(judged) for name in VERDICTS}
    answers = [answer for _, answer in judged]
    return {"questions": len(judged), **shares} | {
        "median ms": round(1000 * median(answer.seconds for answer in answers)),
        "calls": sum(answer.model_calls for answer in answers),
        "tokens": sum(answer.tokens for answer in answers),
    }


def _with_rows(line: Line, assistant: Assistant, path: Path) -> Line:
    known, tables = line.fields, line.fields.get("answers")
    if "decline" in known:
        return line
    if tables is None and isinstance(known.get("cypher"), str):
        answer = assistant.cypher(known["cypher"])
        if answer.answered:
            return replace(line, fields=known | {"answers": [answer.rows]})
    rows = (
        [row for table in tables for row in (table if isinstance(table, list) else [0])]
        if isinstance(tables, list)
        else [0]
    )
    if (
        not tables
        or not all(isinstance(row, list) for row in rows)
        or any(len(set(map(len, one))) > 1 for one in tables)
    ):
        raise UsageError(
            f'{path}, question {line.id}: it needs "answers" (a list of tables of rows), a read-only "cypher", or "decline".'
        )
    return line


def _approved(assistant: Assistant, path: Path) -> list[Line]:
    kept = {name: entry for name, entry in assistant.knowledge.approved.items() if not entry.get("follow_up")}
    if not kept:
        raise UsageError(f"{path} has no approved questions. /keep in the chat adds one.")
    rows = {name: assistant.rerun(name).rows for name in kept}
    return [
        Line(name, entry["question"], (), {"answers": [entry.get("rows", rows[name])]}) for name, entry in kept.items()
    ]
