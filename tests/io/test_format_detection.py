"""A format is told by the file's name or its opening, never by one stray line."""

import pytest

from spacy_pu import InputWarning
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.records.references import read_references
from spacy_pu.terms.read import read_terms

RECORD = "TY  - JOUR\nAB  - Reeds\nER  - \n"


@pytest.mark.parametrize("position", [0, 1, 2])
@pytest.mark.parametrize("stray", ["TY - thank you", "TY  - JOUR", "PMID- 123", "OWN - NLM"])
def test_prose_with_one_tagged_line_is_prose(write, stray, position):
    lines = ["Voles eat reeds.", "Herons eat voles."]
    lines.insert(position, stray)
    path = write("notes/a.txt", "\n".join(lines))
    assert [document.text for document in read_corpus(path)] == lines
    assert [record.abstract.count("eat") for record in read_references(path.parent)] == [2]


@pytest.mark.parametrize(
    "opening",
    [
        "Title",
        "Title, author, year",
        "Records were exported with title, abstract, authors, and journal",
        "We searched these fields:\ntitle, abstract, keywords, journal, and\nothers.",
        "Home | Abstract | Authors | Journal | PDF",
        "# Studies\n| Title | Authors | Year |\n|---|---|---|\n| Voles | Holm | 2020 |",
        "An example:\n```\ntitle,abstract,year\na,b,2020\n```",
        "Title:\tMarsh fever",
        "Title\tMarsh fever\nAbstract\tVoles fell ill.",
        "Abstract\t1\nIntroduction\t2",
        "PT Reports\nBP 120/80",
        "CC  - chest pain\nHX  - diabetes\nER  - seen at noon",
        "RT Marsh fever is back\nID like to know more",
        "SQLite format is used.",
        "<records> are kept.",
    ],
)
def test_prose_that_opens_like_an_export_is_prose(write, opening):
    text = f"{opening}\nHerons, egrets, and otters eat voles."
    path = write("notes/a.txt", text)
    assert [document.text for document in read_corpus(path)] == text.split("\n")
    assert [document.text for document in read_corpus(path.parent)] == [text]
    assert [record.fields for record in read_references(path.parent)] == [{"text": text}]


@pytest.mark.parametrize(
    "content", ["title,year\nVoles,2020", "id\ttitle\n1\tVoles", '"id";"text"\n1;Voles']
)
@pytest.mark.filterwarnings("ignore:.*only the titles")
def test_a_table_may_be_named_as_text(write, content):
    path = write("notes/a.txt", content)
    assert [document.text for document in read_corpus(path)] == ["Voles"]
    assert [record.text for record in read_references(path.parent)] == ["Voles"]


@pytest.mark.parametrize("stray", ["format-version: 1.2", "[Term]\nid: 1", "name, type", '{"a"}'])
def test_a_list_with_a_stray_line_is_a_list(write, stray):
    content = f"aspirin\n{stray}\ntea"
    assert [term.text for term in read_terms(write("X.txt", content))] == content.split("\n")


@pytest.mark.parametrize("header", ["", "format-version: 1.2\n", "! note\nontology: x\n\n"])
def test_obo_is_told_by_its_opening(write, header):
    path = write("X.txt", f"{header}[Term]\nid: X:1\nname: ague\n")
    assert [term[:3] for term in read_terms(path)] == [("ague", "X", "X:1")]


@pytest.mark.parametrize("header", ["1.\n", "Record #1 of 9\nProvider: A Press\nContent: text\n\n"])
def test_an_export_may_open_with_a_vendors_header(write, header):
    with pytest.warns(InputWarning, match="outside any record"):
        assert [one.text for one in read_corpus(write("a.txt", header + RECORD))] == ["Reeds"]


def test_a_cell_may_quote_a_record(write):
    path = write("a.csv", f'title,note\nVoles,"See\n{RECORD}"')
    assert [record.title for record in read_references(path)] == ["Voles"]
