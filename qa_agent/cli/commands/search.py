"""Find the nodes that best match some words: by the words, by their meaning, and by distance in the graph.

  qa-agent search prison escape --label Movie

Each result shows its matching passage, and the nearest node that holds each other word. A match that is inferred, not
stored, is marked with ~. Put a phrase in double quotes, which the shell must pass on: '"prison escape"'.
"""

import json
import re
from argparse import ArgumentParser, Namespace
from pathlib import Path

from qa_agent import progress
from qa_agent.algorithms.writes import SEARCH_RANK, SEARCH_SCORE, SEARCH_VECTOR
from qa_agent.assistant import Assistant
from qa_agent.cli.confirm import add_confirm_option, confirm_write
from qa_agent.cli.options import add_graph_options, settings_from
from qa_agent.cli.render import add_format_option
from qa_agent.cli.search_view import show_found
from qa_agent.errors import Refused, UsageError
from qa_agent.files import read_lines
from qa_agent.search import METHODS
from qa_agent.search.results import Found
from qa_agent.search.searcher import BadQuery, Searcher
from qa_agent.text import printable

_DASHED_WORD = re.compile(r"-[^-].|---")


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD")
    add("--file", type=Path, metavar="FILE", help="one search a line, answered in order")
    add("--top", type=int, default=10, metavar="K", help="how many nodes to give (default: 10)")
    add("--label", action="append", default=[], help="give only nodes with this label; may be repeated")
    add("--method", choices=METHODS, default=METHODS[0], type=str.lower, help="default: %(default)s")
    add("--encode", action="store_true", help="encode the meaning of all text now, however much there is")
    add("--directed", action="store_true", help="follow relationships only forwards, from a word to the result")
    add_format_option(parser, ("table", "json"))
    add("--write", action="store_true", help=f"store {SEARCH_RANK} and {SEARCH_SCORE} on the results")
    add("--write-vectors", action="store_true", help=f"store the transformer's {SEARCH_VECTOR} on every node")
    add_confirm_option(parser)
    add_graph_options(parser)
    # Words may stand between the flags. A space in front stops argparse from taking "-horror" for a flag.
    parser.parse_args = lambda argv: parser.parse_intermixed_args(  # type: ignore[method-assign,assignment]
        [f" {word}" if _DASHED_WORD.match(word) else word for word in argv]
    )


def run(args: Namespace) -> int:
    if bool(args.words) == bool(args.file) and (args.words or not (args.write_vectors or args.encode)):
        raise UsageError("Give either words or --file, as in: qa-agent search prison escape")
    if args.write and not args.words:
        raise UsageError("--write stores the results of one search. Give its words in place of --file.")
    queries = [line.strip() for line in read_lines(args.file) if line.strip()] if args.file else []
    with Assistant(settings_from(args)) as assistant:
        searcher = assistant.searcher
        if args.encode:
            searcher.encode()
        if args.write_vectors:
            _confirm(args, searcher, [SEARCH_VECTOR], searcher.arrays().count)
            progress.tell(str(searcher.write_vectors()))
        for query in queries:
            _show_line(args, searcher, query)
        return _search(args, searcher) if args.words else 0


def _search(args: Namespace, searcher: Searcher) -> int:
    names = [SEARCH_RANK, SEARCH_SCORE]
    found = searcher.search(" ".join(args.words).strip(), args.top, args.label, args.method, args.directed)
    _show(args, found)
    if not found.results:
        return Refused.exit_status
    if args.write:
        _confirm(args, searcher, names, len(found.results))
        progress.tell(str(searcher.write(found)))
    return 0


def _confirm(args: Namespace, searcher: Searcher, names: list[str], count: int) -> None:
    confirm_write(args, searcher.graph, names, count)
    searcher.writer.check(searcher.arrays(), names)


def _show_line(args: Namespace, searcher: Searcher, query: str) -> None:
    if args.format == "table":
        print(printable(f"> {query[:200]}"))
    try:
        found = searcher.search(query, args.top, args.label, args.method, args.directed)
    except BadQuery as error:
        found = Found(query, args.method, (), {}, searcher.arrays(), str(error))
    _show(args, found)


def _show(args: Namespace, found: Found) -> None:
    if args.format == "table":
        show_found(found)
        return
    print(json.dumps(found.to_dict()), flush=True)
    if found.message:
        progress.tell(found.message)
