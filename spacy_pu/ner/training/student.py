"""Fine-tuning the encoder and its output layer on the teacher's targets."""

import time

import numpy
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from spacy_pu.errors import warn
from spacy_pu.models.word_encoder import TorchWordEncoder
from spacy_pu.ner.training.batches import Lesson, Lessons
from spacy_pu.ner.training.checkpoint import Checkpoint
from spacy_pu.ner.training.teacher import IGNORED
from spacy_pu.progress import say, task

CHECKPOINT_SECONDS = 30
_FEWEST_STEPS = 20
_ENCODER_RATE = 7e-5
_OUTPUT_RATE = 1e-3
_WARMUP = 0.08
_BOUNDARY_WEIGHT = 2.0
_FROZEN_SHARE = 1 / 3  # of the layers, from the bottom


class Student:
    def __init__(
        self, encoder: TorchWordEncoder, weights: numpy.ndarray, bias: numpy.ndarray
    ) -> None:
        self.encoder = encoder
        self.weights, self.bias = (
            torch.tensor(array, device=encoder.module.device, requires_grad=True)
            for array in (weights, bias)
        )
        self._tuned = _upper_parameters(encoder.module)
        groups = [{"params": self._tuned}, {"params": [self.weights, self.bias]}]
        self.optimizer = torch.optim.AdamW(groups, fused=True)

    def train(
        self, lessons: Lessons, steps: int, deadline: float, checkpoint: Checkpoint
    ) -> tuple[int, list[float]]:
        """Returns the step it began at, and the losses from there. It ends early at `deadline`."""
        module = self.encoder.module
        module.eval()  # dropout costs time, and a short run does not need it
        module.requires_grad_(False)
        for parameter in self._tuned:
            parameter.requires_grad_(True)
        first = checkpoint.restore(self.optimizer)
        if first:
            say(f"Resuming at step {first} of {steps}.")
        saved, losses = time.monotonic(), []
        with task("Training", steps - first) as advance:
            for step in range(first, steps):
                # A model that has had only a few steps finds nothing, so those are always taken.
                if time.monotonic() > deadline and step >= _FEWEST_STEPS:
                    warn(
                        f"The time ran out after {step} of {steps} steps, so this seed may give "
                        "another model next time. Allow more with --minutes."
                    )
                    break
                losses.append(self._step(lessons.batch(step), (step + 0.5) / steps))
                advance(1)
                if time.monotonic() - saved >= CHECKPOINT_SECONDS:
                    checkpoint.save(step + 1, self.optimizer)
                    saved = time.monotonic()
        module.zero_grad()
        module.requires_grad_(True)
        return first, losses

    def _step(self, batch: list[Lesson], done: float) -> float:
        rate = min(done / _WARMUP, (1 - done) / (1 - _WARMUP))
        peaks = (_ENCODER_RATE, _OUTPUT_RATE)
        for group, peak in zip(self.optimizer.param_groups, peaks, strict=True):
            group["lr"] = peak * rate
        self.optimizer.zero_grad()
        loss = self._loss(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self._tuned, 1.0)
        self.optimizer.step()
        return loss.item()

    def _loss(self, batch: list[Lesson]) -> torch.Tensor:
        logits = self.encoder([lesson.words for lesson in batch]) @ self.weights.T + self.bias
        classes = logits.new_tensor([c for lesson in batch for c in lesson.classes]).long()
        continues = logits.new_tensor([c for lesson in batch for c in lesson.continues])
        known = continues != IGNORED
        labelling = cross_entropy(logits[:, :-1], classes, ignore_index=IGNORED, reduction="sum")
        joining = binary_cross_entropy_with_logits(
            logits[known, -1], continues[known], reduction="sum"
        )
        return (labelling + _BOUNDARY_WEIGHT * joining) / len(logits)


def _upper_parameters(module: torch.nn.Module) -> list[torch.nn.Parameter]:
    """The layers worth tuning. Leaving the lowest alone spares their backward pass."""
    depth = module.config.num_hidden_layers
    for child in module.modules():
        if isinstance(child, torch.nn.ModuleList) and len(child) == depth:
            return list(child[int(depth * _FROZEN_SHARE) :].parameters())
    return [weights for name, weights in module.named_parameters() if "embeddings" not in name]
