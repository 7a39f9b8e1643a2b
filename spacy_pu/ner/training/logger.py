"""What `spacy train` prints while it trains without gold labels."""

import sys
from collections.abc import Callable
from typing import IO, Any

from spacy.language import Language
from spacy.util import registry

_SCORES = {"Dev P": "ents_p", "Dev R": "ents_r", "Dev F": "ents_f"}
_COLUMN_WIDTH = 11


@registry.loggers("spacy_pu.LossLogger.v1")
def create_loss_logger() -> Callable[..., tuple[Callable, Callable]]:
    """A logger that shows the mean loss of each stretch of steps, and scores if there is a dev set.

    spaCy's own shows a score of 0.00 where there is nothing to score, and a sum of losses that
    leaps after the first row.
    """
    return _start


def _start(
    nlp: Language, stdout: IO[str] = sys.stdout, stderr: IO[str] = sys.stderr
) -> tuple[Callable[[dict[str, Any] | None], None], Callable[[], None]]:
    steps_logged = 0

    def write(cells: Any) -> None:
        print(*(f"{cell:>{_COLUMN_WIDTH}}" for cell in cells), file=stdout, flush=True)

    def log_step(info: dict[str, Any] | None) -> None:
        nonlocal steps_logged
        if info is None:
            return
        loss = sum(info["losses"].values()) / (info["step"] + 1 - steps_logged)
        row = {"Step": info["step"], "Words read": f"{info['words']:,}"}
        row |= {"Seconds": info["seconds"], "Mean loss": f"{loss:.4f}"}
        for header, key in _SCORES.items():
            if (score := info["other_scores"].get(key)) is not None:
                row[header] = f"{100 * score:.2f}"
        if not steps_logged:
            if row.keys().isdisjoint(_SCORES):
                print("There is no dev set to score, so this shows the loss.", file=stdout)
            write(row)
        write(row.values())
        steps_logged = info["step"] + 1

    return log_step, lambda: None
