"""Progress bars with the time left. They are silent unless `show_progress` is in force."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress

T = TypeVar("T")
Advance = Callable[[float], None]

LOG_INTERVAL_SECONDS = 30
_console: ContextVar[Console | None] = ContextVar("console", default=None)


@contextmanager
def show_progress() -> Iterator[None]:
    """Report the progress of the spacy-pu calls in this block on standard error."""
    token = _console.set(Console(stderr=True, markup=False, highlight=False, soft_wrap=True))
    try:
        yield
    finally:
        _console.reset(token)


def say(message: str) -> None:
    if console := _console.get():
        console.print(message)


@contextmanager
def task(description: str, total: float) -> Iterator[Advance]:
    console = _console.get()
    if console is None:
        yield lambda amount: None
    elif console.is_terminal:
        with Progress(console=console) as bar:
            task_id = bar.add_task(description, total=total)
            yield lambda amount: bar.advance(task_id, amount)
    else:
        yield _log_lines(console, description, total)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    if total is None:
        items = items if isinstance(items, Sequence) else list(items)
        total = len(items)
    with task(description, total) as advance:
        for item in items:
            yield item
            advance(1)


def _log_lines(console: Console, description: str, total: float) -> Advance:
    """A log file cannot redraw a bar, so it gets an occasional line."""
    started = logged = time.monotonic()
    done = 0.0
    console.print(f"{description}...")

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        now = time.monotonic()
        if done and now - logged >= LOG_INTERVAL_SECONDS:
            logged = now
            left = timedelta(seconds=round((now - started) * max(total - done, 0) / done))
            console.print(f"{description}: {done / total:.0%}, {left} left")

    return advance
