import json
import re

import pytest
import spacy
from spacy.tokens import Doc

import spacy_pu
from spacy_pu.ner.training import loop
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.teacher import features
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


@pytest.mark.usefixtures("_quick_training")
def test_a_seed_gives_one_model_whatever_gold_labels_the_corpus_has(
    files, encoder, write, monkeypatch
):
    nlp = spacy_pu.train(files.corpus, files.terms, encoder=encoder)
    spans = [{"start": 0, "end": 2, "label": "LEAK"}]
    lines = [json.dumps({"text": t, "spans": spans}) for t in files.corpus.read_text().split("\n")]
    monkeypatch.delattr(features, "fastest_backend")  # the vectors must come from the cache
    again = spacy_pu.train(write("c.jsonl", "\n".join(lines)), files.terms, encoder=encoder)
    docs = [nlp.make_doc(text) for text, _ in toy.sentences(5, seed=2)]
    assert (again.get_pipe("pu_ner").predict(docs) == nlp.get_pipe("pu_ner").predict(docs)).all()


def test_annotations_alone(files, encoder, tmp_path):
    spacy_pu.label(files.corpus, files.terms, tmp_path / "partial.jsonl")
    nlp = spacy_pu.train(annotations=tmp_path / "partial.jsonl", encoder=encoder)
    assert nlp.pipe_names == ["pu_ner"]
    assert spacy_pu.evaluate(nlp, files.gold)["ents_f"] > 0.9


@pytest.mark.usefixtures("_quick_training")
def test_a_killed_run_resumes_to_the_same_model(files, encoder, monkeypatch, tmp_path):
    nlp = spacy_pu.train(files.corpus, files.terms, encoder=encoder)
    monkeypatch.setenv("SPACY_PU_CACHE", str(tmp_path))
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    update, batches = PuNer.update, []

    def dies_once(self, examples, **settings):
        batches.append([example.text for example in examples])
        if len(batches) == 5:
            raise KeyboardInterrupt
        return update(self, examples, **settings)

    monkeypatch.setattr(PuNer, "update", dies_once)
    with pytest.raises(KeyboardInterrupt):
        spacy_pu.train(files.corpus, files.terms, encoder=encoder)
    resumed = spacy_pu.train(files.corpus, files.terms, encoder=encoder)
    assert batches[3] != batches[4] == batches[5] != batches[6]
    docs = [nlp.make_doc(text) for text, _ in toy.sentences(5, seed=2)]
    assert (resumed.get_pipe("pu_ner").predict(docs) == nlp.get_pipe("pu_ner").predict(docs)).all()
    assert not list((tmp_path / "checkpoints").iterdir())


@pytest.mark.usefixtures("_quick_training")
def test_the_command_prints_its_check_and_takes_overrides(cli, files, encoder, tmp_path):
    arguments = ["--encoder", encoder, "--prior", "CITY=0.06", "--risk", "mpu"]
    result = cli("train", files.corpus, "--terms", files.terms, "-o", tmp_path / "m", *arguments)
    assert re.search(r"CITY +0.0600 +given +\d+% of 30", result.out)
    assert re.search(r"DRUG +0.0\d+ +estimated ", result.out)
    assert spacy.load(tmp_path / "m").get_pipe("pu_ner").priors["CITY"] == pytest.approx(0.06)
