"""The labels of partial Docs as arrays, with a row for each token."""

from collections.abc import Iterable, Sequence

import numpy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_pu.errors import InputError
from spacy_pu.matching.words import is_blank
from spacy_pu.pipeline.passages import passages
from spacy_pu.tokens import Tokens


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


def collect_tokens(docs: Iterable[Doc], labels: Sequence[str]) -> Tokens:
    numbers = {label: number for number, label in enumerate(labels, start=1)}
    words: list[str] = []
    classes, begins, ambiguous, offsets = [], [], [], [0]
    for doc in docs:
        hits = {
            at for span in doc.spans.get("distant_ruler", ()) for at in range(span.start, span.end)
        }
        for passage in passages(doc):
            in_entity = False
            for token in passage:
                in_entity &= token.ent_iob_ == "I"
                if is_blank(token.text):
                    continue
                number = numbers.get(token.ent_type_, 0)
                words.append(doc.vocab.strings[token.orth])
                classes.append(number)
                begins.append(number > 0 and not in_entity)
                ambiguous.append(number == 0 and token.i in hits)
                in_entity = number > 0
            if len(words) > offsets[-1]:
                offsets.append(len(words))
    return Tokens(
        labels,
        words,
        numpy.array(classes, dtype=int),
        numpy.array(begins, dtype=bool),
        numpy.array(ambiguous, dtype=bool),
        numpy.array(offsets),
    )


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
