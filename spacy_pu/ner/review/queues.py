"""What a review asks next: the term that corrects most errors, or the least certain sentence."""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy
from spacy.tokens import Span

from spacy_pu.models.decoding import decode
from spacy_pu.ner.review.pool import Passage, Sentence
from spacy_pu.ner.review.tagger import Tagged, Tagger
from spacy_pu.pipeline.entities import CONFIRMED_KEY
from spacy_pu.pipeline.negatives import user_rejections
from spacy_pu.pipeline.predictions import CollectedTerm, Prediction, collect_terms
from spacy_pu.terms.term import Term

# The model learned from the list and the teacher, so it is surer of their errors than it should be.
_TRUST = {"list": 0.85, "model": 0.65}
_NEARLY_TAGGED = 0.25
_EFFORT_WORDS = 10  # what it costs to begin any sentence, in words read


class Occurrence(NamedTuple):
    """A term's place, in characters of its sentence."""

    sentence: Sentence
    start: int
    end: int
    is_tagged: bool


@dataclass(frozen=True)
class TermQuestion:
    """Is `text` a name of `label`?

    id: what to accept it with: the concept that lists it, "" for none, or None for a listed name
        that the linker must settle in each document. It is never the linker's guess.
    source: "list" or "model".
    occurrences: where it is tagged, and where it would be if it were accepted.
    """

    text: str
    label: str
    id: str | None
    source: str
    occurrences: list[Occurrence]


def term_questions(tagger: Tagger, sentences: Sequence[Sentence]) -> list[TermQuestion]:
    """Return a question for each term that is tagged or nearly so, the most useful first."""
    predictions = (p for at, one in enumerate(sentences) for p in _predictions(tagger, one, at))
    ranked = []
    for term, collected in collect_terms(predictions, [one.text for one in sentences]).items():
        question = _question(term, collected, tagger, sentences)
        tagged = sum(one.is_tagged for one in question.occurrences)
        is_name = _TRUST[question.source] * collected.score
        errors = tagged * (1 - is_name) + (len(question.occurrences) - tagged) * is_name
        ranked.append((errors, question))
    return [question for _, question in sorted(ranked, key=lambda pair: -pair[0])]


def _question(
    term: Term, collected: CollectedTerm, tagger: Tagger, sentences: Sequence[Sentence]
) -> TermQuestion:
    occurrences = {}
    for at, start, end in collected.hits:
        around = (e for e in tagger.entities(sentences[at]) if e.start <= start and end <= e.end)
        if all(entity[:2] == (start, end) for entity in around):
            occurrences[at, start] = Occurrence(sentences[at], start, end, is_tagged=False)
    for one in collected.predictions:
        at, start, end = one.place
        occurrences[at, start] = Occurrence(sentences[at], start, end, one.is_tagged)
    in_order = [occurrences[place] for place in sorted(occurrences)]
    if not (listed := [one for one in collected.predictions if one.is_listed]):
        return TermQuestion(term.text, term.label, "", "model", in_order)
    # A score of 1 is kept for a name that just one concept lists.
    concept = next((one.id for one in listed if one.concept_score in (None, 1)), None)
    return TermQuestion(term.text, term.label, concept, "list", in_order)


def places_of(text: str, sentences: Sequence[Sentence]) -> list[Occurrence]:
    """Where a text stands in the sentences as it is written, or else the text on its own."""
    pattern = re.compile(rf"(?<!\w){re.escape(text)}(?!\w)", re.IGNORECASE)
    matches = ((one, match) for one in sentences for match in pattern.finditer(one.text))
    found = [Occurrence(one, *match.span(), is_tagged=False) for one, match in matches]
    return found or [Occurrence(Sentence(Passage(text), 0, len(text)), 0, len(text), False)]


def _predictions(tagger: Tagger, sentence: Sentence, number: int) -> Iterator[Prediction]:
    """What is tagged in a sentence and what nearly is, each with the model's score."""
    tagged, labels = tagger[sentence.passage], tagger.ner.labels
    inside = tagged.doc.char_span(sentence.start, sentence.end, alignment_mode="contract")
    if inside is None:
        return
    for span in inside.ents:
        # A short form means what its own document says, so no one decision fits it.
        if span.label_ in labels and span._.pu_source != "abbreviation":
            column = tagged.probabilities[span.start : span.end, labels.index(span.label_) + 1]
            yield Prediction.of(span, number, float(column.mean()), offset=sentence.start)
    for span, score in _nearly_tagged(tagged, inside, labels):
        if not any(token.ent_type for token in span):
            yield Prediction.of(span, number, score, offset=sentence.start, is_tagged=False)


def _nearly_tagged(
    tagged: Tagged, inside: Span, labels: Sequence[str]
) -> Iterator[tuple[Span, float]]:
    rows, breaks = slice(inside.start, inside.end), numpy.zeros(len(inside), dtype=bool)
    found = decode(tagged.probabilities[rows], tagged.continues[rows], breaks, _NEARLY_TAGGED)
    for (start, end, label), score in found.items():
        yield Span(tagged.doc, rows.start + start, rows.start + end, labels[label - 1]), score


class SentenceQueue:
    """Frequency-weighted uncertainty sampling. A word counts until a corrected sentence has it."""

    def __init__(self, tagger: Tagger, sentences: Sequence[Sentence]) -> None:
        self._uncertainties = {sentence: _uncertainties(tagger, sentence) for sentence in sentences}
        totals: Counter[str] = Counter()
        for by_word in self._uncertainties.values():
            totals.update(by_word)
        self._weights = {word: math.log(2 + total) for word, total in totals.items()}

    def best(self, done: Collection[str]) -> Sentence | None:
        """The best sentence whose text is not in `done`, or None."""
        known = {
            word for one, words in self._uncertainties.items() if one.text in done for word in words
        }

        def value(sentence: Sentence) -> float:
            by_word = self._uncertainties[sentence]
            total = sum(by_word[word] * self._weights[word] for word in by_word.keys() - known)
            return round(total, 6) / math.sqrt(len(by_word) + _EFFORT_WORDS)

        return max(
            (one for one in self._uncertainties if one.text not in done), key=value, default=None
        )


def _uncertainties(tagger: Tagger, sentence: Sentence) -> dict[str, float]:
    doc, probabilities, _ = tagger[sentence.passage]
    spans = (*doc.spans.get(CONFIRMED_KEY, ()), *user_rejections(doc))
    decided = {token.i for span in spans for token in span}
    tokens = doc.char_span(sentence.start, sentence.end, alignment_mode="contract") or ()
    return {
        token.lower_: 0.0 if token.i in decided else 1 - float(probabilities[token.i].max())
        for token in tokens
        if not (token.is_space or token.is_punct)
    }
