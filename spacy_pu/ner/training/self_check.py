"""A check that needs no gold labels: how much the model tags, beside what its priors expect."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy
from spacy.tokens import Doc

from spacy_pu.errors import warn
from spacy_pu.models.priors import Prior
from spacy_pu.models.tokens import Tokens
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.progress import track

Spans = set[tuple[int, int, int]]  # start, end and class

_SAMPLE_WORDS = 8000
_COLLAPSED, _EXPLODED = 0.3, 2.0  # tokens tagged, as multiples of the prior


def self_check(
    tagger: PuNer,
    tokens: Tokens,
    recall: Mapping[str, list[bool]],
    priors: Mapping[str, Prior],
    seed: int,
) -> dict[str, Any]:
    """A report for the pipeline's meta: what the model, without its ruler, tags in a sample."""
    order = numpy.random.default_rng(seed).permutation(len(tokens.offsets) - 1)
    lengths = numpy.diff(tokens.offsets)[order]
    sample = order[lengths.cumsum() - lengths < _SAMPLE_WORDS]
    sampled = numpy.isin(numpy.arange(len(tokens)), tokens.rows_of(sample))
    new: Counter[int] = Counter()
    tagged: Counter[int] = Counter()
    for start, end, number in _tag(tagger, tokens, sample):
        new[number] += not tokens.classes[start:end].any()
        tagged[number] += int(end - start)
    labels = {}
    for number, (label, prior) in enumerate(priors.items(), start=1):
        hits = int((tokens.begins & sampled & (tokens.classes == number)).sum())
        labels[label] = {
            "prior": prior._asdict(),
            "held_out_terms": len(recall[label]),
            "held_out_recall": float(numpy.mean(recall[label])) if recall[label] else None,
            "listed_mentions": hits,
            "new_mentions": new[number],
            "tagged_share": tagged[number] / int(sampled.sum()),
        }
        warn_if_unbalanced(label, tagged[number], prior.share * sampled.sum())
    return {"sample_words": int(sampled.sum()), "labels": labels}


def warn_if_unbalanced(label: str, tagged: int, expected: float) -> None:
    # A rare label's count in the sample is mostly chance.
    slack = 2 * expected**0.5
    finding = f"the model tags {tagged} tokens where its prior expects {expected:.0f}"
    if tagged < _COLLAPSED * (expected - slack):
        remedy = "Raise --minutes, add terms or text for it, or check its --prior."
        warn(f"{label} has collapsed: {finding}. {remedy}")
    elif tagged > _EXPLODED * (expected + slack):
        warn(f"{label} has exploded: {finding}. Remove ordinary words from its terms.")


def _tag(tagger: PuNer, tokens: Tokens, chosen: numpy.ndarray) -> Spans:
    passages = tokens.passages
    docs = tagger.pipe(Doc(tagger.vocab, list(tokens.words[passages[at]])) for at in chosen)
    return {
        (start + entity.start, start + entity.end, tagger.labels.index(entity.label_) + 1)
        for start, doc in zip(
            tokens.offsets[chosen], track(docs, "Checking", len(chosen)), strict=True
        )
        for entity in doc.ents
    }
