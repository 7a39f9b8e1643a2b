"""Serve a site on this machine only, at an address that holds a token."""

import os
import secrets
import socket
import sys
import threading
import webbrowser
from contextlib import suppress

import uvicorn
from fastapi import FastAPI
from starlette.routing import Mount, Router

from spacy_pu.errors import InputError
from spacy_pu.web.app import warnings_in_replies
from spacy_pu.web.guard import HOST, Guard

_SHUTDOWN_SECONDS = 3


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
