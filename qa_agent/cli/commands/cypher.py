"""Run your own Cypher. Anything but a plain read is refused.

qa-agent cypher "MATCH (m:Movie) RETURN m.title LIMIT 5"
"""

from argparse import ArgumentParser, Namespace

from qa_agent.assistant import Assistant
from qa_agent.cli.options import add_graph_options, settings_from
from qa_agent.cli.render import add_format_option, show


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("query", help="one Cypher statement")
    add_format_option(parser)
    add_graph_options(parser)


def run(args: Namespace) -> int:
    with Assistant(settings_from(args)) as assistant:
        answer = assistant.cypher(args.query)
    show(answer, args.format)
    return answer.exit_status
