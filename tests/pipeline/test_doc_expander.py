import multiprocessing
import shutil
from pathlib import Path

import pytest
import spacy
from spacy.training import Example

from spacy_pu import InputError, InputWarning
from tests import toy

TEXTS = list(dict.fromkeys(text for text, _ in toy.sentences(200)))
ON_TOPIC = [text for text in TEXTS if "dose" in text]
SEEDS = ON_TOPIC[:8]
COLLECTION = [text for text in TEXTS if text not in SEEDS]


def pipeline(encoder, **config):
    nlp = spacy.blank("en")
    return nlp, nlp.add_pipe("doc_expander", config={"encoder": encoder, **config})


def test_docs_get_the_scores_and_the_cut_off_of_the_fit(encoder):
    nlp, expander = pipeline(encoder)
    expansion = expander.fit(SEEDS, nlp.tokenizer.pipe(COLLECTION))
    docs = list(nlp.pipe(COLLECTION))
    assert [doc._.pu_score for doc in docs] == pytest.approx(expansion.scores, abs=0.01)
    assert [doc.cats["RELEVANT"] > 0.5 for doc in docs] == expansion.selected.tolist()
    best = sorted(docs, key=lambda doc: -doc._.pu_score)[: len(ON_TOPIC) - len(SEEDS)]
    assert all("dose" in doc.text for doc in best)
    assert (nlp(" ")._.pu_score, nlp("").cats) == (None, {"RELEVANT": 0})


def test_it_saves_beside_pu_ner_and_needs_no_encoder_folder(encoder, model, tmp_path):
    shutil.copytree(encoder, tmp_path / "encoder")
    nlp = spacy.load(model)
    expander = nlp.add_pipe("doc_expander", config={"encoder": str(tmp_path / "encoder")})
    expander.fit(SEEDS, COLLECTION)
    nlp.to_disk(tmp_path / "saved")
    data = expander.to_bytes()
    shutil.rmtree(tmp_path / "encoder")
    spacy.load(tmp_path / "saved").to_disk(tmp_path / "saved")
    doc, expected = spacy.load(tmp_path / "saved")(ON_TOPIC[-1]), nlp(ON_TOPIC[-1])
    assert (doc._.pu_score, len(doc.ents)) == (expected._.pu_score, 1)
    other, fresh = pipeline("nowhere")
    fresh.from_bytes(data)
    assert other(ON_TOPIC[-1]).cats == expected.cats


def test_initialize_fits_on_cats_and_bm25_needs_no_encoder():
    nlp, _ = pipeline("./no/such/folder", ranker="bm25")
    cats = [{"cats": {"RELEVANT": float(text in SEEDS)}} for text in TEXTS]
    nlp.initialize(lambda: map(Example.from_dict, nlp.tokenizer.pipe(TEXTS), cats))
    assert nlp(ON_TOPIC[-1])._.pu_score > nlp("We flew home")._.pu_score


def test_the_end_of_a_long_document_counts(encoder):
    nlp, expander = pipeline(encoder, ranker="pude-kde")
    expander.fit(SEEDS, COLLECTION)
    opening = "They live near them now . " * 120
    assert nlp(opening + " ".join(ON_TOPIC) * 3)._.pu_score > nlp(opening)._.pu_score + 0.1


def test_an_odd_seed_is_named(encoder):
    _, expander = pipeline(encoder)
    with pytest.warns(InputWarning, match="'We flew to Mars in the spring .' is unlike"):
        expander.fit([*SEEDS, "We flew to Mars in the spring ."], COLLECTION)


@pytest.mark.parametrize("ranker", ["fused", "pude-kde"])
def test_without_an_encoder_it_ranks_on_words(ranker, tmp_path):
    nlp, expander = pipeline("none", ranker=ranker)
    expander.fit(SEEDS, COLLECTION)
    nlp.to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert nlp(ON_TOPIC[-1])._.pu_score > nlp("We flew home")._.pu_score


def test_a_stored_config_may_have_a_block_for_a_retired_ranker(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "compatibility" / "reviewed_2.zip", tmp_path)
    block = {"@misc": "spacy_pu.pude_kde_ranker.v1", "bandwidth": 0.52}
    config = {"components": {"doc_expander": {"ranker": block}}}
    named, with_block = (spacy.load(tmp_path / "expander-3", config=c) for c in ({}, config))
    assert with_block(SEEDS[0])._.pu_score == named(SEEDS[0])._.pu_score


def test_unfitted(encoder):
    with pytest.raises(InputError, match="has not been fitted"):
        pipeline(encoder)[0]("text")


def test_a_pipeline_runs_in_spawned_processes(encoder, model, monkeypatch):
    nlp = spacy.load(model)
    nlp.add_pipe("doc_expander", config={"encoder": encoder}).fit(SEEDS, COLLECTION)
    expected = [(doc.cats, [e.text for e in doc.ents]) for doc in map(nlp, SEEDS[:2])]
    monkeypatch.setattr("spacy.language.mp", multiprocessing.get_context("spawn"))
    docs = nlp.pipe(SEEDS[:2], n_process=2, batch_size=1)
    assert [(doc.cats, [e.text for e in doc.ents]) for doc in docs] == expected
