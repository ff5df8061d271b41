"""Load a file into a graph on a managed server. A graph of that name is replaced once the new one is whole.

  qa-agent load export.jsonl.gz --graph sales

PATH is a Cypher script, APOC JSON lines, or a folder that holds one of them. Either may be gzipped.
"""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from qa_agent.cli.options import add_home_options, settings_from
from qa_agent.loading.load import load


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("path", type=Path, metavar="PATH")
    parser.add_argument("--graph", required=True, metavar="NAME", help="what to call the graph")
    parser.add_argument("--types", type=Path, metavar="FILE", help="property types (default: types.json beside PATH)")
    add_home_options(parser)


def run(args: Namespace) -> int:
    nodes, relationships = load(args.path, args.graph, settings_from(args), args.types)
    size = f"{_count(nodes, 'node')} and {_count(relationships, 'relationship')}"
    print(f'Loaded {size}. Try: ask --graph {args.graph} "..."')
    return 0


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
