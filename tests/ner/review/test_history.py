"""Any decision can be changed or withdrawn, and the others stay."""

import json

import pytest
import spacy

from spacy_pu import InputError, ModelReview
from spacy_pu.ner.review.pool import Entity
from tests import toy

FIRST, SECOND, THIRD = toy.names("DRUG")[:3]


def test_a_decision_on_a_term_is_changed_or_withdrawn_alone(own_model):
    def listed(query=""):
        return [(d.number, d.text, d.label, d.choice) for d in review.decisions(query)]

    def labels(nlp):
        return {e.text: e.label_ for e in nlp(f"A dose of {FIRST} , {SECOND} , {THIRD}").ents}

    with ModelReview(own_model) as review:
        review.decide_term(FIRST, "DRUG", "reject")
        review.decide_term(SECOND, "DRUG", "accept", new_label="CITY")
        review.decide_term(THIRD, "DRUG", "reject")
        review.change(1, choice="accept", label="CITY")
        review.change(2, id="X7")
        assert labels(review.nlp) == {FIRST: "CITY", SECOND: "CITY"}
        assert listed("x7") == listed(f"{SECOND.upper()} city") == [(2, SECOND, "CITY", "accept")]
        for _ in range(2):
            review.withdraw(1, request_id="one click")
        assert labels(spacy.load(own_model)) == {
            FIRST: "DRUG",
            SECOND: "CITY",
        }  # not rejected again
        assert listed() == [(2, SECOND, "CITY", "accept"), (3, THIRD, "DRUG", "reject")]
        for changes, cause in [({"number": 1}, "no decision 1"), ({"entities": []}, "no 'ent")]:
            with pytest.raises(InputError, match=cause):
                review.change(**{"number": 2} | changes)
        review.undo("term")
        review.change(3, text=f"of {THIRD}")
        review.decide_term("Île-de-Ré", "CITY", "skip")
        assert [row[1] for row in listed()] == [FIRST, SECOND, f"of {THIRD}", "Île-de-Ré"]


def test_a_sentence_and_a_judgement_are_changed_or_withdrawn_alone(own_model):
    def judged():
        return json.loads((own_model / "meta.json").read_text())["spacy_pu"]["check"]["sentences"]

    with ModelReview(own_model) as review:
        review.correct_sentence(review.sentences()[0], None)
        for position in range(3):
            review.judge(position, [])
        for number in (1, 3):
            review.change(number, entities=[(0, 1, "CITY")])
        review.withdraw(2)
        marked = [Entity(0, 1, "CITY")]
        found = [(one.number, one.kind, one.entities) for one in review.decisions()]
        assert found == [(1, "sentence", marked), (3, "check", marked), (4, "check", [])]
        assert (review.next_to_check(), judged()) == (0, 2)
        review.change(1, choice="skip")
        assert [one.choice for one in review.decisions(kind="sentence")] == ["skip"]
