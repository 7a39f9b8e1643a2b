import math

import pytest
import spacy
from spacy.tokens import Doc, Span

from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.offsets import logit_offsets


# The list has three quarters of the names, and then a third.
@pytest.mark.parametrize(("prior", "odds"), [(0.4, (4, 3)), (0.9, (1.5, 1))])
def test_worked_examples(prior, odds):
    doc = Doc(spacy.blank("en").vocab, words=list("abcdefghij"))
    doc.set_ents([Span(doc, 0, 3, "A")], default="missing")
    assert logit_offsets(collect_tokens([doc]), prior, TeacherConfig()) == pytest.approx(
        {"outside_logit_offset": math.log(odds[0] ** 0.5), "span_logit_offset": math.log(odds[1])}
    )
