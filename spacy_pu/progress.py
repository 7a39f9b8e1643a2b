"""Progress bars with the time left. They are silent unless `show_progress` is in force."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, Progress

T = TypeVar("T")
Advance = Callable[[float], None]
Watcher = Callable[[str, float], None]

LOG_INTERVAL_SECONDS = 30
_BAR_INTERVAL_SECONDS = 5
_console: ContextVar[Console | None] = ContextVar("console", default=None)
_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    """Tell `watcher` of each step in this block, and of the share of it that is done."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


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
    """Show a step's progress: a bar on a terminal, and an occasional line in a log."""
    console = _console.get()
    if watcher := _watcher.get():
        timer = _Timer(total, LOG_INTERVAL_SECONDS)

        def tell(amount: float) -> None:
            timer.advance(amount)
            watcher(description, timer.done / (total or 1))

        tell(0)
        yield tell
    elif console is None:
        yield lambda amount: None
    elif console.is_terminal:
        columns = description, BarColumn(), "{task.percentage:.0f}%{task.fields[left]}"
        with Progress(*columns, console=console) as bar:
            task_id = bar.add_task(description, total=total, left="")
            timer = _Timer(total, _BAR_INTERVAL_SECONDS)

            def advance(amount: float) -> None:
                timer.advance(amount)
                bar.update(task_id, advance=amount, left=timer.left)

            yield advance
    else:
        console.print(f"{description}...")
        timer = _Timer(total, LOG_INTERVAL_SECONDS)

        def log(amount: float) -> None:
            if timer.advance(amount):
                console.print(f"{description}: {timer.done / total:.0%}{timer.left}")

        yield log


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    if total is None:
        items = items if isinstance(items, Sequence) else list(items)
        total = len(items)
    with task(description, total) as advance:
        for item in items:
            yield item
            advance(1)


class _Timer:
    """Estimates the time left from the rate since the first interval, which includes start-up."""

    def __init__(self, total: float, interval: float) -> None:
        self.done, self.left = 0.0, ""
        self._total, self._interval, self._updated = total, interval, time.monotonic()
        self._baseline: tuple[float, float] | None = None

    def advance(self, amount: float) -> bool:
        """Count finished work, and return whether an interval has ended."""
        self.done += amount
        now = time.monotonic()
        if not self.done or now - self._updated < self._interval:
            return False
        self._updated = now
        started, done_before = self._baseline = self._baseline or (now, self.done)
        if self.done > done_before:
            seconds = (now - started) * (self._total - self.done) / (self.done - done_before)
            self.left = f", {timedelta(seconds=round(max(seconds, 0)))} left" if seconds else ""
        return True
