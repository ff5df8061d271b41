"""Show or stop the managed Neo4j servers. They start when needed, and stop by themselves when idle.

qa-agent server status
qa-agent server stop --graph films
"""

from argparse import ArgumentParser, Namespace

from qa_agent.cli.options import add_home_options
from qa_agent.errors import UsageError
from qa_agent.server import Managed, all_managed, aot_cache
from qa_agent.settings import Settings


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("action", choices=["status", "stop"])
    parser.add_argument("--graph", metavar="NAME", help="only this graph's server")
    add_home_options(parser)


def run(args: Namespace) -> int:
    # Any graph name will do: it keeps half-set NEO4J_* variables from getting in the way.
    home = Settings.load(args.env_file, home=args.home, graph="any").home
    servers = [Managed.named(home, args.graph)] if args.graph else all_managed(home)
    if args.graph and not servers[0].folder.is_dir():
        raise UsageError(f'No graph called "{args.graph}" is loaded. `qa-agent server status` lists them.')
    if not servers:
        print(f"No managed graphs in {home}.")
    for managed in servers:
        if args.action == "stop":
            managed.stop()
        print(f"{managed.name}: {managed.status()}")
    if args.action == "stop":
        aot_cache.stop_building()
    return 0
