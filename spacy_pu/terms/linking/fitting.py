"""Fitting the score with no gold labels, on a corpus's own hits with their names held out.

With its name held out, the right answer for a hit is its concept. With its whole concept held out,
it is none. The weights start from those that five public terminologies gave in the same way, so a
small corpus changes them little. What is saved holds none of the corpus's text.
"""

import random
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy

from spacy_pu.terms.abbreviations import is_acronym
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.linking.alignment import Stretch
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.index import NameIndex
from spacy_pu.terms.linking.readings import Reader
from spacy_pu.terms.linking.scoring import NO_CONTEXT, PRIOR_WEIGHTS, Scorer
from spacy_pu.terms.linking.words import key_of, name_words, words_in
from spacy_pu.text import folded_units

_TYPO_SHARE = 0.05
_MAX_SUSPECTS = 20_000  # words of the corpus that are compared with the listed ones
_MIN_ESTABLISHED_SHARE = 0.25  # of the listed word's count, for a word to be no typo of it


class Example(NamedTuple):
    """A hit as the corpus writes it."""

    text: str
    label: str
    id: str


class Trial(NamedTuple):
    """For each candidate of one example, the values of its features and whether it is right."""

    values: list[list[float]]
    is_right: list[bool]


def sample_texts(texts: Iterable[str]) -> list[str]:
    """Evenly spaced texts, with about as many characters in all as fitting needs."""
    texts = list(texts)
    return texts[:: 1 + sum(map(len, texts)) // CONFIG.max_trial_characters]


def fit_scorer(
    index: NameIndex, lang: str, hierarchy: Hierarchy, texts: Sequence[str], hits: Sequence[Example]
) -> Scorer:
    """Count the concepts' hits and the confusable words, and move the prior weights."""
    counts = dict(sorted(Counter(hit.id for hit in hits).items()))
    scorer = Scorer(hit_counts=counts, confusable=_confusable(Reader(index, lang), texts))
    trials = make_trials(index, lang, hierarchy, scorer, hits)
    weights = fit_weights(trials, PRIOR_WEIGHTS, CONFIG.prior_strength)
    return Scorer(weights, counts, scorer.confusable)


def _confusable(reader: Reader, texts: Iterable[str]) -> list[str]:
    """The listed words whose seeming typo is too frequent in the corpus to be one."""
    counts = Counter(unit for text in texts for unit in folded_units(text))
    keys = Counter[str]()
    for unit, count in counts.items():
        keys[key_of(unit)] += count
    return sorted(
        {
            listed
            for unit, count in counts.most_common(_MAX_SUSPECTS)
            if count > 1 and reader.is_unknown(key_of(unit), unit)
            for listed, reading in reader.readings(key_of(unit), unit).items()
            if reading.kind == "typo" and count > _MIN_ESTABLISHED_SHARE * keys[listed]
        }
    )


def make_trials(
    index: NameIndex, lang: str, hierarchy: Hierarchy, scorer: Scorer, hits: Sequence[Example]
) -> list[Trial]:
    """Link one hit of each concept without its name, and again without its whole concept.

    The right answer is its concept, and then none. A few are also linked with a typo.
    """
    generator, positions = random.Random(0), {concept: at for at, concept in enumerate(index.ids)}
    usable = [h for h in hits if h.id in positions and not is_acronym(h.text)]
    generator.shuffle(usable)
    chosen = list({hit.id: hit for hit in usable}.values())
    chosen = generator.sample(chosen, min(len(chosen), CONFIG.max_trials))

    def rows(hit: Example) -> range:
        return index.rows_of(positions[hit.id])

    def own_rows(hit: Example) -> Iterator[int]:
        words = set(name_words(hit.text, lang))
        return (row for row in rows(hit) if set(index.name(row)) == words)

    # A hit that is only a variant of a name has no row to hide.
    hidden = {hit: own for hit in chosen if (own := list(own_rows(hit)))}
    typos = [_with_typo(hit, generator) for hit in chosen[: int(_TYPO_SHARE * len(chosen))]]
    rounds = [(list(hidden), [row for own in hidden.values() for row in own]), (typos, [])]
    # Half of the concepts go at a time, so that each keeps most of its neighbours.
    rounds += [
        (half, [r for hit in half for r in rows(hit)]) for half in (chosen[::2], chosen[1::2])
    ]
    trials = []
    for examples, without in rounds:
        reader = Reader(index.without(without) if without else index, lang, scorer.confusable)
        trials += [_trial(reader, scorer, hierarchy, example) for example in examples]
    return [trial for trial in trials if trial.values]


def _with_typo(hit: Example, generator: random.Random) -> Example:
    at = generator.randrange(len(hit.text))
    return hit._replace(text=hit.text[:at] + hit.text[at + 1 :])


def _trial(reader: Reader, scorer: Scorer, hierarchy: Hierarchy, example: Example) -> Trial:
    """An ancestor is neither the right answer nor a wrong one, and is left out."""
    words = words_in(example.text, reader.lang)
    above, best = set(hierarchy.ancestors(example.id)), dict[str, tuple[float, list[float]]]()
    stretch = Stretch(reader, words, range(len(words)), [1.0] * len(words)) if words else None
    for one in stretch.alignments(example.label) if stretch else ():
        if one.concept not in above:
            values = scorer.values(one, held_out=one.concept == example.id)
            ranked = scorer.odds(one, NO_CONTEXT, is_whole=True), values
            best[one.concept] = max(best.get(one.concept, ranked), ranked)
    return Trial([values for _, values in best.values()], [one == example.id for one in best])


def fit_weights(
    trials: Sequence[Trial], prior: dict[str, float], strength: float
) -> dict[str, float]:
    """The most probable weights of the conditional logit, under a normal prior."""
    from scipy.optimize import minimize

    if not trials:
        return dict(prior)
    values = numpy.array([row for trial in trials for row in trial.values], float)
    is_right = numpy.array([one for trial in trials for one in trial.is_right], float)
    groups = numpy.arange(len(trials)).repeat([len(trial.values) for trial in trials])
    start = numpy.array(list(prior.values()))

    def loss(weights: numpy.ndarray) -> tuple[float, numpy.ndarray]:
        logits, shift = values @ weights, weights - start
        totals = 1 + numpy.bincount(groups, odds := numpy.exp(logits))
        value = numpy.log(totals).sum() - is_right @ logits + strength * shift @ shift / 2
        return value, values.T @ (odds / totals[groups] - is_right) + strength * shift

    fitted = minimize(loss, start, jac=True, method="L-BFGS-B").x
    return dict(zip(prior, fitted.round(3).tolist(), strict=True))
