"""The entry points. Only the chosen command's module is imported, which keeps start-up short."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

from qa_agent import progress
from qa_agent.errors import QaError, explained
from qa_agent.text import printable

COMMANDS = {
    "ask": "answer a question, or a file of them",
    "chat": "ask questions one after another (the default)",
    "export": "print the Cypher for a question",
    "rerun": "run kept questions by name, with other values",
    "cypher": "run your own read-only Cypher",
    "draw": "picture the schema or an answer",
    "load": "load a file into a managed graph",
    "index": "learn the graph's schema, names and vocabulary",
    "schema": "show what the graph holds",
    "bank": "show the one-hop pairs and the vocabulary",
    "eval": "score a file of questions with known answers",
    "search": "find the nodes nearest to some keywords",
    "embed": "store a vector for each node",
    "similar": "list the nodes most like a named one",
    "predict": "guess missing links of a type",
    "writes": "list or undo what search and embed stored",
    "doctor": "check the connection, the model and what is on disk",
    "server": "show or stop the managed Neo4j servers",
    "serve": "serve a page for browsers, and MCP over HTTP",
    "mcp": "serve the graph to an MCP client",
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with progress.reported_by(progress.Reporter()):
            status = _dispatch(list(sys.argv[1:] if argv is None else argv))
        sys.stdout.flush()
        return status
    except QaError as error:
        return _fail(str(error), error.exit_status)
    except KeyboardInterrupt:
        return _fail("Stopped.", 130)
    except BrokenPipeError:
        # The reader has left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        if not (message := explained(error)):
            raise
        return _fail(message, 1)


def _dispatch(argv: list[str]) -> int:
    if not argv or (argv[0].startswith("-") and argv[0] not in ("-h", "--help", "--version")):
        argv = ["chat", *argv]
    if argv[0] not in COMMANDS:
        _overview().parse_args(argv)
    command = importlib.import_module(f"qa_agent.cli.commands.{argv[0]}")
    parser = argparse.ArgumentParser(
        prog=f"qa-agent {argv[0]}", description=command.__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    command.configure(parser)
    return int(command.run(parser.parse_args(argv[1:])))


def _overview() -> argparse.ArgumentParser:
    from importlib.metadata import version

    parser = argparse.ArgumentParser(prog="qa-agent", description="Ask a Neo4j graph questions in plain English.")
    parser.add_argument("--version", action="version", version=f"qa-agent {version('qa-agent')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary)
    return parser


def _fail(message: str, status: int) -> int:
    print(printable(" ".join(message.split())), file=sys.stderr)
    return status
