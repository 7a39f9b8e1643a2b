"""Seeded property tests on awkward Unicode."""

import json
import random

import pytest

import spacy_pu
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.records.export import RankedReference, write_ranking
from spacy_pu.records.reference import Reference
from spacy_pu.records.references import read_references

PIECES = ["reed", "Reed", "e\u0301", "\r\n", *"İß🧪北  \u2028\u00a0-\",;=\t'"]


def random_texts(seed):
    chance = random.Random(seed)
    return ["".join(chance.choices(PIECES, k=chance.randint(0, 20))) for _ in range(200)]


@pytest.mark.parametrize("suffix", [".jsonl", ".spacy"])
def test_labelling_keeps_every_text_and_its_offsets_slice_it(write, tmp_path, suffix):
    texts, output = random_texts(0), tmp_path / f"out{suffix}"
    corpus = write("c.jsonl", "\n".join(json.dumps({"text": text}) for text in texts))
    spacy_pu.label(corpus, write("t.csv", "term,label\nreed,A\n北,B"), output)
    documents = read_labelled(output)
    assert [document.text for document in documents] == texts
    found = [(d.text[start:end], label) for d in documents for start, end, label in d.mentions]
    assert set(found) == {("reed", "A"), ("Reed", "A"), ("北", "B")}


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl"])
def test_a_written_ranking_reads_back_whole(tmp_path, suffix):
    rows = [{"title": "T", "note": f"={text}."} for text in random_texts(1)]
    references = [Reference("T", "", "", "", fields, "", "source") for fields in rows]
    path = tmp_path / f"out{suffix}"
    write_ranking(path, [RankedReference(r, 1, 0.5, False, "", None) for r in references])
    assert [reference.fields for reference in read_references(path)] == rows
