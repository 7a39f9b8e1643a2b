import json

import pytest
import spacy
from spacy.tokens import Doc

import spacy_pu
from spacy_pu.models.words import WordEncoder
from tests import toy


@pytest.fixture(scope="module")
def nlp(model):
    return spacy.load(model)


def test_beats_its_term_list(nlp, files):
    with nlp.select_pipes(disable="pu_ner"):
        assert spacy_pu.evaluate(nlp, files.gold)["ents_f"] < 0.75
    assert spacy_pu.evaluate(nlp, files.gold)["ents_f"] > 0.9


def test_raw_and_tokenised_text_get_the_same_entities(nlp):
    name = toy.names("DRUG")[-1]
    for doc in nlp.pipe([f"They took {name}.", Doc(nlp.vocab, ["They", "took", name, "."])]):
        assert [(e.text, e.label_) for e in doc.ents] == [(name, "DRUG")]


def test_nothing_is_cut_from_a_long_text(nlp):
    name = toy.names("DRUG")[-1]
    text = f"Take {name}. " + "xq" * 3000 + " a dose" * 500 + "\r\n" * 900 + f"Take {name}."
    assert [e.text for e in nlp(text).ents].count(name) == 2


def test_names_side_by_side_stay_apart(nlp):
    cities = toy.names("CITY")[-3:]
    assert [e.text for e in nlp(f"We flew to {' '.join(cities)}").ents] == cities


def test_a_seed_gives_one_model_whatever_gold_labels_the_corpus_has(
    nlp, files, encoder, write, monkeypatch
):
    spans = [{"start": 0, "end": 2, "label": "LEAK"}]
    lines = [json.dumps({"text": t, "spans": spans}) for t in files.corpus.read_text().split("\n")]
    encode = WordEncoder.__call__

    def encode_unless_cached(self, texts, layers=()):
        assert not layers, "the frozen vectors should come from the cache"
        return encode(self, texts)

    monkeypatch.setattr(WordEncoder, "__call__", encode_unless_cached)
    again = spacy_pu.train(write("c.jsonl", "\n".join(lines)), files.terms, encoder=encoder)
    docs = [nlp.make_doc(text) for text, _ in toy.sentences(5, seed=2)]
    assert (again.get_pipe("pu_ner").predict(docs) == nlp.get_pipe("pu_ner").predict(docs)).all()


def test_annotations_alone(files, encoder, tmp_path):
    spacy_pu.label(files.corpus, files.terms, tmp_path / "partial.jsonl")
    nlp = spacy_pu.train(annotations=tmp_path / "partial.jsonl", encoder=encoder)
    assert nlp.pipe_names == ["pu_ner"]
    assert spacy_pu.evaluate(nlp, files.gold)["ents_f"] > 0.9
