"""The steps from a term list to a package. Each is one call of spacy-pu's Python interface."""

import json
from pathlib import Path
from typing import Literal

import typer

import spacy_pu
from scripts.assets import fetch
from scripts.datasets import dataset_named
from spacy_pu.cli import run
from spacy_pu.cli.printing import print_table
from spacy_pu.cli.training import print_report
from spacy_pu.ner.model_files import REPORT

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
_NEW_NAMES_SHOWN = 20


@app.command()
def assets(dataset: str) -> None:
    fetch(dataset_named(dataset).folder)


@app.command()
def label(dataset: str, output: Path) -> None:
    data = dataset_named(dataset)
    counts = spacy_pu.label(data.train, data.terms, output, plurals=data.plurals, overwrite=True)
    print_table(["Label", "Hits"], sorted(counts.entities.items()))


@app.command()
def train(
    dataset: str, output: Path, priors: Literal["estimated", "published"], gpu_id: int = -1
) -> None:
    data = dataset_named(dataset)
    nlp = spacy_pu.train(
        data.train,
        data.terms,
        output,
        priors=data.published_priors if priors == "published" else None,
        plurals=data.plurals,
        minutes=data.minutes,
        gpu_id=gpu_id,
        overwrite=True,
    )
    print_report(nlp.meta["spacy_pu"])


@app.command()
def evaluate(dataset: str, model: Path, output: Path, gpu_id: int = -1) -> None:
    from spacy_pu.models.devices import use_device
    from spacy_pu.ner.pipelines import load_pipeline

    test = dataset_named(dataset).test
    use_device(gpu_id)
    nlp = load_pipeline(model)
    scores = {"Trained pipeline": spacy_pu.evaluate(nlp, test)}
    with nlp.select_pipes(disable="pu_ner"):
        scores["Term list alone"] = spacy_pu.evaluate(nlp, test)
    output.parent.mkdir(parents=True, exist_ok=True)
    output.write_text(json.dumps(scores["Trained pipeline"], indent=2))
    print_table(
        ["On the test set", "Precision", "Recall", "F1"],
        ([name, *(f"{100 * row[f'ents_{k}']:.2f}" for k in "prf")] for name, row in scores.items()),
    )


@app.command()
def new_names(dataset: str, model: Path) -> None:
    terms = spacy_pu.new_terms(model, dataset_named(dataset).test)[:_NEW_NAMES_SHOWN]
    print_table(["Found, but not in the term list", "Label"], ((t.term, t.label) for t in terms))
    typer.echo(f"\nThe report is {model / REPORT}.")


if __name__ == "__main__":
    run(app)
