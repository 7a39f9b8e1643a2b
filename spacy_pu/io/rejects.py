"""Bad records. One ends the reading, unless a job has asked for them to be set aside."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from spacy_pu.errors import InputError

Handler = Callable[[InputError, Any], None]

_handler: ContextVar[Handler | None] = ContextVar("handler", default=None)


@contextmanager
def setting_aside(handler: Handler | None) -> Iterator[None]:
    token = _handler.set(handler)
    try:
        yield
    finally:
        _handler.reset(token)


def reject(error: InputError, record: Any) -> None:
    """If this returns, the reader goes on with the next record."""
    handler = _handler.get()
    if handler is None:
        raise error from None
    handler(error, record)
