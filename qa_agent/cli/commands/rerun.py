"""Run kept questions by name, with other names, dates or numbers. No planner or model is used.

qa-agent rerun --list
qa-agent rerun --set "Q3 2026=Q4 2026" -o review.html
"""

from argparse import ArgumentParser, Namespace

from qa_agent.assistant import Assistant
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.cli.render import add_format_option, add_output_option, print_table, show, show_all
from qa_agent.desk.cells import one_line
from qa_agent.desk.export import check_output
from qa_agent.desk.rerunning import kept_questions, rerun_all
from qa_agent.errors import UsageError


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="as given to /keep in the chat (default: all)")
    parser.add_argument("--set", action="append", default=[], metavar="OLD=NEW", help="change it wherever it stands")
    parser.add_argument("--list", action="store_true", help="list the kept questions, and what can change in each")
    add_format_option(parser)
    add_output_option(parser)
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    values = _changes(args.set)
    with Assistant(settings_from(args)) as assistant:
        kept = kept_questions(assistant, args.names)
        if args.list:
            rows = [[name, question.text, [slot.text for slot in question.slots]] for name, question in kept.items()]
            print_table(["name", "question", "can change"], rows)
            return 0
        if args.output:
            check_output(args.output, len(kept))
        elif args.format == "csv" and len(kept) > 1:
            raise UsageError("CSV holds one table. Name one question, or write a workbook with -o FILE.xlsx.")
        answers = list(rerun_all(assistant, args.names, values))
        if args.output:
            show_all(answers, args.output, assistant=assistant)
        else:
            for answer in answers:
                if args.format == "table":
                    print(one_line(f"> {answer.id}: {answer.question}"), flush=True)
                show(answer, args.format)
    return max(answer.exit_status for answer in answers)


def _changes(given: list[str]) -> dict[str, str]:
    values: dict[str, str] = {}
    for text in given:
        old, _, new = (part.strip() for part in text.partition("="))
        if not old or not new:
            raise UsageError(f'--set "{text}" needs the old and the new, as in --set "Q3 2026=Q4 2026".')
        if values.setdefault(old, new) != new:
            raise UsageError(f'"{old}" is set twice. Keep one.')
    return values
