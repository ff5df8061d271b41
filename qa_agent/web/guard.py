"""What every request passes before any route sees it: its Host, Origin, rate, token and size."""

import ipaddress
import secrets
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LARGEST_REQUEST = 1_000_000  # bytes, for all but an upload
RATE_SECONDS = 10
_HEADERS = {
    # The page runs its own script file and no other, and can fetch nothing from elsewhere.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


@dataclass(frozen=True)
class Access:
    """Who may come in, and how much they may do."""

    token: str = field(repr=False)
    host_names: frozenset[str] = frozenset({"localhost"})
    is_loopback: bool = True
    read_only: bool = False
    largest_upload: int = 100_000_000  # bytes
    most_requests: int = 600  # from one address in RATE_SECONDS


class Guard:
    """ASGI middleware. There is no cookie, so a browser never sends the token unless the page does."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._rate = RateLimitItemPerSecond(access.most_requests, RATE_SECONDS)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        largest = self._access.largest_upload if scope["path"].endswith("/upload") else LARGEST_REQUEST
        app = self._refusal(HTTPConnection(scope), largest) or RequestBodyLimitMiddleware(self._app, largest)
        return await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection, largest: int) -> Response | None:
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        if not self._is_our_host(host):
            return PlainTextResponse("This server does not go by that name. Its owner can add --allow-host NAME.", 421)
        if origin is not None and origin.lower() not in (f"http://{host}", f"https://{host}"):
            return PlainTextResponse("Requests from another site's page are refused.", 403)
        has_token = self._has_token(request)
        # Counted apart, so that strangers cannot use up the share of a colleague behind the same address.
        if not self._limiter.hit(self._rate, request.client.host if request.client else "", str(has_token)):
            message = f"Too many requests. Wait {RATE_SECONDS} seconds, and try again."
            return PlainTextResponse(message, 429, {"Retry-After": str(RATE_SECONDS)})
        if not has_token:
            message = "The token is missing or out of date. Open the whole address that `qa-agent serve` printed."
            return PlainTextResponse(message, 401, {"WWW-Authenticate": "Bearer"})
        if int(request.headers.get("content-length", 0)) > largest:
            return PlainTextResponse(f"That is over the limit of {largest / 1e6:g} MB. Send less at once.", 413)
        return None

    def _is_our_host(self, host: str) -> bool:
        """Another site can point its own name at this machine, but it cannot do that with a numeric address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in self._access.host_names:
                return True
            return ipaddress.ip_address(name).is_loopback or not self._access.is_loopback
        except ValueError:
            return False

    def _has_token(self, request: HTTPConnection) -> bool:
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        given = bearer.strip() if scheme.lower() == "bearer" else request.query_params.get("token", "")
        return secrets.compare_digest(given.encode(), self._access.token.encode())
