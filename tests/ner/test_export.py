import pytest
import spacy

import spacy_pu
from spacy_pu.models import acceleration
from tests import toy

TEXTS = [text for text, _ in toy.sentences(30, seed=3)] + [
    "",
    " ",
    "a dose " * 300 + "[SEP] bixburg",
]


def entities(nlp):
    return [[(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in nlp.pipe(TEXTS)]


def test_onnx_finds_the_same_entities(cli, model, tmp_path):
    result = cli("export", model, "-o", tmp_path / "fast")
    assert "Wrote the int8 pipeline" in result.out
    nlp = spacy.load(tmp_path / "fast")
    assert entities(nlp) == entities(spacy.load(model))


def test_float32_is_kept_where_int8_disagrees(model, tmp_path, monkeypatch):
    def spoil(model):
        for tensor in model.graph.initializer:
            tensor.raw_data = bytes(len(tensor.raw_data))

    monkeypatch.setattr(acceleration, "_quantise", spoil)
    found = spacy_pu.export(model, tmp_path / "fast").meta["spacy_pu"]["export"]
    assert (found["kept"], found["agreement"]["float32"]) == ("float32", 1)
    assert found["agreement"]["int8"] < 0.9


def test_the_cnn_beats_the_term_list_without_a_transformer(model, files, tmp_path):
    with pytest.warns(spacy_pu.InputWarning, match="Give more raw text"):
        spacy_pu.export(model, tmp_path / "cnn", format="cnn", corpus=files.corpus)
    assert "Transformer" not in (tmp_path / "cnn" / "config.cfg").read_text()
    assert spacy_pu.evaluate(tmp_path / "cnn", files.gold)["ents_f"] > 0.9
    with pytest.raises(spacy_pu.InputError, match="Only a pu_ner with"):
        spacy_pu.export(tmp_path / "cnn", tmp_path / "again")
