"""puDE with kernel density estimates (Zhang et al. 2024)."""

from dataclasses import dataclass
from typing import Literal

import numpy
import torch
from spacy.util import registry

from spacy_pu.rankers import networks
from spacy_pu.rankers.base import State, nested, part
from spacy_pu.rankers.vectors import VectorRanker, scaled, scaling

_MAX_SAMPLES = 3000  # of the collection, which keeps the time linear in its size
_MAX_BLOCK_CELLS = 4_000_000
_MIN_RELATIVE_VARIANCE = 1e-5
_VAE_HIDDEN = 256
_VAE_STEPS = 250
_VAE_BATCH = 96
_VAE_KL_WEIGHT = 0.5


@registry.misc("spacy_pu.pude_kde_ranker.v2")
@dataclass
class PudeKdeRanker(VectorRanker):
    """Scores by the log ratio of the seeds' density to the collection's, on compressed vectors.

    With `normalise`, the codes have unit length, so the kernel is exp(cosine / bandwidth²).
    """

    compressor: Literal["vae", "pca"] = "vae"
    width: int = 50
    bandwidth: float = 0.52
    normalise: bool = True

    def fit_vectors(self, vectors: numpy.ndarray, relevant: numpy.ndarray, seed: int) -> State:
        """Fit the compressor, and keep the codes that the densities are estimated from."""
        state = {"vae": fit_vae, "pca": fit_pca}[self.compressor](vectors, self.width, seed)
        codes = self.codes(state, vectors)
        sample = numpy.random.default_rng(seed).permutation(len(codes))[:_MAX_SAMPLES]
        return state | {"seeds": codes[relevant], "collection": codes[sample]}

    def score_vectors(self, state: State, vectors: numpy.ndarray) -> numpy.ndarray:
        """Return the log ratio of the two densities."""
        codes = self.codes(state, vectors)
        p, q = (log_density(codes, state[name], self.bandwidth) for name in ("seeds", "collection"))
        return p - q

    def codes(self, state: State, vectors: numpy.ndarray) -> numpy.ndarray:
        """Return the compressed vectors, on which the densities are estimated."""
        codes = compress(state, vectors)
        if self.normalise:
            return codes / (numpy.linalg.norm(codes, axis=1, keepdims=True) + 1e-8)
        return codes


def log_density(points: numpy.ndarray, samples: numpy.ndarray, bandwidth: float) -> numpy.ndarray:
    """Return a Gaussian kernel log-density, up to a constant, in blocks of bounded memory."""
    centres = torch.as_tensor(samples, dtype=torch.float32) / bandwidth
    rows = max(1, _MAX_BLOCK_CELLS // max(centres.shape))
    queries = (block.float() / bandwidth for block in torch.as_tensor(points).split(rows))
    blocks = [
        (block @ centres.T - centres.square().sum(dim=1) / 2).logsumexp(dim=1)
        - block.square().sum(dim=1) / 2
        for block in queries
    ]
    return torch.cat(blocks).numpy() - numpy.log(len(centres))


def fit_vae(vectors: numpy.ndarray, width: int, seed: int) -> State:
    """Train a variational autoencoder, and return its encoder."""
    state = scaling(vectors)
    inputs = torch.as_tensor(scaled(state, vectors))
    with networks.seeded(seed):
        encoder = networks.perceptron([inputs.shape[1], _VAE_HIDDEN, 2 * width])
        decoder = networks.perceptron([width, _VAE_HIDDEN, inputs.shape[1]])

        def loss(progress: float) -> torch.Tensor:
            batch = networks.draw(inputs, _VAE_BATCH)
            mean, log_variance = encoder(batch).chunk(2, dim=1)
            code = mean + (log_variance / 2).exp() * torch.randn_like(mean)
            divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum() / 2
            error = (decoder(code) - batch).square().sum() / 2
            return (error + _VAE_KL_WEIGHT * divergence) / _VAE_BATCH

        networks.minimise([*encoder.parameters(), *decoder.parameters()], loss, _VAE_STEPS, 3e-3)
    return state | nested("encoder", networks.weights_of(encoder))


def fit_pca(vectors: numpy.ndarray, width: int, seed: int) -> State:
    """Return the leading principal components."""
    from sklearn.decomposition import PCA

    state = scaling(vectors)
    inputs = scaled(state, vectors)
    with numpy.errstate(invalid="ignore"):  # identical vectors have no variance to explain
        pca = PCA(min(width, *inputs.shape), svd_solver="covariance_eigh").fit(inputs)
    # Directions with no variance are set by rounding alone, yet a new text would project on them.
    kept = pca.explained_variance_ >= _MIN_RELATIVE_VARIANCE * pca.explained_variance_[0]
    return state | {"directions": pca.components_[kept].T}


def compress(state: State, vectors: numpy.ndarray) -> numpy.ndarray:
    """Apply what `fit_vae` or `fit_pca` returned."""
    inputs = scaled(state, vectors)
    if "directions" in state:
        return inputs @ state["directions"]
    means_and_variances = networks.run_perceptron(part("encoder", state), inputs)
    return means_and_variances[:, : means_and_variances.shape[1] // 2]
