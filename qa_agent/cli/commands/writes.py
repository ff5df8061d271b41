"""List or undo the `qa_` properties that `embed` and `search --write` stored. Your own properties are never touched.

qa-agent writes list
qa-agent writes undo qa_embedding
"""

import json
import time
from argparse import ArgumentParser, Namespace
from datetime import UTC, datetime
from typing import Any

from qa_agent import progress
from qa_agent.algorithms.writes import Stored, Writer, check_ours
from qa_agent.cli.confirm import add_confirm_option, confirm
from qa_agent.cli.options import add_graph_options, settings_from
from qa_agent.cli.render import add_format_option
from qa_agent.loading.samples import open_graph_or_sample
from qa_agent.morphology import counted
from qa_agent.text import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", nargs="?", choices=("list", "undo"), default="list")
    parser.add_argument("names", nargs="*", metavar="PROPERTY", help="what to undo (default: all)")
    add_format_option(parser, ("table", "json"))
    add_confirm_option(parser)
    add_graph_options(parser)


def run(args: Namespace) -> int:
    check_ours(args.names)
    settings = settings_from(args)
    with open_graph_or_sample(settings) as graph:
        writer = Writer(graph, settings.home)
        stored = [written for written in writer.stored() if not args.names or written.name in args.names]
        if args.action == "undo" and stored:
            confirm(
                args,
                graph,
                "remove " + " and ".join(f"{written.name} from {written.nodes:,} nodes" for written in stored),
            )
            progress.tell(f"Removed from {writer.undo(written.name for written in stored):,} nodes:")
        elif not stored:
            progress.tell(f"Nothing of qa-agent's is stored in {graph.name}.")
    if args.format == "json":
        print(json.dumps({"writes": [_as_dict(written) for written in stored]}))
    else:
        for written in stored:
            print(printable(_as_line(written)))
    return 0


def _as_dict(stored: Stored) -> dict[str, Any]:
    record = stored.record
    return {
        "property": stored.name,
        "nodes": stored.nodes,
        "vector_index": stored.indexed,
        "origin": record and record.origin,
        "written": record and datetime.fromtimestamp(record.time, UTC).isoformat(timespec="seconds"),
        "finished": record and record.finished,
    }


def _as_line(stored: Stored) -> str:
    line = f"{stored.name:<17}{stored.nodes:>10,} nodes{', indexed' if stored.indexed else ''}  "
    if not (record := stored.record):
        return line + "origin unknown: not written from this QA_AGENT_HOME"
    warning = "" if record.finished else "  UNFINISHED: run it again, or undo it"
    return f"{line}{_age(time.time() - record.time)}  {record.origin}{warning}"


def _age(seconds: float) -> str:
    for unit, length in (("day", 86_400), ("hour", 3_600), ("minute", 60)):
        if (count := int(seconds // length)) > 0:
            return f"{counted(count, unit)} ago"
    return "just now"
