"""What every request passes through: limits on its body, security headers, and a log line."""

import asyncio
import logging
import time
import uuid

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from solewatch import logs
from solewatch.config import Settings
from solewatch.errors import Problem
from solewatch.http.problems import problem_response

MAX_BODY_BYTES = 2**20
BODY_LIMIT = "solewatch.body_limit"
"""The key in a request's scope by which a route may raise its limit before it reads."""

_HEADERS = {
    "Cache-Control": "private, no-store",
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Frame-Options": "DENY",
}

log = logging.getLogger("solewatch.requests")


class Gate:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app = app
        self._settings = settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request_id, started, status = uuid.uuid4().hex, time.monotonic(), None
        logs.request_id.set(request_id)
        scope[BODY_LIMIT] = MAX_BODY_BYTES

        async def send_with_headers(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                headers = MutableHeaders(scope=message)
                headers["X-Request-Id"] = request_id
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
                if scope["scheme"] == "https":
                    headers["Strict-Transport-Security"] = "max-age=31536000"
            await send(message)

        try:
            await self._app(scope, self._limited(scope, receive), send_with_headers)
        except Exception as error:
            if status:
                raise
            await problem_response(error)(scope, receive, send_with_headers)
        finally:
            fields = {
                "method": scope["method"],
                # The pattern, since a path or query may hold a name or a token.
                "route": getattr(scope.get("route"), "path", None),
                "status": status,
                "ms": round(1000 * (time.monotonic() - started), 1),
            }
            log.info("request", extra={"fields": fields})

    def _limited(self, scope: Scope, receive: Receive) -> Receive:
        deadline = time.monotonic() + self._settings.upload_timeout_s
        received, complete = 0, False

        async def limited() -> Message:
            nonlocal received, complete
            if complete:
                return await receive()
            patience_s = min(self._settings.upload_idle_s, deadline - time.monotonic())
            try:
                async with asyncio.timeout(patience_s):
                    message = await receive()
            except TimeoutError:
                hang_up = {"Connection": "close"}
                raise Problem("too_slow", "The request arrived too slowly.", 408, hang_up) from None
            received += len(message.get("body", b""))
            complete = not message.get("more_body")
            if received > scope[BODY_LIMIT]:
                limit_mb = scope[BODY_LIMIT] >> 20
                raise Problem("request_too_large", f"The request is over {limit_mb} MB.", 413)
            return message

        return limited
