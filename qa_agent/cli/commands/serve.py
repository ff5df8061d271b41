"""Serve a page for browsers, and MCP over HTTP. The first line printed is the address to open, with its token.

  qa-agent serve --graph shop
  qa-agent serve --graph shop --host 0.0.0.0 --read-only

The token is new at each start, unless QA_AGENT_TOKEN holds one.
"""

import asyncio
import ipaddress
import logging
import os
import re
import secrets
import socket
from argparse import ArgumentParser, Namespace
from contextlib import closing, suppress

from qa_agent import progress
from qa_agent.cli.options import add_graph_options, add_model_options, settings_from
from qa_agent.errors import UsageError


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--port", type=int, default=8470, metavar="N", help="default: %(default)s; 0 for any that is free")
    add("--host", default="127.0.0.1", metavar="ADDRESS", help="where to listen (default: this machine alone)")
    add("--allow-host", action="append", default=[], metavar="NAME", help="another name that visitors reach it by")
    add("--read-only", action="store_true", help="let no visitor keep a question, define a word or load tables")
    add_graph_options(parser)
    add_model_options(parser)


def run(args: Namespace) -> int:
    import fastapi  # noqa: F401  (so that a missing extra is reported by its own name)

    from qa_agent.web.app import build_app, http_server, listen
    from qa_agent.web.graphs import Graphs
    from qa_agent.web.guard import Access

    # The driver logs each query that a visitor stops, and uvicorn each request that Ctrl-C cuts short.
    logging.getLogger("neo4j").propagate = False
    logging.getLogger("uvicorn.error").addFilter(_is_a_fault)
    token = _token()
    with listen(args.host, args.port) as listener:
        address, port = listener.getsockname()[:2]
        bound = ipaddress.ip_address(address)
        name = socket.gethostname() if bound.is_unspecified else args.host
        host_names = frozenset(host.lower() for host in ("localhost", name, *args.allow_host))
        access = Access(token, host_names, bound.is_loopback, args.read_only)
        base = f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"
        with closing(Graphs(settings_from(args))) as graphs:
            server = http_server(build_app(graphs, access))
            print(f"{base}/?token={token}", flush=True)
            progress.tell(f"Open that address in a browser. MCP is at {base}/mcp, with the same token. Ctrl-C stops.")
            if not bound.is_loopback:
                progress.tell("Other machines can reach it, and HTTP is not encrypted. Put an HTTPS proxy in front.")
            with suppress(KeyboardInterrupt):
                server.run([listener])
    return 0


def _is_a_fault(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _token() -> str:
    token = os.environ.get("QA_AGENT_TOKEN") or secrets.token_urlsafe(24)
    if not re.fullmatch(r"[A-Za-z0-9_.~-]{16,200}", token):
        raise UsageError("QA_AGENT_TOKEN needs 16 to 200 letters, digits, - or _. Change it, or unset it.")
    return token
