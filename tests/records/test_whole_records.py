"""Every field that went in comes out: through a review, a merge and a ranking."""

import csv
import json
import os
import re
import tracemalloc
from pathlib import Path

import pytest
import rispy

import spacy_pu
from spacy_pu import InputError, Review
from spacy_pu.records.export import RankedReference, shared_fields, write_ranking, write_references
from spacy_pu.records.reference import Reference
from spacy_pu.records.references import read_references
from spacy_pu.records.values import as_text
from spacy_pu.scale.shards import LazyList
from tests.records.test_formats import EXPORTS

pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")

CASES = Path(__file__).with_name("cases")
SUFFIXES = ["ris", "csv", "tsv", "xlsx", "jsonl"]
TABLE = "Title,Own id,Site,note,status\nMarsh fever in otters,X-17,=Ely,call Fen Trust,on loan\n"
VALUES = {
    "multiline_notes.ris": [
        *("First line of the note", "second line", "last line"),
        *("https://example.org/a", "https://example.org/a.pdf"),
    ],
    "book_chapter.ris": [
        *("Ferro, Bruno", "Fen Press", "Ely", "978-0-00-000000-2", "4711", "42", "CHAP"),
        "internal-pdf://42/holm.pdf",
    ],
    "refworks_tagged.txt": ["Ask the library.", "Electronic(1)"],
    "table.csv": ["X-17", "=Ely", "call Fen Trust", "on loan"],
}


def exported(output, *inputs):
    """Add the inputs to a project, and export all its records after opening it again."""
    project = output.with_name(f"{output.name}.review")
    with Review(project, encoder=None) as review:
        review.add(inputs)
    with Review(project, encoder=None) as review:
        review.export(output, "all")
    return output


def ranked(output, *inputs):
    spacy_pu.expand(["Voles near reeds"], inputs, output, ranker="bm25")
    return output


def all_values(path):
    records = read_references(path, decisions=False)
    return "\n".join(as_text(value) for record in records for value in record.fields.values())


@pytest.mark.parametrize("through", [exported, ranked])
@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_field_comes_back(write, tmp_path, suffix, through):
    paths = [write(name, TABLE) if name == "table.csv" else CASES / name for name in VALUES]
    text = all_values(through(tmp_path / f"out.{suffix}", *paths))
    assert not [value for values in VALUES.values() for value in values if value not in text]


@pytest.mark.parametrize("between", [None, "csv", "jsonl"])
def test_ris_comes_back_under_its_own_tags(tmp_path, between):
    path = CASES / "book_chapter.ris"
    source = exported(tmp_path / f"between.{between}", path) if between else path
    [entry] = rispy.load(exported(tmp_path / "out.ris", source), encoding="utf-8")
    [original] = rispy.load(path, encoding="utf-8")
    assert {key: entry[key] for key in original} == original


def test_links_to_the_doi_are_kept(write, tmp_path):
    links = ["https://example.org/a", "https://doi.org/10.5555/marsh.1"]
    lines = "".join(f"UR  - {link}\n" for link in links)
    path = write("a.ris", f"TY  - JOUR\nTI  - Voles\nDO  - 10.5555/marsh.1\n{lines}ER  - \n")
    [entry] = rispy.load(exported(tmp_path / "out.ris", path), encoding="utf-8")
    assert entry["urls"] == links


def test_a_tables_own_columns_keep_their_names(write, tmp_path):
    with exported(tmp_path / "out.csv", write("a.csv", TABLE)).open(encoding="utf-8-sig") as file:
        [row] = csv.DictReader(file)
    assert (row["title"], row["Own id"], row["Site"]) == ("Marsh fever in otters", "X-17", "'=Ely")
    assert (row["note"], row["original_note"]) == ("", "call Fen Trust")


@pytest.mark.parametrize("suffix", ["ris", "csv", "jsonl"])
def test_a_merge_keeps_the_fields_of_every_copy(write, tmp_path, suffix):
    contents = dict(EXPORTS)
    contents["a.ris"] = contents["a.ris"].replace("ER  -", "N1  - first note\nER  -")
    contents["b.ris"] = contents["a.ris"].replace("first note", "other note")
    contents["wos.txt"] = contents["wos.txt"].replace("PG 12", "PG 12\nUT WOS:0042\nTC 977")
    # Files with the very same texts would be one source.
    paths = [
        write(name, content.replace("Marsh", "Marsh" + "," * at))
        for at, (name, content) in enumerate(contents.items())
        if name != "embase.csv"
    ]
    output = exported(tmp_path / f"out.{suffix}", *paths)
    [record] = read_references(output)
    assert (record.issue, record.pages, record.pmid) == ("2", "301-312", "1234567")
    text = all_values(output)
    for value in ("first note", "other note", "WOS:0042", "977", "0000-0000"):
        assert value in text
    assert text.count("Herons fell ill.") == 1


@pytest.mark.parametrize("suffix", ["ris", "csv", "jsonl"])
def test_a_merge_keeps_what_a_duplicate_says_otherwise(write, tmp_path, suffix):
    nbib = (
        "PMID- 1234567\nTI  - Marsh fever in herons.\nAB  - Herons fell ill in each winter.\n"
        "FAU - Rueggen, Sabine\nAU  - Ruggen S\nDP  - 2021\nPG  - 301-312\n"
    )
    table = (
        "pmid,title,abstract,year,pages,url,accession number\n"
        "1234567,Marsh Fever in Herons,Reiher erkrankten.,2020,e77,https://example.org/b,L4242"
    )
    output = exported(tmp_path / f"out.{suffix}", write("a.nbib", nbib), write("b.csv", table))
    [record] = read_references(output)
    assert (record.authors, record.year, record.pages) == (("Rueggen, Sabine",), "2021", "301-312")
    text = all_values(output)
    for value in ("Ruggen S", "Reiher erkrankten.", "2020", "e77", "example.org/b", "L4242"):
        assert value in text
    assert text.lower().count("marsh fever in herons") == 1


@pytest.mark.parametrize("suffix", ["ris", "csv", "jsonl"])
@pytest.mark.parametrize("name", EXPORTS)
def test_other_fields_never_change_the_shared_ones(write, tmp_path, name, suffix):
    [before] = read_references(write(name, EXPORTS[name]))
    write_references(tmp_path / f"out.{suffix}", [before])
    [after] = read_references(tmp_path / f"out.{suffix}")
    assert shared_fields(after) == shared_fields(before)


@pytest.mark.skipif("SPACY_PU_DATA" not in os.environ, reason="needs the real exports")
@pytest.mark.parametrize("suffix", ["ris", "csv", "jsonl"])
@pytest.mark.parametrize("name", ["embase.ris", "pubmed.ris", "wos_plaintext.txt", "zotero.ris"])
def test_no_word_of_a_real_export_is_lost(tmp_path, name, suffix):
    path = Path(os.environ["SPACY_PU_DATA"], "exports", name)
    values = re.sub(r"(?m)^(FN .*|VR .*|[A-Z][A-Z0-9]{1,3}\b)", "", path.read_text("utf-8-sig"))
    output = exported(tmp_path / f"out.{suffix}", path).read_text("utf-8")
    before, after = (set(re.findall(r"\w+", text.lower())) for text in (values, output))
    assert not before - after


def test_a_case_report_is_a_journal_article(tmp_path):
    for through in (exported, ranked):
        output = through(tmp_path / f"{through.__name__}.ris", CASES / "case_report_letter.xml")
        assert output.read_text("utf-8").startswith("TY  - JOUR\n")
        assert "Case Reports" in output.read_text("utf-8")


@pytest.mark.parametrize("suffix", ["ris", "csv", "xlsx", "jsonl"])
def test_a_retraction_survives_a_merge_and_an_export(tmp_path, suffix):
    paths = CASES / "retracted_a.ris", CASES / "retracted_b.ris"
    assert [next(read_references(path)).retracted for path in paths] == [False, True]
    [record] = read_references(exported(tmp_path / f"out.{suffix}", *paths))
    assert record.retracted
    assert record.title.startswith("RETRACTED: ")
    assert record.abstract.endswith("Most survived.")


@pytest.mark.parametrize("through", [exported, ranked])
@pytest.mark.parametrize("suffix", ["ris", "csv", "jsonl"])
def test_a_retraction_that_only_a_field_marks(write, tmp_path, suffix, through):
    xml = (CASES / "case_report_letter.xml").read_text("utf-8")
    paths = [
        write(
            "a.nbib", "PMID- 1\nTI  - Reeds\nPT  - Journal Article\nPT  - Retracted Publication\n"
        ),
        write("a.xml", xml.replace("Letter", "Retracted Publication")),
        CASES / "openalex_works.csv",
        write("b.nbib", "PMID- 2\nTI  - Retraction: Paint\nPT  - Retraction of Publication\n"),
        write("b.csv", "title,is_retracted\nRetracted papers are still cited,False"),
    ]
    records = read_references(through(tmp_path / f"out.{suffix}", *paths))
    kept = sorted(record.title for record in records if not record.retracted)
    assert kept == ["Retracted papers are still cited", "Retraction: Paint"]


@pytest.mark.parametrize("suffix", ["ris", "csv"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.ris", "TY  - JOUR\nTI  - Herons\nN1  - ASReview_irrelevant\nER  - \n"),
        ("a.ris", "TY  - JOUR\nTI  - Herons\nKW  - exclude\nER  - \n"),
        ("a.csv", 'title,notes\nHerons,RAYYAN-INCLUSION: {"A"=>"Excluded"}'),
        ("a.csv", "title,asreview_label\nHerons,0"),
    ],
)
def test_an_imported_mark_does_not_overrule_a_later_decision(
    write, tmp_path, name, content, suffix
):
    with Review(None, reviewer="A", encoder=None) as review:
        review.add(write(name, content))
        review.decide(1, "include")
        review.export(tmp_path / f"out.{suffix}")
    assert [record.decision for record in read_references(tmp_path / f"out.{suffix}")] == [True]


def entries(count, fields):
    def entry(at):
        return RankedReference(Reference(f"T{at}", fields=fields(at)), at + 1, 0.5, False, "", None)

    return LazyList(count, entry)


def test_records_with_different_keys_make_a_narrow_table_and_lose_nothing(tmp_path):
    write_ranking(tmp_path / "out.csv", entries(2000, lambda at: {f"key{at}": f"value{at}"}))
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows[0]) < 600
    for at, row in enumerate(rows):
        assert (row | json.loads(row["other_fields"] or "{}"))[f"key{at}"] == f"value{at}"


@pytest.mark.parametrize("suffix", ["csv", "ris", "jsonl"])
def test_a_ranking_is_written_in_bounded_memory(tmp_path, suffix):
    tracemalloc.start()
    try:
        write_ranking(tmp_path / f"out.{suffix}", entries(500, lambda at: {"x": f"{at:20000}."}))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < (tmp_path / f"out.{suffix}").stat().st_size / 5


def test_a_workbook_past_the_row_limit_is_refused_before_a_record_is_read(tmp_path):
    with pytest.raises(InputError, match="holds only 1,048,575 rows"):
        write_ranking(tmp_path / "out.xlsx", entries(1_048_576, lambda at: pytest.fail("read")))
    assert not list(tmp_path.iterdir())
