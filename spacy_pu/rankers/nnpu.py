"""Non-negative PU learning (Kiryo et al. 2017)."""

from dataclasses import dataclass

import torch
from spacy.util import registry

from spacy_pu.rankers.networks import NetworkRanker


def nnpu_loss(positive: torch.Tensor, unlabelled: torch.Tensor, prior: float) -> torch.Tensor:
    """Return the nnPU sigmoid loss. A negative part below zero is pushed back up."""
    negative_risk = unlabelled.sigmoid().mean() - prior * positive.sigmoid().mean()
    if negative_risk < 0:
        return -negative_risk
    return prior * (-positive).sigmoid().mean() + negative_risk


@registry.misc("spacy_pu.nnpu_ranker.v2")
@dataclass
class NnpuRanker(NetworkRanker):
    """A network trained on the nnPU risk. `prior` is the assumed share of relevant records."""

    prior: float = 0.2

    def loss(
        self, network: torch.nn.Module, seeds: torch.Tensor, collection: torch.Tensor
    ) -> torch.Tensor:
        """Return the nnPU risk of one batch."""
        return nnpu_loss(network(seeds), network(collection), self.prior)
