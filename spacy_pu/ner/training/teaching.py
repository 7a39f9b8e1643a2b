"""The teacher's result, and its conversion to the Docs that the student learns from."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_pu.models.decoding import runs
from spacy_pu.models.priors import Prior
from spacy_pu.models.tokens import Tokens
from spacy_pu.pipeline.negatives import add_rejected
from spacy_pu.pipeline.targets import TEACHER_KEY, UNSURE_BOUNDARIES_KEY

IGNORED = -100


@dataclass(frozen=True)
class Teaching:
    """What the teacher made of some partly labelled tokens.

    targets: each token's class, or IGNORED where the teacher is unsure.
    begins: true on the first token of each of its spans.
    distrusted: for each label, the terms whose matches it set aside, each with the reason.
    held_out: for each label, whether each term was found by a classifier that never saw it.
    risks: the risk at each step.
    """

    tokens: Tokens
    targets: numpy.ndarray
    begins: numpy.ndarray
    priors: dict[str, Prior]
    outside_logit_offset: float
    distrusted: dict[str, dict[str, str]]
    held_out: dict[str, list[bool]]
    risks: list[float]

    def docs(self, vocab: Vocab) -> Iterator[Doc]:
        """A Doc for each passage: entities, O where the teacher is sure, and the rest missing."""
        tokens, targets = self.tokens, self.targets
        note = {
            "priors": {label: prior.share for label, prior in self.priors.items()},
            "outside_logit_offset": self.outside_logit_offset,
        }
        # Two spans of one label that touch may be two names, or a first and a last name.
        unsure = self.begins & ~tokens.opens_passage & (targets == numpy.roll(targets, 1))
        unsure &= (targets > 0) & ~tokens.complete
        breaks = tokens.opens_passage | (self.begins & ~unsure)
        rejected = sorted(tokens.rejected, reverse=True)
        for rows in tokens.passages:
            doc = Doc(vocab, list(tokens.words[rows]), tokens.spaces[rows].tolist())
            classes = targets[rows]
            spans: list[list[Span]] = [[], []]
            for start, end in runs(classes, breaks[rows]):
                label = "" if classes[start] == IGNORED else tokens.labels[classes[start] - 1]
                spans[not label].append(Span(doc, start, end, label))
            doc.set_ents(spans[0], missing=spans[1], default="outside")
            # The distrusted terms may be many, so only the first Doc carries them.
            doc.user_data[TEACHER_KEY] = (
                note if rows.start else {**note, "distrusted": self.distrusted}
            )
            if places := numpy.flatnonzero(unsure[rows]).tolist():
                doc.spans[UNSURE_BOUNDARIES_KEY] = [doc[at : at + 1] for at in places]
            while rejected and rejected[-1][0] < rows.stop:
                start, end, number = rejected.pop()
                span = doc[start - rows.start : end - rows.start]
                add_rejected(doc, [Span(doc, span.start, span.end, tokens.labels[number - 1])])
            if tokens.complete[rows].all():
                add_rejected(doc, [], complete=True)
            yield doc
