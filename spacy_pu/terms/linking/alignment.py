"""Aligning names with the words of a text, and describing each alignment by a few features."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import NamedTuple

from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.index import LEFT_OUT
from spacy_pu.terms.linking.readings import Reader, Reading, zipf
from spacy_pu.terms.linking.words import (
    Word,
    is_conjunction,
    is_mark,
    is_negating_prefix,
    is_negation,
)

_DISTANCE_DECAY = 0.7  # for each word between a word and the rest of its name
_TECHNICAL_ZIPF = 3
_NEGLIGIBLE = 0.02
_SEARCH_POWER = 0.3  # retrieval is lenient about weak readings


class Features(NamedTuple):
    """How a name fits a text. Costs are sums of negative log probabilities.

    evidence: the weight of the name's words that the text has.
    unexplained: the expected number of the mention's other words that make it another concept.
    zipf: how common its rarest word is in general text, around that of a technical word.
    """

    evidence: float
    substitution_cost: float
    family_cost: float
    typos: float
    missing_cost: float
    unexplained: float
    is_single_word: float
    zipf: float
    is_reordered: float


class Alignment(NamedTuple):
    """A concept, and the positions of the words that name it.

    is_barred: the text has a contrast with the name, or is broader than it.
    is_remote: it is further from the text than any that the score was fitted on.
    is_left_out: the concept is in a branch that is left out.
    probability: the tagger's mean probability of those words.
    head: the position of the word that the name is built on, if the text has it.
    """

    concept: str
    positions: tuple[int, ...]
    features: Features
    similarity: float
    probability: float
    is_barred: bool
    is_remote: bool
    is_left_out: bool
    head: int | None


class _Place(NamedTuple):
    """A reading of the words from `first` to `last`, which differ only for a compound."""

    reading: Reading
    first: int
    last: int


class Stretch:
    """Some neighbouring words of a text, to be aligned with names.

    probabilities: for each word of the text, the tagger's probability that it is in a mention.
        Without them the stretch is known to be one whole mention, and even a poor guess is wanted.
    taken: the positions of the words of hits, which a mention may share but not skip.
    """

    def __init__(
        self,
        reader: Reader,
        words: Sequence[Word],
        span: range,
        probabilities: Sequence[float] | None = None,
        taken: Container[int] = (),
    ) -> None:
        self.reader, self.words, self.span, self.taken = reader, words, span, taken
        self.is_whole = is_whole = probabilities is None
        self.probabilities = dict.fromkeys(span, 1.0) if probabilities is None else probabilities
        self._index, self._model = reader.index, reader.index.words
        self._places = defaultdict[str, list[_Place]](list)
        for at in span:
            for key, reading in reader.readings(*words[at][2:4]).items():
                if is_whole or reading.kind != "lookalike":
                    self._places[key].append(_Place(reading, at, at))
            if at + 1 in span and (joined := self._joined(at)) in self._index:
                self._places[joined].append(_Place(Reading(1.0, "same"), at, at + 1))
        self._heading: dict[str, float] = {}
        for at in words[span.start].heading:
            for key, (strength, _) in reader.readings(*words[at][2:4]).items():
                if strength >= CONFIG.min_heading_strength:
                    self._heading[key] = max(self._heading.get(key, 0), strength)

    def _joined(self, at: int) -> str:
        one, other = self.words[at : at + 2]
        return one.key + other.key if one.phrase == other.phrase and len(one.key) > 1 else ""

    def alignments(self, label: str) -> Iterator[Alignment]:
        """Align the names that the stretch covers best, each at every place where it may start."""
        best = {key: max(places).reading.strength for key, places in self._places.items()}
        strengths = {key: max(s, best.get(key, 0)) for key, s in self._heading.items()}
        strengths = {key: s**_SEARCH_POWER for key, s in (best | strengths).items()}
        free = {
            key for key, its in self._places.items() if any(p.first not in self.taken for p in its)
        }
        is_likely = max(self.probabilities[at] for at in self.span) >= CONFIG.likely_probability
        least = CONFIG.min_coverage if is_likely else CONFIG.min_unlikely_coverage
        for row in self._index.search(strengths, label, 0 if self.is_whole else least, free):
            name = self._index.name(row)
            anchor, *rest = sorted(name, key=lambda w: (-best.get(w, 0), -self._model.weight(w)))
            for place in self._places.get(anchor, ()):
                if place.reading.strength == best[anchor]:
                    aligned = self._align({anchor: place}, rest)
                    if alignment := self._describe(row, name, aligned):
                        yield alignment

    def _align(self, aligned: dict[str, _Place], rest: list[str]) -> dict[str, _Place]:
        """Give each further word of a name the nearest and surest place that is still free."""
        [anchor] = aligned.values()
        used = dict.fromkeys(anchor[1:], anchor.reading.kind)
        for key in rest:
            best, least = None, self._heading.get(key, 0) / 2
            for place in self._places.get(key, ()):
                (strength, kind), first, last = place
                if (first not in used and last not in used) or kind == used.get(first) == "part":
                    distance = max(min(abs(first - at) for at in used) - 1, 0)
                    if (value := strength * _DISTANCE_DECAY**distance) > least:
                        best, least = place, value
            if best:
                aligned[key] = best
                used |= dict.fromkeys(best[1:], best.reading.kind)
        return aligned

    def _describe(self, row: int, name: list[str], aligned: dict[str, _Place]) -> Alignment | None:
        words, index, weight = self.words, self._index, self._model.weight
        positions = sorted({at for place in aligned.values() for at in place[1:]})
        first, last = positions[0], positions[-1]
        gaps = [at for at in range(first, last) if at not in positions]
        if not self.is_whole and (len(gaps) > CONFIG.max_gap or any(map(self._interrupts, gaps))):
            return None
        # A short form is read as all of its long form, or not at all.
        edges = ((first, first - 1), (last, last + 1))
        if any(at in self.span and words[at].start == words[edge].start for edge, at in edges):
            return None
        headed = [key for key in name if key not in aligned and key in self._heading]
        missing = [key for key in name if key not in aligned and key not in self._heading]
        missing_cost = -sum(math.log(self._omissibility(key)) for key in missing)
        if missing and missing_cost <= CONFIG.max_missing_cost:
            # What is left may fit other concepts as well, as `diabetes` does.
            missing_cost += math.log(max(index.holders([*aligned, *headed]), 1))
        is_remote = missing_cost > CONFIG.max_missing_cost or len(gaps) > CONFIG.max_gap
        # Several words without the name's head are another thing, as cells are not their layer.
        head_word = name[0 if index.is_head_first else -1]
        is_remote |= len(positions) > 1 and head_word in missing
        if is_remote and not self.is_whole:
            return None
        outside = self._neighbours(first, -1) + self._neighbours(last, 1)
        extra = gaps + [at for at, probability in outside if probability > 0.5]
        is_barred = self._is_barred(aligned, missing, missing_cost, extra)
        if is_barred and not self.is_whole:
            return None
        concept = index.concepts[row].item()
        own = self.reader.words_of_concept(concept)
        risks = (
            probability * self._narrowing_risk(words[at].key)
            for at, probability in (*outside, *((at, 1) for at in gaps))
            if words[at].key not in own
        )
        costs = defaultdict[str, float](float)
        for (strength, kind), *_ in aligned.values():
            costs[kind] -= math.log(strength)
        total = sum(map(weight, name))
        evidence = sum(weight(key) * place.reading.strength for key, place in aligned.items())
        covered = evidence + sum(weight(key) * self._heading[key] for key in headed)
        order = [aligned[key].first for key in name if key in aligned]
        head = aligned.get(head_word)
        features = Features(
            evidence=min(evidence, CONFIG.max_evidence),
            substitution_cost=costs["substitute"] + costs["lookalike"] + costs["part"],
            family_cost=costs["family"],
            typos=costs["typo"] > 0,
            missing_cost=missing_cost + len(missing) / 2,
            unexplained=sum(risks)
            + len(gaps) / 2
            + CONFIG.cut_risk * self._is_cut(positions, head),
            is_single_word=len(positions) == 1,
            zipf=min(zipf(words[at].lower, self.reader.lang) for at in positions) - _TECHNICAL_ZIPF,
            is_reordered=order != sorted(order),
        )
        similarity = covered / (total + sum(weight(words[at].key) for at in extra))
        # No other word vouches for an ending that no synonyms swap: `transcriptase`.
        is_remote |= len(positions) == 1 and costs["family"] > -math.log(CONFIG.min_lone_strength)
        return Alignment(
            index.ids[concept],
            tuple(positions),
            features,
            min(round(similarity, 4), CONFIG.max_score),
            sum(self.probabilities[at] for at in positions) / len(positions),
            is_barred,
            is_remote or costs["lookalike"] > 0,
            index.labels[row].item() == LEFT_OUT,
            head and head.first,
        )

    def _is_cut(self, positions: list[int], head: _Place | None) -> bool:
        """Whether its last word seems to modify the next, as in `small sacral` before `dimple`."""
        edge, step = (positions[0], -1) if self._index.is_head_first else (positions[-1], 1)
        is_head = head is not None and edge in head[1:] and head.reading.kind != "family"
        if len(positions) == 1 or is_head or edge + step not in self.span:
            return False
        one, other = sorted((self.words[edge], self.words[edge + step]))
        is_common = zipf(self.words[edge + step].lower, self.reader.lang) >= CONFIG.function_zipf
        return other.start - one.end <= 1 and not is_common

    def _interrupts(self, at: int) -> bool:
        """Whether a word shows that those around it belong to different mentions."""
        word = self.words[at]
        is_short_form = word.end - word.start < len(word.lower)
        return at in self.taken or is_short_form or is_conjunction(word.lower, self.reader.lang)

    def _neighbours(self, at: int, step: int) -> list[tuple[int, float]]:
        """The words on one side, each with the probability that the mention reaches it."""
        found, probability = [], 1.0
        while (at := at + step) in self.span:
            if (probability := min(probability, self.probabilities[at])) < _NEGLIGIBLE:
                break
            found.append((at, probability))
        return found

    def _is_barred(
        self, aligned: dict[str, _Place], missing: list[str], missing_cost: float, extra: list[int]
    ) -> bool:
        """Whether the text contrasts with the name, or is broader than it."""
        words, places = self.words, list(aligned.values())
        first, last = min(place.first for place in places), max(place.last for place in places)
        before = words[first - 1]
        if first and before.phrase == words[first].phrase and is_negating_prefix(before.key):
            return True
        if any(map(is_mark, missing)) or any(words[at].is_mark for at in extra):
            return True
        inside = (words[at].key for at in extra if self.is_whole or first < at < last)
        if any(map(is_negation, (*missing, *inside))) or all(map(is_mark, aligned)):
            return True
        if any(is_negating_prefix(words[at].key) for at in extra if at < first):
            return True
        parts = [place.first for place in places if place.reading.kind == "part"]
        if len(parts) != 2 * len(set(parts)):
            return True
        pairs = [(words[at].key, key) for at in extra for key in missing]
        pairs += [(words[p.first].key, k) for k, p in aligned.items() if "lookalike" in p.reading]
        is_broader = not extra and missing_cost > CONFIG.max_missing_cost
        return is_broader or any(self.reader.contrast(*pair) for pair in pairs)

    def _omissibility(self, key: str) -> float:
        """The probability that a name without this word still names the same concept."""
        omitted = self._model.omissions.get(key, 0)
        kept = CONFIG.kept_weight * (self._model.concept_counts[key] - omitted)
        return (omitted + 0.1) / (omitted + self.reader.narrowed(key) + kept + 1)

    def _narrowing_risk(self, key: str) -> float:
        """The probability that a name with this word added names another concept."""
        narrowed = self.reader.narrowed(key)
        risk = (narrowed + 0.5) / (narrowed + self._model.omissions.get(key, 0) + 1)
        return risk if key in self._index else risk / 2


def stretches(words: Sequence[Word], plausible: Iterable[int]) -> Iterator[range]:
    """The runs of these ascending positions, widened within their phrases."""
    runs: list[list[int]] = []
    for at in plausible:
        first, last = runs[-1] if runs else (0, 0)
        is_near = at - last <= CONFIG.margin and at - first < CONFIG.max_stretch
        if runs and is_near and words[at].phrase == words[first].phrase:
            runs[-1][1] = at
        else:
            runs.append([at, at])
    for first, last in runs:
        around = range(max(first - CONFIG.margin, 0), min(last + CONFIG.margin + 1, len(words)))
        inside = [at for at in around if words[at].phrase == words[first].phrase]
        yield range(inside[0], inside[-1] + 1)
