"""Asking before anything is written to the user's graph."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from qa_agent.errors import Refused, UsageError
from qa_agent.graph import Graph
from qa_agent.text import printable


def add_confirm_option(parser: ArgumentParser) -> None:
    parser.add_argument("--yes", "-y", action="store_true", help="write without asking first")


def confirm_write(args: Namespace, graph: Graph, names: Iterable[str], node_count: int) -> None:
    confirm(args, graph, f"store {' and '.join(names)} on {node_count:,} nodes, in place of any earlier values,")


def confirm(args: Namespace, graph: Graph, action: str) -> None:
    if args.yes:
        return
    where = graph.name if graph.host in graph.name else f"{graph.name} ({graph.host})"
    if not (sys.stdin and sys.stdin.isatty()):
        raise UsageError(f"This would {action} in {where}. Nothing was changed. Add --yes to go ahead.")
    print(printable(f"This will {action} in {where}. Go ahead? [y/N] "), end="", file=sys.stderr, flush=True)
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise Refused("Nothing was changed.")
