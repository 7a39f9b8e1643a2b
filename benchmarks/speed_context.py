"""What context adds to label's time."""

import tempfile
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.concept_settings import Setting, exams, mesh
from benchmarks.processes import run_module, taking_turns
from benchmarks.speed_matching import abstracts, examinations
from benchmarks.tables import print_markdown
from spacy_pu.io.jsonl import write_jsonl

_NOTE_COPIES = 20


def context() -> None:
    """The whole command, on text that is long enough for start-up to matter little."""
    cases: dict[str, tuple[Setting, list[str]]] = {
        "MeSH, on abstracts": (mesh(), abstracts()[::3]),
        "HPO, on abstracts": (exams(), abstracts()[::3]),
        "HPO, on examinations": (exams(), examinations() * _NOTE_COPIES),
    }
    rows = []
    for name, (setting, texts) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            write_jsonl(corpus := Path(folder, "c.jsonl"), ({"text": text} for text in texts))
            label = partial(_seconds, corpus, *setting.arguments[1:], "-o", Path(folder, "o.jsonl"))
            found = taking_turns({f: partial(label, f) for f in ("--no-context", "--context")})
        off, on = map(median, found.values())
        words = sum(len(text.split()) for text in texts)
        rows.append([name, f"{words:,}", off, on, f"{on / off - 1:.1%}"])
    print_markdown("label", ["", "Words", "Without context, s", "With, s", "Added"], rows)


def _seconds(*arguments: object) -> float:
    return run_module("spacy_pu", "label", *arguments, "--overwrite")[0]
