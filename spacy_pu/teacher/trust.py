"""Deciding which of the teacher's matches are not to be taken for names.

Suspect terms are hidden from the teacher, and stay distrusted unless it predicts them anyway.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy

from spacy_pu.models.decoding import TokenSpan
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.spans import Candidates, choose_spans
from spacy_pu.teacher.tokens import Tokens
from spacy_pu.terms.ordinary_words import MIN_TERMS_TO_COMPARE, OrdinaryWords
from spacy_pu.terms.rules import usual_form
from spacy_pu.terms.variants import differ_in_number
from spacy_pu.text import spelling

# The reasons that only the teacher gives.
COMMONER = "far commoner than the other terms"
ORDINARY = "an ordinary word"
UNLIKE = "used unlike the other terms"
GENERIC_WORD = "a generic word"
TEACHER_REASONS = (COMMONER, ORDINARY, UNLIKE, GENERIC_WORD)


class Suspect(NamedTuple):
    """A term that may be no name, with its matches."""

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
        """The commonest spelling."""
        return self.spellings.most_common(1)[0][0]


def suspect_terms(
    features: numpy.ndarray, tokens: Tokens, words: OrdinaryWords, config: TeacherConfig
) -> list[Suspect]:
    """Return the terms to hide from the teacher, most frequent first. Confirmed ones stay."""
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
    members = [[terms[key] for key in keys] for keys in groups]
    tables = _similarities(features, tokens, members, config)
    for at, (keys, table) in enumerate(zip(groups, tables, strict=True)):
        specific = {terms[key].text for key in keys if tokens.specific[terms[key].matches[0].start]}
        generic = words.generic(terms[key].text for key in keys) - specific
        for key, row in zip(keys, table, strict=True):
            text, hits = terms[key].text, len(terms[key].matches)
            zipf = words.zipf(text) * (hits >= config.min_hits_to_judge and not text.isupper())
            is_ordinary = text == text.lower() and zipf >= config.ordinary_zipf
            lowest = max(config.min_similarity, row.max() - config.max_lead_of_another_label)
            if text in generic:
                reasons[key] = COMMONER
            elif is_ordinary and row[at] < config.min_similarity_if_ordinary:
                reasons[key] = ORDINARY
            elif zipf >= config.known_zipf and row[at] < lowest:
                reasons[key] = UNLIKE
        for key in (key for key in keys if terms[key].text in generic):
            pair = [key, *(other for other in keys if differ_in_number(key[1], other[1]))]
            counts = [len(terms[one].matches) for one in pair]
            # `drug` and `drugs` name a class of things. `pain` and `iron` are common, but names.
            if sum(counts) - max(counts) >= max(config.min_share_in_other_number * sum(counts), 2):
                reasons |= dict.fromkeys(pair, GENERIC_WORD)
                junk.update(pair)
    sound = {key[0] for key, reason in reasons.items() if not reason}
    suspects = [
        Suspect(*key, reasons[key], term.matches, key in junk)
        for key, term in terms.items()
        if reasons[key] and key[0] in sound
    ]
    return sorted(suspects, key=lambda suspect: -len(suspect.matches))


class Verdict(NamedTuple):
    """The matches that stand, the spans that can be no names, and the reasons by label and term."""

    kept: set[TokenSpan]
    denied: set[TokenSpan]
    distrusted: dict[str, dict[str, str]]


def judge_matches(
    suspects: list[Suspect],
    tokens: Tokens,
    candidates: Candidates,
    threshold: float,
    config: TeacherConfig,
) -> Verdict:
    """Clear or distrust each suspect, and drop the annotations that the teacher clearly rejects."""
    lowest = threshold - config.annotation_margin
    kept = {
        span
        for span in tokens.match_spans
        if not tokens.annotated[span[0]] or candidates.score_of.get(span, -numpy.inf) > lowest
    }
    predicted = choose_spans(candidates, threshold, kept)
    classes = numpy.zeros(len(tokens), dtype=int)
    for start, end, number in predicted:
        classes[start:end] = number
    verdict = Verdict(kept, set(), {})
    for number, form, reason, matches, is_junk in suspects:
        spans = {(match.start, match.stop, number) for match in matches}
        # A match that is predicted as a part of a longer name counts neither way.
        found, missed = len(spans & predicted), sum((classes[m] != number).any() for m in matches)
        if is_junk or not found or found < config.min_share_predicted * (found + missed):
            verdict.distrusted.setdefault(tokens.labels[number - 1], {})[form] = reason
            verdict.denied.update(spans if is_junk else ())
        else:
            kept.update(span for span in spans if not tokens.annotated[span[0]])
    return verdict


def _similarities(
    features: numpy.ndarray, tokens: Tokens, groups: list[list[_Term]], config: TeacherConfig
) -> list[numpy.ndarray]:
    """For each group, (terms, groups): the cosine of a term's mean vector with each group's mean.

    Every term counts once, and is left out of its own group, so a frequent one has no advantage.
    """
    if not groups:
        return []
    odds = tokens.rarity(config.covariance_damping)
    rows = numpy.random.default_rng(config.seed).choice(
        len(tokens), config.whitening_sample, p=odds / odds.sum()
    )
    sample = features[rows]
    centre = sample.mean(axis=0)
    variances, axes = numpy.linalg.eigh((sample - centre).T @ (sample - centre) / len(sample))
    whitening = axes / numpy.sqrt(variances + 1)

    def mean_vector(term: _Term) -> numpy.ndarray:
        matches = term.matches[: config.max_hits_averaged]
        return numpy.mean([features[match].mean(axis=0) for match in matches], axis=0)

    vectors = [_unit((numpy.array(list(map(mean_vector, g))) - centre) @ whitening) for g in groups]
    sums = numpy.array([group.sum(axis=0) for group in vectors])
    tables = [group @ _unit(sums).T for group in vectors]
    for at, group in enumerate(vectors):
        tables[at][:, at] = (group * _unit(sums[at] - group)).sum(axis=1)
    medians = numpy.array([numpy.median(table[:, at]) for at, table in enumerate(tables)])
    return [table / medians.clip(min=1e-3) for table in tables]


def _unit(vectors: numpy.ndarray) -> numpy.ndarray:
    return vectors / (numpy.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9)
