import json

import pytest
import spacy

import spacy_pu
from spacy_pu.models.backends import OnnxBackend
from spacy_pu.ner import pipelines


@pytest.mark.parametrize(
    ("least", "format_version", "is_int8"), [(1000, 2, True), (10**6, 2, False), (1000, 1, False)]
)
def test_a_long_corpus_is_tagged_in_int8_with_the_same_entities(
    model, files, tmp_path, monkeypatch, least, format_version, is_int8
):
    nlp, calls, run = spacy.load(model), [], OnnxBackend.__call__
    nlp.get_pipe("pu_ner").cfg["format_version"] = format_version
    monkeypatch.setenv("SPACY_PU_PRECISION", "auto")
    monkeypatch.setattr(pipelines, "MIN_CHARACTERS_FOR_INT8", least)
    monkeypatch.setattr(OnnxBackend, "__call__", lambda *both: calls.append(1) or run(*both))
    spacy_pu.tag(nlp, files.gold, tmp_path / "out.jsonl")
    assert (len(calls) > 2) == is_int8  # two at most are for the probe
    calls.clear()
    for record in map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()):
        found = [span["text"] for span in record["spans"]]
        assert found == [entity.text for entity in nlp(record["text"]).ents]
    assert not calls
