"""Telling, with no gold labels, where a terminology is nearly complete.

By Good and Turing's argument, the share of hits with a word that only one concept has estimates
the share of mentions with a word that no concept has. Where that is small, what a tagger finds
and cannot link is seldom a missing name, and mostly a thing of a neighbouring kind.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy

from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.index import NameIndex
from spacy_pu.terms.linking.words import name_words
from spacy_pu.text import UNSPACED

# Such a script's units are characters, which every long list has many times.
_UNSPACED = re.compile(f"[{UNSPACED}]")


def novel_shares(index: NameIndex, hits: Iterable[Sequence[str]], lang: str) -> dict[str, float]:
    """For each label with enough names among the (text, label) hits, that share of its hits.

    A name weighs the square root of its count, so that a few frequent ones do not decide.
    """
    names = defaultdict[str, Counter[tuple[str, ...]]](Counter)
    for text, label, *_ in hits:
        if label in index.label_names and not _UNSPACED.search(text):
            names[label][name_words(text, lang)] += 1
    shares = {}
    for label, counts in sorted(names.items()):
        shared = _shared_words(index, label)
        # Acronyms and variants have words that the index lacks, and say nothing either way.
        weights = {n: count**0.5 for n, count in counts.items() if all(w in index for w in n)}
        if len(weights) >= CONFIG.min_names_to_judge:
            novel = sum(weight for name, weight in weights.items() if not shared.issuperset(name))
            shares[label] = novel / sum(weights.values())
    return shares


def complete_labels(index: NameIndex, hits: Iterable[Sequence[str]], lang: str) -> list[str]:
    """The labels for which the terminology has nearly all the words that the corpus needs."""
    shares = novel_shares(index, hits, lang)
    return [label for label, share in shares.items() if share < CONFIG.max_novel_share]


def _shared_words(index: NameIndex, label: str) -> set[str]:
    """The words that stand in names of several concepts of a label."""
    is_own, size = index.labels == index.label_names.index(label), len(index.vocabulary)
    pairs = numpy.unique(index.concepts[is_own, None].astype("int64") * size + index.rows[is_own])
    counts = numpy.bincount(pairs % size, minlength=size)
    return {index.vocabulary[number] for number in numpy.flatnonzero(counts > 1).tolist()}
