"""Score questions whose answers are known: right, wrong and declined, by tag.

qa-agent eval questions.jsonl --min-right 95 --max-wrong 0
qa-agent eval qa-agent.yaml      fails unless each approved question still gives its approved rows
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
from qa_agent.evaluation.batch import answer_all, read_questions
from qa_agent.evaluation.verdicts import VERDICTS, Judged, by_tag, judged, judged_again, with_known_rows
from qa_agent.settings import Settings


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, help="JSON lines with question and answers, cypher or decline; or definitions")
    add("--min-right", type=percent, default=0, metavar="PERCENT", help="fail below this share of right")
    add("--max-wrong", type=percent, metavar="PERCENT", help="fail above this share of wrong (0 for definitions)")
    add("--show", choices=VERDICTS[1:], action="append", default=[], help="also list those questions")
    add_format_option(parser, ("table", "json"))
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    approved = args.file.suffix.lower() in (".yaml", ".yml")
    results = (_approved if approved else _questions)(settings_from(args), args.file)
    shown = [*args.show, *["wrong"] * approved]
    for one in results:
        if one.verdict in shown:
            progress.tell(f"{one.verdict} {one.answer.id}: {one.answer.question}\n  {one.why}")
    table = by_tag(results)
    if args.format == "json":
        print(json.dumps(table))
    else:
        print_table(["tag", *table["all"]], [[tag, *map(_rounded, row.values())] for tag, row in table.items()])
    right, wrong = table["all"]["right %"], table["all"]["wrong %"]
    most_wrong = args.max_wrong if args.max_wrong is not None else 0 if approved else 100
    if right < args.min_right or wrong > most_wrong:
        step = "Keep a question again if its new rows are right." if approved else "--show wrong lists the questions."
        raise QaError(f"{right:.1f}% right and {wrong:.1f}% wrong misses the level set. {step}")
    return 0


def percent(text: str) -> float:
    share = float(text.removesuffix("%"))
    if not 0 <= share <= 100:
        raise ArgumentTypeError("give a percentage, from 0 to 100")
    return share


def _rounded(figure: float) -> float:
    return round(figure, 1)


def _questions(settings: Settings, path: Path) -> list[Judged]:
    lines, results = read_questions(path), []
    with Assistant(settings) as assistant:
        lines = [with_known_rows(line, assistant.cypher, f"{path}, question {line.id}") for line in lines]
        assistant.runner()  # A graph that cannot be reached is one failure, not a wrong answer for each line.
        with progress.bar("Asking", len(lines)) as advance:
            for line, answer in zip(lines, answer_all(lines, assistant.ask, assistant.graph.name), strict=True):
                results.append(judged(line, answer))
                advance(1)
    return results


def _approved(settings: Settings, path: Path) -> list[Judged]:
    with Assistant(replace(settings, definitions=path)) as assistant:
        known = assistant.graph_index
        expected = {name: entry.get("expect") for name, entry in known.approved.items()} | dict.fromkeys(known.unfit)
        if not expected:
            raise UsageError(f"{path} has no approved questions for this graph. /keep in the chat adds one.")
        return [judged_again(name, rows, assistant.rerun) for name, rows in expected.items()]
