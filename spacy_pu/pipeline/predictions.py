"""Grouping a pipeline's predictions into terms, for the table of new terms and for a review."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from spacy.tokens import Span

from spacy_pu.io.limits import MAX_TERM_CHARACTERS
from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.rules import usual_form
from spacy_pu.terms.term import Term
from spacy_pu.text import spelling


class Place(NamedTuple):
    """The number of a text, and character offsets in it."""

    text: int
    start: int
    end: int


class Prediction(NamedTuple):
    """What a pipeline says of a place. One that is not tagged fell short of the threshold.

    id: the concept, if it is safe to count.
    nearest: the id, the preferred name and the similarity of the best guess.
    concept_score: the probability that this guess is right.
    """

    place: Place
    label: str
    score: float
    is_tagged: bool
    is_listed: bool
    id: str
    nearest: tuple[str, str, float] | None
    concept_score: float | None

    @classmethod
    def of(
        cls, span: Span, text: int, score: float, *, offset: int = 0, is_tagged: bool = True
    ) -> "Prediction":
        """Describe a span of the text with this number, which starts at `offset` in the Doc."""
        place = Place(text, span.start_char - offset, span.end_char - offset)
        nearest = next(map(tuple, span._.concept_candidates or ()), None)
        is_listed, concept = span._.pu_source == "list", span.kb_id_ or span.id_
        linked = concept, nearest, span._.concept_score
        return cls(place, span.label_, score, is_tagged, is_listed, *linked)


@dataclass
class CollectedTerm:
    """A term's predictions, and the places where it would be a hit if it were listed."""

    predictions: list[Prediction]
    hits: list[Place] = field(default_factory=list)

    @property
    def score(self) -> float:
        """The mean of the predictions' scores."""
        return sum(one.score for one in self.predictions) / len(self.predictions)


def collect_terms(
    predictions: Iterable[Prediction], texts: Sequence[str]
) -> dict[Term, CollectedTerm]:
    """Group predictions by `term_key`, each group under the spelling with the fewest capitals."""
    groups: defaultdict[str, list[Prediction]] = defaultdict(list)
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for one in predictions:
        number, start, end = one.place
        if could_be_a_term(text := " ".join(texts[number][start:end].split())):
            groups[key := term_key(text, one.label)].append(one)
            spellings[key][text] += 1
    terms = {
        Term(_plainest(spellings[key]), group[0].label): CollectedTerm(group)
        for key, group in groups.items()
    }
    matcher = TermMatcher()
    matcher.add(terms, check=False)
    for number, text in enumerate(texts):
        for start, end, matched in matcher.candidates(text):
            for term in matched:
                terms[term].hits.append(Place(number, start, end))
    return terms


def term_key(text: str, label: str) -> str:
    """What the spellings of one term share."""
    return f"{label}\t{usual_form(spelling(text))}"


def could_be_a_term(text: str) -> bool:
    """Whether a text has a letter or a digit, and is short enough to be listed."""
    return len(text) <= MAX_TERM_CHARACTERS and any(map(str.isalnum, text))


def _plainest(spellings: Counter[str]) -> str:
    """Under smart case, the spelling with the fewest capitals matches the others too."""
    return min(spellings, key=lambda text: (sum(map(str.isupper, text)), -spellings[text]))
