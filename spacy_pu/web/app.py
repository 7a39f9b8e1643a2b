"""What both sites share: the FastAPI app that they start from, form fields and responses.

A GET shows a page, and a POST is an action. static/site.js posts a form to its action, shows the
reply's message, and then loads the page's content afresh.
"""

import json
import re
import reprlib
import secrets
import shutil
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, FastAPI, Form, Request, Response, UploadFile
from fastapi.exceptions import RequestValidationError, StarletteHTTPException
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import AfterValidator, Field

from spacy_pu.errors import InputError, InputWarning, first_line
from spacy_pu.io.pages import render

_MAX_NAME_BYTES = 200
_FOLDER_PREFIX = "spacy-pu-page-"

Trimmed = Annotated[str, AfterValidator(lambda text: text.replace("\r\n", "\n").strip())]
Index = Annotated[int, Field(ge=0, lt=2**31)]
FormText = Annotated[Trimmed, Form()]
FormIndex = Annotated[Index, Form()]
RequestId = Annotated[str | None, Form(alias="request")]  # makes a repeated post harmless

_request: ContextVar[Request] = ContextVar("request")  # the threads that serve it inherit it
_temporary_folder = partial(tempfile.TemporaryDirectory, prefix=_FOLDER_PREFIX)


def make_app(title: str, steps: Mapping[str, str]) -> FastAPI:
    """Make an app without pages. `steps` are the navigation's paths, each with its label."""
    app = FastAPI(
        title=title,
        openapi_url=None,  # which turns the documentation pages off too
        # Traces would hold the token and the user's searches.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        dependencies=[Depends(_begin)],
    )
    app.state.steps = steps
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.get("/alive")(lambda: Response(status_code=204))
    for kind in (InputError, RequestValidationError, StarletteHTTPException, Exception):
        app.add_exception_handler(kind, _error_response)
    return app


async def _begin(request: Request) -> None:
    request.state.warnings = []
    _request.set(request)


def page(template: str, /, **values: Any) -> HTMLResponse:
    """Render a page in the site's layout, with whatever dependencies put in `request.state`."""
    request = _request.get()
    _, token, *rest = request.scope["path"].split("/")
    values |= request.scope.get("state", {})
    values |= {"title": request.app.title, "steps": request.app.state.steps}
    values |= {"root": f"/{token}/", "here": "/".join(rest)}
    html = render(template, new_request_id=partial(secrets.token_hex, 12), **values)
    return HTMLResponse(html.encode(errors="replace"))


def reply(message: str = "", go: str | None = None) -> Response:
    """Say what an action did, and which page to go to if it is not the current one."""
    return JSONResponse({"message": message, "go": go, "warnings": _caught_warnings()})


def preview(text: str) -> Response:
    """Say what an action would do. The page stays as it is, with its form filled in."""
    return JSONResponse({"preview": text, "warnings": []})


def download(name: str, write: Callable[[Path], object]) -> Response:
    """Send the file that `write` makes at a temporary path with this name."""
    with _temporary_folder() as folder:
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
        return _without_folders(error.page_message)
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
        _request.set(request)  # an unknown path has run no dependency
        response = page("error.html", message=message)
    if isinstance(error, InputError | RequestValidationError | StarletteHTTPException):
        response.status_code = getattr(error, "status_code", 400)
    else:  # uvicorn goes on to log it, and drops the connection
        response.status_code, response.headers["Connection"] = 500, "close"
    return response


def _caught_warnings() -> list[str]:
    return list(dict.fromkeys(map(_without_folders, _request.get().state.warnings)))


def _without_folders(message: str) -> str:
    """Return a message with uploads called by their names alone, as the user knows them."""
    root = Path(tempfile.gettempdir())
    roots = "|".join(re.escape(str(path)) for path in (root.resolve(), root))
    return re.sub(rf"({roots})[/\\]{_FOLDER_PREFIX}\w+[/\\](\d+[/\\])?", "", message)


@contextmanager
def warnings_in_replies() -> Iterator[None]:
    """Put each InputWarning that an action raises in its reply.

    `warnings.catch_warnings` around each action would not do, as it is not thread-safe.
    """
    with warnings.catch_warnings():
        show = warnings.showwarning

        def collect(message: Warning | str, *details: Any, **more: Any) -> None:
            if (request := _request.get(None)) and isinstance(message, InputWarning):
                request.state.warnings.append(message.page_message)
            else:
                show(message, *details, **more)

        warnings.simplefilter("always", InputWarning)
        warnings.showwarning = collect
        yield


def _save_uploads(files: list[UploadFile] | None = None) -> Iterator[list[Path]]:
    with _temporary_folder() as folder:
        paths = []
        for number, upload in enumerate(files or ()):
            if upload.filename:
                # A folder for each, as two uploads may have one name.
                paths.append(path := Path(folder, str(number), _safe_name(upload.filename)))
                path.parent.mkdir()
                with path.open("wb") as file:
                    shutil.copyfileobj(upload.file, file)
        if not paths:
            raise InputError("No file was chosen.", "Choose one, and try again.")
        yield paths


def _safe_name(name: str) -> str:
    name = re.sub(r'[\0-\x1f<>:"|?*]', "_", re.split(r"[/\\]", name)[-1])
    name = name.encode(errors="replace")[-_MAX_NAME_BYTES:].decode(errors="ignore")
    return name if name.strip(". ") else "upload"


# The field `files`, saved under the files' own names until the action returns.
Uploads = Annotated[list[Path], Depends(_save_uploads, scope="function")]
