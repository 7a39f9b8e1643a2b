"""Linear token classifiers on frozen vectors.

They are too small to memorise the term list, which is what lets them find the names it lacks.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy
import torch

from spacy_pu.models.classifier import initial_bias
from spacy_pu.risks.base import Risk, TokenBatch, sigmoid, softmax
from spacy_pu.risks.pu import MpuRisk
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.tokens import Tokens

Gradient = Callable[[numpy.ndarray, numpy.ndarray, int], numpy.ndarray]  # of logits, inputs, step


def class_weights(
    features: numpy.ndarray,
    tokens: Tokens,
    priors: Sequence[float],
    risk: Risk,
    config: TeacherConfig,
) -> tuple[numpy.ndarray, numpy.ndarray, list[float]]:
    """Fit a classifier with `risk`, and return its matrix, its bias and the risk at each step.

    Every batch holds every class.
    """
    random, rarity = numpy.random.default_rng(config.seed), tokens.rarity(config.damping)
    rows, weights, damped_priors = [], [], list(priors)
    for number in numpy.unique(tokens.classes):
        members = numpy.flatnonzero(tokens.classes == number)
        size = config.matches_per_class if number else config.unmatched_per_step
        mass = rarity[members].sum()
        rows.append(random.choice(members, (config.class_steps, size), p=rarity[members] / mass))
        weights.append(numpy.full(size, mass / size))
        if number:
            damped_priors[number - 1] *= mass / len(members) / rarity.mean()
    batch_weights = numpy.concatenate(weights)
    batches = numpy.concatenate(rows, axis=1)
    confidence = None
    if getattr(risk, "needs_confidence", False):
        merged = replace(tokens, labels=["entity"], classes=tokens.classes.clip(max=1))
        matrix, bias, _ = class_weights(features, merged, [sum(priors)], MpuRisk(), config)
        confidence = softmax(features @ matrix + bias)[:, 1]
    risks = []

    def gradient(logits: numpy.ndarray, vectors: numpy.ndarray, step: int) -> numpy.ndarray:
        rows = batches[step]
        known = None if confidence is None else confidence[rows]
        batch = TokenBatch(tokens.classes[rows], damped_priors, batch_weights, vectors, known, step)
        value, slopes = risk(logits, batch)
        risks.append(float(value))
        return slopes

    start, noise = initial_bias(priors), config.class_noise
    matrix, bias = _fit(features.__getitem__, batches, gradient, start, noise, config)
    return matrix, bias, risks


def edge_logits(features: numpy.ndarray, tokens: Tokens, config: TeacherConfig) -> numpy.ndarray:
    """Return (n, 2): the logits that a token, if it is in a name, is the first and the last.

    Each is judged from the token's vector and that of its neighbour on that side.
    """
    odds = tokens.match_weights / tokens.match_weights.sum()
    shape = config.edge_steps, config.edge_batch_size
    batches = numpy.random.default_rng(config.seed).choice(len(tokens), shape, p=odds)
    ends = numpy.isin(numpy.arange(len(tokens)), [match.stop - 1 for match in tokens.matches])

    def fit(targets: numpy.ndarray, is_outermost: numpy.ndarray, side: int) -> numpy.ndarray:
        def pairs(rows: numpy.ndarray) -> numpy.ndarray:
            neighbours = features[(rows + side) % len(tokens)] * ~is_outermost[rows, None]
            return numpy.hstack([features[rows], neighbours])

        def gradient(logits: numpy.ndarray, vectors: numpy.ndarray, step: int) -> numpy.ndarray:
            return (sigmoid(logits) - targets[batches[step], None]) / len(logits)

        start = numpy.zeros(1, "float32")
        matrix, bias = _fit(pairs, batches, gradient, start, config.edge_noise, config)
        own, neighbours = matrix.reshape(2, -1) @ features.T
        return numpy.where(is_outermost, numpy.inf, own + numpy.roll(neighbours, -side) + bias)

    opens = tokens.opens_passage
    return numpy.column_stack([fit(tokens.begins, opens, -1), fit(ends, numpy.roll(opens, -1), 1)])


def _fit(
    vectors_of: Callable[[numpy.ndarray], numpy.ndarray],
    batches: numpy.ndarray,
    gradient: Gradient,
    start: numpy.ndarray,
    noise: float,
    config: TeacherConfig,
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Return the matrix and the bias after one step of Adam on each batch of rows."""
    generator = torch.Generator().manual_seed(config.seed)
    matrix = torch.zeros(vectors_of(batches[0]).shape[1], len(start), requires_grad=True)
    bias = torch.tensor(start, requires_grad=True)
    optimizer = torch.optim.Adam([matrix, bias])
    for step, batch in enumerate(batches):
        rate = min((step + 1) / (config.warmup_share * len(batches)), 1 - step / len(batches))
        optimizer.param_groups[0]["lr"] = config.learn_rate * rate
        vectors = vectors_of(batch)
        logits = torch.from_numpy(vectors) @ matrix + bias
        # Like Gaussian noise on the inputs, this makes single words too costly to memorise.
        spread = noise * (matrix.square().sum(dim=0) + 1e-8).sqrt()
        logits = logits + spread * torch.randn(logits.shape, generator=generator)
        optimizer.zero_grad()
        logits.backward(torch.as_tensor(gradient(logits.detach().numpy(), vectors, step)).float())
        optimizer.step()
    return matrix.detach().numpy(), bias.detach().numpy()
