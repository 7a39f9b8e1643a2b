import os
from pathlib import Path

import pytest

from spacy_pu import InputError, InputWarning
from spacy_pu.records.references import read_references
from spacy_pu.screening.duplicates import find_duplicates


def texts(path):
    return [(record.title, record.abstract) for record in read_references(path)]


def test_a_windows_csv(write):
    path = write("a.csv", 'Title;Abstract\r\nCafé noise;"Loud; often"\r\n', "cp1252")
    with pytest.warns(InputWarning, match="Not UTF-8.*Café"):
        assert texts(path) == [("Café noise", "Loud; often")]


def test_ris_is_told_by_content_and_a_stray_line_is_reported(write):
    content = (
        "\ufeffTY  - JOUR\nTI  - One\nAB  - Wrapped\nIL - 6 text\nKW  - a\nb\nER  - \nstray\n"
        "TY  - JOUR\nT1  - Two\nN2  - More\nER  -"
    )
    with pytest.warns(InputWarning, match="line 8: Skipped 1 line"):
        one, two = read_references(write("refs.txt", content))
    assert (one.text, two.text) == ("One\nWrapped IL - 6 text", "Two\nMore")
    assert one.fields["KW"] == ["a", "b"]


def test_a_missing_end_tag_loses_no_record(write):
    assert texts(write("a.ris", "TY  - JOUR\nTI  - A\nTY  - JOUR\nTI  - B")) == [
        ("A", ""),
        ("B", ""),
    ]


def test_nbib_continuations_are_not_tags(write):
    content = (
        "PMID- 1\nTI  - T\nAB  - Reeds raised\n      IL - 6 in voles.\nLID - 10.1000/X [doi]\n\n"
        "PMID- 2\nTI  - U\n"
    )
    one, two = read_references(write("a.nbib", content))
    assert (one.abstract, one.doi, two.title) == ("Reeds raised IL - 6 in voles.", "10.1000/x", "U")
    assert "IL" not in one.fields


def test_markup_goes_but_comparisons_stay(write):
    path = write("a.jsonl", '{"Title": "<i>Mus</i> &amp; CO<sub>2</sub>", "abstract": "p<1, n>2"}')
    assert texts(path) == [("Mus & CO2", "p<1, n>2")]


@pytest.mark.parametrize(
    "text",
    [
        "Survival ranked A<B in robins, which took zorbamycin, and C>D in wrens.",
        "With 0.01<P<0.05 the ratio was >2. Uptake was I<U for robin chicks but U>I later.",
        "Growth fell where 1<p and n>30, in the order A<B>C.",
        "It rose with dose&times of R&D.",
    ],
)
def test_text_that_only_looks_like_markup_is_unchanged(write, text):
    path = write("a.csv", f'title,abstract\nDose groups,"{text}"')
    assert texts(path) == [("Dose groups", text)]


def test_markup_with_attributes_or_without_its_end_goes(write):
    abstract = "<jats:p xml:lang='en'>One.</jats:p><P>A<B>c</B>d<BR/><span class=x>in <i>Mus"
    assert texts(write("a.csv", f"abstract\n{abstract}")) == [("", "One. Acd in Mus")]


def test_a_folder_of_texts_and_exports(write, tmp_path):
    write("f/a.txt", "Plain\ntext")
    write("f/b.csv", "title\nListed")
    assert texts(tmp_path / "f") == [("", "Plain text"), ("Listed", "")]


def test_repeated_and_nameless_columns_are_kept(write):
    [record] = read_references(write("a.csv", "title,note,note,,\nT,a,b,c,"))
    assert list(record.fields.values()) == ["T", "a", "b", "c"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,year\n1,2020", "No column is called title"),
        ("a.jsonl", '{"id": 1}', "No field is called title"),
        ("a.pdf", b"%PDF\x00\x01", "no export, but a PDF"),
        ("a.csv", "decision,rank,selected,title\nperhaps,1,true,T", "line 2: 'perhaps' is not"),
    ],
)
def test_errors(write, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_references(write(name, content)))


@pytest.mark.filterwarnings("ignore:.*outside any record")
@pytest.mark.skipif(
    "SPACY_PU_DATA" not in os.environ, reason="the real exports are not ours to ship"
)
def test_real_exports():
    counts = {"cochrane_refman.ris": 3, "pubmed.ris": 50, "zotero.bib": 1000}
    counts |= {"wos_tabbed.txt": 50, "wos_plaintext.txt": 50, "endnote_xml_by_zotero.xml": 1233}
    paths = sorted(Path(os.environ["SPACY_PU_DATA"], "exports").iterdir())
    assert paths
    read = {path.name: list(read_references(path)) for path in paths}
    for name, records in read.items():
        assert len(records) == counts.get(name, 10), name
        assert all(record.title for record in records), name
        assert any(record.abstract for record in records) == (name != "pubmed.csv"), name
        for field in ("authors", "year", "journal", "volume"):
            assert sum(bool(getattr(r, field)) for r in records) >= 0.9 * len(records), name
    # These are one search, exported in several ways.
    for names in (
        ["wos_plaintext.txt", "wos_tabbed.txt"],
        ["embase.csv", "embase.ris", "embase.xlsx", "endnote.ris", "rayyan.ris", "zotero.csv"],
    ):
        groups = find_duplicates([record for name in names for record in read[name]]).groups
        assert [len(group) for group in groups] == [len(names)] * len(read[names[0]])
    marks = [mark.value for record in read["rayyan.ris"] for mark in record.earlier_decisions]
    assert sorted(marks) == sorted(["include", "maybe", "exclude"] * 2)


@pytest.mark.parametrize("opening", ["TY  - JOUR", "PMID- 1"])
def test_tags_that_a_word_processor_has_touched(write, opening):
    path = write("a.txt", f"{opening}\nTI\xa0\xa0-\xa0Reeds\nAB  – Voles\0")
    assert [(r.title, r.abstract) for r in read_references(path)] == [("Reeds", "Voles\0")]
