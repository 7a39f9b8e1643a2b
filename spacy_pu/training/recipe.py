"""Encode once, fit a linear teacher with a PU risk, and fine-tune a student on its verdicts."""

import time
from collections.abc import Mapping

import numpy
from thinc.api import fix_random_seed

from spacy_pu.models.transformer import word_encoder
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.priors.rough import rough_priors
from spacy_pu.progress import say
from spacy_pu.tokens import Tokens
from spacy_pu.training.data import sample_passages
from spacy_pu.training.lessons import Lessons
from spacy_pu.training.plan import make_plan
from spacy_pu.training.student import Student
from spacy_pu.training.teacher import student_targets
from spacy_pu.training.vectors import frozen_features

_STEPS_WANTED = 300
_FEWEST_BATCH_WORDS, _MOST_BATCH_WORDS = 100, 400


def run_recipe(
    tagger: PuNer, tokens: Tokens, given: Mapping[str, float], *, minutes: float, seed: int
) -> None:
    """Train `tagger`, whose tok2vec must be a spacy_pu.TransformerEncoder."""
    deadline = time.monotonic() + 60 * minutes
    fix_random_seed(seed)
    tok2vec = tagger.model.get_ref("tok2vec").initialize()
    encoder = word_encoder(tok2vec)
    plan = make_plan(encoder, tokens, minutes)
    if plan.teacher_words < len(tokens):
        say(f"Using a sample of {plan.teacher_words:,} of the {len(tokens):,} words.")
    tokens = sample_passages(tokens, plan.teacher_words, seed)
    features = frozen_features(encoder, tokens)

    matched = dict(zip(tokens.labels, tokens.matched_shares.tolist(), strict=True))
    priors = rough_priors(matched, given)
    targets = student_targets(features, tokens, list(priors.values()), tagger.risk, seed)
    del features

    tagger.start_from(priors)
    output = tagger.model.get_ref("output")
    student = Student(encoder, *(output.ops.to_numpy(output.get_param(name)) for name in "Wb"))
    size = numpy.clip(plan.student_words // _STEPS_WANTED, _FEWEST_BATCH_WORDS, _MOST_BATCH_WORDS)
    lessons = Lessons(tokens, targets, int(size), seed)
    student.train(lessons, max(1, round(plan.student_words / lessons.words_per_batch)), deadline)
    for name, tensor in (("W", student.weights), ("b", student.bias)):
        output.set_param(name, output.ops.asarray_f(tensor.detach().cpu().numpy()))
