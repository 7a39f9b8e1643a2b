import io
from types import SimpleNamespace

import pytest
from rich.console import Console

from spacy_pu import progress


@pytest.mark.parametrize("terminal", [False, True])
@pytest.mark.parametrize(("steps", "last"), [(1, "0%"), (2, "10%, 0:04:30 left")])
def test_the_estimate_waits_for_a_rate_and_leaves_out_start_up(monkeypatch, terminal, steps, last):
    log, clock = io.StringIO(), SimpleNamespace(now=0)
    console = Console(file=log, force_terminal=terminal, no_color=True, _environ={"TERM": "xterm"})
    monkeypatch.setattr(progress, "Console", lambda **options: console)
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda: clock.now))
    with progress.show_progress(), progress.task("Encoding", 1001) as advance:
        for clock.now, amount in [(60, 1), (90, 100)][:steps]:
            advance(amount)
    assert last in log.getvalue()
    assert ("left" in log.getvalue()) == (steps == 2)
