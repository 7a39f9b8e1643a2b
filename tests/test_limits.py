import gzip
import json
import tracemalloc

import openpyxl
import pytest

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.io import limits, spreadsheets, tables
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.terms.read import read_terms


def test_an_endless_line_is_refused_without_being_read(write):
    path = write("c.txt.gz", gzip.compress(b"fine\n") + 400 * gzip.compress(b"a" * 1_000_000))
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="line 2: This line is over the limit of 50,000,000"):
            list(read_corpus(path))
        assert tracemalloc.get_traced_memory()[1] < 200_000_000
    finally:
        tracemalloc.stop()


def test_documents_and_terms_are_read_up_to_their_limits(write):
    lines = ["a" * (limits.MAX_DOCUMENT_CHARACTERS + extra) for extra in (0, 1)]
    with pytest.raises(InputError, match="line 2: This document is over the limit"):
        list(read_corpus(write("c.txt", "\n".join(lines))))
    lines = ["a" * (limits.MAX_TERM_CHARACTERS + extra) for extra in (0, 1)]
    with pytest.raises(InputError, match="line 2: This term is over the limit"):
        read_terms(write("X.txt", "\n".join(lines)))


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576", "XFD2000"])
def test_a_sparse_sheet_is_refused_before_its_cells_are_allocated(tmp_path, monkeypatch, cell):
    workbook = openpyxl.Workbook()
    workbook.active.append(["term", "label"])
    workbook.active.append(["robin", "BIRD"])
    workbook.create_sheet()["H900"] = "near"
    workbook.worksheets[1][cell].number_format = "0.0"  # a format alone takes no memory
    workbook.save(tmp_path / "t.xlsx")
    assert len(read_terms(tmp_path / "t.xlsx")) == 1
    workbook.worksheets[1][cell] = "far"
    workbook.save(tmp_path / "t.xlsx")
    monkeypatch.setattr(tables, "CalamineWorkbook", None)
    with pytest.raises(InputError, match=f"reaches to {cell}, but is nearly empty"):
        read_terms(tmp_path / "t.xlsx")


@pytest.mark.parametrize("marks", ["=", "_", "(*"])
def test_a_run_of_punctuation_that_would_stall_the_tokenizer_is_refused(write, marks):
    path = write("c.txt", f"{'=' * 1000} {'-' * 8000}\nrobin {marks * 8000}")
    with pytest.raises(InputError, match="line 2: Over 1,000 punctuation marks"):
        list(read_corpus(path))


@pytest.mark.parametrize("opening", ["TY  - JOUR", "PMID- 1"])
def test_an_abstract_past_the_limit_over_many_lines(write, monkeypatch, opening):
    path = write("a.txt", f"{opening}\nAB  - a\n" + "      some more words\n" * 320_000)
    with pytest.raises(InputError, match="line 1: This document is over the limit"):
        list(read_corpus(path))
    monkeypatch.setattr(limits, "MAX_LINE_CHARACTERS", 1000)
    with pytest.raises(InputError, match="line 1: This record is over the limit of 1,000"):
        list(read_corpus(path))


def test_too_many_rows_are_refused_before_a_workbook_is_begun(tmp_path, monkeypatch):
    monkeypatch.setattr(spreadsheets, "Workbook", None)
    rows = iter([["robin"]] * 1_100_000)
    with pytest.raises(InputError, match="t.xlsx: A workbook holds only 1,048,575 rows"):
        spreadsheets.write_table(tmp_path / "t.xlsx", ["term"], rows)
    assert next(rows, None)


def test_a_cell_past_the_limit_is_not_called_a_quoting_error(write):
    lines = 51 * gzip.compress((b"a" * 9999 + b"\n") * 100)
    path = write("c.csv.gz", gzip.compress(b'id,text\n1,"') + lines + gzip.compress(b'"\n'))
    with pytest.raises(InputError, match="line 2: This cell is over the limit of 50,000,000"):
        list(read_corpus(path))


@pytest.mark.parametrize("suffix", [".jsonl", ".spacy"])
def test_deep_json_is_set_aside(write, tmp_path, suffix):
    lines = [f'{{"text": "robin", "m": {"[" * depth}{"]" * depth}}}' for depth in (100, 600)]
    corpus, terms = write("c.jsonl", "\n".join(lines)), write("BIRD.txt", "robin")
    with pytest.warns(InputWarning, match="line 2: This JSON is nested more than 100 levels"):
        counts = spacy_pu.label(corpus, terms, tmp_path / f"out{suffix}")
    assert (counts.documents, counts.set_aside) == (1, 1)


def test_a_huge_integer_is_kept_in_jsonl_and_refused_for_a_docbin(write, tmp_path):
    corpus = write("c.jsonl", json.dumps({"text": "a robin", "id": 10**30 + 1}))
    terms = write("BIRD.txt", "robin")
    spacy_pu.label(corpus, terms, tmp_path / "out.jsonl")
    assert json.loads((tmp_path / "out.jsonl").read_text())["id"] == 10**30 + 1
    with pytest.raises(InputError, match="'a robin' has an integer too large for a .spacy file"):
        spacy_pu.label(corpus, terms, tmp_path / "out.spacy")
    assert not (tmp_path / "out.spacy").exists()
