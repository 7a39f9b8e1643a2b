"""How much text to encode and to train on, within a time budget.

The plan comes from a cautious nominal speed and not from a stopwatch, so that a seed always gives
the same model on one machine. A faster machine finishes early.
"""

from typing import NamedTuple

import numpy
import torch

from spacy_pu.models.pieces import TorchWordEncoder
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.tokens import Tokens


class Plan(NamedTuple):
    """The words to encode for the teacher, and the student's steps and batch size."""

    teacher_words: int
    steps: int
    batch_words: int


def make_plan(
    encoder: TorchWordEncoder, tokens: Tokens, minutes: float, config: TeacherConfig
) -> Plan:
    """Divide the time budget between the teacher's vectors and the student's training."""
    on_cpu = encoder.module.device.type == "cpu"
    flops = config.cpu_core_flops * torch.get_num_threads() ** 0.8 if on_cpu else config.gpu_flops
    affordable = minutes * 60 * flops / _flops_per_word(encoder, tokens)
    teacher = max(config.encoding_share * affordable, config.min_words)
    teacher = min(teacher, len(tokens), config.max_words)
    student = max(config.student_share * affordable / config.student_cost, config.min_words)
    fewest, enough = config.student_words
    wanted = min(config.max_epochs * teacher, max(teacher, enough))
    student = int(min(student, max(wanted, fewest)))
    batch_words = int(numpy.clip(student // config.student_steps, *config.batch_words))
    return Plan(int(teacher), max(1, round(student / batch_words)), batch_words)


def _flops_per_word(encoder: TorchWordEncoder, tokens: Tokens) -> float:
    passages = tokens.passages
    picks = numpy.linspace(0, len(passages) - 1, 200).astype(int)
    pieces = encoder.pieces([tokens.words[passages[at]] for at in picks])
    per_word = sum(2 + sum(map(len, text)) for text in pieces) / sum(map(len, pieces))
    weights = encoder.module.num_parameters(exclude_embeddings=True)
    return 2 * weights * per_word
