"""Picture the schema, or the nodes and links behind an answer. Without -o, Mermaid text is printed.

qa-agent draw -o schema.html
qa-agent draw "Who acted with Hugo Weaving?" -o cast.svg
"""

from argparse import ArgumentParser, Namespace

from qa_agent import progress
from qa_agent.assistant import Assistant
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.cli.render import add_output_option, show
from qa_agent.desk.pictures import FORMATS, mermaid, save_picture
from qa_agent.desk.saving import format_of
from qa_agent.desk.subgraph import answer_picture, schema_picture


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("question", nargs="*", help="the question, in plain English (default: draw the schema)")
    add_output_option(parser, ".html, .svg, .png or .mmd")
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    if args.output:
        format_of(args.output, FORMATS)
    with Assistant(settings_from(args)) as assistant:
        if not args.question:
            picture = schema_picture(assistant.catalog, assistant.graph.name)
        elif (answer := assistant.ask(" ".join(args.question))).answered:
            progress.tell("\n".join(answer.remarks))
            picture = answer_picture(assistant, [answer])
        else:
            show(answer, "table")
            return answer.exit_status
    if args.output:
        progress.tell(save_picture(picture, args.output))
    else:
        print(mermaid(picture), end="")
    return 0
