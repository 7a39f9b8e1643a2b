"""The probability that an alignment names its concept: a conditional logit, with "none" at 0."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy_pu.terms.linking.alignment import Alignment
from spacy_pu.terms.linking.config import CONFIG

# Fitted without gold labels, on held-out hits of MeSH, HPO, UBERON, CL and SO together.
# `python -m benchmarks.linking weights` prints them.
PRIOR_WEIGHTS = {
    "evidence": 2.56,
    "substitution_cost": -1.28,
    "family_cost": -1.25,
    "typos": 1.21,
    "missing_cost": -1.0,
    "unexplained": -4.6,
    "is_single_word": -1.05,
    "zipf": -0.31,
    "is_reordered": -0.44,
    "frequency": 0.94,
    "bias": -1.71,
}
_MIN_PROBABILITY = 0.01


class Candidate(NamedTuple):
    """A concept, the similarity of its closest name, and the probability that it is meant."""

    id: str
    similarity: float = 1.0
    score: float = 1.0


class Context(NamedTuple):
    """The concepts of a document's hits, and its length in characters."""

    concepts: Collection[str] = ()
    length: int = 0

    def support(self, concept: str, probability: float = 1.0) -> float:
        """What the document adds to a concept's log odds, given the tagger's probability."""
        if concept in self.concepts:
            # That says which concept a mention has, and not whether the words are a mention.
            return CONFIG.mentioned_bonus * probability
        # The longer a text, the less likely it is to have a concept under unlisted names alone.
        return -math.log(max(self.length / CONFIG.usual_characters, 1))


NO_CONTEXT = Context()


@dataclass(frozen=True)
class Scorer:
    """What is fitted on a corpus. It holds nothing of that corpus's text.

    hit_counts: how many hits each concept has.
    confusable: the listed words that differ by one letter from another word of the corpus.
    complete_labels: those for which the terminology has nearly all the words of the corpus's hits.
    """

    weights: dict[str, float] = field(default_factory=PRIOR_WEIGHTS.copy)
    hit_counts: dict[str, int] = field(default_factory=dict)
    confusable: list[str] = field(default_factory=list)
    complete_labels: list[str] = field(default_factory=list)

    def values(self, alignment: Alignment, held_out: int = 0) -> list[float]:
        """What the weights multiply, with `held_out` of the concept's hits not counted."""
        hits = min(self.hit_counts.get(alignment.concept, 0) - held_out, CONFIG.max_counted_hits)
        return [*alignment.features, math.log1p(hits), 1.0]

    def odds(self, alignment: Alignment, context: Context, *, is_whole: bool) -> float:
        """The odds of an alignment against no concept."""
        if alignment.is_barred:
            return 0.0
        pairs = zip(PRIOR_WEIGHTS, self.values(alignment), strict=True)
        logit = sum(self.weights[name] * value for name, value in pairs) + CONFIG.offset
        if not is_whole:
            unexplained = self.weights["unexplained"] * alignment.features.unexplained
            logit += CONFIG.search_offset - (1 - CONFIG.unexplained_discount) * unexplained
        logit += CONFIG.tagger_weight * math.log(max(alignment.probability, _MIN_PROBABILITY))
        logit += context.support(alignment.concept, alignment.probability)
        odds = math.exp(logit)
        return CONFIG.max_remote_odds * odds / (1 + odds) if alignment.is_remote else odds

    def rank(
        self,
        rivals: Iterable[Alignment],
        context: Context,
        unwanted: Collection[str],
        *,
        is_whole: bool,
    ) -> list[Candidate]:
        """Share one probability among the concepts of one mention, and return them best first.

        Left-out and `unwanted` concepts take their share, which then counts as no concept's.
        """
        best = defaultdict[str, tuple[float, float]](lambda: (0, 0))
        left_out = set()
        for one in rivals:
            odds = self.odds(one, context, is_whole=is_whole)
            best[one.concept] = max(best[one.concept], (odds, one.similarity))
            left_out |= {one.concept} if one.is_left_out else set()
        total = 1 + sum(odds for odds, _ in best.values())
        found = [
            Candidate(
                concept, similarity, min(odds / total, CONFIG.max_score) * (concept not in unwanted)
            )
            for concept, (odds, similarity) in best.items()
            if concept not in left_out
        ]
        found.sort(key=lambda one: (-one.score, -one.similarity))
        return found[: CONFIG.max_candidates]
