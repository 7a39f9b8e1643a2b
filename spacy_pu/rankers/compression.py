"""Bringing vectors down to a width at which density estimates work."""

import numpy
import torch

from spacy_pu.rankers import networks
from spacy_pu.rankers.base import Items, State, nested, part

_VAE_HIDDEN = 256
_VAE_STEPS = 250
_VAE_BATCH = 96
_VAE_KL_WEIGHT = 0.5


def fit_vae(items: Items, width: int, seed: int) -> State:
    state = networks.scaling(items)
    inputs = networks.scaled(state, items)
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


def fit_pca(items: Items, width: int, seed: int) -> State:
    state = networks.scaling(items)
    inputs = networks.scaled(state, items)
    _, directions = torch.linalg.eigh(inputs.T @ inputs)
    return state | {"directions": directions[:, -width:].numpy()}


def compress(state: State, items: Items) -> numpy.ndarray:
    inputs = networks.scaled(state, items)
    if "directions" in state:
        return (inputs @ torch.tensor(state["directions"])).numpy()
    means_and_variances = networks.run_perceptron(part("encoder", state), inputs)
    return means_and_variances[:, : means_and_variances.shape[1] // 2]
