"""From token probabilities to entities."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy

# The boundary output may settle a doubtful label, but never overrules a confident one.
_MIN_BOUNDARY_PROBABILITY = 0.01
USUAL_THRESHOLD = 0.5

TokenSpan = tuple[int, int, int]  # start, end and class, from 1


def decode(
    probabilities: numpy.ndarray,
    continues: numpy.ndarray,
    breaks: numpy.ndarray,
    threshold: float,
    doubt: float = 0.0,
) -> dict[TokenSpan, float]:
    """Return the entities whose score, the mean probability of their label, reaches `threshold`.

    probabilities: (n, C + 1), with "no entity" first.
    continues: (n,) the probability that a token extends the entity before it, if both are in one.
    breaks: (n,) true where an entity cannot run on from the token before.
    doubt: what is taken from the logit of each score.

    Above 0.5 the threshold only filters, so raising it never moves a boundary.
    """
    inside = 1 - probabilities[:, 0] > min(threshold, USUAL_THRESHOLD)
    log_labels = numpy.log(probabilities[:, 1:] + 1e-9)
    continues = continues.clip(_MIN_BOUNDARY_PROBABILITY, 1 - _MIN_BOUNDARY_PROBABILITY)
    entities = {}
    for first, stop in runs(inside, breaks):
        for start, end, label in _best_cuts(log_labels[first:stop], continues[first:stop]):
            score = float(probabilities[first + start : first + end, label].mean())
            score /= score + (1 - score) * math.exp(doubt) if doubt else 1
            if score >= threshold:
                entities[first + start, first + end, label] = score
    return entities


def runs(values: numpy.ndarray, breaks: numpy.ndarray) -> list[tuple[int, int]]:
    """(start, end) of each stretch of one non-zero value that crosses no break."""
    is_edge = numpy.ones(len(values) + 1, dtype=bool)
    is_edge[1:-1] = breaks[1:] | (values[1:] != values[:-1])
    return [(start, end) for start, end in pairwise(is_edge.nonzero()[0].tolist()) if values[start]]


def _best_cuts(log_labels: numpy.ndarray, continues: numpy.ndarray) -> Iterator[TokenSpan]:
    """Viterbi: the likeliest way to cut a run of entity tokens into labelled entities."""
    best = log_labels[0]
    steps = []
    for row, joined in zip(log_labels[1:], continues[1:], strict=True):
        extend, restart = best + numpy.log(joined), best.max() + numpy.log1p(-joined)
        steps.append((extend >= restart, int(best.argmax())))
        best = numpy.maximum(extend, restart) + row
    label, end, cuts = int(best.argmax()), len(log_labels), []
    for position in range(len(steps), 0, -1):
        extended, previous_label = steps[position - 1]
        if not extended[label]:
            cuts.append((position, end, label + 1))
            label, end = previous_label, position
    yield (0, end, label + 1)
    yield from reversed(cuts)
