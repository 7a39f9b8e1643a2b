"""The corrections that the student needs because it tags under other conditions than it learns."""

import math
from collections.abc import Collection
from typing import Any

from spacy_pu.models.decoding import TokenSpan
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.tokens import Tokens


def logit_offsets(
    tokens: Tokens, names: Collection[TokenSpan], prior: float, config: TeacherConfig
) -> dict[str, Any]:
    """The three offsets of a TeacherRecord, from the hits, the teacher's names and their prior.

    Behind a ruler the model decides only on unlisted words, whose odds of being a name are lower
    by the share of the names that the list covers. Lowering each token's by all of that would cut
    long names into pieces, so where the list has most names the rest is taken from whole spans.

    Names touch oftener in the student's batches than in prose, but not than in a corpus of lists.
    Where every name is one token, two in a row are never one name, however seldom that happens.
    """
    is_listed = tokens.classes[~tokens.annotated] > 0
    coverage = min(is_listed.sum() / max(len(is_listed), 1) / prior, config.max_coverage)
    ends, firsts = {(end, number) for _, end, number in names}, set(tokens.offsets.tolist())
    touching = sum((start, number) in ends and start not in firsts for start, _, number in names)
    joined = sum(end - start - 1 for start, end, _ in names)
    mostly_joined = touching < min(config.max_share_touching * len(names), joined)
    return {
        "outside_logit_offset": -math.log(1 - coverage) / 2,
        "span_logit_offset": math.log(max(coverage / (1 - coverage), 1)),
        "continue_logit_offset": config.continue_logit_offset * mostly_joined,
    }
