"""The labels of partial Docs as arrays, with a row for each token."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

import numpy
from spacy.tokens import Doc, Token
from spacy.training import Example

from spacy_pu.errors import InputError
from spacy_pu.models.tokens import Tokens
from spacy_pu.pipeline.negatives import flags, rejected_spans
from spacy_pu.pipeline.passages import passages
from spacy_pu.text import is_blank


def visible_tokens(docs: Iterable[Doc]) -> numpy.ndarray:
    """False for white space and invisible tokens, which have no vector and no label."""
    return numpy.array([not is_blank(token.text) for doc in docs for token in doc], dtype=bool)


def aligned_labels(
    examples: Iterable[Example], labels: Sequence[str]
) -> tuple[numpy.ndarray, numpy.ndarray]:
    """Each token's class (1..C, or 0 if unlabelled), and whether an entity begins there.

    O counts as unlabelled too, since many spaCy calls silently turn missing into O.
    """
    classes = {label: index for index, label in enumerate(labels, start=1)}
    tags = [tag for example in examples for tag in example.get_aligned_ner()]
    tags = [tag if tag and tag[2:] else "" for tag in tags]
    if unknown := {tag[2:] for tag in tags if tag} - classes.keys():
        cause = f"The examples have labels that pu_ner was not initialised with: {sorted(unknown)}."
        raise InputError(cause, "Give initialize() examples of every label.")
    return (
        numpy.array([classes.get(tag[2:], 0) for tag in tags], dtype=int),
        numpy.array([tag.startswith(("B", "U")) for tag in tags], dtype=bool),
    )


def denied_classes(examples: Iterable[Example], labels: Sequence[str]) -> numpy.ndarray:
    """(n, C + 1): true where a token outside the entities is known not to have that class."""
    parts = []
    for example in examples:
        denied = numpy.zeros((len(example.predicted), len(labels) + 1), dtype=bool)
        denied[:, 1:] = flags(example.reference).get("complete", False)
        if rejected := rejected_spans(example.reference):
            for span in example.get_aligned_spans_y2x(rejected, allow_overlap=True):
                if span.label_ in labels:
                    denied[span.start : span.end, labels.index(span.label_) + 1] = True
        parts.append(denied)
    return numpy.concatenate(parts)


def collect_tokens(docs: Iterable[Doc], labels: Sequence[str]) -> Tokens:
    numbers = {label: number for number, label in enumerate(labels, start=1)}
    words: list[str] = []
    classes, begins, ambiguous, annotated, complete, rejected = [], [], [], [], [], []
    offsets = [0]
    for doc in docs:
        hits = {at for s in doc.spans.get("distant_ruler", ()) for at in range(s.start, s.end)}
        first, positions = len(words), []
        for passage in passages(doc):
            for token, begins_entity in _visible(passage):
                number = numbers.get(token.ent_type_, 0)
                positions.append(token.i)
                words.append(doc.vocab.strings[token.orth])
                classes.append(number)
                begins.append(number > 0 and begins_entity)
                ambiguous.append(number == 0 and token.i in hits)
            if len(words) > offsets[-1]:
                offsets.append(len(words))
        annotated += [flags(doc).get("annotated", False)] * len(positions)
        complete += [flags(doc).get("complete", False)] * len(positions)
        for span in rejected_spans(doc):
            start, end = (first + bisect_left(positions, at) for at in (span.start, span.end))
            if start < end and span.label_ in numbers:
                rejected.append((start, end, numbers[span.label_]))
    return Tokens(
        labels,
        words,
        numpy.array(classes, dtype=int),
        numpy.array(begins, dtype=bool),
        numpy.array(ambiguous, dtype=bool),
        numpy.array(offsets),
        numpy.array(annotated, dtype=bool),
        numpy.array(complete, dtype=bool),
        rejected,
    )


def _visible(passage: Iterable[Token]) -> Iterator[tuple[Token, bool]]:
    """Each visible token, and whether it is the first of those in its entity."""
    in_entity = False
    for token in passage:
        in_entity &= token.ent_iob_ == "I"
        if not is_blank(token.text):
            yield token, not in_entity
            in_entity = token.ent_type != 0


def check_label_hits(tokens: Tokens) -> None:
    if not tokens.classes.any():
        raise InputError(
            "Nothing in the text is labelled: there are no hits to learn from.",
            "Check that the terms occur in the text, or try --case fold and --plurals.",
        )
    shares = zip(tokens.labels, tokens.matched_shares, strict=True)
    if missing := [label for label, share in shares if not share]:
        raise InputError(
            f"There are no hits for {', '.join(missing)}, so it cannot be learned.",
            "Add terms that occur in the text under this label alone, or remove the label.",
        )
