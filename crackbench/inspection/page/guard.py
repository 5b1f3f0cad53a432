"""Keeps other sites' pages, which the same browser shows, away from the server."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

LOOPBACK = "127.0.0.1"
HEADERS = {
    # Vue compiles its templates in the page. Nothing is loaded from elsewhere, or shown in a frame.
    "Content-Security-Policy": (
        "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
        "frame-ancestors 'none'; form-action 'none'; base-uri 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Passes on only the requests that the server's own page makes, or that the user types."""

    def __init__(self, app: ASGIApp, port: int) -> None:
        self._app, self._hosts = app, {f"{host}:{port}" for host in (LOOPBACK, "localhost")}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer a request or a websocket, or refuse it."""

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        if scope["type"] == "lifespan" or self._is_own(scope):
            await self._app(scope, receive, send_marked)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            refusal = PlainTextResponse("Open the address that crackbench printed.", 403)
            await refusal(scope, receive, send_marked)

    def _is_own(self, scope: Scope) -> bool:
        headers = Headers(scope=scope)
        # Another site's name may be made to point at this machine.
        if (host := headers.get("host")) not in self._hosts:
            return False
        if "origin" in headers or scope.get("method") not in ("GET", "HEAD"):
            return headers.get("origin") == f"http://{host}"
        is_link = scope["path"] == "/" and headers.get("sec-fetch-dest") == "document"
        return is_link or headers.get("sec-fetch-site", "none") in ("none", "same-origin")
