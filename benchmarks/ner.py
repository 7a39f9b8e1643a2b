"""`spacy-pu train` with no options, on the test splits: python -m benchmarks.ner [SETTING]...

Each model is kept in results/ner. `--stock` trains spaCy's own ner on the same encoder instead,
`--cmpu` runs configs/cmpu.cfg through `spacy train`, and `--gold` gives the student gold labels.
"""

from pathlib import Path
from typing import Annotated, Any

import spacy
import typer
from spacy.language import Language

import spacy_pu
from benchmarks.ner_settings import RESULTS, SETTINGS, Files, chosen_settings
from benchmarks.ner_stock import train_stock_ner
from benchmarks.paper.splits import distant_docs, gold_docs
from benchmarks.processes import run_module
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.ner.training.loop import CONFIGS
from spacy_pu.pipeline.targets import collect_tokens

app = typer.Typer(add_completion=False)
_HEADER = ["", "P", "R", "F1", "List alone", "With ids", "List with ids", "Minutes", "Peak GB"]


def scores_row(scores: dict[str, Any]) -> list[float | str]:
    listed = scores.get("term_list", {})
    values = [*(scores[f"ents_{key}"] for key in "prf"), listed.get("f")]
    return [
        "" if x is None else 100 * x for x in (*values, scores.get("ids_f"), listed.get("ids_f"))
    ]


def train_default(name: str, files: Files) -> tuple[Path, float, float]:
    """The model, and the seconds and peak gigabytes that it took."""
    sources = (
        [files.train, "--terms", files.terms]
        if files.terms
        else ["--annotations", files.annotations]
    )
    model = RESULTS / name
    return model, *run_module("spacy_pu", "train", *sources, "-o", model, "--overwrite")


def train_cmpu(name: str, files: Files) -> tuple[Path, float, float]:
    folder, partial = RESULTS / f"{name}-cmpu", files.annotations
    if files.terms:
        partial = RESULTS / "data" / f"{name}.spacy"
        spacy_pu.label(files.train, files.terms, partial, overwrite=True)
    cost = run_module(
        "spacy", "train", CONFIGS / "cmpu.cfg", "--paths.train", partial, "-o", folder
    )
    return folder / "model-last", *cost


def train_on_gold(files: Files) -> Language:
    nlp, docs = spacy.blank("en"), gold_docs(files.train)
    for doc in docs:
        doc.set_ents(list(doc.ents))  # the rest becomes O
    tokens = collect_tokens(docs)
    priors = dict(zip(tokens.labels, tokens.matched_shares.tolist(), strict=True))
    nlp.add_pipe("pu_ner", config=spacy_pu.pipe_config() | {"priors": priors})
    spacy_pu.fit(nlp, docs)
    return nlp


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument(help=", ".join(SETTINGS))] = None,
    stock: bool = False,
    cmpu: bool = False,
    gold: bool = False,
) -> None:
    rows = []
    for name in chosen_settings(settings):
        files = SETTINGS[name]()
        if stock or gold:
            nlp = train_on_gold(files) if gold else spacy.blank("en")
            if stock:
                train_stock_ner(nlp, distant_docs(files, nlp=nlp))
            rows.append([name, *scores_row(spacy_pu.evaluate(nlp, files.test))])
            continue
        model, seconds, peak = (train_cmpu if cmpu else train_default)(name, files)
        scores = spacy_pu.evaluate(model, files.test)
        rows.append([name, *scores_row(scores), seconds / 60, peak])
    print_markdown("Test scores", _HEADER[: len(rows[0])], rows)


if __name__ == "__main__":
    run(app)
