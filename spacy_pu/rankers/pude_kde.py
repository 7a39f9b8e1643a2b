"""puDE with kernel density estimates (Zhang et al. 2024)."""

from dataclasses import dataclass
from typing import Literal

import numpy
from spacy.util import registry

from spacy_pu.rankers.base import RELEVANT, Items, State
from spacy_pu.rankers.compression import compress, fit_pca, fit_vae
from spacy_pu.rankers.density import log_density

_MOST_SAMPLES = 3000  # of the collection, which keeps the time linear in its size


@registry.misc("spacy_pu.pude_kde_ranker.v1")
@dataclass
class PudeKdeRanker:
    """The log of the seeds' density over the collection's, on compressed vectors.

    With `normalise`, the codes have unit length, so the kernel is exp(cosine / bandwidth²).
    """

    compressor: Literal["vae", "pca"] = "vae"
    width: int = 50
    bandwidth: float = 0.52
    normalise: bool = True

    def fit(self, items: Items, labels: numpy.ndarray, seed: int) -> State:
        state = {"vae": fit_vae, "pca": fit_pca}[self.compressor](items, self.width, seed)
        codes = self._codes(state, items)
        sample = numpy.random.default_rng(seed).permutation(len(codes))[:_MOST_SAMPLES]
        return state | {"seeds": codes[labels == RELEVANT], "collection": codes[sample]}

    def score(self, state: State, items: Items) -> numpy.ndarray:
        codes = self._codes(state, items)
        p, q = (log_density(codes, state[name], self.bandwidth) for name in ("seeds", "collection"))
        return p - q

    def _codes(self, state: State, items: Items) -> numpy.ndarray:
        codes = compress(state, items)
        if self.normalise:
            return codes / (numpy.linalg.norm(codes, axis=1, keepdims=True) + 1e-8)
        return codes
