"""Show the labels, properties and edges that the graph really holds.

qa-agent schema --graph shop
"""

import json
from argparse import ArgumentParser, Namespace

from qa_agent.assistant import Assistant
from qa_agent.catalog.describe import describe_schema
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.cli.render import add_format_option
from qa_agent.text import printable


def configure(parser: ArgumentParser) -> None:
    add_format_option(parser, ("table", "json"))
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    with Assistant(settings_from(args)) as assistant:
        catalog = assistant.catalog
    print(json.dumps(catalog.to_dict()) if args.format == "json" else printable(describe_schema(catalog)))
    return 0
