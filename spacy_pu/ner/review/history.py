"""The decisions of a review as its user sees them: one for each term or sentence, with a number."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypedDict

from spacy_pu.ner.review.decisions import Decisions, Row, terms_in
from spacy_pu.ner.review.pool import Entity, Passage, Sentence
from spacy_pu.pipeline.predictions import term_key
from spacy_pu.terms.rejections import is_hashed
from spacy_pu.terms.term import Term
from spacy_pu.text import folded_units

Kind = Literal["term", "sentence", "check"]
Choice = Literal["accept", "reject", "skip"]


@dataclass(frozen=True)
class Decision:
    """The decision that stands on a term or a sentence. Its `number` stays when it is changed.

    choice: "accept", "reject" or "skip". A sentence is accepted as it is marked, or skipped.
    label, id: of a term. `id` is as in `ModelReview.decide_term`.
    asked: the text and label of the term that was asked about, before any correction.
    sentence, entities: of a corrected or a judged sentence.
    subject: what the log files it under.
    """

    number: int
    kind: Kind
    time: str
    subject: str
    text: str
    choice: Choice
    label: str = ""
    id: str | None = None
    asked: tuple[str, str] = ("", "")
    sentence: Sentence | None = None
    entities: list[Entity] = field(default_factory=list)

    @property
    def is_hashed(self) -> bool:
        """Whether it is a rejection from a wheel, which holds a digest in place of the text."""
        return is_hashed(Term(self.text, self.label))

    def matches(self, query: str) -> bool:
        """Whether each word of the query is in its text, labels, ids or choice."""
        parts = [self.text, self.label, self.id, *self.asked, self.choice]
        parts += [part for entity in self.entities for part in entity[2:]]  # type: ignore[misc]
        searched = "".join(folded_units("\0".join(filter(None, parts))))
        return all("".join(folded_units(word)) in searched for word in query.split())


class Changes(TypedDict, total=False):
    """The fields of a Decision that can be changed."""

    choice: Choice
    text: str
    label: str
    id: str | None
    entities: list[Entity]


CHANGEABLE = {
    "term": ("choice", "text", "label", "id"),
    "sentence": ("choice", "entities"),
    "check": ("entities",),
}


def term_entry(asked: Term, marked: Term, choice: Choice) -> tuple[str, Any]:
    """Return the subject and the value of the log's row for an answer about the term as `marked`.

    Accepting another form rejects the one that was `asked` about, unless it only lengthens it.
    Rejecting another form decides nothing about that one.
    """
    if choice == "reject":
        return term_key(*marked[:2]), [Term(*marked[:2], case=marked.case, rejected=True)._asdict()]
    if choice == "skip":
        return term_key(*asked[:2]), {"skipped": asked.text}
    old, new = (f" {' '.join(folded_units(term.text))} " for term in (asked, marked))
    stays = marked.label == asked.label and old in new
    terms = [marked] if stays else [asked._replace(rejected=True), marked]
    return term_key(*asked[:2]), [term._asdict() for term in terms]


def standing_decisions(file: Decisions, sample: Sequence[Sentence]) -> Iterator[Decision]:
    """Yield the decisions that stand, in the order in which they were first made."""
    kinds: tuple[Kind, ...] = ("term", "sentence", "check")
    rows = {(kind, row.subject): row for kind in kinds for row in file.current(kind)}
    for number, (kind, subject) in enumerate(file.subjects(), start=1):
        if row := rows.get((kind, subject)):
            if kind == "term":
                fields = _term_fields(row)
            elif kind == "check":
                fields = _sentence_fields(sample[int(subject)], row.value)
            else:
                is_tokenised, entities = row.value
                whole = Sentence(Passage(subject, is_tokenised), 0, len(subject))
                fields = _sentence_fields(whole, entities)
            yield Decision(number, kind, row.time, subject, **fields)


def _term_fields(row: Row) -> dict[str, Any]:
    subject, terms = row.subject, terms_in(row)
    label, _, text = subject.partition("\t")
    if isinstance(row.value, dict):
        text = row.value["skipped"]
    asked = next((term[:2] for term in terms if term_key(*term[:2]) == subject), (text, label))
    term = terms[-1] if terms else Term(*asked)
    choice = "skip" if not terms else "reject" if term.rejected else "accept"
    concept = "" if term.no_concept else term.id or None
    return {"text": term.text, "label": term.label, "choice": choice, "id": concept, "asked": asked}


def _sentence_fields(sentence: Sentence, rows: list[list[Any]] | None) -> dict[str, Any]:
    choice, entities = "skip" if rows is None else "accept", [Entity(*row) for row in rows or ()]
    return {"text": sentence.text, "choice": choice, "sentence": sentence, "entities": entities}
