"""Turn requests away before they cost anything: foreign, too large, or one too many."""

import asyncio
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BYTES = 100 << 20
MAX_EXPORT_BYTES = 1 << 30
EXPORTS = "/page/lessons", "/page/export"  # These take a whole batch at once.
MAX_IN_FLIGHT = 96
STALLED = 10  # Seconds. An upload that sends nothing for so long gives its place up.
LOCAL_NAMES = ("localhost", "127.0.0.1", "::1")
RESPONSE_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def busy() -> HTTPException:
    return HTTPException(503, "The server is busy. Try again shortly.", {"Retry-After": "1"})


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"The upload is past the limit of {limit >> 20:,} MiB.")


def _host_name(host: str) -> str | None:
    try:
        return urlsplit(f"//{host}").hostname
    except ValueError:
        return None


class Guard:
    """`names` are the hosts that requests may be addressed to. None allows any."""

    def __init__(self, app: ASGIApp, names: tuple[str, ...] | None) -> None:
        self.app, self.names, self.in_flight = app, names, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        limit = MAX_EXPORT_BYTES if scope["path"] in EXPORTS else MAX_BYTES
        received, is_work = 0, scope["method"] == "POST"
        is_complete = is_answered = False

        async def counted() -> Message:
            nonlocal received, is_complete
            try:
                message = await asyncio.wait_for(receive(), None if is_complete else STALLED)
            except TimeoutError:
                raise HTTPException(408, "The upload stalled.", {"Connection": "close"}) from None
            is_complete = not message.get("more_body")
            received += len(message.get("body", b""))
            if received > limit:  # A chunked upload does not declare its length.
                raise _too_large(limit)
            return message

        async def with_headers(message: Message) -> None:
            nonlocal is_answered
            is_answered = True
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(RESPONSE_HEADERS)
            await send(message)

        async def refuse(error: HTTPException) -> None:
            response = JSONResponse({"detail": error.detail}, error.status_code, error.headers)
            await response(scope, receive, with_headers)

        if refusal := self._refusal(Headers(scope=scope), is_work, limit):
            await refuse(refusal)
            return
        self.in_flight += is_work
        try:
            await self.app(scope, counted, with_headers)
        except asyncio.CancelledError:  # By Ctrl-C, which is no cause for a traceback.
            if not is_answered:
                await refuse(HTTPException(503, "The server has stopped."))
        finally:
            self.in_flight -= is_work

    def _refusal(self, headers: Headers, is_work: bool, limit: int) -> HTTPException | None:
        host = headers.get("host", "")
        if self.names is not None and _host_name(host) not in self.names:
            return HTTPException(403, "This server answers only to localhost.")
        origin = headers.get("origin")
        if origin is not None and origin.partition("://")[2].lower() != host.lower():
            return HTTPException(403, "Other sites' pages may not use this server.")
        if int(headers.get("content-length", 0)) > limit:
            return _too_large(limit)
        return busy() if is_work and self.in_flight >= MAX_IN_FLIGHT else None
