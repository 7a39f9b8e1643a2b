"""Admit only requests that come from the reviewer's own page.

The token is the first part of every path. A cookie would not do: browsers send the cookies of
127.0.0.1 to every port, so any other local server would see it.
"""

import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # a link to a publisher must not carry the token
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware that checks the token, Host and Origin, and adds security headers."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        suffix = "" if port == 80 else f":{port}"  # browsers leave out the default port
        self._hosts = {HOST + suffix, "localhost" + suffix}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope)
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> str | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        if host not in self._hosts:
            return f"This server answers only as {HOST}. Open the address that spacy-pu printed."
        if headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This request came from another site, and was refused."
        given = scope["path"].removeprefix("/").partition("/")[0]
        if not secrets.compare_digest(given.encode(errors="replace"), self._token.encode()):
            return (
                "This address lacks the right token, which changes each time spacy-pu starts. "
                "Open the address printed in the terminal."
            )
        return None
