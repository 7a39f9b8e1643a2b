"""The corrections that the student needs because it tags under other conditions than it learns."""

import math
from typing import Any

from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.tokens import Tokens


def logit_offsets(tokens: Tokens, prior: float, config: TeacherConfig) -> dict[str, Any]:
    """The two offsets of a TeacherRecord, from the hits and the prior of all names.

    Behind a ruler the model decides only on unlisted words, whose odds of being a name are lower
    by the share of the names that the list covers. Lowering each token's by all of that would cut
    long names into pieces, so where the list has most names the rest is taken from whole spans.
    """
    is_listed = tokens.classes[~tokens.annotated] > 0
    coverage = min(is_listed.sum() / max(len(is_listed), 1) / prior, config.max_coverage)
    return {
        "outside_logit_offset": -math.log(1 - coverage) / 2,
        "span_logit_offset": math.log(max(coverage / (1 - coverage), 1)),
    }
