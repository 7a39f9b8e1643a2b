"""Linear token classifiers on frozen vectors.

They are too small to memorise the term list, which is what lets them find the names it lacks.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy
import torch

from spacy_pu.models.classifier import initial_bias
from spacy_pu.models.tokens import Tokens
from spacy_pu.risks.base import Risk, TokenBatch, sigmoid, softmax
from spacy_pu.risks.mpu import MpuRisk

Gradient = Callable[[numpy.ndarray, numpy.ndarray, int], numpy.ndarray]  # of logits, inputs, step

_STEPS = 300
_WARMUP_STEPS = 40  # without them the bounded loss can saturate, and a class dies
_LEARNING_RATE = 0.01
_MATCHES_PER_CLASS = 96
_UNMATCHED_PER_STEP = 768
# A frequent name that the list lacks would otherwise be learned as the commonest negative.
_FREQUENCY_DAMPING = 0.25


def standardise(vectors: numpy.ndarray, tokens: Tokens) -> numpy.ndarray:
    """In place, as the vectors are large."""
    every = max(1, len(vectors) // 30_000)
    sample, weights = vectors[::every], tokens.rarity(_FREQUENCY_DAMPING)[::every]
    centre, spread = (weights / weights.sum()).astype("float32") @ sample, sample.std(axis=0)
    vectors -= centre
    vectors /= spread + 1e-6
    return vectors


def class_logits(
    features: numpy.ndarray, tokens: Tokens, priors: Sequence[float], risk: Risk, seed: int
) -> tuple[numpy.ndarray, list[float]]:
    """(n, C + 1) from a classifier trained with `risk`, and the risk at each step.

    Every batch holds every class.
    """
    random, rarity = numpy.random.default_rng(seed), tokens.rarity(_FREQUENCY_DAMPING)
    rows, weights, damped_priors = [], [], list(priors)
    for number in numpy.unique(tokens.classes):
        members = numpy.flatnonzero(tokens.classes == number)
        size, mass = _MATCHES_PER_CLASS if number else _UNMATCHED_PER_STEP, rarity[members].sum()
        rows.append(random.choice(members, (_STEPS, size), p=rarity[members] / mass))
        weights.append(numpy.full(size, mass / size))
        if number:
            damped_priors[number - 1] *= mass / len(members) / rarity.mean()
    batch_weights = numpy.concatenate(weights)
    batches = numpy.concatenate(rows, axis=1)
    confidence = None
    if getattr(risk, "needs_confidence", False):
        merged = replace(tokens, labels=["entity"], classes=tokens.classes.clip(max=1))
        binary, _ = class_logits(features, merged, [sum(priors)], MpuRisk(), seed)
        confidence = softmax(binary)[:, 1]
    risks = []

    def gradient(logits: numpy.ndarray, vectors: numpy.ndarray, step: int) -> numpy.ndarray:
        rows = batches[step]
        known = None if confidence is None else confidence[rows]
        batch = TokenBatch(tokens.classes[rows], damped_priors, batch_weights, vectors, known, step)
        value, slopes = risk(logits, batch)
        risks.append(float(value))
        return slopes

    return _fit(features, batches, gradient, initial_bias(priors), noise=1.5, seed=seed), risks


def edge_logits(features: numpy.ndarray, tokens: Tokens, seed: int) -> numpy.ndarray:
    """(n, 2): whether a token, if it is in a name, is the first, and whether it is the last."""
    edges = numpy.zeros((len(tokens), 2))
    for match in tokens.matches:
        edges[match.start, 0] = edges[match.stop - 1, 1] = 1
    odds = tokens.match_weights / tokens.match_weights.sum()
    batches = numpy.random.default_rng(seed).choice(len(tokens), (_STEPS, 256), p=odds)

    def gradient(logits: numpy.ndarray, vectors: numpy.ndarray, step: int) -> numpy.ndarray:
        return (sigmoid(logits) - edges[batches[step]]) / len(logits)

    return _fit(features, batches, gradient, numpy.zeros(2, "float32"), noise=0.5, seed=seed)


def _fit(
    features: numpy.ndarray,
    batches: numpy.ndarray,
    gradient: Gradient,
    start: numpy.ndarray,
    *,
    noise: float,
    seed: int,
) -> numpy.ndarray:
    generator, inputs = torch.Generator().manual_seed(seed), torch.from_numpy(features)
    matrix = torch.zeros(features.shape[1], len(start), requires_grad=True)
    bias = torch.tensor(start, requires_grad=True)
    optimizer = torch.optim.Adam([matrix, bias])
    for step, batch in enumerate(batches):
        rate = min((step + 1) / _WARMUP_STEPS, 1 - step / len(batches))
        optimizer.param_groups[0]["lr"] = _LEARNING_RATE * rate
        vectors = inputs.index_select(0, torch.from_numpy(batch))
        logits = vectors @ matrix + bias
        # Like Gaussian noise on the inputs, this makes single words too costly to memorise.
        spread = noise * (matrix.square().sum(dim=0) + 1e-8).sqrt()
        logits = logits + spread * torch.randn(logits.shape, generator=generator)
        optimizer.zero_grad()
        slopes = gradient(logits.detach().numpy(), vectors.numpy(), step)
        logits.backward(torch.as_tensor(slopes).float())
        optimizer.step()
    return (inputs @ matrix + bias).detach().numpy()
