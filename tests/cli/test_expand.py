import csv
import json
from pathlib import Path

import openpyxl
import pytest
import rispy

import spacy_pu
from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.ner.formats.corpus import is_chosen, read_corpus
from spacy_pu.records.references import read_references
from tests import toy

TEXTS = list(dict.fromkeys(text for text, _ in toy.sentences(200)))
SEEDS = [text for text in TEXTS if "dose" in text][:6]
OTHERS = [text for text in TEXTS if text not in SEEDS]
FORMULA = '=HYPERLINK("x")'
AWKWARD = [
    {"title": f"<i>{SEEDS[0]}</i>", "doi": "HTTPS://DOI.ORG/10.1000/SEED0", "id": "seed"},
    {"title": "A dose was enough", "id": "bare"},
    {"doi": "10.1000/only", "id": "doi"},
    {"title": "Chapter one", "abstract": "We flew", "doi": "10.1000/book", "id": "one"},
    {"title": "Chapter two", "abstract": "We live", "doi": "10.1000/book", "id": "two"},
    {"title": OTHERS[0].upper(), "abstract": OTHERS[0], "id": "twin"},
    {"title": FORMULA, "abstract": "<script>\nER  - ", "score": "mine", "id": "formula"},
]
RECORDS = [{"title": t, "abstract": t, "id": f"r{n}"} for n, t in enumerate(OTHERS)] + AWKWARD


@pytest.fixture
def expand(cli, write, encoder, tmp_path, monkeypatch):
    ris = [f"TY  - JOUR\nTI  - {t}\nDO  - 10.1000/seed{n}\nER  - \n" for n, t in enumerate(SEEDS)]
    write("seeds.ris", "".join(ris))
    write("records.jsonl", "\n".join(map(json.dumps, RECORDS)))
    monkeypatch.chdir(tmp_path)
    return lambda arguments: cli("expand", *arguments.split(), "--encoder", encoder)


def csv_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_every_record_is_written_once_best_first(expand, tmp_path):
    result = expand("seeds.ris records.jsonl -o out.jsonl")
    rows = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    by_id = {row["id"]: row for row in rows}
    assert [row["rank"] for row in rows] == list(range(1, len(RECORDS) + 1))
    scores = [row["score"] for row in rows[:-1]]
    assert scores == sorted(scores, reverse=True)
    for record in RECORDS[:-1]:
        assert record.items() <= by_id[record["id"]].items()
    assert by_id["formula"]["original_score"] == "mine"
    statuses = [by_id[name]["status"] for name in ("seed", "bare", "doi", "one", "two", "twin")]
    assert statuses == ["known", "title only", "unscored", "", "", "duplicate"]
    assert (rows[-1]["id"], rows[-1]["score"], by_id["seed"]["selected"]) == ("doi", None, False)
    assert by_id["twin"]["duplicate_of"] == by_id["r0"]["rank"] == by_id["twin"]["rank"] - 1
    assert all("dose" in row["title"] for row in rows[:10])
    assert ["records.jsonl", str(len(RECORDS))] in map(str.split, result.out.splitlines())


def test_text_stays_text(expand, tmp_path):
    for suffix in ("csv", "xlsx", "ris"):
        assert expand(f"seeds.ris records.jsonl -o out.{suffix}").code == 0
        records = list(read_references(tmp_path / f"out.{suffix}"))
        assert len(records) == len(RECORDS)
        assert FORMULA in [record.title for record in records]
    assert "'" + FORMULA in [row["title"] for row in csv_rows(tmp_path / "out.csv")]
    cells = [cell for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active for cell in row]
    assert [cell.data_type for cell in cells if cell.value == FORMULA] == ["s"]
    entries = rispy.load(tmp_path / "out.ris", encoding="utf-8")
    assert len(entries) == len(RECORDS)
    assert {"id: r1"} <= {note for entry in entries for note in entry["notes"]}


def test_the_next_round_learns_from_decisions_without_encoding(expand, tmp_path, monkeypatch):
    expand("seeds.ris records.jsonl -o one.csv")
    rows = csv_rows(tmp_path / "one.csv")
    flights = [row for row in rows if "flew to" in row["title"] and not row["status"]]
    for row in flights[:8]:
        row["decision"] = "Yes"
    rows[-2]["decision"] = "exclude"
    with (tmp_path / "marked.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(reversed(rows))
    monkeypatch.delattr(SentenceEncoder, "_encoder")
    result = expand("seeds.ris marked.csv -o two.csv")
    after = {row["id"]: row for row in csv_rows(tmp_path / "two.csv")}
    assert after.keys() == {row["id"] for row in rows}
    assert after["r1"].keys() == rows[0].keys()
    assert {after[row["id"]]["screened_order"] for row in flights[:8]} == {"0"}  # picked
    assert all(after[row["id"]]["selected"] == "false" for row in flights[:8])
    assert sum(int(after[row["id"]]["rank"]) - int(row["rank"]) for row in flights[8:]) < -100
    assert "Screened 9, included 8" in result.out
    assert "go on" in result.out


def test_a_keyword_decides_in_ris(expand, tmp_path, encoder):
    expand("seeds.ris records.jsonl -o one.ris")
    text = (tmp_path / "one.ris").read_text().replace("N1  - id: r1\n", "KW  - Exclude\n")
    (tmp_path / "one.ris").write_text(text)
    ranking = spacy_pu.expand("seeds.ris", "one.ris", encoder=encoder)
    assert [r.reference.title for r in ranking.records if r.reference.decision is False] == [
        OTHERS[1]
    ]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("empty.csv records.jsonl", 1, "empty.csv: There are no seeds"),
        ("one.csv records.jsonl", 0, "With one seed"),
        ("seeds.ris empty.csv", 1, "empty.csv: The collection is empty"),
        ("seeds.ris seeds.ris", 1, "is a seed"),
        ("seeds.ris absent.csv", 1, "no such file"),
        ("seeds.ris records.jsonl --ranker best", 1, "no ranker called 'best'"),
    ],
)
def test_thin_input(expand, write, tmp_path, arguments, code, message):
    write("empty.csv", "title,abstract\n")
    write("one.csv", "title\nA dose")
    result = expand(f"{arguments} -o out.csv")
    assert (result.code, (tmp_path / "out.csv").exists()) == (code, code == 0)
    assert message in result.err


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "ris", "jsonl"])
def test_a_ranking_is_a_corpus(tmp_path, suffix):
    sample, output = Path(__file__).parents[2] / "assets" / "sample", tmp_path / f"out.{suffix}"
    ranking = spacy_pu.expand(sample / "seeds.ris", sample / "records.csv", output, ranker="bm25")
    documents = list(read_corpus(output))
    assert [d.text for d in documents] == [r.reference.text for r in ranking.records]
    assert [is_chosen(d) for d in documents] == [
        r.selected or r.status == "known" for r in ranking.records
    ]
