"""Choosing the label of each new span, with a supervised classifier that is fitted on the hits.

Whether a span is a name has to be learned from positives alone, by a heavily regularised model.
Which label a name has needs no such care, as each hit is a negative for all the other labels.
"""

from collections.abc import Collection, Sequence

import numpy

from spacy_pu.models.decoding import TokenSpan
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.spans import averaged_by_group
from spacy_pu.teacher.tokens import Tokens


def span_labels(
    features: numpy.ndarray,
    tokens: Tokens,
    hits: Collection[TokenSpan],
    new: Sequence[TokenSpan],
    denied: Collection[TokenSpan],
    config: TeacherConfig,
) -> list[int]:
    """The class of each new span, which is never one that is `denied` to it."""
    from sklearn.linear_model import LogisticRegression

    known, count = sorted(hits), len(tokens.labels)
    classes = numpy.array([span[2] for span in known], dtype=int)
    if count < 2 or not new or len(numpy.unique(classes)) < count:
        return [span[2] for span in new]
    # Frequent names are sampled less, and each label gets an equal part of the sample.
    groups = tokens.text_ids(known)
    odds, random = numpy.bincount(groups)[groups] ** -0.5, numpy.random.default_rng(config.seed)
    order = numpy.argsort(random.exponential(1 / odds))
    size = config.label_sample // count
    rows = numpy.concatenate([order[classes[order] == n + 1][:size] for n in range(count)])
    weights = odds[rows] / numpy.bincount(classes[rows], odds[rows])[classes[rows]]
    model = LogisticRegression(C=config.label_inverse_penalty, max_iter=1000)
    vectors = _vectors(features, tokens, [known[at] for at in rows], config)
    model.fit(vectors, classes[rows], weights / weights.mean())
    with numpy.errstate(divide="ignore"):  # a certain label leaves the other log(0)
        scores = model.predict_log_proba(_vectors(features, tokens, new, config))
    scores = averaged_by_group(scores.clip(min=-50), tokens.text_ids(new))
    is_denied = [[(*span[:2], n + 1) in denied for n in range(count)] for span in new]
    return (numpy.where(is_denied, -numpy.inf, scores).argmax(axis=1) + 1).tolist()


def _vectors(
    features: numpy.ndarray, tokens: Tokens, spans: Sequence[TokenSpan], config: TeacherConfig
) -> numpy.ndarray:
    """The mean of each span's vectors, beside the sum of its two neighbours' in the passage."""
    starts, ends, _ = numpy.array(spans).T
    inside = numpy.array([features[start:end].mean(axis=0) for start, end, _ in spans])
    is_edge = numpy.append(tokens.opens_passage, True)
    around = features[starts - 1] * ~is_edge[starts, None]
    around += features[ends % len(tokens)] * ~is_edge[ends, None]
    return numpy.hstack([inside, config.neighbour_weight * around])
