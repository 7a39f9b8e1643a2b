import math

import pytest
import spacy
from spacy.tokens import Doc, Span

from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.offsets import logit_offsets

APART, TOUCHING = [(0, 1, 1), (2, 4, 1)], [(0, 1, 1), (1, 4, 1)]


@pytest.mark.parametrize(
    ("prior", "names", "odds", "joins"),
    [
        (0.4, APART, (4, 3), 2),  # the list has three quarters of the names
        (0.9, APART, (1.5, 1), 2),
        (0.4, TOUCHING, (4, 3), 0),
        (0.4, [(0, 1, 1), (1, 3, 2)], (4, 3), 2),
        (0.4, [(0, 1, 1), (2, 3, 1)], (4, 3), 0),  # no name has two tokens
    ],
)
def test_worked_examples(prior, names, odds, joins):
    doc = Doc(spacy.blank("en").vocab, words=list("abcdefghij"))
    doc.set_ents([Span(doc, 0, 3, "A")], default="missing")
    assert logit_offsets(collect_tokens([doc]), names, prior, TeacherConfig()) == pytest.approx(
        {
            "outside_logit_offset": math.log(odds[0] ** 0.5),
            "span_logit_offset": math.log(odds[1]),
            "continue_logit_offset": joins,
        }
    )
