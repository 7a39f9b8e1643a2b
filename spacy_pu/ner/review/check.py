"""Precision, recall and the share of right ids in judged sentences, with confidence intervals."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy

from spacy_pu.ner.review.pool import Entity, Sentence

MAX_SAMPLE = 500
_Z = 1.96  # for 95%
_MARGINS = (0.1, 0.05, 0.03, 0.02)


class Share(NamedTuple):
    """A share of `count` mentions, from 0 to 1, with its 95% confidence interval."""

    value: float
    low: float
    high: float
    count: int  # type: ignore[assignment]


class Scores(NamedTuple):
    """A figure is None until there is a mention to count.

    ids: the share of right ids among the mentions that have one, and the right boundaries and
        label. A mention without an id is not a wrong id.
    """

    precision: Share | None
    recall: Share | None
    ids: Share | None


class Difference(NamedTuple):
    """A judged sentence in which two models differ."""

    text: str
    earlier: list[Entity]
    current: list[Entity]
    right: list[Entity]


class Check(NamedTuple):
    """The scores on the `judged` sentences, of a sample of `size`.

    term_list: None if the pipeline has no terms.
    earlier: the scores of each model that was reviewed before, by its number and time.
    margin, more: about `more` further sentences would narrow the intervals to this half-width.
    """

    judged: int
    size: int
    model: Scores
    term_list: Scores | None
    earlier: dict[tuple[int, str], Scores]
    margin: float
    more: int


def score(rows: Iterable[tuple[Sentence, Sequence[Entity], Sequence[Entity]]]) -> Scores:
    """Each row is a sentence, what was tagged in it, and what is right."""
    counts: defaultdict[Hashable, numpy.ndarray] = defaultdict(lambda: numpy.zeros(5))
    for sentence, tagged, right in rows:
        ids = {entity[:3]: entity.id for entity in right}
        found = [entity for entity in tagged if entity[:3] in ids]
        linked = [e.id == ids[e[:3]] for e in found if e.id and ids[e[:3]] is not None]
        counts[sentence.passage] += len(found), len(tagged), len(right), sum(linked), len(linked)
    table = numpy.array(list(counts.values())).reshape(-1, 5).T
    return Scores(share(table[0], table[1]), share(table[0], table[2]), share(table[3], table[4]))


def share(hits: numpy.ndarray, totals: numpy.ndarray) -> Share | None:
    """Wilson's interval for a share that is counted in clusters, such as passages.

    Mentions in one passage err together, so they count for fewer: as many as independent ones
    that would give the same variance (Korn and Graubard, 1998).
    """
    if not (count := int(totals.sum())):
        return None
    value, clusters = float(hits.sum()) / count, int((totals > 0).sum())
    spread = float(((hits - value * totals) ** 2).sum()) * clusters / max(clusters - 1, 1)
    size = min(count, value * (1 - value) * count**2 / spread) if spread > 1e-9 else clusters
    centre = (value * size + _Z**2 / 2) / (size + _Z**2)
    margin = _Z * math.sqrt(value * (1 - value) * size + _Z**2 / 4) / (size + _Z**2)
    return Share(value, max(centre - margin, 0), min(centre + margin, 1), count)


def more_to_judge(scores: Scores, judged: int) -> tuple[float, int]:
    """The next round half-width for precision and recall, and the further sentences it needs."""
    widest = max(((one.high - one.low) / 2 for one in scores[:2] if one), default=0)
    margin = next((margin for margin in _MARGINS if margin < widest), 0)
    return margin, math.ceil(judged * ((widest / margin) ** 2 - 1)) if margin else 0
