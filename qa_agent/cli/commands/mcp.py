"""Serve the graph to an MCP client on standard input and output. The client's model sees the rows that it asks for.

qa-agent mcp --graph shop
"""

from argparse import ArgumentParser, Namespace

from qa_agent.assistant import Assistant
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from


def configure(parser: ArgumentParser) -> None:
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    import mcp  # noqa: F401  (so that a missing extra is reported by its own name)

    from qa_agent.integrations.mcp import build_server

    settings = settings_from(args)
    build_server(lambda: Assistant(settings)).run("stdio")
    return 0
