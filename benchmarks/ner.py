"""Every NER figure in the docs: python -m benchmarks.ner [PART]...

A finished part is kept in results/ner, and is run again only if it is named.
"""

import json
from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

import typer

from benchmarks import ner_runs
from benchmarks.ner_loop import new_terms_loop
from benchmarks.ner_report import report
from benchmarks.ner_settings import RESULTS, SETTINGS, fetch_settings
from benchmarks.ner_sweeps import run_sweeps
from spacy_pu.cli import run
from spacy_pu.errors import InputError

app = typer.Typer(add_completion=False)

_RUNS = dict(zip(("conll", "kb", "bc5cdr", "bc5cdr20"), SETTINGS, strict=True))
PARTS: dict[str, Callable[[], list[dict[str, Any]]]] = {
    "dictionary": ner_runs.dictionary,
    "stock": ner_runs.stock_route,
    "fine-tuned": ner_runs.fine_tuned_with_cmpu,
    **{
        part + suffix: partial(ner_runs.default_recipe, name, true_priors=bool(suffix))
        for suffix in ("", "-true")
        for part, name in _RUNS.items()
    },
    "loop": new_terms_loop,
    "sweeps": run_sweeps,
}


@app.command()
def main(parts: Annotated[list[str] | None, typer.Argument(help=", ".join(PARTS))] = None) -> None:
    if unknown := set(parts or ()) - PARTS.keys():
        raise InputError(f"There is no part {min(unknown)!r}.", f"Use {', '.join(PARTS)}.")
    fetch_settings()
    RESULTS.mkdir(parents=True, exist_ok=True)
    files = {part: RESULTS / f"{part}.json" for part in PARTS}
    for part in parts or [part for part, file in files.items() if not file.exists()]:
        files[part].write_text(json.dumps(PARTS[part]()))
    done = (file for file in files.values() if file.exists())
    report([row for file in done for row in json.loads(file.read_text())], RESULTS)


if __name__ == "__main__":
    run(app)
