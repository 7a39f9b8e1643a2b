"""The labels of partial Docs as arrays, with a row for each token."""

from collections.abc import Iterable, Sequence

import numpy
from spacy.tokens import Doc
from spacy.training import Example

from spacy_pu.errors import InputError
from spacy_pu.matching.words import is_blank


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


def check_label_hits(labels: Sequence[str], classes: numpy.ndarray) -> None:
    if not classes.any():
        raise InputError(
            "Nothing in the text is labelled: there are no hits to learn from.",
            "Check that the terms occur in the text, or try --case fold and --plurals.",
        )
    counts = numpy.bincount(classes, minlength=len(labels) + 1)[1:]
    if missing := [label for label, count in zip(labels, counts, strict=True) if not count]:
        raise InputError(
            f"There are no hits for {', '.join(missing)}, so it cannot be learned.",
            "Add terms that occur in the text under this label alone, or remove the label.",
        )
