"""Finding mentions and their concepts together, where a tagger thinks a mention plausible."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spacy_pu.terms.linking.alignment import Alignment, Stretch, stretches
from spacy_pu.terms.linking.concepts import Concepts
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.scoring import Candidate, Context
from spacy_pu.terms.linking.words import Word


class Known(NamedTuple):
    """The characters of a hit with its id, or of a negative, which has none."""

    start: int
    end: int
    label: str
    id: str = ""


class Detected(NamedTuple):
    """Characters that name a concept, with the candidates and the tagger's probability."""

    start: int
    end: int
    label: str
    candidates: list[Candidate]
    probability: float
    positions: frozenset[int]
    head: int | None


def positions_in(words: Sequence[Word], start: int, end: int) -> range:
    """The positions of the words that begin within these characters."""
    return range(bisect_left(words, (start,)), bisect_left(words, (end,)))


def detect(
    words: Sequence[Word],
    probabilities: Mapping[str, Sequence[float]],
    known: Iterable[Known],
    concepts: Concepts,
    context: Context,
) -> list[Detected]:
    """Each set of words that may name a concept and that says more than a hit, best first.

    probabilities: for each label, the tagger's probability of each word.
    """
    if concepts.reader is None:
        return []
    around = defaultdict[int, list[tuple[range, Known]]](list)
    for one in known:
        for at in (span := positions_in(words, one.start, one.end)):
            around[at].append((span, one))
    taken = {at for at, its in around.items() if any(one.id for _, one in its)}
    rivals = defaultdict[tuple[str, tuple[int, ...]], list[Alignment]](list)
    for label in sorted(probabilities.keys() & concepts.reader.index.label_names):
        own = probabilities[label]
        plausible = [
            at for at, probability in enumerate(own) if probability >= CONFIG.min_probability
        ]
        for span in stretches(words, plausible):
            if taken.issuperset(span):
                continue
            for alignment in Stretch(concepts.reader, words, span, own, taken).alignments(label):
                if _is_new(alignment, label, around, concepts):
                    rivals[label, alignment.positions].append(alignment)
    found = []
    for (label, positions), its in rivals.items():
        if candidates := concepts.rank(its, context, is_whole=False):
            place = words[positions[0]].start, words[positions[-1]].end, label
            best = next(one for one in its if one.concept == candidates[0].id)
            found.append(
                Detected(*place, candidates, best.probability, frozenset(positions), best.head)
            )
    return sorted(found, key=lambda one: (-one.candidates[0].score, one[:3]))


def _is_new(
    alignment: Alignment,
    label: str,
    around: Mapping[int, list[tuple[range, Known]]],
    concepts: Concepts,
) -> bool:
    """Whether it neither lies inside a hit or a negative, nor repeats what a hit says."""
    first, last = alignment.positions[0], alignment.positions[-1]
    for span, one in (pair for at in alignment.positions for pair in around.get(at, ())):
        if (one.id or one.label == label) and first in span and last in span:
            return False
        if one.id == alignment.concept or alignment.concept in concepts.ancestors(one.id):
            return False
    return True


def safe_mentions(found: Iterable[Detected], bar: float) -> Iterator[Detected]:
    """Those that reach the bar, apart from any whose words a longer or surer one has."""
    kept: list[Detected] = []
    at_word = defaultdict[int, list[Detected]](list)

    def near(one: Detected) -> Iterator[Detected]:
        return (other for at in one.positions for other in at_word[at])

    for one in found:
        best = one.candidates[0]
        if is_safe(best, bar) and not any(
            one.positions <= other.positions or other.candidates[0].id == best.id
            for other in near(one)
        ):
            kept.append(one)
            for at in one.positions:
                at_word[at].append(one)
    return (one for one in kept if not any(one.positions < other.positions for other in near(one)))


def is_safe(candidate: Candidate, bar: float) -> bool:
    """Whether a candidate reaches the bar. One that bridges a contrast has 0, and never does."""
    return candidate.score >= bar and candidate.score > 0
