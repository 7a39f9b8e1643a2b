from dataclasses import replace

import numpy
import pytest

from spacy_pu.methods import make_method
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.labelling import IGNORED, run_teacher
from spacy_pu.teacher.spans import Candidates, choose_spans
from spacy_pu.terms.ordinary_words import OrdinaryWords
from tests import synthetic

WORDS = OrdinaryWords("en")


def teach(features, tokens, risk="cmpu", words=WORDS):
    priors = dict(zip("AB", synthetic.PRIORS, strict=True))
    return run_teacher(features, tokens, make_method("risk", risk), priors, words, TeacherConfig())


def with_wrong_term(tokens, text, **masks):
    """A word that is no name, spelled `text` and listed under A."""
    wrong = numpy.array(tokens.words) == "w7"
    classes = numpy.where(wrong, 1, tokens.classes)
    words = [text if word == "w7" else word for word in tokens.words]
    masks = dict.fromkeys(masks, wrong)
    return replace(tokens, words=words, classes=classes, begins=classes > 0, **masks), wrong


@pytest.mark.parametrize("risk", ["cmpu", "conf-mpu", "bnpu"])
def test_unlisted_names_become_positives(risk):
    features, tokens, truth = synthetic.corpus(0.3)
    targets, unlisted = teach(features, tokens, risk).targets, (truth > 0) & (tokens.classes == 0)
    assert (targets[unlisted] == truth[unlisted]).mean() > 0.8
    assert (targets[truth == 0] > 0).mean() < 0.01


def test_ambiguous_hits_never_train():
    features, tokens, _ = synthetic.corpus(0.5)
    ambiguous = numpy.array(tokens.words) == "w1199"
    assert set(teach(features, replace(tokens, ambiguous=ambiguous)).targets[ambiguous]) == {
        IGNORED
    }


@pytest.mark.parametrize("text", ["1", "the", "disease", "table"])
def test_a_wrong_term_is_named_and_does_not_train(text):
    features, tokens, _ = synthetic.corpus(0.5)
    tokens, wrong = with_wrong_term(tokens, text)
    teaching = teach(features, tokens)
    assert {label: list(forms) for label, forms in teaching.record.distrusted.items()} == {
        "A": [text]
    }
    assert (teaching.targets[wrong] <= 0).all()


def test_a_common_word_that_is_used_as_the_names_are_stands():
    features, tokens, _ = synthetic.corpus(0.5)
    tokens = replace(tokens, words=["water" if word == "w1003" else word for word in tokens.words])
    teaching = teach(features, tokens)
    assert not teaching.record.distrusted
    assert set(teaching.targets[numpy.array(tokens.words) == "water"]) == {1}


@pytest.mark.parametrize(("is_specific", "distrusted"), [(False, 2), (True, 0)])
def test_a_common_noun_in_both_numbers_is_generic_unless_a_hierarchy_says_not(
    is_specific, distrusted
):
    features, tokens, _ = synthetic.corpus(0.5)
    words = [{"w1003": "eye", "w1004": "eyes"}.get(word, word) for word in tokens.words]
    specific = numpy.isin(words, ["eye", "eyes"]) & is_specific
    teaching = teach(features, replace(tokens, words=words, specific=specific))
    assert len(teaching.record.distrusted.get("A", ())) == distrusted


def test_a_name_of_another_branch_is_never_predicted_however_it_looks():
    features, tokens, truth = synthetic.corpus(0.5)
    places = numpy.flatnonzero(numpy.isin(tokens.words, [f"w{n}" for n in range(1150, 1200)]))
    assert (teach(features, tokens).targets[places] == truth[places]).mean() > 0.8
    excluded = [(at, at + 1, number) for at in places.tolist() for number in (1, 2)]
    assert (teach(features, replace(tokens, excluded=excluded)).targets[places] <= 0).all()


@pytest.mark.parametrize(("masks", "words"), [({"confirmed": True}, WORDS), ({}, None)])
def test_a_confirmed_or_trusted_term_stands(masks, words):
    features, tokens, _ = synthetic.corpus(0.5)
    tokens, wrong = with_wrong_term(tokens, "disease", **masks)
    teaching = teach(features, tokens, words=words)
    assert not teaching.record.distrusted
    assert set(teaching.targets[wrong]) == {1}


def test_a_wrong_annotation_is_dropped():
    features, tokens, _ = synthetic.corpus(0.5)
    tokens, wrong = with_wrong_term(tokens, "w7", annotated=True)
    assert (teach(features, tokens).targets[wrong] <= 0).all()


def test_held_out_recall_counts_each_term_once_and_tells_names_from_noise():
    features, tokens, _ = synthetic.corpus(0.5)
    recall = teach(features, tokens).record.labels["A"]
    assert recall["held_out_terms"] == len(set(numpy.array(tokens.words)[tokens.classes == 1]))
    assert recall["held_out_recall"] > 0.8
    # Each word keeps one vector, so a classifier that had seen a term would still find it.
    noise = numpy.random.default_rng(0).normal(size=(len(tokens), 24)).astype("float32")
    assert teach(noise[tokens.word_ids], tokens).record.labels["A"]["held_out_recall"] < 0.3


def test_a_hit_gives_way_only_to_a_better_span_that_holds_it_whole():
    spans = [(1, 3, 1), (2, 5, 1), (6, 8, 1), (2, 4, 1), (5, 8, 1), (9, 10, 2), (11, 12, 2)]
    candidates = Candidates(spans, numpy.array([6.0, 5, 4, 3, 2, 1, -1]))
    chosen = choose_spans(candidates, 0, {(2, 4, 1), (6, 8, 1), (13, 14, 1)})
    assert chosen == {(2, 5, 1), (6, 8, 1), (9, 10, 2), (13, 14, 1)}
