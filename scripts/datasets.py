"""Lay out an NER data set for project.yml: python -m scripts.datasets NAME FOLDER"""

from pathlib import Path
from typing import NamedTuple

import srsly
import typer

import spacy_pu
from scripts.assets import ASSETS, fetch
from spacy_pu.cli import run
from spacy_pu.errors import InputError

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)


class Dataset(NamedTuple):
    """The benchmarks' training files have a gold column, which no reader of a corpus parses."""

    folder: str
    published_priors: dict[str, float]
    train: str = "train.dict.txt"
    test: str = "test.txt"
    terms: str = "terms"


DATASETS = {
    "conll": Dataset("conll2003", {"PER": 0.0315, "LOC": 0.0377, "ORG": 0.0354, "MISC": 0.0155}),
    "bc5cdr": Dataset("bc5cdr", {"Chemical": 0.0503, "Disease": 0.0504}),
    "sample": Dataset("sample", {}, "corpus.txt", "test.jsonl", "terms.csv"),
}


@app.command()
def main(name: str, folder: Path) -> None:
    if name not in DATASETS:
        raise InputError(f"There is no data set {name!r}.", f"Use one of {', '.join(DATASETS)}.")
    data = DATASETS[name]
    fetch(f"{data.folder}/")
    source = ASSETS / data.folder
    spacy_pu.convert_terms(source / data.terms, folder / "terms.csv", overwrite=True)
    for split, file in (("train", data.train), ("test", data.test)):
        (folder / f"{split}.txt").write_bytes((source / file).read_bytes())
    srsly.write_json(folder / "published_priors.json", data.published_priors)
    srsly.write_json(folder / "estimated_priors.json", {})


if __name__ == "__main__":
    run(app)
