"""The report of expand."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from spacy_pu.io.charts import histogram
from spacy_pu.io.pages import ROWS_SHOWN, write_page
from spacy_pu.rankers.expansion import Expansion
from spacy_pu.rankers.scoring import Embed
from spacy_pu.screening.formats.ranking import RankedReference
from spacy_pu.screening.reasons import find_reasons
from spacy_pu.screening.reference import Reference

_BACKGROUND_RECORDS = 2000


def write_screening_report(
    path: Path,
    ranking: Sequence[RankedReference],
    seeds: Sequence[Reference],
    collection: Sequence[str],
    expansion: Expansion,
    embed: Embed | None,
) -> None:
    unread = (r for r in ranking if r.status in ("", "title only") and r.reference.decision is None)
    top = list(islice(unread, ROWS_SHOWN))
    seed_texts, texts = [seed.text for seed in seeds], [record.reference.text for record in top]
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
    )
