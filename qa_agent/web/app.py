"""Puts the server together: the page at /, MCP at /mcp, and the guard in front of both."""

import asyncio
import socket
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from pathlib import Path

import uvicorn
from cachetools import TTLCache
from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from fastapi.telemetry import TelemetryConfig
from mcp.server.transport_security import TransportSecuritySettings
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp

from qa_agent import progress
from qa_agent.errors import QaError, Refused, UsageError, message_in_chat
from qa_agent.integrations.mcp import build_server
from qa_agent.web import routes
from qa_agent.web.graphs import Graphs
from qa_agent.web.guard import Access, Guard
from qa_agent.web.visits import VisitReporter

MOST_VISITS = 500
IDLE_SECONDS = 12 * 3600
THREADS = 64  # Most of them wait, for Neo4j or a model.
# It would record addresses, which can hold the token.
_NO_TELEMETRY: TelemetryConfig = {"tracing": False, "metrics": False, "logs": False, "auto_configure": False}


def build_app(graphs: Graphs, access: Access) -> ASGIApp:
    """The served graph is indexed and the planner loaded before this returns. The caller closes `graphs`."""
    graphs.warm_up()
    mcp = build_server(graphs.open)
    # The guard checks Host and Origin for every route, with the names that the owner allows.
    mcp_app = mcp.streamable_http_app(
        transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False)
    )

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(THREADS))
        with progress.reported_by(VisitReporter()):
            async with mcp.session_manager.run():
                yield
        app.state.visits.clear()  # Their uploads go with them.

    app = FastAPI(lifespan=lifespan, openapi_url=None, telemetry=_NO_TELEMETRY)
    app.state.access, app.state.graphs, app.state.visits = access, graphs, TTLCache(MOST_VISITS, IDLE_SECONDS)
    app.include_router(routes.router)
    app.include_router(routes.in_visit)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.router.routes.extend(mcp_app.routes)
    for kind in (Exception, QaError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _one_line)
    return Guard(app, access)


def listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        cause = (getattr(error, "strerror", None) or str(error)).partition(" (while")[0].rstrip(".")
        raise UsageError(f"Cannot listen on {host}, port {port}: {cause}. Name another --port or --host.") from None


def http_server(app: ASGIApp) -> uvicorn.Server:
    """Requests are not logged, since an address can hold the token."""
    config = uvicorn.Config(
        app, log_config=None, access_log=False, ws="none", server_header=False, timeout_graceful_shutdown=1
    )
    return uvicorn.Server(config)


async def _one_line(_: Request, error: Exception) -> PlainTextResponse:
    if isinstance(error, HTTPException):
        return PlainTextResponse(error.detail, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        problem = error.errors()[0]
        return PlainTextResponse(f"Check the {problem['loc'][-1]}: {problem['msg'].lower()}.", 400)
    if isinstance(error, Refused | UsageError):
        return PlainTextResponse(str(error), 403 if isinstance(error, Refused) else 400)
    return PlainTextResponse(message_in_chat(error), 500)
