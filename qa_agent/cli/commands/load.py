"""Load tables or an exported graph onto a managed server. A graph of that name is replaced once the new one is whole.

  qa-agent load helpdesk.xlsx --graph helpdesk
  qa-agent load export.jsonl.gz --graph sales
  qa-agent load --undo --graph sales

Tables: a CSV, TSV or Parquet file, a folder of them, a workbook, or an SQLite database.
Graphs: a Neo4j dump, neo4j-admin's CSV files, APOC's JSON, a Cypher script, GraphML, or an arrows.app drawing.
"""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from qa_agent.cli.options import add_home_options, settings_from
from qa_agent.errors import UsageError
from qa_agent.files import write_whole
from qa_agent.loading.formats import Format, identify
from qa_agent.loading.load import Size, load, load_tables
from qa_agent.morphology import counted
from qa_agent.server import Managed
from qa_agent.settings import Settings
from qa_agent.text import printable, unused

if TYPE_CHECKING:
    from qa_agent.loading.tables.job import TableJob


class _OnlySaved(Exception):
    """Leaves a load once its mapping is saved, so that nothing is replaced."""


def configure(parser: ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("path", type=Path, nargs="?", metavar="PATH")
    what.add_argument("--undo", action="store_true", help="bring back the graph that the last load replaced")
    parser.add_argument("--graph", required=True, metavar="NAME", help="what to call the graph")
    parser.add_argument("--types", type=Path, metavar="FILE", help="types for JSON (default: types.json beside PATH)")
    tables = parser.add_argument_group("tables")
    tables.add_argument("-y", "--yes", action="store_true", help="accept the proposed mapping")
    which = tables.add_mutually_exclusive_group()
    which.add_argument("--mapping", type=Path, metavar="FILE", help="follow this mapping")
    which.add_argument("--new-mapping", action="store_true", help="propose a mapping, though the graph has kept one")
    tables.add_argument("--save-mapping", type=Path, metavar="FILE", help="write the mapping to edit, and load nothing")
    tables.add_argument("--model", metavar="NAME", help="a model to improve the proposed names (QA_AGENT_MODEL)")
    add_home_options(parser)


def run(args: Namespace) -> int:
    settings = settings_from(args)
    managed = Managed.named(settings.home, args.graph)
    undo = f"qa-agent load --undo --graph {args.graph}"
    if args.undo:
        managed.undo()
        print(f'"{managed.name}" is again the graph that the last load replaced. To swap back: {undo}')
        return 0

    export = identify(args.path.expanduser())
    if export.format is Format.TABLES:
        try:
            size = _load_tables(export.files, args, settings)
        except _OnlySaved:
            _show([f"Wrote {args.save_mapping}. Edit it, and load with --mapping {args.save_mapping}"])
            return 0
    elif args.mapping or args.save_mapping:
        raise UsageError(f"{args.path} holds a graph, and a mapping is only for tables. Leave the option out.")
    else:
        size = load(args.path, args.graph, settings, args.types)

    loaded = f"{counted(size.nodes, 'node')} and {counted(size.relationships, 'relationship')}"
    print(f'Loaded {loaded}. Try: ask --graph {args.graph} "..."')
    if managed.previous():
        print(f'This replaced the earlier graph "{managed.name}". To bring that back: {undo}')
    return 0


def _load_tables(files: list[Path], args: Namespace, settings: Settings) -> Size:
    if args.save_mapping and args.save_mapping.exists():
        raise UsageError(f"{args.save_mapping} exists, and may hold your edits. Name a new file.")
    with load_tables(files, args.graph, settings, args.mapping, args.new_mapping) as job:
        _show(job.report())
        if args.save_mapping:
            write_whole(args.save_mapping, job.mapping.as_yaml())
            raise _OnlySaved
        if job.is_proposal and not args.yes:
            _review(job, args.graph)
    return Size(*job.size)


def _review(job: "TableJob", graph: str) -> None:
    """Return once the user accepts the mapping, as proposed or as edited."""
    draft: Path | None = None
    while (answer := _ask("Load this? [Y]es, [e]dit the mapping first, or [n]o: ")) not in ("", "y", "yes"):
        if answer in ("n", "no"):
            raise UsageError("Nothing was loaded.")
        if answer in ("e", "edit"):
            if draft is None:
                draft = Path(unused(f"{graph}-mapping", {path.stem for path in Path().glob("*.yaml")}) + ".yaml")
                write_whole(draft, job.mapping.as_yaml())
            _edit(job, draft)


def _edit(job: "TableJob", draft: Path) -> None:
    while True:
        _ask(f"Edit {draft}, save it, and press Enter: ")
        try:
            job.follow_file(draft)
        except UsageError as error:
            _show([str(error)])
        else:
            _show(job.report())
            return


def _ask(prompt: str) -> str:
    unanswered = UsageError("Nothing was loaded. Accept this mapping with --yes, or edit it with --save-mapping FILE.")
    if not sys.stdin.isatty():
        raise unanswered
    try:
        return input(prompt).strip().lower()
    except EOFError:
        raise unanswered from None


def _show(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line).replace("\n", " "))
    print(flush=True)
