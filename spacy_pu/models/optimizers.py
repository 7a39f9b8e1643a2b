"""An optimizer and a schedule for fine-tuning a transformer."""

from collections.abc import Iterable
from typing import Any

import torch
from spacy.util import registry
from thinc.api import Optimizer, warmup_linear, xp2torch
from torch.optim.adamw import adamw

_WARMUP_SHARE = 0.08


@registry.schedules("spacy_pu.warmup_linear.v1")
def create_warmup_linear(
    initial_rate: float, total_steps: int, warmup_steps: int | None = None
) -> Iterable[float]:
    """Thinc's warmup_linear, whose warm-up is by default 8% of the steps."""
    steps = round(_WARMUP_SHARE * total_steps) if warmup_steps is None else warmup_steps
    return warmup_linear(initial_rate, steps, total_steps)


@registry.optimizers("spacy_pu.AdamW.v1")
def create_adamw(
    learn_rate: float | Iterable[float], head_rate_factor: float = 1.0, weight_decay: float = 0.01
) -> Optimizer:
    """AdamW with torch's fused kernel, which is several times as fast as Thinc's Adam.

    `learn_rate` is the transformer's. Thinc's own layers get `head_rate_factor` times as much.
    """
    return FusedAdamW(learn_rate, head_rate_factor, weight_decay)


class FusedAdamW(Optimizer):
    """A Thinc optimizer whose update step is torch's fused AdamW."""

    def __init__(self, learn_rate: Any, head_rate_factor: float, weight_decay: float) -> None:
        super().__init__(learn_rate, L2=weight_decay, use_averages=False)
        self.head_rate_factor = head_rate_factor

    def __call__(
        self, key: tuple[int, str], weights: Any, gradient: Any, *, lr_scale: float = 1.0
    ) -> tuple[Any, Any]:
        """Update the weights in place, and zero the gradient."""
        if key not in self.mom1:
            self.mom1[key], self.mom2[key] = 0 * weights, 0 * weights
        is_torch = "." in key[1]  # Thinc's parameters have plain names, like W
        values, *state = (
            [xp2torch(a)] for a in (weights, gradient, self.mom1[key], self.mom2[key])
        )
        adamw(
            values,
            *state,
            [],
            [torch.tensor(float(self.nr_update[key]), device=values[0].device)],
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=self.b1,
            beta2=self.b2,
            eps=self.eps,
            lr=self.learn_rate * lr_scale * (1 if is_torch else self.head_rate_factor),
            weight_decay=self.L2,
        )
        self.nr_update[key] += 1
        gradient.fill(0)
        return weights, gradient
