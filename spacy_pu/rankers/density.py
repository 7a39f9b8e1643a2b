"""Kernel density estimates, in blocks so that memory stays linear."""

import numpy
import torch

_CELLS_PER_BLOCK = 4_000_000


def log_density(points: numpy.ndarray, samples: numpy.ndarray, bandwidth: float) -> numpy.ndarray:
    """The log of a Gaussian kernel estimate, but for a constant that depends on the bandwidth."""
    centres = torch.as_tensor(samples, dtype=torch.float32) / bandwidth
    queries = torch.as_tensor(points, dtype=torch.float32) / bandwidth
    blocks = [
        (block @ centres.T - centres.square().sum(dim=1) / 2).logsumexp(dim=1)
        - block.square().sum(dim=1) / 2
        for block in queries.split(max(1, _CELLS_PER_BLOCK // len(centres)))
    ]
    return torch.cat(blocks).numpy() - numpy.log(len(centres))
