"""Exports as databases and other tools write them, and files that are no exports."""

import io
import json
import os
import warnings
import zipfile
from pathlib import Path

import pytest

import spacy_pu
from spacy_pu import InputError, InputWarning, Review
from spacy_pu.records.reference import EarlierDecision
from spacy_pu.records.references import read_references
from tests.records.test_formats import EXPORTS

CASES = Path(__file__).with_name("cases")
VOLES, HERONS, PAINT = "Marsh fever in voles", "Marsh fever in herons", "Paint on steel bridges"
EGRETS = "Reed rash in egrets"
IN_REEDS = "Marsh fever in the voles of northern reed beds"


def read(name, **columns):
    return list(read_references(CASES / name, columns))


def citation(record):
    parts = record.title, "; ".join(record.authors), record.journal, record.year, record.volume
    return "|".join([*parts, record.issue, record.pages, record.pmid])


@pytest.mark.parametrize(
    ("name", "citations"),
    [
        (
            "tagged.enw",
            [
                f"{VOLES}|Holm, Anja|Fen Studies|2021||||",
                f"{PAINT}|Ferro, Bruno|Coatings Notes|2020||||",
            ],
        ),
        (
            "ovid_medlars.ris",
            [
                f"{VOLES}.|Holm A|Fen Studies|2021|12|1|101-9|90000001",
                f"{PAINT}.|Ferro B|Coatings Notes|2020|3|2|5-9|90000002",
            ],
        ),
        (
            "refworks_tagged.txt",
            [f"{VOLES}|Holm,Anja|Fen Studies|2021|12|1|101-109|", f"{PAINT}|Ferro,Bruno||2020||||"],
        ),
        (
            "openalex_works.csv",
            [f"{IN_REEDS}|Anja Holm; Bruno Ferro|Fen Studies|2021|12|1|101-109|90000001"],
        ),
        ("embase_source.csv", [f"{HERONS}|Reed A.; Vole C.|Marsh Research|2014|3|2|152-160|"]),
        ("nokey.bib", [f"{HERONS}|||||||", f"{EGRETS}|||||||"]),
        ("scopus_comma_key.bib", [f"{HERONS}|Marsh Trust, T.||2019||||", f"{EGRETS}|||2020||||"]),
    ],
)
@pytest.mark.filterwarnings("error")
def test_each_record_has_its_citation(name, citations):
    assert list(map(citation, read(name))) == citations


def test_abstracts_are_whole():
    assert read("nokey.bib")[0].abstract == (
        "Costs fell from $40 to $25 (5% of the total), at p < 0.05 and 3 ± 1 µg, in Müritz; "
        "CO2 & the heron's nest."
    )
    assert read("less_than.csv")[0].abstract in (CASES / "less_than.csv").read_text("utf-8")
    for name in ("tagged.enw", "refworks_tagged.txt"):
        assert read(name)[0].abstract == "Voles had marsh fever, mostly in winter."


def test_bibtex_abbreviations_mathematics_and_tildes(write):
    content = '@string{fs = "Fen Studies"}\n@article{a b,c,\n journal = fs,\n title = {%s}}'
    [record] = read_references(write("a.txt", content % r"TNF-$\alpha$ in ~5 voles"))
    assert (record.title, record.journal) == ("TNF-α in ~5 voles", "Fen Studies")
    assert record.fields["citation key"] == "a b,c"


def test_tags_after_the_end_tag_belong_to_the_record_above():
    with pytest.warns(InputWarning, match="Skipped 3 line"):
        records = read("ovid_after_er.ris")
    found = [(record.title, record.fields["NL"]) for record in records]
    assert found == [(HERONS, "J Marsh Res"), (EGRETS, "Reed Stud")]


@pytest.mark.parametrize("name", ["tagged.enw", "exports_folder/savedrecs.txt"])
def test_no_break_spaces_change_nothing(write, name):
    content = (CASES / name).read_text("utf-8").replace(" ", "\xa0")
    found = [record.text for record in read_references(write("a.txt", content))]
    assert found == [record.text for record in read(name)]


def test_decisions_as_people_type_them(write):
    path = write("a.csv", "title,decision\nA,Exclude.\nB,ｉｎｃｌｕｄｅ")
    assert [record.decision for record in read_references(path)] == [False, True]


def test_a_total_is_no_record():
    with pytest.warns(InputWarning, match="line 5: Skipped 1 row"):
        assert [record.year for record in read("total_row.csv")] == ["2019", "2020", "2021"]


@pytest.mark.parametrize("opening", ["", "Here are the records:\n\n"])
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"title,year\n{VOLES},2021"),
        ("a.jsonl", json.dumps({"title": VOLES})),
        ("a.txt", f"PMID- 1\nTI  - {VOLES}"),
    ],
)
def test_a_markdown_fence_is_no_record(write, name, content, opening):
    path = write(name, f"{opening}```text\n{content}\n```\nThat is all.\n")
    assert [record.title for record in read_references(path)] == [VOLES]


def test_a_cut_off_table_is_remarked_on():
    with pytest.warns(InputWarning, match="line 7: .* may be cut off"):
        assert len(read("cut.csv")) == 6


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("row", ["Voles,2021,", 'Voles,2021,""', "Voles,2021\n", "Voles,,x"])
def test_a_whole_last_row_is_not(write, row):
    assert len(list(read_references(write("a.csv", f"title,year,doi\n{row}")))) == 1


def test_a_rounded_pmid_is_remarked_on(write):
    with pytest.warns(InputWarning, match="line 3: 1 PMID.s. were rounded"):
        records = list(read_references(write("a.csv", "title,pmid\nA,31000001\nB,3.1E+07")))
    assert [record.pmid for record in records] == ["31000001", ""]


def archive(*names):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as file:
        for name in names:
            file.writestr(zipfile.ZipInfo(name), "text")  # undated, so that it is always the same
    return data.getvalue()


SIGN_IN = "<!DOCTYPE html>\n<html><head><title>Sign in</title></head><body>Title, please</body>"


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("minutes.txt", (CASES / "minutes.txt").read_bytes(), "neither tagged records nor a table"),
        ("minutes.csv", (CASES / "minutes.txt").read_bytes(), "prose"),
        ("a.ris", "Your session has expired.", "neither tagged records nor a table"),
        ("a.ris", SIGN_IN, "a web page"),
        ("a.csv", SIGN_IN, "a web page"),
        ("a.ris", b"%PDF-1.7\n%\xe2\xe3\n1 0 obj", "a PDF"),
        ("a.docx", archive("[Content_Types].xml", "word/document.xml"), "a Word document"),
        ("a.zip", archive("a.ris"), "a ZIP archive"),
    ],
)
def test_a_file_that_is_no_export_is_refused_as_that(write, name, content, cause):
    with Review(None, encoder=None) as review:
        with pytest.raises(InputError, match=f"This is no export.*{cause}") as error:
            review.add(write(name, content))
        assert review.status().records == 0
    assert not any(word in error.value.page_message for word in (" --", "column", "encoding"))


def test_what_a_page_says_of_columns_names_no_option(write):
    with pytest.raises(InputError) as error:
        list(read_references(write("a.csv", "Kop,Inhoud\nA,B")))
    with pytest.warns(InputWarning) as caught:
        list(read_references(write("b.csv", "Kop,abstract,label_included\nA,B,1")))
    messages = [error.value, *(warning.message for warning in caught)]
    assert ["Name the columns" in message.page_message for message in messages] == [True] * 3
    assert not any(" --" in message.page_message for message in messages)


@pytest.mark.parametrize(
    ("name", "decisions"),
    [
        (
            "ranking_via_rayyan.ris",
            [("include", "", "", "A"), ("exclude", "", "", "A"), ("exclude", "", "", "A")],
        ),
        ("export_via_asreview.ris", [("exclude", "", "", "")]),
        ("asreview2.ris", [("exclude", "", "wrong species", "B")]),
        (
            "rayyan_reasons.csv",
            [
                ("exclude", "wrong population", "Also: wrong outcome", "A"),
                ("exclude", "wrong outcome", "Also: wrong population", "A"),
                ("exclude", "wrong outcome", "", "A"),
            ],
        ),
    ],
)
def test_the_later_tools_decisions_stand(name, decisions):
    found = [record.earlier_decisions for record in read(name)]
    assert found == [(EarlierDecision(*decision),) for decision in decisions]


def test_decisions_made_in_another_tool_are_not_in_the_rankings_order():
    records = read("ranking_via_rayyan.ris")
    assert [(r.earlier_rank, r.source, r.screened_order) for r in records] == [
        (rank, "coll.ris", 0) for rank in (1, 2, 3)
    ]


def test_abstrackr_writes_maybe_as_0():
    with pytest.warns(InputWarning, match="line 5: Skipped 1 row"):
        records = read("abstrackr_labels.csv", decision="rev1")
    found = [[decision.value for decision in record.earlier_decisions] for record in records]
    assert found == [["include"], ["exclude"], ["maybe"], []]


def test_minus_one_in_a_column_of_unknown_origin_is_refused(write):
    path = write("a.csv", "title,vote,included\nA,0,0\nB,-1,-1")
    with pytest.raises(InputError, match="line 3: -1 means exclude in some tools"):
        list(read_references(path, {"decision": "vote"}))
    assert [r.decision for r in read_references(path, {"decision": "included"})] == [False, None]


def test_a_text_may_end_like_a_file_name():
    text = "We released the measurements as results.csv"
    assert [record.text for record in read_references([text])] == [text]
    texts = ["Herons nest in reeds", "See results.csv"]
    assert [record.text for record in read_references(texts)] == texts
    for name in ("results.csv", "my results.csv", str(CASES / "the second search of March.csv")):
        with pytest.raises(InputError, match="no such file"):
            list(read_references([name]))


def samples():
    files = [path for path in CASES.rglob("*.*") if path.name not in ("README.md", "minutes.txt")]
    shared = Path(os.environ.get("SPACY_PU_DATA", CASES), "exports").glob("*")
    return [
        *sorted(files),
        CASES / "exports_folder",
        CASES.parents[2] / "assets/sample/seeds.ris",
        *shared,
    ]


def test_a_corpus_has_the_records_that_a_review_reads(write, tmp_path):
    terms, output = write("terms.csv", "term,label\nmarsh fever,DISEASE"), tmp_path / "out.jsonl"
    for path in [*samples(), *(write(name, content) for name, content in EXPORTS.items())]:
        with warnings.catch_warnings(action="ignore"), Review(None, encoder=None) as review:
            spacy_pu.label(path, terms, output, overwrite=True)
            [source] = review.add(path)
            copies = [
                copy.text
                for record in review.search().records
                for copy in record.reference.copies or [record.reference]
            ]
        with output.open(encoding="utf-8") as lines:
            texts = [json.loads(line)["text"] for line in lines]
        assert (len(texts), sorted(texts)) == (source.records, sorted(copies)), path
