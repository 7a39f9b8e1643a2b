"""Long work on a thread, with progress that a page can show."""

import logging
import threading
from collections.abc import Callable

from spacy_pu.errors import InputError
from spacy_pu.progress import watched_by
from spacy_pu.web.app import error_message


class Job:
    """Work that starts at once. `step` and `share` tell its progress, `error` why it failed.

    cancel: an event that stops the work, if it can be stopped.
    result: what the work returned.
    """

    def __init__(
        self, title: str, work: Callable[[], object], cancel: threading.Event | None = None
    ) -> None:
        self.title, self.step, self.share, self.error = title, "Starting", 0.0, ""
        self.cancel = cancel
        self.result: object = None
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        """Whether the work has neither finished nor failed."""
        return self._thread.is_alive()

    def _run(self, work: Callable[[], object]) -> None:
        try:
            with watched_by(self._note):
                self.result = work()
        except Exception as error:
            if not isinstance(error, InputError):
                logging.getLogger(__name__).exception("Unexpected error")
            self.error = error_message(error)

    def _note(self, step: str, share: float) -> None:
        self.step, self.share = step, share
