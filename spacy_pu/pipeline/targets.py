"""The labels of partial Docs as arrays, with a row for each token."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from sys import intern
from typing import NamedTuple

import numpy
from spacy.tokens import Doc, Token
from spacy.training import Example

from spacy_pu.errors import InputError
from spacy_pu.models.docs import distinct_words
from spacy_pu.pipeline.docs import entity_array, untagged_copy
from spacy_pu.pipeline.entities import CONFIRMED_KEY, SPECIFIC_KEY, ruler_hits
from spacy_pu.pipeline.negatives import flags, rejected_spans, user_rejections
from spacy_pu.pipeline.passages import passages
from spacy_pu.teacher.record import TEACHER_KEY
from spacy_pu.teacher.tokens import Tokens
from spacy_pu.text import is_blank

UNSURE_BOUNDARIES_KEY = "unsure_boundaries"  # tokens that may or may not begin an entity


def visible_tokens(docs: Iterable[Doc]) -> numpy.ndarray:
    """False for white space and invisible tokens, which have no vector and no label."""
    words, indices = distinct_words(list(docs))
    return numpy.array([not is_blank(word) for word in words], dtype=bool)[indices]


class Targets(NamedTuple):
    """A row for each predicted token of some Examples.

    classes: 1..C inside an entity, and otherwise 0.
    missing: true where the token is neither in an entity nor O.
    continues: 1 if the token extends the entity before it, 0 if it begins the next, -1 if unknown.
    """

    classes: numpy.ndarray
    missing: numpy.ndarray
    continues: numpy.ndarray


def aligned_targets(examples: Iterable[Example], labels: Sequence[str]) -> Targets:
    """Return the references' labels, aligned with the predicted tokens."""
    parts = [_targets(example, labels) for example in examples]
    return Targets(*map(numpy.concatenate, zip(*parts, strict=True)))


def _targets(example: Example, labels: Sequence[str]) -> Targets:
    doc = example.reference
    if not numpy.array_equal(doc.to_array("ORTH"), example.predicted.to_array("ORTH")):
        doc = untagged_copy(example.predicted, doc.vocab)
        doc.set_ents(example.get_aligned_ents_and_ner()[0], default="missing")
        tags = example.get_aligned_ner()
        outside = [doc[at : at + 1] for at, tag in enumerate(tags) if tag == "O"]
        doc.set_ents([], outside=outside, default="unmodified")
    iob, column = entity_array(doc).T
    types = column.tolist()
    numbers = {0: 0} | {doc.vocab.strings[name]: n for n, name in enumerate(labels, start=1)}
    if unknown := sorted(doc.vocab.strings[key] for key in set(types) - numbers.keys()):
        cause = f"The examples have labels that pu_ner was not initialised with: {unknown}."
        raise InputError(cause, "Give initialize() examples of every label.")
    classes = numpy.array([numbers[key] for key in types], dtype=int)
    # A boundary is known only between two entity tokens: an entity may be a part of a name.
    is_known = (classes > 0) & (numpy.append(0, classes)[:-1] > 0)
    is_known[[span.start for span in doc.spans.get(UNSURE_BOUNDARIES_KEY, ())]] = False
    return Targets(classes, iob == 0, numpy.where(is_known, iob == 1, -1))


def denied_classes(examples: Iterable[Example], labels: Sequence[str]) -> numpy.ndarray:
    """(n, C + 1): true where a token outside the entities is known not to have that class."""
    parts = []
    for example in examples:
        denied = numpy.zeros((len(example.predicted), len(labels) + 1), dtype=bool)
        parts.append(denied)
        if TEACHER_KEY in example.reference.user_data:
            continue  # the teacher has made them O
        denied[:, 1:] = flags(example.reference).get("complete", False)
        # The words of a span that the ruler ruled out may still be part of a longer name.
        if rejected := user_rejections(example.reference):
            for span in example.get_aligned_spans_y2x(rejected, allow_overlap=True):
                if span.label_ in labels:
                    denied[span.start : span.end, labels.index(span.label_) + 1] = True
    return numpy.concatenate(parts)


def collect_tokens(docs: Iterable[Doc], labels: Sequence[str] = ()) -> Tokens:
    """The visible tokens of the Docs, with the given labels and any others that the Docs have."""
    words: list[str] = []
    spaces: list[bool] = []
    types, begins, ambiguous, annotated, complete = [], [], [], [], []
    offsets, confirmed, specific = [0], list[bool](), list[bool]()
    rejected, excluded = list[tuple[int, int, str]](), list[tuple[int, int, str]]()
    for doc in docs:
        hits = {at for span in ruler_hits(doc) for at in range(span.start, span.end)}
        first, positions = len(words), list[int]()
        for passage in passages(doc):
            for token, begins_entity in _visible(passage):
                if positions and token.i > positions[-1] + 1:
                    spaces[-1] = True
                positions.append(token.i)
                words.append(intern(token.text))
                spaces.append(bool(token.whitespace_))
                types.append(intern(token.ent_type_))
                begins.append(token.ent_type != 0 and begins_entity)
                ambiguous.append(token.ent_type == 0 and token.i in hits)
            if len(words) > offsets[-1]:
                offsets.append(len(words))
        annotated += [flags(doc).get("annotated", False)] * len(positions)
        complete += [flags(doc).get("complete", False)] * len(positions)
        for key, mask in ((CONFIRMED_KEY, confirmed), (SPECIFIC_KEY, specific)):
            inside = {token.i for span in doc.spans.get(key, ()) for token in span}
            mask += [at in inside for at in positions]
        for span in rejected_spans(doc):
            start, end = (first + bisect_left(positions, at) for at in (span.start, span.end))
            if start < end:
                (excluded if span.id else rejected).append((start, end, span.label_))
    numbers = {name: n for n, name in enumerate(sorted({"", *labels, *types}))}
    return Tokens(
        list(numbers)[1:],
        words,
        numpy.array(spaces, dtype=bool),
        numpy.array([numbers[name] for name in types], dtype=int),
        numpy.array(begins, dtype=bool),
        numpy.array(ambiguous, dtype=bool),
        numpy.array(offsets),
        numpy.array(annotated, dtype=bool),
        numpy.array(complete, dtype=bool),
        numpy.array(confirmed, dtype=bool),
        numpy.array(specific, dtype=bool),
        [(start, end, numbers[name]) for start, end, name in rejected if numbers.get(name)],
        [(start, end, numbers[name]) for start, end, name in excluded if numbers.get(name)],
    )


def _visible(passage: Iterable[Token]) -> Iterator[tuple[Token, bool]]:
    """Each visible token, and whether it is the first of those in its entity."""
    in_entity = False
    for token in passage:
        in_entity &= token.ent_iob_ == "I"
        if not is_blank(token.text):
            yield token, not in_entity
            in_entity = token.ent_type != 0
