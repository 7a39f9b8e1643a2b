from dataclasses import replace

import numpy
import pytest

from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from spacy_pu.ner.training.plan import make_plan
from tests import synthetic


@pytest.fixture(scope="module")
def words(encoder):
    return word_encoder(build_transformer_encoder(encoder).initialize())


def test_a_small_corpus_is_read_several_times_and_a_large_one_sampled(words):
    small, large = (synthetic.corpus(0.5, size)[1] for size in (10_000, 200_000))
    plan = make_plan(words, small, 20)
    assert (plan.teacher_words, plan.student_words) == (10_000, 40_000)
    short, long = (make_plan(words, large, minutes) for minutes in (0.02, 0.04))
    assert long.teacher_words == pytest.approx(2 * short.teacher_words, abs=2)
    assert long.student_words < long.teacher_words < len(large)


def test_a_sample_keeps_a_label_with_one_match():
    _, tokens, _ = synthetic.corpus(0.5)
    classes = tokens.classes * (tokens.classes == 1)
    classes[numpy.argmax(tokens.classes == 2)] = 2
    sample = replace(tokens, classes=classes, begins=classes > 0).sample(1000, seed=0)
    assert 1000 <= len(sample) < 1100
    assert (sample.classes == 2).sum() == 1
