"""The HTML report of expand, with each top record's nearest seeds and shared words."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy

from spacy_pu.io.charts import histogram
from spacy_pu.io.pages import ROWS_SHOWN, write_page
from spacy_pu.rankers.base import Embed
from spacy_pu.rankers.expansion import Expansion
from spacy_pu.records.ranking import RankedReference
from spacy_pu.records.reference import Reference
from spacy_pu.screening.duplicates import DoubtfulPair

_BACKGROUND_RECORDS = 2000
_SEEDS_SHOWN = 3
_WORDS_SHOWN = 8


class Reasons(NamedTuple):
    nearest_seeds: list[tuple[int, float]]  # position and cosine
    shared_words: list[str]


def write_screening_report(
    path: Path,
    ranking: Sequence[RankedReference],
    doubtful: Sequence[DoubtfulPair],
    seeds: Sequence[Reference],
    collection: Sequence[str],
    text_of: Callable[[Reference], str],
    expansion: Expansion,
    embed: Embed | None,
) -> None:
    unread = (r for r in ranking if r.status in ("", "title only") and r.reference.decision is None)
    top = list(islice(unread, ROWS_SHOWN))
    seed_texts, texts = list(map(text_of, seeds)), [text_of(record.reference) for record in top]
    background = collection[:: max(1, len(collection) // _BACKGROUND_RECORDS)]
    vectors = None if embed is None else embed([*seed_texts, *texts])
    reasons = find_reasons(seed_texts, texts, background, vectors) if top else []
    write_page(
        path,
        "expand.html",
        expansion=expansion,
        chart=histogram(expansion.scores, [*expansion.seed_scores, expansion.threshold]),
        titles=[seed.title or seed.abstract for seed in seeds],
        top=list(zip(top, reasons, strict=True)),
        doubtful=doubtful,
        ranking=ranking,
    )


def find_reasons(
    seeds: Sequence[str],
    texts: Sequence[str],
    background: Sequence[str],
    vectors: numpy.ndarray | None,
) -> list[Reasons]:
    """Explain each text. `vectors` embed the seeds and then the texts; None uses TF-IDF."""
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
