"""`spacy-pu train` with no options, on the test splits: python -m benchmarks.ner [SETTING]...

Each model is kept in results/ner. `--stock` trains spaCy's own ner on the same encoder instead.
"""

from typing import Annotated, Any

import typer

import spacy_pu
from benchmarks.ner_settings import RESULTS, SETTINGS, chosen_settings
from benchmarks.ner_stock import train_stock_ner
from benchmarks.processes import run_module
from benchmarks.tables import print_markdown
from spacy_pu.cli import run

app = typer.Typer(add_completion=False)
_HEADER = ["", "P", "R", "F1", "List alone", "With ids", "List with ids", "Minutes", "Peak GB"]


def scores_row(scores: dict[str, Any]) -> list[float | str]:
    listed = scores.get("term_list", {})
    values = [*(scores[f"ents_{key}"] for key in "prf"), listed.get("f")]
    return [
        "" if x is None else 100 * x for x in (*values, scores.get("ids_f"), listed.get("ids_f"))
    ]


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument(help=", ".join(SETTINGS))] = None,
    stock: bool = False,
) -> None:
    rows = []
    for name in chosen_settings(settings):
        files = SETTINGS[name]()
        if stock:
            rows.append([name, *scores_row(spacy_pu.evaluate(train_stock_ner(files), files.test))])
            continue
        sources = (
            [files.train, "--terms", files.terms]
            if files.terms
            else ["--annotations", files.annotations]
        )
        seconds, peak = run_module(
            "spacy_pu", "train", *sources, "-o", RESULTS / name, "--overwrite"
        )
        scores = spacy_pu.evaluate(RESULTS / name, files.test)
        rows.append([name, *scores_row(scores), seconds / 60, peak])
    print_markdown("Test scores", _HEADER[: len(rows[0])], rows)


if __name__ == "__main__":
    run(app)
