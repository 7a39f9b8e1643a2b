"""A check that needs no gold labels: how much the model tags, beside what its priors expect."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy
from spacy.tokens import Doc

from spacy_pu.errors import warn
from spacy_pu.ner.teach import GIVEN_KEY
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.progress import track
from spacy_pu.teacher.record import TeacherRecord

_SAMPLE_WORDS = 8000
_COLLAPSED, _EXPLODED = 0.3, 2.0  # tokens tagged, as multiples of the prior


def self_check(tagger: PuNer, taught: Sequence[Doc], record: TeacherRecord) -> dict[str, Any]:
    """Report what the model, without its ruler, tags in a sample of the taught Docs."""
    order = numpy.random.default_rng(record.seed).permutation(len(taught))
    lengths = numpy.array([len(taught[at]) for at in order])
    sample = [taught[at] for at in order[lengths.cumsum() - lengths < _SAMPLE_WORDS]]
    words = sum(map(len, sample))
    predicted = tagger.pipe(Doc(tagger.vocab, [token.text for token in doc]) for doc in sample)
    listed, new, tagged = Counter[str](), Counter[str](), Counter[str]()
    for doc, prediction in zip(sample, track(predicted, "Checking", len(sample)), strict=True):
        hits = doc.spans[GIVEN_KEY]
        listed.update(hit.label_ for hit in hits)
        for entity in prediction.ents:
            new[entity.label_] += all(h.end <= entity.start or entity.end <= h.start for h in hits)
            tagged[entity.label_] += len(entity)
    labels = {}
    for label, prior in record.priors.items():
        labels[label] = record.labels[label] | {
            "listed_mentions": listed[label],
            "new_mentions": new[label],
            "tagged_share": tagged[label] / words,
        }
        warn_if_unbalanced(label, tagged[label], prior * words)
    return {"sample_words": words, "labels": labels}


def warn_if_unbalanced(label: str, tagged: int, expected: float) -> None:
    """Warn if the model tags far fewer or far more tokens of a label than its prior expects."""
    # A rare label's count in the sample is mostly chance.
    slack = 2 * expected**0.5
    finding = f"the model tags {tagged} tokens where its prior expects {expected:.0f}"
    if tagged < _COLLAPSED * (expected - slack):
        remedy = "Raise --minutes, add terms or text for it, or check its --prior."
        warn(f"{label} has collapsed: {finding}. {remedy}")
    elif tagged > _EXPLODED * (expected + slack):
        warn(f"{label} has exploded: {finding}. Remove ordinary words from its terms.")
