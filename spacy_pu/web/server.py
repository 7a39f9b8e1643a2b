"""Serving a site on this machine only, and only to its own page.

The token is the first part of every path. A cookie would not do: browsers send the cookies of
127.0.0.1 to every port, so any other local server would see it.
"""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.routing import Mount, Router
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from spacy_pu.errors import InputError
from spacy_pu.web.app import warnings_in_replies

HOST = "127.0.0.1"
_SHUTDOWN_SECONDS = 3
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


class Server:
    """Holds a port from the moment it is made, so that a taken one is reported before any work.

    Port 0 takes any free port. Use it as a context manager, which gives the port back.
    """

    def __init__(self, port: int = 0) -> None:
        try:
            self._socket = socket.create_server((HOST, port))
        except OSError as error:
            cause = f"Port {port} cannot be used ({os.strerror(error.errno or 0)})."
            raise InputError(cause, "Choose another --port, or leave it out.") from None
        # Without this, each reply waits 40 ms between its headers and its body.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.port: int = self._socket.getsockname()[1]
        self._token = secrets.token_hex(16)
        self.address = f"http://{HOST}:{self.port}/{self._token}/"
        self._uvicorn: uvicorn.Server | None = None

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *details: object) -> None:
        self._socket.close()

    def run(self, site: FastAPI, *, open_browser: bool = False) -> None:
        """Serve until Ctrl-C or `stop`."""
        app = Guard(Router([Mount(f"/{self._token}", site)]), self._token, self.port)
        config = uvicorn.Config(
            app,
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)
        if open_browser:  # in a thread, because some browsers do not return until they are closed
            threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()
        # A request waits this long for a background thread each time that it has touched the disk.
        sys.setswitchinterval(min(sys.getswitchinterval(), 0.001))
        with suppress(KeyboardInterrupt), warnings_in_replies():
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        """Make `run` return. Call it from another thread."""
        if self._uvicorn:
            self._uvicorn.should_exit = True
