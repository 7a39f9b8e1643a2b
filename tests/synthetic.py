"""Token vectors with known classes. A word has one vector, and a list holds some of the words."""

import numpy

from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.features import standardise
from spacy_pu.teacher.tokens import Tokens

PRIORS = [0.08, 0.04]


def corpus(listed_share, size=20_000):
    """Features, partly labelled tokens, and the true classes. Each name is one token."""
    random = numpy.random.default_rng(0)
    truth = random.choice(3, size, p=[1 - sum(PRIORS), *PRIORS])
    truth[1:] *= truth[:-1] == 0
    words = truth * 1000 + random.integers(200, size=size)
    vectors = random.normal(size=(3000, 24))[words] + 0.3 * random.normal(size=(size, 24))
    vectors += 1.5 * random.normal(size=(3, 24))[truth]
    classes = truth * (words % 1000 < 200 * listed_share)
    tokens = Tokens(
        ["A", "B"],
        [f"w{word}" for word in words],
        numpy.ones(size, dtype=bool),
        classes,
        classes > 0,
        numpy.zeros(size, dtype=bool),
        numpy.arange(0, size + 1, 20),
        annotated=numpy.zeros(size, dtype=bool),
        complete=numpy.zeros(size, dtype=bool),
        confirmed=numpy.zeros(size, dtype=bool),
        specific=numpy.zeros(size, dtype=bool),
    )
    return standardise(vectors.astype("float32"), tokens, TeacherConfig()), tokens, truth
