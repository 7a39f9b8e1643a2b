import json
from pathlib import Path

import pytest

import spacy_pu
from spacy_pu.ner import sharded
from spacy_pu.rankers import expansion

SAMPLE = Path(__file__).parents[2] / "assets" / "sample"


@pytest.fixture(autouse=True)
def _small_shards(monkeypatch):
    monkeypatch.setattr(sharded, "SHARD_CHARACTERS", 4000)


def test_processes_give_the_same_output(model, files, tmp_path):
    for count in (1, 2):
        spacy_pu.tag(
            model, files.corpus, tmp_path / f"{count}.jsonl", threshold=0.9, n_process=count
        )
    assert (tmp_path / "1.jsonl").read_bytes() == (tmp_path / "2.jsonl").read_bytes()
    texts = [json.loads(line)["text"] for line in (tmp_path / "2.jsonl").read_text().splitlines()]
    assert texts == files.corpus.read_text().split("\n")


@pytest.mark.parametrize(("threshold", "repeated"), [(None, 0), (0.9, 3)])
def test_an_interrupted_job_resumes_unless_it_changed(
    model, files, tmp_path, monkeypatch, threshold, repeated
):
    output, calls, encode = tmp_path / "out.jsonl", [], sharded.encode_tagged
    spacy_pu.tag(model, files.corpus, output, threshold=threshold)
    expected = output.read_bytes()

    def dies_once(docs, suffix):
        calls.append(len(docs))
        if len(calls) == 4:
            raise KeyboardInterrupt
        return encode(docs, suffix)

    monkeypatch.setattr(sharded, "encode_tagged", dies_once)
    output.write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        spacy_pu.tag(model, files.corpus, output, overwrite=True)
    assert output.read_text() == "earlier"
    spacy_pu.tag(model, files.corpus, output, threshold=threshold, overwrite=True)
    assert output.read_bytes() == expected
    assert sum(calls[4:]) == 600 - sum(calls[repeated:3])
    assert list(tmp_path.iterdir()) == [output]


def test_bad_records_are_set_aside(cli, write, tmp_path):
    corpus = write(
        "c.jsonl",
        b'{"text": "\xc3\xa9\xc3\xa9 a"}\n{"text": \n{"id": 3}\n[1]\n{"text": "a"}',
    )
    arguments = ["label", corpus, "--terms", write("X.txt", "a"), "-o", tmp_path / "out.jsonl"]
    result = cli(*arguments, "--strict")
    assert (result.code, (tmp_path / "out.jsonl").exists()) == (1, False)
    result = cli(*arguments)
    assert result.code == 0
    assert "Set 3 bad record(s) aside" in result.err and "line 2" in result.err
    assert len((tmp_path / "out.jsonl").read_text().splitlines()) == 2
    aside = (tmp_path / "out.jsonl.rejected.jsonl").read_text().splitlines()
    records = [json.loads(line)["record"] for line in aside]
    assert records == ['{"text": ', {"id": 3}, "[1]"]


def test_a_file_of_nothing_but_bad_records_is_an_error(write, tmp_path):
    with pytest.raises(spacy_pu.InputError, match='line 1: There is no "text"'):
        spacy_pu.label(write("c.jsonl", '{"note": "a"}'), write("X.txt", "a"), tmp_path / "o.jsonl")


def test_a_ranker_fitted_on_a_sample_scores_every_record(monkeypatch):
    def relevant_at_the_top():
        ranking = spacy_pu.expand(SAMPLE / "seeds.ris", SAMPLE / "records.csv", ranker="lexical")
        new = [record for record in ranking.records if record.status != "known"]
        return len(new), sum(record.reference.fields["on_topic"] == "1" for record in new[:10])

    size, found = relevant_at_the_top()
    monkeypatch.setattr(expansion, "MAX_UNLABELLED_FITTED", size // 2)
    monkeypatch.setattr(expansion, "_SHARD_RECORDS", 7)
    assert found >= 7
    assert relevant_at_the_top() == (size, pytest.approx(found, abs=2))


def test_tagging_stops_once_a_workbook_is_full(write, tmp_path, monkeypatch):
    corpus, terms = write("c.txt", "robin robin\n" * 1000), write("BIRD.txt", "robin")
    encode, shards = sharded.encode_tagged, []
    monkeypatch.setattr(sharded, "SHARD_CHARACTERS", 310)  # ten documents
    monkeypatch.setattr(sharded, "encode_tagged", lambda *a: shards.append(a) or encode(*a))
    monkeypatch.setattr("spacy_pu.io.spreadsheets._MAX_XLSX_ROWS", 50)
    with pytest.raises(spacy_pu.InputError, match="holds only 50 rows"):
        spacy_pu.label(corpus, terms, tmp_path / "out.xlsx")
    assert len(shards) == 3
    assert sorted(tmp_path.iterdir()) == [terms, corpus]
