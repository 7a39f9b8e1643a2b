"""The similarity below which no concept fits, estimated from a terminology's own names."""

import random
from itertools import groupby

import numpy

from spacy_pu.terms.linking.search import Search

DEFAULT_THRESHOLD = 0.62
MIN_TRIALS = 100
MAX_TRIALS = 600
UNLISTED_SHARE = 0.15  # of the names that a list lacks, those whose concept it lacks too
TEXT_MARGIN = 0.05  # a text strays further from the names than they do from each other


def estimate_threshold(search: Search) -> float:
    """The threshold that gets most held-out names right.

    Each is linked twice: without itself, when its concept is the right answer, and without its
    whole concept, when no concept is.
    """
    groups = (list(rows) for _, rows in groupby(range(len(search.ids)), search.ids.__getitem__))
    concepts = [rows for rows in groups if len(rows) > 1]
    if len(concepts) < MIN_TRIALS:
        return DEFAULT_THRESHOLD
    generator, right, unlisted = random.Random(0), [], []
    for rows in generator.sample(concepts, min(len(concepts), MAX_TRIALS)):
        at = generator.choice(rows)
        text, label = search.rows[at], search.labels[at]
        for concept, similarity in search.nearest(text, label, [at])[:1]:
            right += [similarity] * (concept == search.ids[at])
        unlisted += [similarity for _, similarity in search.nearest(text, label, rows)[:1]]
    grid = numpy.arange(55, 76)[:, None] / 100
    gains = (1 - UNLISTED_SHARE) * (numpy.array(right) >= grid).sum(axis=1)
    losses = UNLISTED_SHARE * (numpy.array(unlisted) >= grid).sum(axis=1)
    return round(grid[numpy.argmax(gains - losses)].item() - TEXT_MARGIN, 2)
