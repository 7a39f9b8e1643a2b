from dataclasses import replace

import numpy
import pytest

from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.plan import make_plan
from tests import synthetic


@pytest.fixture(scope="module")
def words(encoder):
    return word_encoder(build_transformer_encoder(encoder).initialize())


def test_a_small_corpus_is_read_several_times_and_a_large_one_sampled(words):
    small, large = (synthetic.corpus(0.5, size)[1] for size in (10_000, 200_000))
    plan = make_plan(words, small, 20, TeacherConfig())
    assert plan.teacher_words == 10_000
    assert plan.steps * plan.batch_words == pytest.approx(40_000, abs=plan.batch_words)
    short, long = (make_plan(words, large, minutes, TeacherConfig()) for minutes in (0.02, 0.04))
    assert long.teacher_words == pytest.approx(2 * short.teacher_words, abs=2)
    assert long.steps * long.batch_words < long.teacher_words < len(large)


def test_a_sample_keeps_a_label_with_one_match():
    _, tokens, _ = synthetic.corpus(0.5)
    classes = tokens.classes * (tokens.classes == 1)
    classes[numpy.argmax(tokens.classes == 2)] = 2
    sample = replace(tokens, classes=classes, begins=classes > 0).sample(1000, TeacherConfig())
    assert 1000 <= len(sample) < 1100
    assert (sample.classes == 2).sum() == 1
