"""Encode once, fit a linear teacher with a PU risk, and fine-tune a student on its verdicts."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy
from thinc.api import fix_random_seed

from spacy_pu.about import __version__
from spacy_pu.models.frozen import frozen_features
from spacy_pu.models.linear import class_logits, edge_logits
from spacy_pu.models.loading import fingerprint
from spacy_pu.models.priors import choose_priors
from spacy_pu.models.tokens import Tokens
from spacy_pu.models.transformer import word_encoder
from spacy_pu.ner.training.batches import Lessons
from spacy_pu.ner.training.checkpoint import Checkpoint
from spacy_pu.ner.training.plan import make_plan
from spacy_pu.ner.training.self_check import hold_out_terms, self_check
from spacy_pu.ner.training.student import Student
from spacy_pu.ner.training.suggestions import without_suggestions
from spacy_pu.ner.training.teacher import student_targets
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.progress import say
from spacy_pu.terms.matcher import TermMatcher

_STEPS_WANTED = 300
_MOST_COVERAGE = 0.85
_FEWEST_BATCH_WORDS, _MOST_BATCH_WORDS = 100, 400


class Curves(NamedTuple):
    teacher: list[float]
    first_student_step: int  # above 0 in a resumed run
    student: list[float]


@contextmanager
def trained(
    tagger: PuNer,
    tokens: Tokens,
    suggested: TermMatcher,
    given: Mapping[str, float],
    *,
    minutes: float,
    seed: int,
) -> Iterator[tuple[dict[str, Any], Curves]]:
    """Train `tagger`, whose tok2vec must be a spacy_pu.TransformerEncoder, and yield its check.

    The checkpoint is kept until the block ends well, so a failure to save loses no work.
    """
    fix_random_seed(seed)
    encoder = word_encoder(tagger.model.get_ref("tok2vec").initialize())
    deadline = time.monotonic() + 60 * minutes  # after the download, which no plan can foresee
    plan = make_plan(encoder, tokens, minutes)
    if plan.teacher_words < len(tokens):
        say(f"Using a sample of {plan.teacher_words:,} of the {len(tokens):,} words.")
    tokens = tokens.sample(plan.teacher_words, seed)
    features = frozen_features(encoder, tokens)
    listed = without_suggestions(tokens, suggested)
    priors = choose_priors(features, listed, given, seed)
    shares = {label: prior.share for label, prior in priors.items()}

    hidden = hold_out_terms(listed, seed)
    known = tokens.without_matches(hidden)
    logits, risks = class_logits(features, known, list(shares.values()), tagger.risk, seed)
    edges = edge_logits(features, known, seed)
    targets = student_targets(logits, edges, known, list(shares.values()))
    del features

    tagger.start_from(shares)
    output = tagger.model.get_ref("output")
    student = Student(encoder, *(output.ops.to_numpy(output.get_param(name)) for name in "Wb"))
    size = numpy.clip(plan.student_words // _STEPS_WANTED, _FEWEST_BATCH_WORDS, _MOST_BATCH_WORDS)
    lessons = Lessons(known, targets, int(size), seed)
    steps = max(1, round(plan.student_words / lessons.words_per_batch))
    arrays = (array.tobytes() for array in (targets, known.classes, known.offsets))
    settings = repr([__version__, shares, plan, seed, known.words])
    checkpoint = Checkpoint([settings, fingerprint(encoder.tokenizer, encoder.module), *arrays])
    curves = Curves(risks, *student.train(lessons, steps, deadline, checkpoint))
    student.bias.detach()[0] += _caution(listed, shares)
    for name, tensor in (("W", student.weights), ("b", student.bias)):
        output.set_param(name, output.ops.asarray_f(tensor.detach().cpu().numpy()))
    del student  # its optimizer is twice the size of the tuned layers

    yield self_check(tagger, tokens, hidden, priors, seed), curves
    checkpoint.discard()


def _caution(tokens: Tokens, priors: Mapping[str, float]) -> float:
    """What to add to the logit of "no entity" where a ruler runs first.

    The model then decides only on unlisted words, whose odds of being a name are lower by the
    share of the names that the list covers.
    """
    is_listed = tokens.classes[~tokens.annotated] > 0
    coverage = is_listed.sum() / max(len(is_listed), 1) / sum(priors.values())
    return -float(numpy.log(1 - min(coverage, _MOST_COVERAGE)))
