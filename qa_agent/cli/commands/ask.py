"""Answer a question, or a file of them.

ask "Which genres did Hugo Weaving act in?"
ask "How many movies came out each year?" -o years.png
ask --file questions.txt --format json
ask --file questions.txt -o answers.xlsx
"""

import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from qa_agent.assistant import Assistant
from qa_agent.cli.confirm import add_confirm_option, confirm_write
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.cli.render import add_format_option, add_output_option, show, show_all
from qa_agent.errors import QaError, UsageError
from qa_agent.execution import Answer, Status
from qa_agent.text import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("question", nargs="*", help="the question, in plain English")
    parser.add_argument("--file", type=Path, help="questions as lines, a numbered list, a CSV table or JSON lines")
    parser.add_argument("--show-prompt", action="store_true", help="print what a model would be sent, and send nothing")
    parser.add_argument("--write", action="store_true", help="store the answer's network measure on the nodes")
    add_confirm_option(parser)
    add_format_option(parser)
    add_output_option(parser)
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    if bool(args.question) == bool(args.file):
        raise UsageError('Give a question or --file, such as: ask "Who directed Babe?"')
    if args.file and (args.show_prompt or args.format == "csv"):
        raise UsageError("--file goes with --format json or table, and not with --show-prompt or csv.")
    if args.output and (args.show_prompt or args.format != "table"):
        raise UsageError("The ending of -o FILE gives the format, so leave out --format and --show-prompt.")
    if args.write and (args.file or args.show_prompt):
        raise UsageError("--write goes with one question, and not with --file or --show-prompt.")
    if args.file:
        return _from_file(args)
    _check_output(args, 1)
    question = " ".join(args.question)
    try:
        with Assistant(settings_from(args)) as assistant:
            if args.show_prompt:
                print_messages(assistant.prompt(question))
                return 0
            answer = assistant.ask(question)
            if args.write and answer.answered:
                for written in assistant.write(answer, partial(confirm_write, args, assistant.graph)):
                    print(written, file=sys.stderr)
            if args.output:
                show_all([answer], args.output, assistant=assistant)
    except QaError as error:
        if args.format == "json":
            show(Answer(question, Status.ERROR, str(error), graph=args.graph or ""), "json")
        raise
    if not args.output:
        show(answer, args.format)
    return answer.exit_status


def print_messages(messages: list[dict[str, str]]) -> None:
    print(printable("\n\n".join(f"[{message['role']}]\n{message['content']}" for message in messages)))


def _from_file(args: Namespace) -> int:
    from qa_agent.evaluation.batch import answer_all
    from qa_agent.evaluation.questions import read_questions

    lines = read_questions(args.file)
    _check_output(args, len(lines))
    with Assistant(settings_from(args)) as assistant:
        answers = answer_all(lines, assistant)
        if args.output:
            show_all(list(answers), args.output, assistant=assistant)
            return 0
        for answer in answers:
            if args.format == "table":
                print(f"\n> {printable(answer.question)}", flush=True)
            show(answer, args.format)
    return 0


def _check_output(args: Namespace, count: int) -> None:
    if args.output:
        from qa_agent.desk.export import check_output

        check_output(args.output, count)
        if args.file and args.output.exists() and args.output.samefile(args.file):
            raise UsageError(f"{args.output} holds the questions. Name another file for the answers.")
