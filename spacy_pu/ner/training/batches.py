"""The student's batches: passages with their targets, and names set side by side."""

from collections import defaultdict
from typing import NamedTuple

import numpy

from spacy_pu.models.tokens import Tokens
from spacy_pu.ner.training.teacher import IGNORED

# Prose rarely puts two names of one label side by side, but headlines and table rows do.
_LISTS_PER_BATCH = 1.0
_MOST_NAMES_IN_LISTS = 0.2


class Lesson(NamedTuple):
    words: list[str]
    classes: list[int]
    continues: list[int]  # 1 if a token extends the entity before it, 0 if not, or IGNORED


class Lessons:
    """Batch number n depends on the seed and on n alone."""

    def __init__(self, tokens: Tokens, targets: numpy.ndarray, batch_words: int, seed: int) -> None:
        self._tokens, self._targets, self._seed = tokens, targets, seed
        self._passages = tokens.passages
        self._per_batch = max(1, round(batch_words * len(self._passages) / len(tokens)))
        self._corrections = _passages_with_known_negatives(tokens)
        self._continues = _boundary_targets(tokens, targets)
        self._whole_names = {m.start: m for m in tokens.matches if self._stands_alone(m)}
        self._names_by_class: dict[int, list[slice]] = defaultdict(list)
        for match in self._whole_names.values():
            self._names_by_class[targets[match.start]].append(match)
        names_per_batch = len(self._whole_names) * self._per_batch / len(self._passages)
        self._list_rate = min(_LISTS_PER_BATCH / max(names_per_batch, 1), _MOST_NAMES_IN_LISTS)

    @property
    def words_per_batch(self) -> float:
        return self._per_batch * len(self._tokens) / len(self._passages)

    def batch(self, step: int) -> list[Lesson]:
        count = len(self._passages)
        places = [divmod(step * self._per_batch + at, count) for at in range(self._per_batch)]
        orders = {
            epoch: numpy.random.default_rng([self._seed, 0, epoch]).permutation(count)
            for epoch in {epoch for epoch, _ in places}
        }
        random = numpy.random.default_rng([self._seed, 1, step])
        chosen = [orders[epoch][at] for epoch, at in places]
        if len(self._corrections):
            chosen.append(random.choice(self._corrections))
        return [self._lesson(self._passages[number], random) for number in chosen]

    def _lesson(self, passage: slice, random: numpy.random.Generator) -> Lesson:
        lesson, row = Lesson([], [], []), passage.start
        while row < passage.stop:
            name = self._whole_names.get(row)
            part = name or slice(row, row + 1)
            self._append(lesson, part)
            if name and random.random() < self._list_rate:
                others = self._names_by_class[self._targets[row]]
                for choice in random.integers(len(others), size=random.integers(1, 4)):
                    first = len(lesson.words)
                    self._append(lesson, others[choice])
                    lesson.continues[first] = 0
            row = part.stop
        return lesson

    def _append(self, lesson: Lesson, rows: slice) -> None:
        lesson.words.extend(self._tokens.words[rows])
        lesson.classes.extend(self._targets[rows].tolist())
        lesson.continues.extend(self._continues[rows].tolist())

    def _stands_alone(self, match: slice) -> bool:
        """Whether the teacher takes the match for a whole name."""
        opens, targets = self._tokens.opens_passage, self._targets
        left = opens[match.start] or targets[match.start - 1] <= 0
        right = match.stop == len(opens) or opens[match.stop] or targets[match.stop] <= 0
        return left and right and (targets[match] == self._tokens.classes[match]).all()


def _passages_with_known_negatives(tokens: Tokens) -> numpy.ndarray:
    """One joins every batch. Met only once, a user's correction would not move the model."""
    is_known = tokens.complete.copy()
    is_known[[start for start, _, _ in tokens.rejected]] = True
    return numpy.flatnonzero(numpy.logical_or.reduceat(is_known, tokens.offsets[:-1]))


def _boundary_targets(tokens: Tokens, targets: numpy.ndarray) -> numpy.ndarray:
    before = numpy.where(tokens.opens_passage, 0, numpy.roll(targets, 1))
    inside = (targets > 0) & (before > 0)
    matches_meet = inside & tokens.begins & (numpy.roll(tokens.classes, 1) > 0)
    continues = numpy.full(len(tokens), IGNORED)
    # Two matches of one label may be two names or a first and a last name, so they teach nothing.
    continues[inside & (targets == before) & ~matches_meet] = 1
    continues[matches_meet & (targets != before)] = 0
    return continues
