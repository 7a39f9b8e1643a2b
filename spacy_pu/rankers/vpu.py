"""Variational PU learning (Chen et al. 2020), which needs no prior."""

import math
from dataclasses import dataclass

import torch
from spacy.util import registry
from torch.nn.functional import logsigmoid

from spacy_pu.rankers.networks import NetworkRanker, draw


@registry.misc("spacy_pu.vpu_ranker.v2")
@dataclass
class VpuRanker(NetworkRanker):
    """log E_U[Φ] − E_P[log Φ], plus a MixUp term that keeps Φ smooth between P and U."""

    mixup_weight: float = 0.3
    mixup_alpha: float = 0.3

    def loss(
        self, network: torch.nn.Module, seeds: torch.Tensor, collection: torch.Tensor
    ) -> torch.Tensor:
        """Return the variational loss of one batch, with its MixUp term."""
        log_unlabelled = logsigmoid(network(collection))
        log_mean = log_unlabelled.logsumexp(dim=0) - math.log(len(collection))
        variational = log_mean.sum() - logsigmoid(network(seeds)).mean()
        share = torch.distributions.Beta(self.mixup_alpha, self.mixup_alpha).sample()
        mixed = share * draw(seeds, len(collection)) + (1 - share) * collection
        target = share + (1 - share) * log_unlabelled.detach().exp()
        mixup = (target.clamp(min=1e-12).log() - logsigmoid(network(mixed))).square().mean()
        return variational + self.mixup_weight * mixup
