"""A partly labelled corpus as flat arrays, with a row for each visible token."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise

import numpy

from spacy_pu.errors import InputError
from spacy_pu.models.decoding import TokenSpan
from spacy_pu.teacher.config import TeacherConfig

_MASKS = ("spaces", "begins", "ambiguous", "annotated", "complete", "confirmed", "specific")


@dataclass(frozen=True)
class Tokens:
    """The tokens of many Docs in one table, which is what the teacher computes on.

    labels: the names of the classes 1..C.
    classes: 1..C inside a match, 0 where unlabelled.
    begins: true on the first token of each match.
    ambiguous: true inside a hit that has several labels.
    offsets: where each passage starts, and at last the number of tokens.
    annotated: true in a document that came with annotations.
    complete: true where the class is certain, even if it is 0.
    confirmed: true in a hit of a term that the user has confirmed.
    specific: true in a hit of a familiar word that the list shows not to be generic.
    rejected: the start, end and class of each span that the user says is not such an entity.
    excluded: the same for those that the ruler has set aside, such as names of other branches.
    """

    labels: Sequence[str]
    words: Sequence[str]
    spaces: numpy.ndarray
    classes: numpy.ndarray
    begins: numpy.ndarray
    ambiguous: numpy.ndarray
    offsets: numpy.ndarray
    annotated: numpy.ndarray
    complete: numpy.ndarray
    confirmed: numpy.ndarray
    specific: numpy.ndarray
    rejected: Sequence[TokenSpan] = ()
    excluded: Sequence[TokenSpan] = ()

    def __len__(self) -> int:
        return len(self.words)

    @property
    def passages(self) -> list[slice]:
        """The rows of each passage."""
        return [slice(start, end) for start, end in pairwise(self.offsets.tolist())]

    @cached_property
    def opens_passage(self) -> numpy.ndarray:
        """True on the first token of each passage."""
        return numpy.isin(numpy.arange(len(self)), self.offsets)

    @cached_property
    def is_word(self) -> numpy.ndarray:
        """False for punctuation."""
        return numpy.array([any(map(str.isalnum, word)) for word in self.words], dtype=bool)

    @cached_property
    def word_ids(self) -> numpy.ndarray:
        """One number for all tokens with the same text."""
        return _ids(self.words)

    @cached_property
    def matches(self) -> list[slice]:
        """The rows of each match."""
        starts = numpy.flatnonzero(self.begins)
        stops = numpy.append(numpy.flatnonzero(self.begins | (self.classes == 0)), len(self))
        ends = stops[numpy.searchsorted(stops, starts, side="right")]
        return [slice(*pair) for pair in zip(starts.tolist(), ends.tolist(), strict=True)]

    @cached_property
    def match_spans(self) -> set[TokenSpan]:
        """The start, end and class of each match."""
        return {(m.start, m.stop, int(self.classes[m.start])) for m in self.matches}

    @cached_property
    def term_ids(self) -> numpy.ndarray:
        """One number for all matches of the same words, whatever their case; -1 elsewhere."""
        names = [(self.classes[m.start], " ".join(self.words[m]).casefold()) for m in self.matches]
        ids = numpy.full(len(self), -1)
        for match, number in zip(self.matches, _ids(names), strict=True):
            ids[match] = number
        return ids

    @cached_property
    def match_weights(self) -> numpy.ndarray:
        """1/√(its term's count) on each match, so that a few frequent terms do not dominate."""
        counts = numpy.bincount(self.term_ids[self.begins], minlength=1).clip(min=1)
        return (self.classes > 0) / numpy.sqrt(counts[self.term_ids])

    @cached_property
    def is_excluded(self) -> numpy.ndarray:
        """True inside an excluded span."""
        mask = numpy.zeros(len(self), dtype=bool)
        for start, end, _ in self.excluded:
            mask[start:end] = True
        return mask

    @property
    def matched_shares(self) -> numpy.ndarray:
        """Each label's matches, as a share of all tokens."""
        return numpy.bincount(self.classes, minlength=len(self.labels) + 1)[1:] / len(self)

    def text_ids(self, spans: Iterable[TokenSpan]) -> numpy.ndarray:
        """One number for all of these spans that have the same words."""
        return _ids(tuple(self.words[start:end]) for start, end, _ in spans)

    def rarity(self, power: float) -> numpy.ndarray:
        """A weight for each token: its word's count, whatever the case, to the minus `power`."""
        return self._word_counts**-power

    @cached_property
    def _word_counts(self) -> numpy.ndarray:
        ids = _ids(word.lower() for word in self.words)
        return numpy.bincount(ids)[ids].astype(float)

    def without_matches(self, hidden: numpy.ndarray) -> "Tokens":
        """Return a copy in which the `hidden` tokens are unlabelled."""
        columns = ("classes", "begins", "complete")
        return replace(self, **{name: getattr(self, name) * ~hidden for name in columns})

    def check_matches(self) -> None:
        """Refuse tokens in which some label, or every label, has no match."""
        counts = numpy.bincount(self.classes, minlength=len(self.labels) + 1)[1:]
        check_label_hits(self.labels, list(compress(self.labels, counts)))

    def sample(self, size: int, config: TeacherConfig) -> "Tokens":
        """Random passages with about `size` tokens, topped up with some for the rare labels.

        Annotated passages are scarce, so they may take the first half.
        """
        if len(self) <= size:
            return self
        order = numpy.random.default_rng(config.seed).permutation(len(self.offsets) - 1)
        lengths, is_annotated = numpy.diff(self.offsets), self.annotated[self.offsets[order]]
        first = is_annotated & ((lengths[order] * is_annotated).cumsum() <= size / 2)
        order = numpy.append(order[first], order[~first])
        chosen = [order[lengths[order].cumsum() <= size]]
        fewest = max(1, min(config.min_passages_per_label, len(chosen[0]) // 20))
        for number in range(1, len(self.labels) + 1):
            has_label = numpy.logical_or.reduceat(self.classes == number, self.offsets[:-1])
            chosen.append(order[has_label[order]][:fewest])
        return self._subset(numpy.unique(numpy.concatenate(chosen)))

    def _subset(self, passages: numpy.ndarray) -> "Tokens":
        rows = numpy.concatenate([numpy.arange(*self.offsets[at : at + 2]) for at in passages])
        moved = numpy.full(len(self), -1)
        moved[rows] = numpy.arange(len(rows))

        def kept(spans: Sequence[TokenSpan]) -> list[TokenSpan]:
            return [(moved[a], moved[b - 1] + 1, n) for a, b, n in spans if moved[a:b].min() >= 0]

        return replace(
            self,
            words=[self.words[row] for row in rows],
            offsets=numpy.append(0, numpy.diff(self.offsets)[passages].cumsum()),
            rejected=kept(self.rejected),
            excluded=kept(self.excluded),
            **{name: getattr(self, name)[rows] for name in ("classes", *_MASKS)},
        )


def check_label_hits(labels: Iterable[str], with_hits: Collection[str]) -> None:
    """Refuse labels that have no hits to learn from."""
    if not with_hits:
        raise InputError(
            "Nothing in the text is labelled: there are no hits to learn from.",
            "Check that the terms occur in the text, or try --case fold.",
        )
    if missing := [label for label in labels if label not in with_hits]:
        raise InputError(
            f"There are no hits for {', '.join(missing)}, so it cannot be learned.",
            "Add terms that occur in the text under this label alone, or remove the label.",
        )


def _ids(values: Iterable[object]) -> numpy.ndarray:
    seen: dict[object, int] = {}
    return numpy.array([seen.setdefault(value, len(seen)) for value in values], dtype=int)
