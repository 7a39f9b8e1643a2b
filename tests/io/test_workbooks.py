"""No row of a workbook, and no part of a long cell, is passed over."""

import openpyxl
import pytest

import spacy_pu
from spacy_pu import InputError
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.terms.formats.columns import TermColumns
from spacy_pu.terms.formats.headers import table_for_columns
from spacy_pu.terms.read import read_terms

PUBMED = [["Title", "Abstract"], ["Owls", "They hoot."], ["Wrens", "They trill."]]
SCOPUS = [["Year", "Title", "Abstract"], ["2020", "Rooks", "They caw."]]


def workbook(folder, hidden=(), **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
    book.active = len(sheets) - 1 if hidden == [next(iter(sheets))] else 0
    book.save(folder / "book.xlsx")
    return folder / "book.xlsx"


def titles(path):
    return [document.text.partition("\n")[0] for document in read_corpus(path)]


def test_a_second_sheet_of_records_is_refused_and_nothing_is_added(tmp_path):
    path = workbook(tmp_path, PubMed=PUBMED, Scopus=SCOPUS)
    with spacy_pu.Review(None, encoder=None) as review:
        with pytest.raises(InputError, match="'Scopus' has rows that the sheet 'PubMed' lacks"):
            review.add(path)
        assert not review.status().records
    with pytest.raises(InputError, match="hide those"):
        titles(path)


def test_a_second_sheet_of_terms_is_refused_with_or_without_a_header(tmp_path):
    path = workbook(tmp_path, Drugs=[["term"], ["aspirin"]], Diseases=[["term"], ["gout"]])
    with pytest.raises(InputError, match="'Diseases' has rows"):
        read_terms(path)
    path = workbook(tmp_path, Drugs=[["aspirin"]], Diseases=[["gout"]])
    with pytest.raises(InputError, match="'Diseases' has rows"):
        table_for_columns(path, TermColumns())


@pytest.mark.parametrize(
    ("hidden", "expected"), [("Scopus", ["Owls", "Wrens"]), ("PubMed", ["Rooks"])]
)
def test_hiding_a_sheet_chooses_the_other(tmp_path, hidden, expected):
    assert titles(workbook(tmp_path, [hidden], PubMed=PUBMED, Scopus=SCOPUS)) == expected


def test_a_selection_of_the_rows_and_sheets_of_notes_are_no_obstacle(tmp_path):
    chosen = [["Why", "title"], ["Small", "Wrens"]]
    legend = [["Column", "Meaning"], ["Title", "As published"], ["Abstract", "In English"]]
    others = {"Chosen": chosen, "Legend": legend, "Totals": [["Summary"], ["Found", 2]]}
    path = workbook(tmp_path, Notes=[["Searched in May"]], All=PUBMED, **others)
    assert titles(path) == ["Owls", "Wrens"]


def test_text_that_ran_on_in_further_columns_is_read_back_whole(tmp_path):
    texts = ["".join(f"word{n} " for n in range(9000)), "short", "x" * 32_000 + "y"]
    header = ["text", "note", "note (part 2)"]
    write_table(tmp_path / "a.xlsx", header, [[text, "one", "two"] for text in texts])
    documents = list(read_corpus(tmp_path / "a.xlsx"))
    assert [document.text for document in documents] == texts
    assert documents[0].fields == {"note": "one", "note (part 2)": "two"}
