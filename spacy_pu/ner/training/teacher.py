"""The teacher: linear PU classifiers on frozen vectors, which label the text for the student."""

import zlib
from collections.abc import Mapping, Sequence

import numpy

from spacy_pu.models.linear import class_logits, edge_logits
from spacy_pu.models.priors import MIN_TERMS, choose_priors
from spacy_pu.models.tokens import Tokens
from spacy_pu.ner.training.spans import Candidates, Span, choose_spans, score_candidates
from spacy_pu.ner.training.teaching import IGNORED, Teaching
from spacy_pu.ner.training.trust import is_cleared, suspect_terms
from spacy_pu.risks import Risk
from spacy_pu.terms.ordinary_words import OrdinaryWords

FOLDS = 3
MAX_COVERAGE = 0.85
DOUBT = 0.7  # in log odds: a span that loses by less leaves its tokens out of the student's loss
ANNOTATION_CREDIT = 1.0  # how far below the threshold an annotated span may score, and still stand
MIN_TERMS_FOR_RECALL = 20


def run_teacher(
    features: numpy.ndarray,
    tokens: Tokens,
    risk: Risk,
    given_priors: Mapping[str, float],
    words: OrdinaryWords | None,
    seed: int,
) -> Teaching:
    """Label the tokens. Without `words`, every match is trusted."""
    suspects = [] if words is None else suspect_terms(features, tokens, words, seed)
    hidden = numpy.zeros(len(tokens), dtype=bool)
    for match in (match for suspect in suspects for match in suspect.matches):
        hidden[match] = True
    tokens = tokens.without_matches(hidden)
    # Terms that a model suggested are easy to find, and so no fair sample of the unlisted names.
    listed = tokens.without_matches(tokens.confirmed & _has_many_terms(tokens, ~tokens.confirmed))
    priors = choose_priors(features, listed, given_priors, seed)
    shares = [prior.share for prior in priors.values()]

    margins, edges, risks = _cross_fit(features, tokens, shares, risk, seed)
    candidates = score_candidates(margins, edges, tokens)
    threshold = _threshold(candidates, tokens, sum(shares))
    kept = {
        span
        for span in tokens.match_spans
        if words is None
        or not tokens.annotated[span[0]]
        or candidates.score_of.get(span, -numpy.inf) > threshold - ANNOTATION_CREDIT
    }
    spans = choose_spans(candidates, threshold, kept)
    classes, _ = _targets(spans, candidates, threshold, tokens)
    distrusted: dict[str, dict[str, str]] = {}
    for suspect in suspects:
        if not is_cleared(suspect, spans, classes):
            distrusted.setdefault(tokens.labels[suspect.number - 1], {})[suspect.form] = (
                suspect.reason
            )
        else:
            kept |= {
                (m.start, m.stop, suspect.number)
                for m in suspect.matches
                if not tokens.annotated[m.start]
            }
    denied = {(m.start, m.stop, one.number) for one in suspects if one.is_junk for m in one.matches}
    denied.update(tokens.rejected)
    candidates = candidates.without(denied)
    spans = choose_spans(candidates, threshold, kept - denied)
    return Teaching(
        tokens,
        *_targets(spans, candidates, threshold, tokens),
        priors,
        _outside_logit_offset(listed, sum(shares)),
        distrusted,
        _held_out_recall(choose_spans(candidates, threshold, set()), listed),
        risks,
    )


def _has_many_terms(tokens: Tokens, mask: numpy.ndarray) -> numpy.ndarray:
    """True on the matches of each label that has enough terms under the mask to spare some."""
    counts = [
        len(numpy.unique(tokens.term_ids[mask & (tokens.classes == number)]))
        for number in range(1, len(tokens.labels) + 1)
    ]
    return numpy.array([0, *counts])[tokens.classes] >= MIN_TERMS


def _cross_fit(
    features: numpy.ndarray, tokens: Tokens, priors: Sequence[float], risk: Risk, seed: int
) -> tuple[numpy.ndarray, numpy.ndarray, list[float]]:
    """Each token's margins and edge logits, and the risk at each step of the last fit.

    Each classifier takes one fold of the terms for unlabelled text, and is the one to score their
    matches. Other tokens get the mean of all.
    """
    # A term goes with its rarest word, so that no other fold gives that word away.
    folds = numpy.array([zlib.crc32(word.lower()[:7].encode()) % FOLDS for word in tokens.words])
    rarity = tokens.rarity(1)
    for match in tokens.matches:
        folds[match] = folds[match.start + rarity[match].argmax()]
    can_hide = _has_many_terms(tokens, tokens.classes > 0)
    margins = numpy.zeros((len(tokens), len(priors)), dtype="float32")
    edges = numpy.zeros((len(tokens), 2), dtype="float32")
    for fold in range(FOLDS):
        hidden = can_hide & (folds == fold)
        known = tokens.without_matches(hidden)
        if not known.matched_shares.all():  # all terms of a label share their rarest word
            known = tokens
        logits, risks = class_logits(features, known, priors, risk, seed + fold)
        own = logits[:, 1:] - logits[:, :1]
        own /= numpy.median(abs(own.max(axis=1))) + 1e-9
        margins += own * numpy.where(can_hide, hidden, 1 / FOLDS)[:, None]
        edges[folds == fold] = edge_logits(features, known, seed + fold)[folds == fold]
    return margins, edges, risks


def _threshold(candidates: Candidates, tokens: Tokens, prior: float) -> float:
    """The lowest score of a name: the mean of two estimates, which go wrong in different ways.

    By odds: the more of the names the list covers, the more like a hit an unlisted span must be.
    By count: the best spans should hold most of the tokens that the prior leaves unmatched.
    """
    coverage = numpy.clip(tokens.matched_shares.sum() / prior, 0.02, 0.8)
    by_odds = by_count = 0.6 * float(numpy.log(coverage / (1 - coverage))) - 1.5
    wanted, taken = 0.8 * (prior - tokens.matched_shares.sum()) * len(tokens), tokens.classes > 0
    for (start, end, _), by_count in candidates.above(by_odds - 2):  # noqa: B007 - the last counts
        if not taken[start:end].any():
            taken[start:end] = True
            if (wanted := wanted - (end - start)) < 0:
                break
    else:
        by_count = by_odds - 2
    return (by_odds + min(by_count, by_odds + 2)) / 2


def _targets(
    spans: set[Span], candidates: Candidates, threshold: float, tokens: Tokens
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Each token's class, or IGNORED where a rival came close, and whether it begins a span."""
    classes, begins = numpy.zeros(len(tokens), dtype=int), numpy.zeros(len(tokens), dtype=bool)
    winning = numpy.full(len(tokens), threshold)
    for start, end, number in spans:
        classes[start:end], begins[start] = number, True
        winning[start:end] = max(
            candidates.score_of.get((start, end, number), threshold), threshold
        )
    unsure = tokens.ambiguous.copy()
    for (start, end, _), score in candidates.above(threshold - DOUBT):
        if score > winning[start:end].max() - DOUBT:
            unsure[start:end] |= classes[start:end] == 0
    for start, end, _ in tokens.rejected:
        unsure[start:end] = False
    targets = numpy.where(tokens.complete, tokens.classes, numpy.where(unsure, IGNORED, classes))
    return targets, numpy.where(tokens.complete, tokens.begins, begins)


def _outside_logit_offset(tokens: Tokens, prior: float) -> float:
    """What to add to the logit of "no entity" where a ruler runs first.

    The model then decides only on unlisted words, whose odds of being a name are lower by the
    share of the names that the list covers.
    """
    is_listed = tokens.classes[~tokens.annotated] > 0
    coverage = is_listed.sum() / max(len(is_listed), 1) / prior
    return -float(numpy.log(1 - min(coverage, MAX_COVERAGE)))


def _held_out_recall(found: set[Span], tokens: Tokens) -> dict[str, list[bool]]:
    """For each term, whether its first match was found exactly, by a classifier that lacked it."""
    firsts = {tokens.term_ids[span[0]]: span for span in sorted(tokens.match_spans, reverse=True)}
    results: dict[str, list[bool]] = {label: [] for label in tokens.labels}
    for span in firsts.values():
        results[tokens.labels[span[2] - 1]].append(span in found)
    return {name: row * (len(row) >= MIN_TERMS_FOR_RECALL) for name, row in results.items()}
