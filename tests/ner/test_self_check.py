import json

import numpy
import pytest

from spacy_pu import InputWarning
from spacy_pu.ner.training.self_check import held_out_recall, hold_out_terms, warn_if_unbalanced
from tests import synthetic


def test_a_held_out_term_is_hidden_everywhere_and_counts_once():
    _, tokens, _ = synthetic.corpus(0.5)
    hidden, words = hold_out_terms(tokens, 0), numpy.array(tokens.words)
    assert not set(words[hidden]) & set(words[tokens.without_matches(hidden).classes > 0])
    found = {(at, at + 1, 1) for at in numpy.flatnonzero(hidden)}
    recall = held_out_recall(found, tokens, hidden)
    assert recall["A"] == [True] * len(set(words[hidden & (tokens.classes == 1)]))
    assert set(recall["B"]) == {False}


@pytest.mark.filterwarnings("error")
def test_collapse_and_explosion_are_told_from_chance():
    for tagged, expected in [(250, 300), (0, 2), (5, 1)]:
        warn_if_unbalanced("A", tagged, expected)
    for tagged, word in [(10, "collapsed"), (900, "exploded")]:
        with pytest.warns(InputWarning, match=f"A has {word}"):
            warn_if_unbalanced("A", tagged, 300)


def test_the_report_is_saved_with_the_model(model):
    report = json.loads((model / "meta.json").read_text())["spacy_pu"]["labels"]["DRUG"]
    assert report["held_out_terms"] == 3
    assert report["held_out_recall"] > 0.6
    assert report["new_mentions"] == pytest.approx(report["listed_mentions"], rel=0.4)
    assert report["prior"]["share"] == pytest.approx(3 / 53, rel=0.35)  # from the toy's frames
