"""The teacher's verdict on each token, as targets for the student."""

from collections.abc import Sequence

import numpy

from spacy_pu.models.decoding import runs
from spacy_pu.models.tokens import Tokens

IGNORED = -100

# Margins, in units of the median margin between "no entity" and the best label.
_BASE_MARGIN = -0.05
_COVERAGE_MARGIN = 0.35
_REJECTION_MARGIN = 0.1
_DOUBT = 0.1
_DOUBT_BESIDE_A_NAME = 0.5


def student_targets(
    logits: numpy.ndarray, edges: numpy.ndarray, tokens: Tokens, priors: Sequence[float]
) -> numpy.ndarray:
    """A class for each token, or IGNORED where the teacher is unsure."""
    classes, margins = judge(logits, edges, tokens, priors)
    # A match is often a part of a name (`hypotension` in `postural hypotension`). Calling its
    # doubtful neighbours O would teach the student to cut names short.
    reach = classes > 0
    for _ in range(2):
        reach |= _neighbours(reach, tokens) & (margins > -_DOUBT_BESIDE_A_NAME)
    unsure = (abs(margins) < _DOUBT) | (reach & (classes == 0))
    targets = numpy.where(unsure | tokens.ambiguous, IGNORED, classes)
    _apply_rejections(targets, tokens)
    return numpy.where(tokens.complete, tokens.classes, targets)


def _apply_rejections(targets: numpy.ndarray, tokens: Tokens) -> None:
    """A rejected span may hold a listed name, or be a part of a longer one. Those stay."""
    before, is_edge = targets.copy(), numpy.append(tokens.opens_passage, True)
    for start, end, number in tokens.rejected:
        runs_left = not is_edge[start] and before[start - 1] == before[start] == number
        runs_right = not is_edge[end] and before[end] == before[end - 1] == number
        if not (runs_left or runs_right):
            denied = numpy.isin(before[start:end], (number, IGNORED))
            targets[start:end][denied & (tokens.classes[start:end] == 0)] = 0


def judge(
    logits: numpy.ndarray, edges: numpy.ndarray, tokens: Tokens, priors: Sequence[float]
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Each token's class, and its margin for being in an entity (infinite in a trusted match)."""
    logits = _agree_across_occurrences(logits, tokens)
    logits /= numpy.median(abs(logits[:, 1:].max(axis=1) - logits[:, 0])) + 1e-9
    trusted = _without_rejected_matches(logits, tokens)
    # The more of a label the list covers, the more it says against a word that is not in it.
    coverage = numpy.minimum(tokens.matched_shares / priors, 1)
    leads = logits[:, 1:] - logits[:, :1] - _BASE_MARGIN - _COVERAGE_MARGIN * coverage
    margins = numpy.where(trusted > 0, numpy.inf, leads.max(axis=1))
    classes = numpy.where(trusted > 0, trusted, (leads.argmax(axis=1) + 1) * (margins > 0))
    # `renal` alone looks like a disease token by token, but names do not end with it.
    for start, end in runs(classes, tokens.opens_passage):
        if min(edges[start, 0], edges[end - 1, 1]) < 0 and not trusted[start:end].any():
            classes[start:end] = 0
    return classes, margins


def _agree_across_occurrences(logits: numpy.ndarray, tokens: Tokens) -> numpy.ndarray:
    """Average each token's logits with their mean over all occurrences of its word."""
    ids = tokens.word_ids
    sums = numpy.stack([numpy.bincount(ids, column) for column in logits.T], axis=1)
    return (logits + (sums / numpy.bincount(ids)[:, None])[ids]) / 2


def _without_rejected_matches(logits: numpy.ndarray, tokens: Tokens) -> numpy.ndarray:
    trusted = tokens.classes.copy()
    for match in tokens.matches:
        mean = logits[match].mean(axis=0)
        if mean.max() - mean[trusted[match.start]] > _REJECTION_MARGIN:
            trusted[match] = 0
    return trusted


def _neighbours(mask: numpy.ndarray, tokens: Tokens) -> numpy.ndarray:
    joined = ~tokens.opens_passage
    return (numpy.roll(mask, 1) & joined) | numpy.roll(mask & joined, -1)
