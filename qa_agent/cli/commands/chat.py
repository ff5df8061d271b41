"""Ask questions one after another, with follow-ups. /help lists the commands. Lines may also be piped in.

qa-agent chat --graph shop
"""

import sys
from argparse import ArgumentParser, Namespace

from qa_agent.cli.options import add_graph_options, add_model_options, settings_from


def configure(parser: ArgumentParser) -> None:
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    settings = settings_from(args)
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        from qa_agent.cli.chat.terminal import Terminal

        return Terminal(settings).run()
    from qa_agent.cli.chat.piped import run_piped

    return run_piped(settings, sys.stdin)
