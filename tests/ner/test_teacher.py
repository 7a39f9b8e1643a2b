from dataclasses import replace

import numpy
import pytest

from spacy_pu.methods import make_method
from spacy_pu.models.linear import class_logits, edge_logits
from spacy_pu.ner.training.targets import IGNORED, student_targets
from tests import synthetic


def targets_for(features, tokens, risk="cmpu"):
    logits, _ = class_logits(features, tokens, synthetic.PRIORS, make_method("risk", risk), 0)
    return student_targets(logits, edge_logits(features, tokens, 0), tokens, synthetic.PRIORS)


@pytest.mark.parametrize("risk", ["cmpu", "conf-mpu", "bnpu"])
def test_unlisted_names_become_positives(risk):
    features, tokens, truth = synthetic.corpus(0.3)
    targets, unlisted = targets_for(features, tokens, risk), (truth > 0) & (tokens.classes == 0)
    assert (targets[unlisted] == truth[unlisted]).mean() > 0.8
    assert (targets[truth == 0] > 0).mean() < 0.01


def test_wrong_matches_are_dropped_and_ambiguous_ones_never_train():
    features, tokens, truth = synthetic.corpus(0.5)
    wrong, ambiguous = (numpy.array(tokens.words) == word for word in ("w7", "w1199"))
    classes = numpy.where(wrong, 1, tokens.classes)
    tokens = replace(tokens, classes=classes, begins=classes > 0, ambiguous=ambiguous)
    targets = targets_for(features, tokens)
    assert (targets[wrong] <= 0).all()
    assert set(targets[ambiguous]) == {IGNORED}
