"""From the teacher's token logits to spans, by a logistic regression over candidate spans.

Its positives are the list's hits, scored while they were held out, so they look as unlisted names
do. It sees a dozen numbers for each span and no words, so it cannot learn the list by heart.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy

from spacy_pu.models.decoding import TokenSpan
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.tokens import Tokens


@dataclass(frozen=True)
class Candidates:
    """Spans, best first, each with the log odds that a span like it is a hit."""

    spans: list[TokenSpan]
    scores: numpy.ndarray

    @cached_property
    def score_of(self) -> dict[TokenSpan, float]:
        """Each span's score."""
        return dict(zip(self.spans, self.scores.tolist(), strict=True))

    def without(self, spans: set[TokenSpan]) -> "Candidates":
        """Return the candidates other than these."""
        kept = [at for at, span in enumerate(self.spans) if span not in spans]
        return Candidates([self.spans[at] for at in kept], self.scores[kept])

    def above(self, threshold: float) -> Iterator[tuple[TokenSpan, float]]:
        """Yield each span that scores above the threshold, with its score."""
        count = int((self.scores > threshold).sum())
        return zip(self.spans[:count], self.scores.tolist(), strict=False)


def score_candidates(
    margins: numpy.ndarray, edges: numpy.ndarray, tokens: Tokens, config: TeacherConfig
) -> Candidates:
    """Score every span that may be a name.

    margins: (n, C) each label's logit less that of "no entity".
    edges: (n, 2) the logits that a token, if it is in a name, is its first and its last.
    """
    from sklearn.linear_model import LogisticRegression

    margins = averaged_by_group(margins, tokens.word_ids)
    edges = edges.clip(-config.max_edge_logit, config.max_edge_logit)
    usual = numpy.percentile([m.stop - m.start for m in tokens.matches], config.length_percentile)
    longest = int(min(numpy.clip(usual, *config.max_length), len(tokens)))
    parts = [_candidates(margins, edges, tokens, size, config) for size in range(1, longest + 1)]
    table, features = map(numpy.concatenate, zip(*parts, strict=True))
    spans: list[TokenSpan] = list(map(tuple, table.tolist()))
    is_hit = numpy.fromiter(map(tokens.match_spans.__contains__, spans), bool, len(spans))
    if min(is_hit.sum(), (~is_hit).sum()) < config.min_hits_to_fit:
        # Too little to learn from: a span counts by its weakest token, and against its neighbours.
        scores = 4 * (features[:, 0] - features[:, 1:3].sum(axis=1)) - 1.5
    else:
        before = numpy.append(0, tokens.rarity(config.span_damping).cumsum())
        weights = (before[table[:, 1]] - before[table[:, 0]]) / (table[:, 1] - table[:, 0])
        model = LogisticRegression(solver="newton-cholesky")
        scores = model.fit(features, is_hit, weights / weights.mean()).decision_function(features)
    alike = tokens.text_ids(spans) * len(tokens.labels) + table[:, 2] - 1
    scores = averaged_by_group(scores[:, None], alike)[:, 0]
    order = numpy.argsort(-scores, kind="stable")
    return Candidates([spans[at] for at in order], scores[order])


def choose_spans(candidates: Candidates, threshold: float, kept: set[TokenSpan]) -> set[TokenSpan]:
    """Return the `kept` spans, and the best disjoint candidates above the threshold.

    A candidate replaces kept spans only if it holds them whole, and scores higher than they do.
    """
    owners = {at: span for span in kept for at in range(*span[:2])}
    chosen, taken = set(kept), set[int]()
    for span, score in candidates.above(threshold):
        rows = range(*span[:2])
        rivals = {owners[at] for at in rows if at in owners}
        if taken.isdisjoint(rows) and all(
            span[0] <= rival[0]
            and rival[1] <= span[1]
            and candidates.score_of.get(rival, -numpy.inf) < score
            for rival in rivals
        ):
            chosen -= rivals
            chosen.add(span)
            taken.update(rows)
    return chosen


def averaged_by_group(values: numpy.ndarray, groups: numpy.ndarray) -> numpy.ndarray:
    """Average each row with the mean of its group, such as all occurrences of a word."""
    sums = numpy.stack([numpy.bincount(groups, column) for column in values.T], axis=1)
    return (values + sums[groups] / numpy.bincount(groups)[groups, None]) / 2


def _candidates(
    margins: numpy.ndarray, edges: numpy.ndarray, tokens: Tokens, length: int, config: TeacherConfig
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Return the plausible spans of one length that lie within a passage, and their features."""
    is_edge = numpy.append(tokens.opens_passage, True)
    passage, best = tokens.opens_passage.cumsum(), margins.max(axis=1)
    first = numpy.arange(len(tokens) - length + 1)
    last = first + length - 1
    first = first[
        (passage[first] == passage[last])
        & (numpy.maximum(best[first], best[last]) > config.min_margin)
        & (numpy.minimum(edges[first, 0], edges[last, 1]) > 1 - config.max_edge_logit)
    ]
    rows = first[:, None] + numpy.arange(length)
    means = margins[rows].mean(axis=1)
    rows, means = (array[means.max(axis=1) > config.min_margin] for array in (rows, means))
    first, last, label, mean = rows[:, 0], rows[:, -1], means.argmax(axis=1), means.max(axis=1)
    runner_up = numpy.sort(means, axis=1)[:, -2] if means.shape[1] > 1 else mean
    left = numpy.where(is_edge[first], -1, margins[first - 1, label]).clip(-1, 1)
    right = numpy.where(is_edge[last + 1], -1, margins[(last + 1) % len(tokens), label]).clip(-1, 1)
    begins, ends = edges[first, 0], edges[last, 1]
    cuts = edges[rows[:, 1:], 0] + edges[rows[:, :-1], 1]
    # The clipped copies are hinge features.
    features = [
        margins[rows, label[:, None]].min(axis=1).clip(-1, 1),
        *(left.clip(min=0), right.clip(min=0), left, right),
        *(mean, mean.clip(max=config.mean_hinge), (mean - runner_up).clip(max=config.lead_hinge)),
        *(begins, ends, begins.clip(max=0), ends.clip(max=0)),
        cuts.max(axis=1, initial=-config.max_edge_logit) / 2,
    ]
    return numpy.column_stack([first, last + 1, label + 1]), numpy.column_stack(features)
