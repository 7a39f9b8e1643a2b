"""Any language with gold data: python -m benchmarks.languages LANG TRAIN TEST

The term list is a random half of the training file's names. Nothing else of its labels is used.
"""

import random
import tempfile
from collections import Counter
from pathlib import Path

import typer

import spacy_pu
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.ner.formats.annotations import read_labelled

app = typer.Typer(add_completion=False)


@app.command()
def main(lang: str, train: Path, test: Path, minutes: float = 20) -> None:
    mentions = Counter(
        (d.text[s:e], label) for d in read_labelled(train) for s, e, label in d.mentions
    )
    commonest_label = dict(name for name, _ in reversed(mentions.most_common()))
    names = sorted(name for name in commonest_label.items() if len(name[0]) > 1)
    with tempfile.TemporaryDirectory() as folder:
        terms = Path(folder, "terms.csv")
        write_table(terms, ["term", "label"], random.Random(0).sample(names, len(names) // 2))
        nlp = spacy_pu.train(train, terms, lang=lang, minutes=minutes)
    scores = {"Trained": spacy_pu.evaluate(nlp, test)}
    with nlp.select_pipes(disable="pu_ner"):
        scores["Term list alone"] = spacy_pu.evaluate(nlp, test)
    rows = ([name, *(100 * row[f"ents_{key}"] for key in "prf")] for name, row in scores.items())
    print_markdown(f"{lang}, {nlp.meta['spacy_pu']['encoder']}", ["", "P", "R", "F1"], rows)


if __name__ == "__main__":
    run(app)
