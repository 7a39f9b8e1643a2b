import csv
import json
import math
import random
from collections import Counter
from itertools import product
from pathlib import Path

import openpyxl
import pytest

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.scale import sorting

SAMPLE = Path(__file__).parents[3] / "assets" / "sample"
ONTOLOGY = SAMPLE / "findings.obo"
FLAGS = ("negated", "uncertain", "historical", "hypothetical", "family")


@pytest.fixture(scope="module")
def notes(tmp_path_factory):
    path = tmp_path_factory.mktemp("notes") / "mentions.jsonl"
    spacy_pu.label(SAMPLE / "notes.csv", f"Finding={ONTOLOGY}", path)
    return path


def counts(table, value="mentions"):
    return {row["name"]: row[value] for row in table}


def random_world(rng, folder):
    """A hierarchy with several parents, and documents of one-word mentions in short sentences."""
    size = rng.randint(4, 25)
    parents = {0: []} | {n: rng.sample(range(n), min(n, rng.randint(1, 3))) for n in range(1, size)}
    stanzas = (
        f"[Term]\nid: X:{n}\nname: c{n}\n" + "".join(f"is_a: X:{p}\n" for p in above)
        for n, above in parents.items()
    )
    (folder / "x.obo").write_text("\n".join(stanzas))
    documents = []
    for _ in range(rng.randint(5, 30)):
        text, spans = "", []
        for _ in range(rng.randint(0, 4)):
            start, chosen = len(text), rng.choices(range(size), k=rng.randint(1, 4))
            sentence = "".join(f"c{n:02} " for n in chosen) + "."
            for at, n in enumerate(chosen):
                span = {"start": start + 4 * at, "end": start + 4 * at + 3, "text": f"c{n:02}"}
                span |= {"label": "AB"[n % 2], "id": f"X:{n}" if rng.random() < 0.9 else None}
                span |= {f"is_{flag}": rng.random() < 0.05 for flag in FLAGS}
                spans.append(span | {"sentence": sentence, "sentence_start": start})
            text += sentence + " "
        documents.append({"text": text, "spans": spans, "ward": rng.choice("abc")})
    write_jsonl(folder / "m.jsonl", documents)
    return parents, documents


def descends(parents, concept, ancestor):
    return concept == ancestor or any(descends(parents, p, ancestor) for p in parents[concept])


def affirmed(document):
    flags = ("is_negated", "is_uncertain", "is_hypothetical", "is_family")
    return [s for s in document["spans"] if s["id"] and not any(s[flag] for flag in flags)]


@pytest.mark.parametrize("seed", range(20))
def test_it_agrees_with_a_brute_force_count(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(sorting, "RUN_ITEMS", 7 if seed % 2 else sorting.RUN_ITEMS)
    rng = random.Random(seed)
    parents, documents = random_world(rng, tmp_path)
    head = rng.choice(sorted({p for above in parents.values() for p in above}))
    children = [n for n in parents if head in parents[n]]

    def count(**options):
        return spacy_pu.count(tmp_path / "m.jsonl", terms=tmp_path / "x.obo", **options)

    def under(document, n, below):
        own = [int(span["id"][2:]) for span in affirmed(document)]
        return sum(descends(parents, one, n) if below else one == n for one in own)

    for options, targets in (
        ({}, parents),
        ({"cumulative": True}, parents),
        ({"roll_up": f"X:{head}"}, children),
    ):
        cells = {(at, n): under(d, n, options) for at, d in enumerate(documents) for n in targets}
        expected = {}
        for ward, n in product("abc", targets):
            own = [cells[at, n] for at, d in enumerate(documents) if d["ward"] == ward]
            if any(own):
                expected[ward, f"X:{n}"] = sum(own), sum(map(bool, own)), len(own)
        table = count(by="ward", **options)
        assert {tuple(row[:2]): tuple(row[4:]) for row in table.rows} == expected
        assert table.mentions + sum(table.left_out.values()) == sum(
            len(d["spans"]) for d in documents
        )
        matrix = list(count(matrix=True, **options))
        assert [row["ward"] for row in matrix] == [d["ward"] for d in documents]
        assert {(at, n): matrix[at].get(f"c{n} (X:{n})", 0) for at, n in cells} == cells

    sentences = [
        {(s["label"], s["id"]) for s in affirmed(d) if s["sentence_start"] == start}
        for d in documents
        for start in {s["sentence_start"] for s in affirmed(d)}
    ]
    each = Counter(one for found in sentences for one in found)
    both = Counter((a, b) for found in sentences for a, b in product(found, found) if a[0] < b[0])
    rows = {(("A", r["first_id"]), ("B", r["second_id"])): r for r in count(pairs="A,B")}
    assert {pair: row["sentences"] for pair, row in rows.items()} == both
    for (a, b), row in rows.items():
        p_ab, p_a, p_b = (n / len(sentences) for n in (both[a, b], each[a], each[b]))
        assert row["npmi"] == pytest.approx(
            math.log2(p_ab / p_a / p_b) / -math.log2(p_ab), abs=1e-4
        )
        assert all(f"c{int(one[1][2:]):02}" in row["evidence_1"] for one in (a, b))


def test_affirmed_mentions_about_the_subject_count_and_the_rest_are_told(notes, cli, tmp_path):
    result = cli("count", notes, "-o", tmp_path / "c.csv")
    assert "Left out 14: 7 negated, 4 about a relative, 2 hypothetical, 1 uncertain." in result.out
    with (tmp_path / "c.csv").open(encoding="utf-8-sig") as file:
        rows = {row["name"]: (row["mentions"], row["documents"]) for row in csv.DictReader(file)}
    assert rows["Cataract"] == ("2", "2") and rows["Seizure"] == ("1", "1")
    assert "Fever" not in rows and "Myopia" not in rows


def test_it_can_be_told_otherwise(notes):
    assert counts(spacy_pu.count(notes, include="negated"))["Seizure"] == 3
    assert spacy_pu.count(notes, include="all").left_out == {}
    assert "Migraine" in counts(spacy_pu.count(notes))
    assert "Migraine" not in counts(spacy_pu.count(notes, exclude="historical"))
    relatives = {"Cataract": 1, "Epilepsy": 1, "Myopia": 1, "Cardiomyopathy": 1}
    assert counts(spacy_pu.count(notes, only="family")) == relatives


def test_the_matrix_keeps_empty_documents_and_their_fields(notes):
    frame = spacy_pu.count(notes, matrix=True).to_pandas()
    assert list(frame.columns[:5]) == ["document", "id", "patient", "date", "Cataract (EX:0020)"]
    assert frame["Cataract (EX:0020)"].tolist() == [0, 0, 1, 1, 0, 0, 0, 0, 0]
    assert frame["id"].iloc[-1] == "n9" and frame.iloc[-1, 4:].sum() == 0


def test_a_year_comes_from_a_date_or_from_an_exports_own_field(notes, tmp_path):
    table = spacy_pu.count(notes, by="Year")
    assert {(row["Year"], row["documents_in_group"]) for row in table} == {("2023", 3), ("2024", 6)}
    spacy_pu.label(
        SAMPLE / "abstracts.nbib", SAMPLE / "chemicals_diseases.csv", tmp_path / "m.jsonl"
    )
    rows = spacy_pu.count(tmp_path / "m.jsonl", by="year")
    assert [row["year"] for row in rows if row["name"] == "warfarin"] == ["2020", "2021", "2023"]


def test_cross_references_come_from_the_mentions_or_the_terms(notes):
    for terms in (None, ONTOLOGY):
        found = counts(spacy_pu.count(notes, terms=terms, xrefs="icd"), "icd")
        assert (found["Cataract"], found["Focal seizure"]) == ("ICD10:H26.9", "")


NESTED = """id,name,parent
1,finding,
2,ear finding,1
3,hearing loss,2
4,conductive hearing loss,3
5,tumour finding,1
6,breast cancer,5
7,ovarian cancer,5
"""


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
@pytest.mark.parametrize("suffix", [".jsonl", ".csv", ".tsv", ".xlsx", ".spacy"])
def test_every_format_gives_the_same_counts_with_overlapping_mentions(write, tmp_path, suffix):
    lines = [
        "=Conductive hearing loss. Breast and ovarian cancer.",
        "None.",
        "No breast or ovarian cancer.",
    ]
    terms, path = write("t.csv", NESTED), tmp_path / f"m{suffix}"
    spacy_pu.label(write("c.txt", "\n".join(lines)), terms, path)
    table = spacy_pu.count(path)
    names = ["hearing loss", "conductive hearing loss", "breast cancer", "ovarian cancer"]
    assert (counts(table), table.left_out) == (dict.fromkeys(names, 1), {"negated": 2})
    rolled = spacy_pu.count(path, terms=terms, roll_up="finding", matrix=True)
    assert [row[-2:] for row in rolled.rows] == [[2, 1], [0, 0], [0, 0]]
    [pair] = spacy_pu.count(write_pair(write, terms, suffix), pairs="t,t")
    assert pair["evidence_1"] == "=Breast cancer with hearing loss."


def write_pair(write, terms, suffix):
    corpus = write("p.txt", "=Breast cancer with hearing loss. Conductive hearing loss.")
    spacy_pu.label(corpus, terms, corpus.with_suffix(suffix))
    return corpus.with_suffix(suffix)


def test_a_table_that_a_spreadsheet_sorted_and_saved_gives_the_same_counts(notes, tmp_path, write):
    spacy_pu.label(SAMPLE / "notes.csv", f"Finding={ONTOLOGY}", tmp_path / "m.csv")
    with (tmp_path / "m.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    rows.sort(key=lambda row: row[header.index("name")])
    spelt = {"true": "WAHR", "false": "FALSCH"}
    with (tmp_path / "saved.csv").open("w", encoding="utf-16", newline="") as file:
        saved = [["Mentions"], [], header, *([spelt.get(c, c) for c in row] for row in rows)]
        csv.writer(file, delimiter=";").writerows(row[::-1] for row in saved)
    assert list(spacy_pu.count(tmp_path / "saved.csv")) == list(spacy_pu.count(notes))
    with pytest.warns(InputWarning, match="no group's size is given"):
        found = spacy_pu.count(tmp_path / "saved.csv", by=["patient", "year"])
    expected = spacy_pu.count(notes, by=["patient", "year"])
    assert [row[:-1] for row in found.rows] == [row[:-1] for row in expected.rows]
    assert {row["documents_in_group"] for row in found} == {None}


WARDS = "ward,text\na,Fine.\na,Fever.\nb,Fine.\na,Fever.\nc,Fine.\nb,Fine."


def ward_mentions(write, suffix, corpus=WARDS):
    path = write("wards.csv", corpus)
    spacy_pu.label(path, write("t.csv", "id,name,label\n1,fever,X"), path.with_name(f"m{suffix}"))
    return path.with_name(f"m{suffix}")


def test_a_workbook_keeps_documents_with_no_mention_even_if_their_rows_are_deleted(write):
    path = ward_mentions(write, ".xlsx")
    assert [row[1:] for row in spacy_pu.count(path, matrix=True).rows] == [
        [ward, count] for ward, count in zip("aabacb", [0, 1, 0, 1, 0, 0], strict=True)
    ]
    assert [row[-2:] for row in spacy_pu.count(path, by="ward").rows] == [[2, 3]]
    book = openpyxl.load_workbook(path)
    book.active.delete_rows(3)
    book.active.cell(1, 50, "unit"), book.active.cell(2, 50, "east")
    book.save(path)
    by_ward = spacy_pu.count(path, by="ward", matrix=True)
    assert by_ward.rows[:] == [["a", 3, 1], ["b", 2, 0], ["c", 1, 0]]
    with pytest.raises(InputError, match="lacks those with no mention"):
        spacy_pu.count(path, by="unit", matrix=True)


def test_a_csv_file_gives_no_denominator_that_it_cannot_know(write, tmp_path):
    path = ward_mentions(write, ".csv")
    assert spacy_pu.count([path, write("copy.csv", path.read_text())]).documents == 12
    for options in ({}, {"by": "ward"}):
        with pytest.raises(InputError, match="m.csv: A matrix needs every document"):
            spacy_pu.count(path, matrix=True, **options)
    with pytest.warns(InputWarning, match="no group's size"):
        spacy_pu.count(path, tmp_path / "r.html", by="ward")
    trends = (tmp_path / "r.html").read_text().split('id="trends"')[1].split("</section>")[0]
    assert ">Documents<" not in trends and 'class="bar"' not in trends
    with pytest.raises(InputError, match="A matrix needs every document"):
        spacy_pu.count(write("old.csv", HEADER + "1,a,0,1,g,X,1,false,g,0"), matrix=True)
    whole = ward_mentions(write, ".tsv", WARDS.replace("Fine", "Fever"))
    assert [row[1] for row in spacy_pu.count(whole, by="ward", matrix=True).rows] == [3, 2, 1]


@pytest.mark.parametrize("suffix", [".jsonl", ".csv"])
def test_a_concept_from_another_release_rolls_up_by_its_own_ancestors(write, tmp_path, suffix):
    corpus, path = write("c.txt", "Breast and ovarian cancer. Hearing loss."), tmp_path / "m"
    spacy_pu.label(corpus, f"F={write('new.csv', NESTED)}", path := path.with_suffix(suffix))
    older = write("old.csv", NESTED.partition("6,breast")[0])
    table = spacy_pu.count(path, terms=older, roll_up="finding")
    assert (counts(table), table.left_out) == ({"tumour finding": 2, "ear finding": 1}, {})


def test_mesh_rolls_up_by_tree_number_and_an_old_id_counts_as_the_current_one(write):
    rows = [
        "D1,Eye Diseases,C11",
        "D2,Cataract,C11.510",
        "D3,Tumors,C04",
        "D4,Eye Tumors,C04.5|C11.3",
    ]
    mesh = write("mesh.csv", "\n".join(["id,name,tree numbers", *rows]))
    spans = [
        {"start": 0, "end": 1, "label": "X", "id": i, "is_negated": False} for i in ("D2", "D4")
    ]
    path = write("m.jsonl", "".join(json.dumps({"text": "x", "spans": [s]}) + "\n" for s in spans))
    assert counts(spacy_pu.count(path, terms=mesh, roll_up="C")) == {"Eye Diseases": 2, "Tumors": 1}
    merged = write("x.obo", "[Term]\nid: D2\nname: both\nalt_id: D4\nis_a: D1")
    assert counts(spacy_pu.count(path, terms=merged)) == {"both": 2}


def test_a_list_without_ids_is_counted_by_name_and_missing_flags_are_told(write, tmp_path):
    corpus = write("c.txt", "Gout and gout. No gout.")
    spacy_pu.label(corpus, write("X.txt", "gout"), tmp_path / "m.jsonl", context=False)
    with pytest.warns(InputWarning, match="3 mention.s. have no context flags"):
        assert spacy_pu.count(tmp_path / "m.jsonl").rows[:] == [["", "Gout", "X", 3, 1]]


def test_a_long_sentence_still_pairs_its_ends(write, tmp_path):
    corpus = write("c.txt", f"warfarin {'and so on ' * 70}bleeding. Then nausea.")
    spacy_pu.label(corpus, SAMPLE / "chemicals_diseases.csv", tmp_path / "m.jsonl")
    [row] = spacy_pu.count(tmp_path / "m.jsonl", pairs=("Chemical", "Disease"))
    assert row["evidence_1"] == corpus.read_text().removesuffix(" Then nausea.")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"roll_up": "EX:0001"}, "--roll-up needs the hierarchy"),
        ({"roll_up": "EX:0099", "terms": ONTOLOGY}, "No concept has the id"),
        ({"roll_up": "Fever", "terms": ONTOLOGY}, "has no children"),
        ({"terms": SAMPLE / "terms.csv"}, "are not in --terms"),
        ({"by": "ward"}, "The fields are: document, id, patient, date"),
        ({"pairs": "Finding,Drug"}, "No mention has the label 'Drug'. The labels are: Finding"),
        ({"pairs": "Finding"}, "does not name two labels"),
        ({"pairs": "A,B", "matrix": True}, "do not go together"),
        ({"include": "denied"}, "no kind of mention called 'denied'"),
        ({"xrefs": "UMLS"}, "There are: ICD10"),
    ],
)
def test_a_question_that_does_not_fit_is_refused(notes, tmp_path, options, message):
    with pytest.raises(InputError, match=message):
        spacy_pu.count(notes, tmp_path / "c.csv", report=tmp_path / "r.html", **options)
    assert not list(tmp_path.iterdir())


HEADER = "document,ward,start,end,text,label,id,is_negated,sentence,sentence_start\n"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.jsonl", '{"text": "raw"}', 'line 1: This record has no "spans"'),
        ("m.jsonl", '{"text": "", "spans": []}\n{"text": "', "line 2: This is not valid JSON"),
        ("m.jsonl", '{"text": "x", "spans": [{"start": "a"}]}', "line 1: A span lacks"),
        ("m.csv", "term,label\ngout,X", "not a file of mentions"),
        ("m.csv", HEADER + "1,a,0,x,g,X,1,false,g,0", "line 2: 'x' is not a whole number"),
        ("m.csv", HEADER + "1,a,0,1,g,X,1,maybe,g,0", "line 2: is_negated is 'maybe'"),
        ("m.csv", HEADER + "1,a,0,1,g,X,1,,g,0\n1,b,0,1,g,X,1,,g,0", "line 3: Document 1 has two"),
    ],
)
def test_a_bad_file_is_refused(write, name, content, message):
    with pytest.raises(InputError, match=message):
        spacy_pu.count(write(name, content))


def test_a_matrix_past_the_limit_is_refused(notes, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_pu.ner.counting.tables.MAX_WORKBOOK_CELLS", 50)
    with pytest.raises(InputError, match="too large for a workbook"):
        spacy_pu.count(notes, tmp_path / "m.xlsx", matrix=True)
