"""Print the Cypher for a question. It runs as it stands in Neo4j Browser or cypher-shell, and gives every row.

qa-agent export "Which genres did Hugo Weaving act in?"
qa-agent export "Which films came out in 1999?" --params -o films.cypher
"""

from argparse import ArgumentParser, Namespace

from qa_agent import progress
from qa_agent.assistant import Assistant
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.cli.render import add_output_option, show, show_all
from qa_agent.desk.export import check_output, cypher_text
from qa_agent.text import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("question", nargs="+", help="the question, in plain English")
    parser.add_argument("--params", action="store_true", help="put the names and dates in :param lines, to be edited")
    add_output_option(parser)
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    if args.output:
        check_output(args.output, 1)
    with Assistant(settings_from(args)) as assistant:
        answer = assistant.ask(" ".join(args.question))
    if args.output:
        show_all([answer], args.output, args.params)
    elif answer.answered:
        progress.tell("\n".join(line for line in answer.remarks if line != answer.cut_note))
        print(printable(cypher_text(answer, args.params)))
    else:
        show(answer, "table")
    return answer.exit_status
