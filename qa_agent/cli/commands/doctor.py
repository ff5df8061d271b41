"""Check the connection, the account, the index and the model, and list what is kept on disk.

qa-agent doctor
qa-agent doctor --remove history indexes
qa-agent doctor --graph shop --remove all
"""

import sys
from argparse import ArgumentParser, Namespace

from qa_agent import progress
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.desk.cells import one_line
from qa_agent.doctor.checkup import State, checkup
from qa_agent.doctor.disk import PARTS, Holding, holdings, remove
from qa_agent.errors import Refused, UsageError
from qa_agent.settings import VARIABLES, Settings
from qa_agent.text import printable


def configure(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--remove",
        nargs="+",
        choices=[*PARTS, "all"],
        type=str.lower,
        metavar="PART",
        help=f"delete {', '.join(PARTS)} or all; with --graph or --uri, only that graph's",
    )
    parser.add_argument("--yes", "-y", action="store_true", help="remove without asking first")
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    if args.remove:
        return _remove(args)
    settings, has_fault = settings_from(args), False
    for finding in checkup(settings):
        print(f"{finding.state:<6}{finding.subject:<12} {one_line(finding.text)}", flush=True)
        has_fault = has_fault or finding.state == State.FAULT
    print(printable(f"\nOn disk, in {settings.home}:"))
    print("\n".join(map(_line, holdings(settings))) or "  nothing")
    print("`qa-agent doctor --remove PART` deletes a part, or all.")
    return 1 if has_fault else 0


def _remove(args: Namespace) -> int:
    settings = Settings.load(args.env_file, **{name: getattr(args, name, None) for name in VARIABLES})
    one_graph = bool(args.graph or args.uri)
    chosen = [holding for holding in holdings(settings, one_graph) if {holding.part, "all"} & set(args.remove)]
    if not chosen:
        progress.tell("There is nothing of that kind to remove.")
        return 0
    whose = args.graph or args.uri if one_graph else "every graph"
    progress.tell("\n".join([f"Kept for {whose} in {settings.home}:", *map(_line, chosen)]))
    if not args.yes:
        if not (sys.stdin and sys.stdin.isatty()):
            raise UsageError("Nothing was removed. Add --yes to delete these for good.")
        print("Delete these for good? [y/N] ", end="", file=sys.stderr, flush=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise Refused("Nothing was removed.")
    remove(settings, chosen)
    size = sum(holding.size for holding in chosen)
    print(f"Removed {', '.join(holding.part for holding in chosen)}: {size / 1e6:,.1f} MB.")
    return 0


def _line(holding: Holding) -> str:
    named = {"graphs": ", ".join(path.name for path in holding.paths), "downloads": str(holding.paths[0])}
    which = f" ({named[holding.part]})" if holding.part in named else ""
    return printable(f"  {holding.part:<11}{holding.size / 1e6:>9,.1f} MB  {PARTS[holding.part]}{which}")
