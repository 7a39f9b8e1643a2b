import pytest
from spacy.tokens import Doc
from spacy.vocab import Vocab

from spacy_pu.ner.evaluate import entity_scores


def test_worked_example():
    words = ["New", "York", "met", "Rome", "and", "Acme"]
    gold = Doc(Vocab(), words, ents=["B-LOC", "I-LOC", None, "B-LOC", None, "B-ORG"])
    predicted = Doc(Vocab(), words, ents=["O", "B-LOC", "B-ORG", "B-LOC", "O", "B-ORG"])
    scores = entity_scores([(predicted, gold)])
    assert [scores[f"ents_{key}"] for key in "prf"] == pytest.approx([2 / 4, 2 / 3, 4 / 7])
    assert scores["ents_per_type"]["ORG"] == pytest.approx(
        {"p": 0.5, "r": 1, "f": 2 / 3, "support": 1}
    )
    assert scores["token_accuracy"] == pytest.approx(4 / 6)
