"""One round of new terms, with the training text's gold labels answering for the user."""

from collections import Counter

from benchmarks.ner_runs import Row, scored
from benchmarks.ner_settings import RESULTS, SETTINGS
from benchmarks.processes import run_module
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.io.tables import read_workbook
from spacy_pu.ner import model_files
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.terms.formats.tables import names_terms
from spacy_pu.text import folded_units

_NAME = "BC5CDR (20%)"
_REVIEWED = 200


def new_terms_loop() -> list[Row]:
    """The answer is yes if gold has the term under its label. It needs the part bc5cdr20."""
    setting = SETTINGS[_NAME]
    gold = Counter(
        (label, *folded_units(document.text[start:end]))
        for document in read_labelled(setting.file("train"))
        for start, end, label in document.mentions
    )
    table = read_workbook(setting.model() / model_files.NEW_TERMS, names_terms)
    assert table is not None
    rows = [
        [
            "yes" if gold[row["label"], *folded_units(row["term"])] else "no",
            row["term"],
            row["label"],
        ]
        for _, row in list(table.records())[:_REVIEWED]
    ]
    marked, model = RESULTS / "marked.csv", setting.model("-loop")
    write_table(marked, ["decision", "term", "label"], rows)
    arguments = [*setting.training_arguments(), "--terms", marked]
    run_module("spacy_pu", "train", *arguments, "-o", model, "--overwrite")
    accepted = 100 * sum(row[0] == "yes" for row in rows) / len(rows)
    return [scored(model, _NAME, f"After {_REVIEWED} new terms") | {"accepted": accepted}]
