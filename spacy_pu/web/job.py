"""Long work on a thread, with progress that a page can show."""

import logging
import threading
from collections.abc import Callable

from spacy_pu.errors import InputError, first_line
from spacy_pu.progress import watched_by


class Job:
    """It starts at once. `step` and `share` tell how far it is, and `error` why it failed."""

    def __init__(self, title: str, work: Callable[[], object]) -> None:
        self.title, self.step, self.share, self.error = title, "Starting", 0.0, ""
        self._thread = threading.Thread(target=self._run, args=[work], daemon=True)
        self._thread.start()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def _run(self, work: Callable[[], object]) -> None:
        try:
            with watched_by(self._note):
                work()
        except InputError as error:
            self.error = str(error)
        except Exception as error:
            logging.getLogger(__name__).exception("Unexpected error")
            self.error = (
                f"Something went wrong ({first_line(error)}). The terminal has the details."
            )

    def _note(self, step: str, share: float) -> None:
        self.step, self.share = step, share
