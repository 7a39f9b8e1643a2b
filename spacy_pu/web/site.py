"""A site is a set of pages, which show, and actions, which change something.

Both are plain functions of the request's fields, and run in a worker thread. static/site.js posts
a form to its action, shows the reply's message, and then loads the page's content afresh.
"""

import logging
import secrets
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from jinja2 import Environment, PackageLoader, StrictUndefined
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from spacy_pu.about import __version__
from spacy_pu.errors import InputError, InputWarning, first_line
from spacy_pu.web.fields import Fields

_STATIC = Path(__file__).with_name("static")
_logger = logging.getLogger(__name__)
_warnings: ContextVar[list[str] | None] = ContextVar("warnings", default=None)


@dataclass(frozen=True)
class View:
    """A template to fill in."""

    template: str
    values: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Reply:
    """What an action did, and the page to go to if it is not the current one."""

    message: str = ""
    go: str | None = None


@dataclass(frozen=True)
class Download:
    name: str
    content: bytes
    media_type: str = "application/octet-stream"


Handler = Callable[[Fields], View | Reply | Download]


class Site:
    """`steps` are the navigation's (path, label) pairs. Paths have no slash, so links are relative.

    A page that returns a Reply redirects to its `go`.
    """

    def __init__(self, title: str, steps: Sequence[tuple[str, str]] = ()) -> None:
        self.templates = make_environment()
        self.templates.globals.update(title=title, steps=steps, version=__version__)
        self.templates.globals.update(new_request_id=partial(secrets.token_hex, 12))
        self._routes: list[BaseRoute] = [
            Mount("/static", StaticFiles(directory=_STATIC)),
            Route("/alive", lambda request: Response(status_code=204)),
        ]

    def page(self, path: str, handler: Handler) -> None:
        async def endpoint(request: Request) -> Response:
            fields = Fields(request.query_params)
            return await run_in_threadpool(self._respond, request, handler, fields)

        self._routes.append(Route(f"/{path}", endpoint))

    def action(self, path: str, handler: Handler) -> None:
        async def endpoint(request: Request) -> Response:
            try:
                async with request.form() as form:
                    return await run_in_threadpool(self._respond, request, handler, Fields(form))
            except ClientDisconnect:  # the tab was closed during an upload
                return Response(status_code=400)

        self._routes.append(Route(f"/{path}", endpoint, methods=["POST"]))

    def app(self) -> Starlette:
        def refuse(request: Request, error: Any) -> Response:
            return self._error(request, f"{error.detail.rstrip('.')}.", error.status_code)

        return Starlette(routes=self._routes, exception_handlers={HTTPException: refuse})

    def _respond(self, request: Request, handler: Handler, fields: Fields) -> Response:
        caught: list[str] = []
        _warnings.set(caught)  # each request runs in a copy of the context
        try:
            result = handler(fields)
            if isinstance(result, View):
                return self._render(request, result)
            if isinstance(result, Download):
                headers = {
                    "Content-Disposition": f"attachment; filename*=UTF-8''{quote(result.name)}"
                }
                return Response(result.content, headers=headers, media_type=result.media_type)
            if request.method != "POST":
                return RedirectResponse(result.go or ".", 303)
            notes = [fields.without_scratch(note) for note in dict.fromkeys(caught)]
            return JSONResponse({"message": result.message, "go": result.go, "warnings": notes})
        except InputError as error:
            return self._error(request, fields.without_scratch(str(error)), 400)
        except Exception as error:
            _logger.exception("Unexpected error")
            message = f"Something went wrong ({first_line(error)}). The terminal has the details."
            return self._error(request, message, 500)
        finally:
            fields.close()

    def _render(self, request: Request, view: View, status: int = 200) -> Response:
        _, token, *rest = request.scope["path"].split("/")
        template = self.templates.get_template(view.template)
        page = template.render(view.values, root=f"/{token}/", here="/".join(rest))
        return HTMLResponse(page.encode(errors="replace"), status)

    def _error(self, request: Request, message: str, status: int) -> Response:
        if request.method == "POST" or "application/json" in request.headers.get("accept", ""):
            return JSONResponse({"error": message}, status)
        return self._render(request, View("error.html", {"message": message}), status)


def make_environment() -> Environment:
    """Return a Jinja environment that escapes every value."""
    environment = Environment(
        loader=PackageLoader("spacy_pu.web"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number="{:,}".format, count=count)
    return environment


def count(number: int, noun: str, plural: str = "") -> str:
    """Return, for example, "1 record" or "1,200 records"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


@contextmanager
def warnings_in_replies() -> Iterator[None]:
    """Put each InputWarning that an action raises in its reply.

    `warnings.catch_warnings` around each action would not do, as it is not thread-safe.
    """
    with warnings.catch_warnings():
        show = warnings.showwarning

        def collect(message: Warning | str, category: Any, *details: Any, **more: Any) -> None:
            caught = _warnings.get()
            if caught is not None and issubclass(category, InputWarning):
                caught.append(str(message))
            else:
                show(message, category, *details, **more)

        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = collect
        yield
