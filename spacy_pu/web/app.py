"""The FastAPI app that both sites start from, and their responses.

A GET shows a page, and a POST is an action. static/site.js posts a form to its action, shows the
reply's message, and then loads the page's content afresh.
"""

import json
import reprlib
import secrets
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError, StarletteHTTPException
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from spacy_pu.errors import InputError, InputWarning, first_line
from spacy_pu.io.pages import render
from spacy_pu.web.forms import temporary_folder, without_folders

Render = Callable[..., HTMLResponse]  # `page`, given its request and a site's shared values

_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


def make_app(title: str, steps: Mapping[str, str]) -> FastAPI:
    """Make an app without pages. `steps` are the navigation's paths, each with its label."""
    app = FastAPI(
        title=title,
        openapi_url=None,  # which turns the documentation pages off too
        # Traces would hold the token and the user's searches.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        dependencies=[Depends(_collect_warnings)],
    )
    app.state.steps = steps
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.get("/alive")(lambda: Response(status_code=204))
    for kind in (InputError, RequestValidationError, StarletteHTTPException, Exception):
        app.add_exception_handler(kind, _error_response)
    return app


def page(request: Request, template: str, /, **values: Any) -> HTMLResponse:
    """Render a page inside the site's header and navigation."""
    _, token, *rest = request.scope["path"].split("/")
    values |= {"title": request.app.title, "steps": request.app.state.steps}
    values |= {"root": f"/{token}/", "here": "/".join(rest)}
    html = render(template, new_request_id=partial(secrets.token_hex, 12), **values)
    return HTMLResponse(html.encode(errors="replace"))


def reply(message: str = "", go: str | None = None) -> Response:
    """Say what an action did, and which page to go to if it is not the current one."""
    return JSONResponse({"message": message, "go": go, "warnings": _caught_warnings()})


def download(name: str, write: Callable[[Path], object]) -> Response:
    """Send the file that `write` makes at a temporary path with this name."""
    with temporary_folder() as folder:
        write(path := Path(folder, name))
        content = path.read_bytes()
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(name)}",
        "X-Warnings": json.dumps(_caught_warnings()),
    }
    return Response(content, headers=headers, media_type="application/octet-stream")


def error_message(error: Exception) -> str:
    """Return what a page says about an error."""
    if isinstance(error, InputError):
        return without_folders(error.page_message)
    if isinstance(error, StarletteHTTPException):
        return f"{error.detail.rstrip('.')}."
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        if first["type"] == "missing":
            return f"The field “{first['loc'][1]}” is empty. Fill it in, and try again."
        value = reprlib.repr(first["input"])
        return f"The field “{first['loc'][1]}” cannot be {value}. {first['msg']}."
    return f"Something went wrong ({first_line(error)}). The terminal has the details."


async def _error_response(request: Request, error: Exception) -> Response:
    message = error_message(error)
    if request.method == "POST" or "application/json" in request.headers.get("accept", ""):
        response: Response = JSONResponse({"error": message})
    else:
        response = page(request, "error.html", message=message)
    if isinstance(error, InputError | RequestValidationError | StarletteHTTPException):
        response.status_code = getattr(error, "status_code", 400)
    else:  # uvicorn goes on to log it, and drops the connection
        response.status_code, response.headers["Connection"] = 500, "close"
    return response


async def _collect_warnings() -> None:
    _warnings.set([])  # each request has a context of its own, which its threads copy


def _caught_warnings() -> list[str]:
    return list(dict.fromkeys(map(without_folders, _warnings.get() or ())))


@contextmanager
def warnings_in_replies() -> Iterator[None]:
    """Put each InputWarning that an action raises in its reply.

    `warnings.catch_warnings` around each action would not do, as it is not thread-safe.
    """
    with warnings.catch_warnings():
        show = warnings.showwarning

        def collect(message: Warning | str, *details: Any, **more: Any) -> None:
            caught = _warnings.get()
            if caught is not None and isinstance(message, InputWarning):
                caught.append(message.page_message)
            else:
                show(message, *details, **more)

        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = collect
        yield
