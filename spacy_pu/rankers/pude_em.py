"""puDE with energy-based models (Zhang et al. 2024).

The authors take a hundred Langevin steps for each update, where these chains persist and take a
few.
"""

from dataclasses import dataclass

import numpy
import torch
from spacy.util import registry

from spacy_pu.rankers import networks
from spacy_pu.rankers.base import State, nested, part
from spacy_pu.rankers.nnpu import nnpu_loss
from spacy_pu.rankers.vectors import VectorRanker, scaled, scaling

_BATCH = 32
_CHAINS = 128
_ENERGY_PENALTY = 0.1
_ASSUMED_PRIOR = 0.5


@registry.misc("spacy_pu.pude_em_ranker.v2")
@dataclass
class PudeEmRanker(VectorRanker):
    """The score is E_q − E_p: the log of the seeds' density over the collection's, plus a constant.

    Both energies are trained by maximum likelihood with Langevin samples, along with a PU risk
    whose weight fades to zero. The chains persist between updates, so a few steps each will do.
    """

    steps: int = 60
    learning_rate: float = 3e-4
    langevin_steps: int = 4
    langevin_step_size: float = 0.3
    pu_weight: float = 10.0

    def fit_vectors(self, vectors: numpy.ndarray, relevant: numpy.ndarray, seed: int) -> State:
        """Train both energy networks."""
        state = scaling(vectors)
        seeds, collection = networks.seeds_and_collection(state, vectors, relevant)
        with networks.seeded(seed):
            p, q = (_EnergyModel(seeds.shape[1], self) for _ in range(2))

            def loss(progress: float) -> torch.Tensor:
                batch = torch.cat([networks.draw(rows, _BATCH) for rows in (seeds, collection)])
                p_energy, q_energy = (model(batch).split(_BATCH) for model in (p, q))
                pu_risk = nnpu_loss(
                    q_energy[0] - p_energy[0], q_energy[1] - p_energy[1], _ASSUMED_PRIOR
                )
                likelihood = p.likelihood_loss(p_energy[0]) + q.likelihood_loss(q_energy[1])
                return likelihood + self.pu_weight * (1 - progress) * pu_risk

            parameters = [*p.network.parameters(), *q.network.parameters()]
            networks.minimise(parameters, loss, self.steps, self.learning_rate)
        for name, model in (("p", p), ("q", q)):
            state |= nested(name, networks.weights_of(model.network))
        return state

    def score_vectors(self, state: State, vectors: numpy.ndarray) -> numpy.ndarray:
        """Return the difference of the energies."""
        inputs = scaled(state, vectors)
        p, q = (networks.run_perceptron(part(name, state), inputs)[:, 0] for name in "pq")
        return q - p


class _EnergyModel:
    """The density is exp(−network(x)) times a standard normal, which keeps the chains from
    drifting away. Both models share that factor, so it cancels in the score."""

    def __init__(self, width: int, settings: PudeEmRanker) -> None:
        self.network = networks.scorer(width)
        self._chains = torch.randn(_CHAINS, width)
        self._settings = settings

    def __call__(self, points: torch.Tensor) -> torch.Tensor:
        return self.network(points)[:, 0]

    def likelihood_loss(self, data_energy: torch.Tensor) -> torch.Tensor:
        """Return the contrastive divergence, with a penalty that anchors the energies."""
        sample_energy = self(self._sample())
        contrast = data_energy.mean() - sample_energy.mean()
        penalty = (data_energy.mean() + sample_energy.mean()).square()
        return contrast + _ENERGY_PENALTY * penalty

    def _sample(self) -> torch.Tensor:
        chosen = torch.randperm(_CHAINS)[:_BATCH]
        points, size = self._chains[chosen], self._settings.langevin_step_size
        for _ in range(self._settings.langevin_steps):
            points.requires_grad_()
            (slope,) = torch.autograd.grad(self(points).sum(), points)
            points = points.detach()
            points = points - size / 2 * (slope + points) + size**0.5 * torch.randn_like(points)
        self._chains[chosen] = points
        return points
