"""Finding the terms whose hits should not be taken for names."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy

from spacy_pu.models.tokens import Tokens
from spacy_pu.terms.ordinary_words import MIN_TERMS_TO_COMPARE, OrdinaryWords
from spacy_pu.terms.rules import usual_form
from spacy_pu.terms.variants import differ_in_number
from spacy_pu.text import spelling

# Frequencies in general text are on the Zipf scale: 4 is ten in a million words, 5 a hundred.
ORDINARY_ZIPF, KNOWN_ZIPF = 4.0, 3.5
# Likeness to a label's other terms is in units of its median term's.
MIN_LIKENESS_IF_ORDINARY, MIN_LIKENESS, MAX_LEAD_OF_ANOTHER_LABEL = 0.4, 0.2, 0.3
MIN_HITS_TO_JUDGE = 3
MIN_SHARE_IN_OTHER_NUMBER = 0.15
MIN_SHARE_FOUND = 0.4
MAX_HITS_AVERAGED = 100
COVARIANCE_SAMPLE = 20_000


class Suspect(NamedTuple):
    number: int  # its class
    form: str
    reason: str
    matches: list[slice]
    is_junk: bool  # never a name by itself, whatever the teacher thinks


@dataclass
class _Term:
    number: int
    matches: list[slice] = field(default_factory=list)
    spellings: Counter[str] = field(default_factory=Counter)

    @property
    def text(self) -> str:
        return self.spellings.most_common(1)[0][0]


def suspect_terms(
    features: numpy.ndarray, tokens: Tokens, words: OrdinaryWords, seed: int
) -> list[Suspect]:
    """The terms to hide from the teacher, most frequent first. A confirmed term never is one."""
    terms: dict[tuple[int, str], _Term] = {}
    for match in tokens.matches:
        if not (tokens.confirmed[match.start] or tokens.complete[match.start]):
            written, number = spelling(" ".join(tokens.words[match])), tokens.classes[match.start]
            term = terms.setdefault((number, usual_form(written)), _Term(number))
            term.matches.append(match)
            term.spellings[written] += 1
    reasons = {key: words.junk_reason(term.text) for key, term in terms.items()}
    junk = {key for key, reason in reasons.items() if reason}
    by_label: defaultdict[int, list[tuple[int, str]]] = defaultdict(list)
    for key in terms:
        by_label[key[0]] += [] if reasons[key] else [key]
    groups = [keys for keys in by_label.values() if len(keys) >= MIN_TERMS_TO_COMPARE]
    likeness = _likeness(features, tokens, [[terms[key] for key in keys] for keys in groups], seed)
    for at, (keys, table) in enumerate(zip(groups, likeness, strict=True)):
        generic = words.generic(terms[key].text for key in keys)
        for key, row in zip(keys, table, strict=True):
            text, hits = terms[key].text, len(terms[key].matches)
            zipf = words.zipf(text) * (hits >= MIN_HITS_TO_JUDGE and not text.isupper())
            is_unlike = row[at] < max(MIN_LIKENESS, row.max() - MAX_LEAD_OF_ANOTHER_LABEL)
            if text in generic:
                reasons[key] = "far commoner than the other terms"
            elif (
                text == text.lower()
                and zipf >= ORDINARY_ZIPF
                and row[at] < MIN_LIKENESS_IF_ORDINARY
            ):
                reasons[key] = "an ordinary word"
            elif zipf >= KNOWN_ZIPF and is_unlike:
                reasons[key] = "used unlike the other terms"
        for key in (key for key in keys if terms[key].text in generic):
            pair = [key, *(other for other in keys if differ_in_number(key[1], other[1]))]
            counts = [len(terms[one].matches) for one in pair]
            # `drug` and `drugs` name a class of things. `pain` and `iron` are common, but names.
            if sum(counts) - max(counts) >= max(MIN_SHARE_IN_OTHER_NUMBER * sum(counts), 2):
                reasons |= dict.fromkeys(pair, "a generic word")
                junk.update(pair)
    sound = {key[0] for key, reason in reasons.items() if not reason}
    suspects = [
        Suspect(*key, reasons[key], term.matches, key in junk)
        for key, term in terms.items()
        if reasons[key] and key[0] in sound
    ]
    return sorted(suspects, key=lambda suspect: -len(suspect.matches))


def is_cleared(suspect: Suspect, spans: set[tuple[int, int, int]], classes: numpy.ndarray) -> bool:
    """Whether the teacher, which lacked the term, took enough of its matches for names anyway.

    A match that it took for a part of a longer name counts neither way.
    """
    found = sum((match.start, match.stop, suspect.number) in spans for match in suspect.matches)
    missed = sum(bool((classes[match] != suspect.number).any()) for match in suspect.matches)
    return not suspect.is_junk and found > 0 and found >= MIN_SHARE_FOUND * (found + missed)


def _likeness(
    features: numpy.ndarray, tokens: Tokens, groups: list[list[_Term]], seed: int
) -> list[numpy.ndarray]:
    """For each group, (terms, groups): the cosine of a term's mean vector with each group's mean.

    Every term counts once, and is left out of its own group, so a frequent one has no advantage.
    """
    if not groups:
        return []
    odds = tokens.rarity(0.4)
    rows = numpy.random.default_rng(seed).choice(
        len(tokens), COVARIANCE_SAMPLE, p=odds / odds.sum()
    )
    sample = features[rows]
    centre = sample.mean(axis=0)
    variances, axes = numpy.linalg.eigh((sample - centre).T @ (sample - centre) / len(sample))
    whitening = axes / numpy.sqrt(variances + 1)

    def mean_vector(term: _Term) -> numpy.ndarray:
        return numpy.mean([features[m].mean(axis=0) for m in term.matches[:MAX_HITS_AVERAGED]], 0)

    vectors = [_unit((numpy.array(list(map(mean_vector, g))) - centre) @ whitening) for g in groups]
    sums = numpy.array([group.sum(axis=0) for group in vectors])
    tables = [group @ _unit(sums).T for group in vectors]
    for at, group in enumerate(vectors):
        tables[at][:, at] = (group * _unit(sums[at] - group)).sum(axis=1)
    medians = numpy.array([numpy.median(table[:, at]) for at, table in enumerate(tables)])
    return [table / medians.clip(min=1e-3) for table in tables]


def _unit(vectors: numpy.ndarray) -> numpy.ndarray:
    return vectors / (numpy.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
