"""The terms to ask about, by the number of errors that an answer is expected to mend."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy
from spacy.tokens import Span

from spacy_pu.models.decoding import decode
from spacy_pu.ner.new_terms import could_be_a_term, plainest_spelling
from spacy_pu.ner.review.decisions import term_key
from spacy_pu.ner.review.pool import Sentence
from spacy_pu.ner.review.tagger import Tagged, Tagger
from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.term import Term

# The model learned from the list and the teacher, so it is surer of their errors than it should be.
_TRUST = {"list": 0.85, "model": 0.65}
_NEARLY_TAGGED = 0.25


class Occurrence(NamedTuple):
    """A term's place, in characters of its sentence."""

    sentence: Sentence
    start: int
    end: int
    is_tagged: bool


@dataclass(frozen=True)
class TermQuestion:
    """Is `text` a name of `label`?

    id: the concept that its mentions mostly get, or "".
    source: "list" or "model".
    occurrences: where it is tagged, and where it would be if it were accepted.
    """

    text: str
    label: str
    id: str
    source: str
    occurrences: list[Occurrence]


@dataclass
class _Finds:
    spellings: Counter[str] = field(default_factory=Counter)
    ids: Counter[str] = field(default_factory=Counter)
    source: str = "model"
    scores: list[float] = field(default_factory=list)
    occurrences: dict[tuple[int, int], Occurrence] = field(default_factory=dict)

    def expected_errors(self) -> float:
        tagged = sum(one.is_tagged for one in self.occurrences.values())
        is_name = _TRUST[self.source] * float(numpy.mean(self.scores))
        return tagged * (1 - is_name) + (len(self.occurrences) - tagged) * is_name


def term_questions(tagger: Tagger, sentences: Sequence[Sentence]) -> list[TermQuestion]:
    finds: defaultdict[str, _Finds] = defaultdict(_Finds)
    for number, sentence in enumerate(sentences):
        for span, score, is_tagged in _mentions(tagger, sentence):
            entry, place = finds[term_key(span.text, span.label_)], _place(span, sentence)
            entry.spellings[" ".join(span.text.split())] += 1
            entry.ids[span.kb_id_ or span.id_] += is_tagged
            entry.scores.append(score)
            entry.source = "list" if span._.pu_source == "list" else entry.source
            entry.occurrences[number, place[0]] = Occurrence(sentence, *place, is_tagged)
    terms = {
        Term(plainest_spelling(entry.spellings), key.partition("\t")[0]): entry
        for key, entry in finds.items()
    }
    matcher = TermMatcher()
    matcher.add(terms, check=False)
    for number, sentence in enumerate(sentences):
        entities = tagger.entities(sentence)
        for start, end, matched in matcher.candidates(sentence.text):
            if not any(
                e.start <= start and end <= e.end and e[:2] != (start, end) for e in entities
            ):
                for term in matched:
                    untagged = Occurrence(sentence, start, end, is_tagged=False)
                    terms[term].occurrences.setdefault((number, start), untagged)
    return [
        TermQuestion(
            *term[:2],
            entry.ids.most_common(1)[0][0],
            entry.source,
            [entry.occurrences[at] for at in sorted(entry.occurrences)],
        )
        for term, entry in sorted(terms.items(), key=lambda pair: -pair[1].expected_errors())
    ]


def _mentions(tagger: Tagger, sentence: Sentence) -> Iterator[tuple[Span, float, bool]]:
    """What is tagged in a sentence and what nearly is, each with the model's score."""
    tagged, labels = tagger[sentence.passage], tagger.ner.labels
    inside = tagged.doc.char_span(sentence.start, sentence.end, alignment_mode="contract")
    if inside is None:
        return
    for span in inside.ents:
        # A short form means what its own document says, so no one decision fits it.
        is_own = span.label_ in labels and span._.pu_source != "abbreviation"
        if is_own and could_be_a_term(span.text):
            column = tagged.probabilities[span.start : span.end, labels.index(span.label_) + 1]
            yield span, float(column.mean()), True
    for span, score in _nearly_tagged(tagged, inside, labels):
        if could_be_a_term(span.text) and not any(token.ent_type for token in span):
            yield span, score, False


def _nearly_tagged(
    tagged: Tagged, inside: Span, labels: Sequence[str]
) -> Iterator[tuple[Span, float]]:
    rows, breaks = slice(inside.start, inside.end), numpy.zeros(len(inside), dtype=bool)
    found = decode(tagged.probabilities[rows], tagged.continues[rows], breaks, _NEARLY_TAGGED)
    for (start, end, label), score in found.items():
        yield Span(tagged.doc, rows.start + start, rows.start + end, labels[label - 1]), score


def _place(span: Span, sentence: Sentence) -> tuple[int, int]:
    return span.start_char - sentence.start, span.end_char - sentence.start
