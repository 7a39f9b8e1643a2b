"""SANTA's span classifier (Si et al. 2023), on frozen vectors.

Labelled spans, which may be wrong, get a memory-smoothed focal loss, and vote as neighbours when
tagging. Unlabelled spans, which may be missed names, get a generalised cross-entropy with a
sparsity penalty, and those near the decision boundary are mixed with labelled ones.

The source tunes its encoder, and reads every span of a sentence. Here a linear layer stands in for
the tuning, the unlabelled spans are sampled, and the memory is a running mean.
"""

import numpy
import torch
from torch import nn
from torch.nn.functional import cross_entropy, normalize, one_hot

from benchmarks.paper.splits import Spans, Split, Tagger, span_vectors, train
from spacy_pu.teacher.tokens import Tokens

_STEPS, _LABELLED, _UNLABELLED, _WIDTH = 300, 128, 512, 96
_MAX_WORDS = 6
_FOCUS, _SMOOTHING, _GCE_POWER, _SPARSITY = 2.0, 0.2, 0.3, 0.05
_NEAR_BOUNDARY, _MIXUP_WEIGHT = 0.5, 0.1
_NEIGHBOURS, _NEIGHBOUR_WEIGHT = 64, 0.3


class SpanClassifier(nn.Module):
    def __init__(self, width: int, classes: int) -> None:
        super().__init__()
        self.words = nn.Sequential(nn.Linear(width, _WIDTH), nn.Dropout(0.3))
        self.spans = nn.Sequential(nn.Linear(4 * _WIDTH, _WIDTH), nn.Tanh())
        self.output = nn.Linear(_WIDTH, classes)

    def joined(self, first: torch.Tensor, last: torch.Tensor) -> torch.Tensor:
        return self.spans(torch.cat([first, last, first - last, first * last], dim=1))

    def encode(self, vectors: torch.Tensor, spans: numpy.ndarray) -> torch.Tensor:
        return self.joined(*map(self.words, span_vectors(vectors, spans)))


def fit_santa(split: Split, unlabelled_weight: float) -> Tagger:
    """The unlabelled spans' loss weighs `unlabelled_weight` times that of the labelled ones."""
    vectors, classes = split.vectors, len(split.tokens.labels) + 1
    labelled = numpy.array(sorted(split.tokens.match_spans))
    candidates, size = _all_spans(split.tokens), len(split.tokens)
    unlabelled = candidates[~numpy.isin(candidates @ [size, 1], labelled[:, :2] @ [size, 1])]
    model, memory = SpanClassifier(vectors.shape[1], classes), torch.eye(classes)

    def loss() -> torch.Tensor:
        spans = labelled[torch.randint(len(labelled), [_LABELLED])]
        names, labels = model.encode(vectors, spans), torch.tensor(spans[:, 2])
        log_p = model.output(names).log_softmax(dim=1)
        targets = torch.lerp(one_hot(labels, classes).float(), memory[labels], _SMOOTHING)
        focal = -(targets * (1 - log_p.exp()) ** _FOCUS * log_p).sum(dim=1).mean()
        for number in labels[right := log_p.argmax(dim=1) == labels].unique():
            memory[number].lerp_(log_p[right & (labels == number)].detach().exp().mean(dim=0), 0.05)

        others = model.encode(vectors, unlabelled[torch.randint(len(unlabelled), [_UNLABELLED])])
        p = model.output(others).softmax(dim=1).clamp(min=1e-7)
        tolerant = (1 - p[:, 0] ** _GCE_POWER) / _GCE_POWER + _SPARSITY * p.sqrt().sum(dim=1)

        likeliest = p[:, 1:].argmax(dim=1, keepdim=True) + 1
        near = (p[:, 0] < _NEAR_BOUNDARY) & (likeliest == labels).any(dim=1)
        partners = ((likeliest[near] == labels) + torch.rand(_LABELLED) / 2).argmax(dim=1)
        share = torch.distributions.Beta(0.2, 0.2).sample([len(partners), 1])
        share = torch.maximum(share, 1 - share)
        mixed = model.output(torch.lerp(names[partners], others[near], share))
        soft = torch.lerp(targets[partners], torch.eye(classes)[0], share)
        mixup = cross_entropy(mixed, soft, reduction="sum") / _LABELLED
        return focal + unlabelled_weight * tolerant.mean() + _MIXUP_WEIGHT * mixup

    train(model.parameters(), loss, _STEPS, 3e-3)
    model.eval().requires_grad_(False)
    stored, votes = (
        normalize(model.encode(vectors, labelled)),
        one_hot(torch.tensor(labelled[:, 2])),
    )

    def tag(split: Split) -> Spans:
        words = model.words(split.vectors)
        scored: list[tuple[float, list[int], int]] = []
        for spans in numpy.array_split(_all_spans(split.tokens), len(split.tokens) // 2000 + 1):
            encoded = model.joined(*span_vectors(words, spans))
            p = model.output(encoded).softmax(dim=1)
            named = p.argmax(dim=1) > 0
            nearest = (normalize(encoded[named]) @ stored.T).topk(_NEIGHBOURS).indices
            best = torch.lerp(p[named], votes[nearest].float().mean(dim=1), _NEIGHBOUR_WEIGHT).max(
                1
            )
            places = spans[named.numpy()].tolist()
            scored += zip(best.values.tolist(), places, best.indices.tolist(), strict=True)
        taken, found = numpy.zeros(len(split.tokens), dtype=bool), set()
        for _, (start, end), number in sorted(scored, reverse=True):
            if number and not taken[start:end].any():
                taken[start:end] = True
                found.add((start, end, number))
        return found

    return tag


def _all_spans(tokens: Tokens) -> numpy.ndarray:
    starts = numpy.repeat(numpy.arange(len(tokens)), _MAX_WORDS)
    ends = starts + numpy.tile(numpy.arange(_MAX_WORDS) + 1, len(tokens))
    limits = tokens.offsets[tokens.offsets.searchsorted(starts, side="right")]
    return numpy.column_stack([starts, ends])[ends <= limits]
