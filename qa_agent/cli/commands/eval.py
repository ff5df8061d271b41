"""Score questions whose answers are known: right, wrong and declined, by tag.

qa-agent eval questions.jsonl --min-right 95 --max-wrong 0
qa-agent eval qa-agent.yaml      fails unless each kept question still gives the rows that it gave
"""

import json
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import replace
from pathlib import Path

from qa_agent import progress
from qa_agent.assistant import Assistant
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.cli.render import add_format_option, print_table
from qa_agent.errors import QaError, UsageError
from qa_agent.evaluation.batch import answer_all
from qa_agent.evaluation.questions import read_questions
from qa_agent.evaluation.scoring import Judged, Verdict, by_tag, judge, judge_kept, with_known_rows
from qa_agent.settings import Settings


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="JSON lines with question and answers, cypher or decline; or definitions")
    add("--min-right", type=percent, default=0, metavar="PERCENT", help="fail below this share of right")
    add("--max-wrong", type=percent, metavar="PERCENT", help="fail above this share of wrong (0 for definitions)")
    add("--show", choices=("wrong", "declined"), action="append", default=[], help="also list those questions")
    add_format_option(parser, ("table", "json"))
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    if args.file.suffix.lower() in (".yaml", ".yml"):
        results = _judge_kept_questions(settings_from(args), args.file)
        listed, most_wrong, advice = [*args.show, Verdict.WRONG], 0, "Keep a question again if its new rows are right."
    else:
        results = _judge_questions(settings_from(args), args.file)
        listed, most_wrong, advice = args.show, 100, "--show wrong lists the questions."
    if args.max_wrong is not None:
        most_wrong = args.max_wrong
    for result in results:
        if result.verdict in listed:
            progress.tell(f"{result.verdict} {result.answer.id}: {result.answer.question}\n  {result.why}")
    table = by_tag(results)
    if args.format == "json":
        print(json.dumps(table))
    else:
        rows = [[tag, *(round(figure, 1) for figure in figures.values())] for tag, figures in table.items()]
        print_table(["tag", *table["all"]], rows)
    right, wrong = table["all"]["right %"], table["all"]["wrong %"]
    if right < args.min_right or wrong > most_wrong:
        raise QaError(f"{right:.1f}% right and {wrong:.1f}% wrong misses the level set. {advice}")
    return 0


def percent(text: str) -> float:
    share = float(text.removesuffix("%"))
    if not 0 <= share <= 100:
        raise ArgumentTypeError("give a percentage, from 0 to 100")
    return share


def _judge_questions(settings: Settings, path: Path) -> list[Judged]:
    lines, results = read_questions(path), []
    with Assistant(settings) as assistant:
        lines = [with_known_rows(line, assistant, f"{path}, question {line.id}") for line in lines]
        assistant.runner()  # Indexing has its own bars, which cannot be shown inside this one.
        with progress.bar("Asking", len(lines)) as advance:
            for line, answer in zip(lines, answer_all(lines, assistant), strict=True):
                results.append(judge(line, answer))
                advance(1)
    return results


def _judge_kept_questions(settings: Settings, path: Path) -> list[Judged]:
    with Assistant(replace(settings, definitions=path)) as assistant:
        graph_index = assistant.graph_index
        expected = {name: entry.get("expect") for name, entry in graph_index.approved.items()}
        expected |= dict.fromkeys(graph_index.unfit)
        if not expected:
            raise UsageError(f"{path} has no kept questions for this graph. /keep in the chat adds one.")
        return [judge_kept(name, rows, assistant) for name, rows in expected.items()]
