"""How much text to encode and to train on, within a time budget.

The plan comes from a cautious nominal speed and not from a stopwatch, so that a seed always gives
the same model on one machine. A faster machine finishes early.
"""

import time
from dataclasses import dataclass

import numpy
import torch

from spacy_pu.models.tokens import Tokens
from spacy_pu.models.word_encoder import TorchWordEncoder
from spacy_pu.ner.training.batches import MAX_BATCH_WORDS, MIN_BATCH_WORDS

STEPS = 300
_FLOPS_OF_ONE_CORE = 30e9
_FLOPS_OF_A_GPU = 2e12
_STUDENT_COST = 3.2  # of a word, in forward passes
_ENCODING_SHARE = 0.45  # the most of the budget that the teacher's vectors may take
_STUDENT_SHARE = 0.4  # the student gains little from more, and the user waits for it
MAX_TEACHER_WORDS = 400_000  # their vectors are held in memory
_ENOUGH_STUDENT_WORDS = 120_000  # a smaller corpus is read several times
MAX_PASSES = 4
_WORDS_TO_CONVERGE = 25_000  # a tiny corpus needs as many steps, and so more passes
MIN_WORDS = 2_000


@dataclass(frozen=True)
class Plan:
    """The words to encode for the teacher and to train the student on, and when to stop."""

    teacher_words: int
    student_words: int
    deadline: float

    @property
    def batch_words(self) -> int:
        return int(numpy.clip(self.student_words // STEPS, MIN_BATCH_WORDS, MAX_BATCH_WORDS))

    @property
    def steps(self) -> int:
        return max(1, round(self.student_words / self.batch_words))


def make_plan(encoder: TorchWordEncoder, tokens: Tokens, minutes: float) -> Plan:
    affordable = minutes * 60 * _nominal_flops(encoder) / _flops_per_word(encoder, tokens)
    teacher = max(_ENCODING_SHARE * affordable, MIN_WORDS)
    teacher = min(teacher, len(tokens), MAX_TEACHER_WORDS)
    student = max(_STUDENT_SHARE * affordable / _STUDENT_COST, MIN_WORDS)
    wanted = min(MAX_PASSES * teacher, max(teacher, _ENOUGH_STUDENT_WORDS))
    student = min(student, max(wanted, _WORDS_TO_CONVERGE))
    return Plan(int(teacher), int(student), time.monotonic() + 60 * minutes)


def _nominal_flops(encoder: TorchWordEncoder) -> float:
    if encoder.module.device.type != "cpu":
        return _FLOPS_OF_A_GPU
    return _FLOPS_OF_ONE_CORE * torch.get_num_threads() ** 0.8


def _flops_per_word(encoder: TorchWordEncoder, tokens: Tokens) -> float:
    passages = tokens.passages
    picks = numpy.linspace(0, len(passages) - 1, 200).astype(int)
    pieces = encoder.pieces([tokens.words[passages[at]] for at in picks])
    per_word = sum(2 + sum(map(len, text)) for text in pieces) / sum(map(len, pieces))
    weights = encoder.module.num_parameters(exclude_embeddings=True)
    return 2 * weights * per_word
