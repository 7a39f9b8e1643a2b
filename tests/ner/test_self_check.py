import json

import pytest

from spacy_pu import InputWarning
from spacy_pu.ner.train import warn_if_unbalanced


@pytest.mark.filterwarnings("error")
def test_collapse_and_explosion_are_told_from_chance():
    for tagged, expected in [(250, 300), (0, 2), (5, 1)]:
        warn_if_unbalanced("A", tagged, expected)
    for tagged, word in [(10, "collapsed"), (900, "exploded")]:
        with pytest.warns(InputWarning, match=f"A has {word}"):
            warn_if_unbalanced("A", tagged, 300)


def test_the_report_is_saved_with_the_model(model):
    report = json.loads((model / "meta.json").read_text())["spacy_pu"]["labels"]["DRUG"]
    assert report["held_out_terms"] == 30
    assert report["held_out_recall"] > 0.6
    assert report["new_mentions"] == pytest.approx(report["listed_mentions"], rel=0.4)
    assert report["prior"]["share"] == pytest.approx(3 / 53, rel=0.35)  # from the toy's frames
