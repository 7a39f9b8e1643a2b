import shutil
from pathlib import Path

import numpy
import pytest
import spacy
from spacy.tokens import Span
from spacy.training import Example
from thinc.api import fix_random_seed

from spacy_pu import InputError
from tests import toy

PRIORS = {"DRUG": 0.055, "CITY": 0.055}


def partial_examples(nlp, count):
    labeller = spacy.blank("en")
    labeller.add_pipe("distant_ruler").add_patterns(
        {"label": label, "pattern": name} for label in toy.ENDINGS for name in toy.listed(label)
    )
    return [Example(nlp.make_doc(text), labeller(text)) for text, _ in toy.sentences(count)]


def found(doc):
    return [(e.start_char, e.end_char, e.label_) for e in doc.ents]


@pytest.fixture(scope="module")
def trained():
    fix_random_seed(0)
    nlp = spacy.blank("en")
    nlp.add_pipe("pu_ner", config={"priors": PRIORS})
    examples = partial_examples(nlp, 1280)
    optimizer = nlp.initialize(lambda: examples)
    for batch in spacy.util.minibatch(examples, 32):
        nlp.update(batch, sgd=optimizer)
    return nlp


def test_finds_names_that_the_list_lacks(trained):
    unlisted = [
        span in found(trained(text))
        for text, spans in toy.sentences(100, seed=1)
        for span in spans
        if text[span[0] : span[1]] not in toy.listed(span[2])
    ]
    assert numpy.mean(unlisted) > 0.8
    assert [token.ent_iob_ for token in trained("Nothing much happened")] == ["O"] * 3


@pytest.mark.parametrize("text", ["", " ", "\u200b"])
def test_blank_text(trained, text):
    assert [len(doc.ents) for doc in trained.pipe([text, "We flew to barburg ."])] == [0, 1]
    assert trained(text).ents == ()


def test_saving_keeps_entities_scores_and_priors(trained, tmp_path):
    trained.to_disk(tmp_path)
    loaded, text = spacy.load(tmp_path), "Doctors in barburg gave zoxmycin to them ."
    before, after = ([(e.text, e._.pu_score) for e in nlp(text).ents] for nlp in (trained, loaded))
    assert before == after
    assert [0.5 <= score < 1 for _, score in after] == [True, True]
    assert loaded.get_pipe("pu_ner").priors == PRIORS


def test_the_threshold_changes_without_retraining(trained, tmp_path):
    text = "We flew to barburg ."
    trained.to_disk(tmp_path)
    strict = spacy.load(tmp_path, config={"components.pu_ner.threshold": 1.0})
    assert (len(trained(text).ents), len(strict(text).ents)) == (1, 0)
    strict.get_pipe("pu_ner").threshold = 0.625
    strict.to_disk(tmp_path)
    assert spacy.load(tmp_path).get_pipe("pu_ner").threshold == 0.625


@pytest.mark.parametrize(
    ("mode", "expected"),
    [
        ("keep", ("to barburg", "X")),
        ("extend", ("to barburg", "X")),
        ("overwrite", ("barburg", "CITY")),
    ],
)
def test_existing_entities(trained, monkeypatch, mode, expected):
    monkeypatch.setattr(trained.get_pipe("pu_ner"), "existing_ents", mode)
    doc = trained.make_doc("We flew to barburg .")
    doc.set_ents([Span(doc, 2, 4, "X")], default="missing")
    assert [(e.text, e.label_) for e in trained(doc).ents] == [expected]


@pytest.mark.parametrize("given", [[], [0], [0, 1]])
@pytest.mark.parametrize(("logit", "expected"), [(-0.1, ["a", "b"]), (0.1, ["a b"])])
def test_names_are_joined_only_where_the_model_finds_that_likelier(model, logit, expected, given):
    nlp = spacy.load(model)
    tagger, doc = nlp.get_pipe("pu_ner"), nlp.get_pipe("distant_ruler")(nlp.make_doc("a b"))
    doc.set_ents([Span(doc, at, at + 1, tagger.labels[0]) for at in given], default="missing")
    tagger.set_annotations([doc], numpy.array([[0, 9, 0, logit]] * 2, dtype="float32"))
    assert [entity.text for entity in doc.ents] == expected


def test_an_entity_of_another_component_keeps_its_ids(trained):
    doc = trained.make_doc("We flew to barburg .")
    doc.ents = [Span(doc, 3, 4, "CITY", kb_id="Q1", span_id="C1")]
    assert [(e.text, e.kb_id_, e.id_) for e in trained(doc).ents] == [("barburg", "Q1", "C1")]


def test_add_pipe_tags_as_train_does(trained, model):
    added, made = (nlp.config["components"]["pu_ner"] for nlp in (trained, spacy.load(model)))
    for setting in ("existing_ents", "abbreviations", "threshold"):
        assert added[setting] == made[setting]


def test_a_format_1_pipeline_still_ignores_abbreviations(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "compatibility" / "format_1.zip", tmp_path)
    name = toy.listed("DRUG")[5]
    text = f"The patient took {name} ({name[:2].upper()}N) for a week ."

    def entities(folder):
        nlp = spacy.load(folder, exclude="doc_expander")
        nlp.to_disk(tmp_path / "again")
        return [entity.text for entity in nlp(text).ents]

    assert entities(tmp_path / "transformer") == entities(tmp_path / "again") == [name]
    (tmp_path / "transformer" / "pu_ner" / "cfg").write_text(
        (tmp_path / "again" / "pu_ner" / "cfg").read_text().replace("false", "true")
    )
    assert len(entities(tmp_path / "transformer")) == 2


def test_the_gradient_is_that_of_the_loss(trained):
    reference = trained.make_doc("a b c \n d e")
    reference.set_ents([Span(reference, 0, 2, "DRUG"), Span(reference, 2, 3, "CITY")])
    examples = [Example(trained.make_doc(reference.text), reference)]
    scores = numpy.random.default_rng(0).normal(size=(6, 4))

    def loss(values):
        return trained.get_pipe("pu_ner").get_loss(examples, values)

    steps = 1e-6 * numpy.eye(24).reshape(24, 6, 4)
    slopes = [(loss(scores + step)[0] - loss(scores - step)[0]) / 2e-6 for step in steps]
    assert loss(scores)[1].ravel() == pytest.approx(slopes, abs=1e-7)


@pytest.mark.parametrize(
    ("priors", "extra_label", "message"),
    [
        ({"DRUG": 0.5, "CITY": 0.5}, None, "sum to 1"),
        ({"DRUG": -0.1}, None, "prior of DRUG"),
        ({"DRGU": 0.1}, None, "'DRGU', which is not a label"),
        (None, "DEVICE", "no hits for DEVICE"),
    ],
)
def test_bad_settings(priors, extra_label, message):
    nlp = spacy.blank("en")
    with pytest.raises(InputError, match=message):
        nlp.add_pipe("pu_ner", config={"priors": priors}).add_label(extra_label or "DRUG")
        nlp.initialize(lambda: partial_examples(nlp, 20))


def test_an_untrained_pipe_says_so():
    nlp = spacy.blank("en")
    nlp.add_pipe("pu_ner")
    with pytest.raises(InputError, match="has not been trained"):
        nlp("text")
