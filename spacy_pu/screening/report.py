"""The HTML report of expand, with each top record's nearest seeds and shared words."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy

from spacy_pu.io.charts import histogram
from spacy_pu.io.pages import ROWS_SHOWN, write_page
from spacy_pu.rankers.base import Embed
from spacy_pu.rankers.expansion import Expansion
from spacy_pu.rankers.explain import centroid_weights, supporting_words
from spacy_pu.rankers.ngrams import fit_tf_idf
from spacy_pu.records.export import RankedReference
from spacy_pu.records.reference import Reference
from spacy_pu.screening.duplicates import DoubtfulPair

_BACKGROUND_RECORDS = 2000
_SEEDS_SHOWN = 3


def write_screening_report(
    path: Path,
    ranking: Sequence[RankedReference],
    doubtful: Sequence[DoubtfulPair],
    seeds: Sequence[Reference],
    collection: Sequence[str],
    text_of: Callable[[Reference], str],
    expansion: Expansion,
    embed: Embed,
) -> None:
    """Write the report. `collection` has the texts that were ranked."""
    unread = (r for r in ranking if r.status in ("", "title only") and r.reference.decision is None)
    top = list(islice(unread, ROWS_SHOWN))
    seed_texts, texts = list(map(text_of, seeds)), [text_of(record.reference) for record in top]
    background = collection[:: max(1, len(collection) // _BACKGROUND_RECORDS)]
    reasons = _find_reasons(seed_texts, texts, background, embed)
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


def _find_reasons(
    seeds: list[str], texts: list[str], background: Sequence[str], embed: Embed
) -> Iterator[tuple[list[tuple[int, float]], list[str]]]:
    """Yield each text's nearest seeds with their cosines, and the words that they share."""
    tf_idf = fit_tf_idf([*seeds, *texts, *background])
    weights = centroid_weights(tf_idf, numpy.arange(tf_idf.matrix.shape[0]) < len(seeds))
    if (vectors := embed([*seeds, *texts])) is None:
        words = tf_idf.matrix[: len(seeds) + len(texts)]
        cosines = (words[len(seeds) :] @ words[: len(seeds)].T).toarray()
    else:
        cosines = vectors[len(seeds) :] @ vectors[: len(seeds)].T
    for text, similarities in zip(texts, cosines, strict=True):
        (spans,) = supporting_words([text], tf_idf, weights)
        nearest = numpy.argsort(-similarities)[:_SEEDS_SHOWN].tolist()
        shared = dict.fromkeys(text[start:end].lower() for start, end in spans)
        yield [(at, float(similarities[at])) for at in nearest], list(shared)
