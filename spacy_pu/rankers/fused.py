"""The default ranker: a weighted ensemble of puDE and a TF-IDF SVM."""

from dataclasses import dataclass

import numpy
from spacy.util import registry

from spacy_pu.rankers.base import RELEVANT, Items, Ranker, State, nested, part
from spacy_pu.rankers.lexical import LexicalRanker
from spacy_pu.rankers.pude_kde import PudeKdeRanker

_MEMBERS: dict[str, Ranker] = {"density": PudeKdeRanker(compressor="pca"), "words": LexicalRanker()}


@registry.misc("spacy_pu.fused_ranker.v1")
@dataclass
class FusedRanker:
    """Averages their z-scores. The SVM orders the top best, and puDE finds the last ones."""

    density_weight: float = 0.375

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        state: State = {}
        for name, ranker in _MEMBERS.items():
            learned = ranker.fit(items, labels, seed)
            scores = ranker.score(learned, items)[labels != RELEVANT]
            state |= nested(name, learned)
            state[f"{name}_moments"] = numpy.array([scores.mean(), scores.std() + 1e-6])
        return state

    def score(self, state: State, items: Items) -> numpy.ndarray:
        z_scores = []
        for name, ranker in _MEMBERS.items():
            mean, spread = state[f"{name}_moments"]
            z_scores.append((ranker.score(part(name, state), items) - mean) / spread)
        weights = [self.density_weight, 1 - self.density_weight]
        return numpy.average(z_scores, axis=0, weights=weights)
