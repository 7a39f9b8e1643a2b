"""The teacher: a linear classifier on frozen vectors, trained with a PU risk."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from spacy_pu.models.decoding import runs
from spacy_pu.models.linear import class_logits, edge_logits
from spacy_pu.models.priors import Prior, choose_priors
from spacy_pu.models.tokens import Tokens
from spacy_pu.ner.training.self_check import held_out_recall, hold_out_terms
from spacy_pu.ner.training.suggestions import without_suggestions
from spacy_pu.ner.training.targets import IGNORED, judge, student_targets
from spacy_pu.pipeline.negatives import add_rejected
from spacy_pu.pipeline.targets import TEACHER_KEY, UNSURE_BOUNDARIES_KEY
from spacy_pu.risks import Risk
from spacy_pu.terms.matcher import TermMatcher

MAX_COVERAGE = 0.85


@dataclass(frozen=True)
class Teaching:
    """What the teacher made of some partly labelled tokens.

    targets: each token's class, or IGNORED where the teacher is unsure.
    held_out: for each label, whether each hidden term was found by a teacher that never saw it.
    risks: the risk at each step.
    """

    tokens: Tokens
    targets: numpy.ndarray
    priors: dict[str, Prior]
    outside_logit_offset: float
    held_out: dict[str, list[bool]]
    risks: list[float]

    def docs(self, vocab: Vocab) -> Iterator[Doc]:
        """A Doc for each passage: entities, O where the teacher is sure, and the rest missing."""
        tokens, targets = self.tokens, self.targets
        note: dict[str, Any] = {
            "priors": {label: prior.share for label, prior in self.priors.items()},
            "outside_logit_offset": self.outside_logit_offset,
        }
        before = numpy.where(tokens.opens_passage, 0, numpy.roll(targets, 1))
        hits_meet = tokens.begins & (numpy.roll(tokens.classes, 1) > 0)
        # Two hits of one label may be two names or a first and a last name. A change of label
        # anywhere else is as likely to be a mistake as a boundary.
        unsure = (targets > 0) & (before > 0) & (hits_meet == (targets == before))
        rejected = sorted(tokens.rejected, reverse=True)
        for rows in tokens.passages:
            doc = Doc(vocab, list(tokens.words[rows]), tokens.spaces[rows].tolist())
            classes = targets[rows]
            spans: list[list[Span]] = [[], []]
            for start, end in runs(classes, tokens.opens_passage[rows]):
                label = "" if classes[start] == IGNORED else tokens.labels[classes[start] - 1]
                spans[not label].append(Span(doc, start, end, label))
            doc.set_ents(spans[0], missing=spans[1], default="outside")
            doc.user_data[TEACHER_KEY] = note
            if places := numpy.flatnonzero(unsure[rows]).tolist():
                doc.spans[UNSURE_BOUNDARIES_KEY] = [doc[at : at + 1] for at in places]
            while rejected and rejected[-1][0] < rows.stop:
                start, end, number = rejected.pop()
                span = doc[start - rows.start : end - rows.start]
                add_rejected(doc, [Span(doc, span.start, span.end, tokens.labels[number - 1])])
            if tokens.complete[rows].all():
                add_rejected(doc, [], complete=True)
            yield doc


def run_teacher(
    features: numpy.ndarray,
    tokens: Tokens,
    risk: Risk,
    given_priors: Mapping[str, float],
    suggested: TermMatcher,
    seed: int,
) -> Teaching:
    listed = without_suggestions(tokens, suggested)
    priors = choose_priors(features, listed, given_priors, seed)
    shares = [prior.share for prior in priors.values()]

    hidden = hold_out_terms(listed, seed)
    known = tokens.without_matches(hidden)
    logits, _ = class_logits(features, known, shares, risk, seed)
    classes, _ = judge(logits, edge_logits(features, known, seed), known, shares)
    found = {(start, end, classes[start]) for start, end in runs(classes, tokens.opens_passage)}

    logits, risks = class_logits(features, tokens, shares, risk, seed)
    targets = student_targets(logits, edge_logits(features, tokens, seed), tokens, shares)
    offset = _outside_logit_offset(listed, sum(shares))
    return Teaching(tokens, targets, priors, offset, held_out_recall(found, tokens, hidden), risks)


def _outside_logit_offset(tokens: Tokens, prior: float) -> float:
    """What to add to the logit of "no entity" where a ruler runs first.

    The model then decides only on unlisted words, whose odds of being a name are lower by the
    share of the names that the list covers.
    """
    is_listed = tokens.classes[~tokens.annotated] > 0
    coverage = is_listed.sum() / max(len(is_listed), 1) / prior
    return -float(numpy.log(1 - min(coverage, MAX_COVERAGE)))
