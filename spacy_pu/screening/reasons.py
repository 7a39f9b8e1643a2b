"""Why a record ranks where it does: the seeds nearest to it, and the words it shares with them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy

_SEEDS_SHOWN = 3
_WORDS_SHOWN = 8


class Reasons(NamedTuple):
    nearest_seeds: list[tuple[int, float]]  # position and cosine
    shared_words: list[str]


def find_reasons(
    seeds: Sequence[str],
    texts: Sequence[str],
    background: Sequence[str],
    vectors: numpy.ndarray | None,
) -> list[Reasons]:
    """`vectors` are those of the seeds and then of the texts. Without them, words decide."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectorizer = TfidfVectorizer(sublinear_tf=True, stop_words="english")
    try:
        vectorizer.fit([*seeds, *texts, *background])
    except ValueError:  # no text has a word
        return [Reasons([], []) for _ in texts]
    of_seeds, of_texts = vectorizer.transform(seeds), vectorizer.transform(texts)
    words = vectorizer.get_feature_names_out()
    typical = numpy.asarray(of_seeds.mean(axis=0) - vectorizer.transform(background).mean(axis=0))
    if vectors is None:
        cosines = (of_texts @ of_seeds.T).toarray()
    else:
        cosines = vectors[len(seeds) :] @ vectors[: len(seeds)].T
    found = []
    for row, likeness in zip(of_texts, cosines, strict=True):
        gains = row.data * typical[0, row.indices]
        best = [at for at in numpy.argsort(-gains)[:_WORDS_SHOWN] if gains[at] > 0]
        nearest = [(int(at), float(likeness[at])) for at in numpy.argsort(-likeness)[:_SEEDS_SHOWN]]
        found.append(Reasons(nearest, [str(words[row.indices[at]]) for at in best]))
    return found
