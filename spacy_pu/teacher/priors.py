"""Estimating priors from held-out terms.

The usual estimators assume that positives are labelled at random, but a list labels a word always
or never. So whole terms are hidden. If a score threshold lets through 40% of the hidden terms'
matches, then the unmatched tokens above it are taken for 40% of the names that the list lacks.

All labels share the threshold, and each token counts for its nearest label only, so that a mixed
label like MISC cannot claim the others' names. Accepted suggestions are left out, since they are
the names that a model finds easily. A tok2vec that is not a pretrained transformer gives poorer
estimates.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy

from spacy_pu.errors import InputError, warn
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.tokens import Tokens


class Prior(NamedTuple):
    """A label's share of all tokens."""

    share: float
    source: str  # "given", "estimated" or "guessed"


def choose_priors(
    features: numpy.ndarray, tokens: Tokens, given: Mapping[str, float], config: TeacherConfig
) -> dict[str, Prior]:
    """Return the given priors, and estimates for the other labels."""
    priors = {label: Prior(share, "given") for label, share in given.items()}
    if len(priors) < len(tokens.labels):
        shares, source = _estimate(features, tokens, config)
        estimates = zip(tokens.labels, shares.tolist(), strict=True)
        wanted = {label: share for label, share in estimates if label not in given}
        room = (1 - sum(given.values())) * config.max_total_prior
        scale = min(1.0, room / sum(wanted.values()))
        priors |= {label: Prior(scale * share, source) for label, share in wanted.items()}
    return {label: priors[label] for label in tokens.labels}


def _estimate(
    features: numpy.ndarray, tokens: Tokens, config: TeacherConfig
) -> tuple[numpy.ndarray, str]:
    if (terms := tokens.term_ids.max() + 1) < config.min_terms:
        warn(
            f"Only {terms} term(s) occur in the text, too few to estimate priors from. Each is "
            "taken as twice its label's matched share: add terms, or give --prior."
        )
        return 2 * tokens.matched_shares, "guessed"
    draws = tokens.matched_shares + numpy.array(list(_unmatched_shares(features, tokens, config)))
    return draws.mean(axis=0), "estimated"


def _unmatched_shares(
    features: numpy.ndarray, tokens: Tokens, config: TeacherConfig
) -> Iterator[numpy.ndarray]:
    """One estimate (C,) for each fold and level.

    All labels share one threshold, and a token counts for its nearest label alone. With a threshold
    of its own, a mixed label like MISC would claim the other labels' unlisted names too.
    """
    random = numpy.random.default_rng(config.seed)
    discriminant = _Discriminant(features, tokens, random, config)
    # The hyphens inside terms look like all other hyphens, so punctuation is counted in proportion.
    counted = tokens.is_word | ~numpy.isin(tokens.classes, tokens.classes[tokens.is_word])
    classes, unmatched = tokens.classes * counted, (tokens.classes == 0) & counted
    unmatched &= ~tokens.is_excluded
    per_word = tokens.matched_shares / numpy.bincount(classes)[1:]
    terms = numpy.unique(tokens.term_ids[classes > 0])
    for _ in range(config.prior_repeats):
        for fold in numpy.array_split(
            random.permutation(terms), min(config.prior_folds, len(terms))
        ):
            hidden = (classes > 0) & numpy.isin(tokens.term_ids, fold)
            scores, nearest = discriminant(classes * ~hidden)
            for level in config.recall_levels:
                threshold = numpy.quantile(
                    scores[hidden],
                    1 - level,
                    weights=tokens.match_weights[hidden],
                    method="inverted_cdf",
                )
                above = nearest[unmatched & (scores > threshold)]
                yield numpy.bincount(above, minlength=len(tokens.labels)) * per_word / level


class _Discriminant:
    """Linear discriminants of each class against the corpus.

    They see unmatched words only through a covariance, so they cannot learn a frequent unlisted
    name as a negative, which a trained classifier does. They also cost almost nothing for a fold.
    """

    def __init__(
        self,
        features: numpy.ndarray,
        tokens: Tokens,
        random: numpy.random.Generator,
        config: TeacherConfig,
    ) -> None:
        odds = tokens.rarity(config.covariance_damping)
        sample = features[random.choice(len(tokens), config.covariance_sample, p=odds / odds.sum())]
        self._centre = sample.mean(axis=0)
        sample -= self._centre
        covariance = sample.T @ sample / len(sample) + config.shrinkage * numpy.eye(
            features.shape[1]
        )
        self._precision = numpy.linalg.inv(covariance).astype("float32")
        self._features, self._weights = features, tokens.match_weights

    def __call__(self, classes: numpy.ndarray) -> tuple[numpy.ndarray, numpy.ndarray]:
        """How much each token looks like a name, and the index of its nearest label."""
        present = numpy.unique(classes[classes > 0])
        means = [
            numpy.average(self._features[rows], axis=0, weights=self._weights[rows])
            for rows in (classes == number for number in present)
        ]
        offsets = numpy.array(means, dtype="float32") - self._centre
        directions = offsets @ self._precision
        distances = (directions * offsets).sum(axis=1) + 1e-9
        projections = self._features @ directions.T - directions @ self._centre
        nearest = present[(projections - distances / 2).argmax(axis=1)] - 1
        return (projections / numpy.sqrt(distances)).max(axis=1), nearest


def check_priors(priors: Mapping[str, float], labels: Collection[str] | None = None) -> None:
    """Refuse priors that are not shares of all tokens, or that are for none of the `labels`."""
    for label, share in priors.items():
        if labels is not None and label not in labels:
            cause = f"There is a prior for {label!r}, which is not a label."
            raise InputError(cause, f"The labels are {', '.join(labels)}.")
        if not 0 < share < 1:
            cause = f"The prior of {label} is {share}."
            raise InputError(cause, "Give a share of all tokens, above 0 and below 1, like 0.05.")
    if sum(priors.values()) >= 1:
        raise InputError(
            f"The priors sum to {sum(priors.values()):.3g}.",
            "They are shares of all tokens, most of which are in no entity: keep the sum below 1.",
        )
