"""What context adds to label's time, and count on millions of mentions."""

import json
import tempfile
from itertools import count
from pathlib import Path

from benchmarks.concept_settings import Setting, exams, mesh
from benchmarks.processes import run_module
from benchmarks.speed_matching import abstracts
from benchmarks.tables import print_markdown
from spacy_pu.io.jsonl import write_jsonl

_REPEATS = 3
_NOTE_COPIES = 20
_QUESTIONS = {
    "Concepts": [],
    "Roll-up, as a matrix": ["--roll-up", "C", "--matrix"],
    "By patient": ["--by", "patient"],
    "Pairs": ["--pairs", "Chemical,Disease"],
}


def context() -> None:
    """The whole command, on text that is long enough for start-up to matter little."""
    lines = exams().corpus.read_text(encoding="utf-8").splitlines()
    observations = [json.loads(line)["text"] for line in lines] * _NOTE_COPIES
    notes = ["\n".join(observations[at : at + 20]) for at in range(0, len(observations), 20)]
    cases: dict[str, tuple[Setting, list[str]]] = {
        "MeSH, on abstracts": (mesh(), abstracts()[::3]),
        "HPO, on abstracts": (exams(), abstracts()[::3]),
        "HPO, on examinations": (exams(), notes),
    }
    rows = []
    for name, (setting, texts) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            write_jsonl(corpus := Path(folder, "c.jsonl"), ({"text": text} for text in texts))
            command = ["spacy_pu", "label", corpus, *setting.arguments[1:], "--overwrite"]
            command += ["-o", Path(folder, "out.jsonl")]
            flags = ["--no-context", "--context"] * _REPEATS
            seconds = [run_module(*command, flag)[0] for flag in flags]
        off, on = min(seconds[::2]), min(seconds[1::2])
        words = sum(len(text.split()) for text in texts)
        rows.append([name, f"{words:,}", off, on, f"{on / off - 1:.1%}"])
    print_markdown("label", ["", "Words", "Without context, s", "With, s", "Added"], rows)


def counting() -> None:
    """MeSH's hits in real abstracts, repeated as the notes of ever more patients."""
    setting, rows = mesh(), []
    terms = [item for path in setting.terms for item in ("--terms", path)]
    with tempfile.TemporaryDirectory() as folder:
        corpus, tagged, large = (Path(folder, f"{name}.jsonl") for name in ("c", "tagged", "large"))
        write_jsonl(corpus, ({"text": text} for text in abstracts()))
        run_module("spacy_pu", "label", corpus, *setting.arguments[1:], "-o", tagged)
        for size in (1_000_000, 10_000_000):
            _repeat(tagged, large, size)
            for name, options in _QUESTIONS.items():
                output = "-o", Path(folder, "out.csv"), "--overwrite"
                seconds, peak = run_module("spacy_pu", "count", large, *terms, *options, *output)
                rows.append([f"{size:,}", name, seconds, f"{peak:.2f}"])
    print_markdown("count", ["Mentions", "Question", "Seconds", "Peak GB"], rows)


def _repeat(source: Path, target: Path, mentions: int) -> None:
    numbers = count()
    with target.open("w", encoding="utf-8") as output:
        while mentions > 0:
            with source.open(encoding="utf-8") as lines:
                for line in lines:
                    output.write(f'{{"patient": "P{next(numbers) // 2}", {line[1:]}')
                    if (mentions := mentions - line.count('"sentence_start": ')) <= 0:
                        break
