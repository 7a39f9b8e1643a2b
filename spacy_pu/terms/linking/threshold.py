"""The similarity below which no concept fits, estimated from a terminology's own names."""

import random
from itertools import groupby

import numpy

from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.search import Search


def estimate_threshold(search: Search) -> float:
    """The threshold that gets most held-out names right.

    Each is linked twice: without itself, when its concept is the right answer, and without its
    whole concept, when no concept is.
    """
    groups = (list(rows) for _, rows in groupby(range(len(search.ids)), search.ids.__getitem__))
    concepts = [rows for rows in groups if len(rows) > 1]
    if len(concepts) < CONFIG.min_trials:
        return CONFIG.default_threshold
    generator, right, unlisted = random.Random(0), [], []
    for rows in generator.sample(concepts, min(len(concepts), CONFIG.max_trials)):
        at = generator.choice(rows)
        text, label = search.rows[at], search.labels[at]
        for concept, similarity in search.nearest(text, label, [at])[:1]:
            right += [similarity] * (concept == search.ids[at])
        unlisted += [similarity for _, similarity in search.nearest(text, label, rows)[:1]]
    grid = numpy.array(CONFIG.threshold_percents)[:, None] / 100
    gains = (1 - CONFIG.unlisted_share) * (numpy.array(right) >= grid).sum(axis=1)
    losses = CONFIG.unlisted_share * (numpy.array(unlisted) >= grid).sum(axis=1)
    return round(grid[numpy.argmax(gains - losses)].item() - CONFIG.text_margin, 2)
