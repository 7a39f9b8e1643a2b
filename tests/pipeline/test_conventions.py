"""What spaCy users expect of any component."""

import json

import pytest
import spacy
from spacy.training import Example

import spacy_pu
from spacy_pu.models.transformer import word_encoder
from tests import toy


def test_settings_can_be_overridden_at_load(model):
    text = toy.listed("DRUG")[0].upper()
    config = {
        "components.distant_ruler.case": "exact",
        "components.pu_ner.model.tok2vec.window": 32,
    }
    saved, changed = spacy.load(model), spacy.load(model, config=config)
    assert [len(nlp(text).spans["distant_ruler"]) for nlp in (saved, changed)] == [1, 0]
    tok2vecs = (nlp.get_pipe("pu_ner").model.get_ref("tok2vec") for nlp in (saved, changed))
    assert [word_encoder(tok2vec).window for tok2vec in tok2vecs] == [128, 32]


def test_another_spans_key_changes_nothing_else(model, files):
    nlp = spacy.load(model, config={"components.distant_ruler.spans_key": "hits"})
    assert list(nlp("text").spans) == ["hits"]
    assert spacy_pu.new_terms(nlp, files.corpus) == spacy_pu.new_terms(model, files.corpus)


def test_another_spans_key_still_counts_unusual_hits(write, tmp_path):
    nlp = spacy.blank("en")
    ruler = nlp.add_pipe("distant_ruler", config={"spans_key": "hits"})
    ruler.add_patterns([{"label": "X", "pattern": "factor Q"}])
    counts = spacy_pu.tag(nlp, write("c.txt", "No factor Q."), tmp_path / "out.jsonl")
    assert counts.unusual == {"split": 1}


def test_the_model_allows_for_the_ruler_only_where_it_has_run(model):
    nlp, text = spacy.load(model), f"A dose of {toy.names('DRUG')[-1]} was enough ."
    tagger = nlp.get_pipe("pu_ner")
    logits = tagger.predict([nlp.make_doc(text)])[3, :-1]
    [beside_ruler], [alone] = nlp(text).ents, nlp(text, disable=["distant_ruler"]).ents
    assert alone._.pu_score == pytest.approx(max(tagger.model.ops.softmax(logits)), abs=1e-5)
    assert beside_ruler._.pu_score < alone._.pu_score


def test_label_data_initialises_another_pipe_without_examples(model):
    label_data = json.loads(json.dumps(spacy.load(model).get_pipe("pu_ner").label_data))
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("pu_ner")
    nlp.config["initialize"]["components"]["pu_ner"] = {"labels": label_data}
    nlp.initialize()
    assert (tagger.labels, tagger.priors) == (("CITY", "DRUG"), label_data)


def test_labels_alone_get_guessed_priors():
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("pu_ner", config={"priors": {"B": 0.2}})
    tagger.add_label("A"), tagger.add_label("B")
    with pytest.warns(spacy_pu.InputWarning, match="no entities to estimate from"):
        nlp.initialize()
    assert tagger.priors == {"A": 0.05, "B": 0.2}


def test_the_scorer_can_be_replaced():
    spacy.registry.scorers.register(
        "count.v1", func=lambda: lambda examples, **_: {"n": len(examples)}
    )
    nlp = spacy.blank("en")
    tagger = nlp.add_pipe("pu_ner", config={"scorer": {"@scorers": "count.v1"}})
    assert tagger.score([Example.from_dict(nlp.make_doc("a"), {})]) == {"n": 1}
