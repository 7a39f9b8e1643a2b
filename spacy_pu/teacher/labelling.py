"""Running the teacher: from partly labelled tokens and their vectors to labels for all."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median_high
from typing import Any, NamedTuple

import numpy

from spacy_pu.models.decoding import TokenSpan
from spacy_pu.risks import Risk
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.linear import class_weights, edge_logits
from spacy_pu.teacher.offsets import logit_offsets
from spacy_pu.teacher.priors import choose_priors
from spacy_pu.teacher.record import TeacherRecord
from spacy_pu.teacher.span_labels import span_labels
from spacy_pu.teacher.spans import Candidates, choose_spans, score_candidates
from spacy_pu.teacher.tokens import Tokens
from spacy_pu.teacher.trust import Verdict, judge_matches, suspect_terms
from spacy_pu.terms.ordinary_words import OrdinaryWords

IGNORED = -100


class Teaching(NamedTuple):
    """The teacher's labels for some tokens.

    tokens: those that it was given, without the matches of suspect terms.
    targets: each token's class, or IGNORED where the teacher is unsure.
    begins: true on the first token of each of its spans.
    """

    tokens: Tokens
    targets: numpy.ndarray
    begins: numpy.ndarray
    record: TeacherRecord


def run_teacher(
    features: numpy.ndarray,
    tokens: Tokens,
    risk: Risk,
    given_priors: Mapping[str, float],
    words: OrdinaryWords | None,
    config: TeacherConfig,
) -> Teaching:
    """Label the tokens. Without `words`, every match is trusted."""
    suspects = [] if words is None else suspect_terms(features, tokens, words, config)
    hidden = numpy.zeros(len(tokens), dtype=bool)
    for match in (match for suspect in suspects for match in suspect.matches):
        hidden[match] = True
    tokens = tokens.without_matches(hidden)
    # Terms that a model proposed are easy to find, and so no fair sample of the unlisted names.
    can_spare = _has_many_terms(tokens, ~tokens.confirmed, config)
    listed = tokens.without_matches(tokens.confirmed & can_spare)
    priors = choose_priors(features, listed, given_priors, config)
    shares = [prior.share for prior in priors.values()]

    margins, edges, risks = _cross_fit(features, tokens, shares, risk, config)
    candidates = score_candidates(margins, edges, tokens, config)
    threshold = _threshold(candidates, tokens, shares, config)
    verdict = Verdict(tokens.match_spans, set(), {})
    if words is not None:
        verdict = judge_matches(suspects, tokens, candidates, threshold, config)
    denied = verdict.denied.union(tokens.rejected, tokens.excluded)
    candidates = candidates.without(denied)
    spans = choose_spans(candidates, threshold, verdict.kept - denied)
    recall = _held_out_recall(choose_spans(candidates, threshold, set()), listed, config)
    annotated = numpy.unique(tokens.classes[tokens.annotated])
    record = TeacherRecord(
        priors=dict(zip(priors, shares, strict=True)),
        **logit_offsets(listed, sum(shares), config),
        annotated=[tokens.labels[number - 1] for number in annotated if number],
        distrusted=verdict.distrusted,
        labels={name: {"prior": priors[name]._asdict(), **recall[name]} for name in priors},
        risks=risks,
    )
    new = sorted(spans - verdict.kept)
    labels = span_labels(features, tokens, verdict.kept - denied, new, denied, config)
    classes = {span: span[2] for span in spans} | dict(zip(new, labels, strict=True))
    return Teaching(tokens, *_targets(classes, candidates, threshold, tokens, config), record)


def _has_many_terms(tokens: Tokens, mask: numpy.ndarray, config: TeacherConfig) -> numpy.ndarray:
    """True on the matches of each label that has enough terms under the mask to spare some."""
    counts = [
        len(numpy.unique(tokens.term_ids[mask & (tokens.classes == number)]))
        for number in range(1, len(tokens.labels) + 1)
    ]
    return numpy.array([0, *counts])[tokens.classes] >= config.min_terms


def _cross_fit(
    features: numpy.ndarray,
    tokens: Tokens,
    priors: Sequence[float],
    risk: Risk,
    config: TeacherConfig,
) -> tuple[numpy.ndarray, numpy.ndarray, list[float]]:
    """Each token's margins and edge logits, and the risk at each step of the last fit.

    Each classifier takes one fold of the terms for unlabelled text, and is the one to score their
    matches. Other tokens get the mean of all.
    """
    # Group folds by rarest token, to prevent leakage.
    stems = (word.lower()[: config.stem_length] for word in tokens.words)
    folds = numpy.array([zlib.crc32(stem.encode()) % config.folds for stem in stems])
    rarity = tokens.rarity(1)
    for match in tokens.matches:
        folds[match] = folds[match.start + rarity[match].argmax()]
    can_hide = _has_many_terms(tokens, tokens.classes > 0, config)
    margins = numpy.zeros((len(tokens), len(priors)), dtype="float32")
    edges = numpy.zeros((len(tokens), 2), dtype="float32")
    for fold in range(config.folds):
        hidden = can_hide & (folds == fold)
        known = tokens.without_matches(hidden)
        if not known.matched_shares.all():  # all terms of a label share their rarest word
            known = tokens
        seeded = replace(config, seed=config.seed + fold)
        matrix, bias, risks = class_weights(features, known, priors, risk, seeded)
        logits = features @ matrix + bias
        own = logits[:, 1:] - logits[:, :1]
        own /= numpy.median(abs(own.max(axis=1))) + 1e-9
        margins += own * numpy.where(can_hide, hidden, 1 / config.folds)[:, None]
        edges[folds == fold] = edge_logits(features, known, seeded)[folds == fold]
    return margins, edges, risks


def share_of_names(tokens: Tokens, priors: Sequence[float], config: TeacherConfig) -> float:
    """The sum of the priors, without the words of neighbouring kinds that they count too.

    Capitals mark where proper names end. Common nouns shade into other kinds, as chemicals do into
    proteins, and where a list is nearly complete those are most of what looks unlisted.
    """
    lowercase = [m for m in tokens.matches if tokens.words[m.start][0].islower()]
    classes = [tokens.classes[m.start] for m in lowercase]
    counts = numpy.bincount(classes, [m.stop - m.start for m in lowercase], len(priors) + 1)[1:]
    shares = numpy.array(priors) - config.neighbouring_kinds * counts / len(tokens)
    return float(numpy.maximum(shares, numpy.minimum(priors, tokens.matched_shares)).sum())


def _threshold(
    candidates: Candidates, tokens: Tokens, priors: Sequence[float], config: TeacherConfig
) -> float:
    """The score threshold, raised for neighbouring kinds as long as the median hit clears it well.

    Where hits hardly stand out from what is unlisted, the unlisted spans are names too.
    """
    plain, raised = (
        _threshold_for(share, candidates, tokens, config)
        for share in (sum(priors), share_of_names(tokens, priors, config))
    )
    scores = [candidates.score_of.get(hit, -numpy.inf) for hit in tokens.match_spans]
    return max(plain, min(raised, median_high(scores) - config.ignore_margin))


def _threshold_for(
    prior: float, candidates: Candidates, tokens: Tokens, config: TeacherConfig
) -> float:
    """The threshold for a total prior: the mean of two estimates, whose errors differ.

    By odds: the more of the names the list covers, the more like a hit an unlisted span must be.
    By count: the best spans should hold most of the tokens that the prior leaves unmatched.
    """
    matched, reach = tokens.matched_shares.sum(), config.threshold_range
    coverage = numpy.clip(matched / prior, *config.coverage_range)
    log_odds = float(numpy.log(coverage / (1 - coverage)))
    by_odds = config.threshold_slope * log_odds + config.threshold_intercept
    by_count = by_odds - reach
    wanted, taken = config.unmatched_share * (prior - matched) * len(tokens), tokens.classes > 0
    for (start, end, _), score in candidates.above(by_count):
        if not taken[start:end].any():
            taken[start:end] = True
            if (wanted := wanted - (end - start)) < 0:
                by_count = min(score, by_odds + reach)
                break
    return (by_odds + by_count) / 2


def _targets(
    spans: Mapping[TokenSpan, int],
    candidates: Candidates,
    threshold: float,
    tokens: Tokens,
    config: TeacherConfig,
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Each token's class, or IGNORED where a rival came close, and whether it begins a span.

    `spans` maps each chosen candidate to the class that it is to have.
    """
    classes, begins = numpy.zeros(len(tokens), dtype=int), numpy.zeros(len(tokens), dtype=bool)
    winning = numpy.full(len(tokens), threshold)
    for span, number in spans.items():
        start, end, _ = span
        classes[start:end], begins[start] = number, True
        winning[start:end] = max(candidates.score_of.get(span, threshold), threshold)
    unsure = tokens.ambiguous.copy()
    for (start, end, _), score in candidates.above(threshold - config.ignore_margin):
        if score > winning[start:end].max() - config.ignore_margin:
            unsure[start:end] |= classes[start:end] == 0
    for start, end, _ in tokens.rejected:
        unsure[start:end] = False
    targets = numpy.where(tokens.complete, tokens.classes, numpy.where(unsure, IGNORED, classes))
    return targets, numpy.where(tokens.complete, tokens.begins, begins)


def _held_out_recall(
    predicted: set[TokenSpan], tokens: Tokens, config: TeacherConfig
) -> dict[str, dict[str, Any]]:
    """For each label, the share of terms whose first match a classifier predicted without them."""
    firsts = {tokens.term_ids[span[0]]: span for span in sorted(tokens.match_spans, reverse=True)}
    results = {}
    for number, label in enumerate(tokens.labels, start=1):
        found = [span in predicted for span in firsts.values() if span[2] == number]
        count = len(found) if len(found) >= config.min_terms_for_recall else 0
        recall = sum(found) / count if count else None
        results[label] = {"held_out_terms": count, "held_out_recall": recall}
    return results
