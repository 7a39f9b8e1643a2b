"""A copy of a pipeline with another pu_ner, and how far the two agree."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.util import load_model_from_config

from spacy_pu.pipeline.docs import untagged_copy
from spacy_pu.pipeline.pu_ner import find_pu_ner


def with_new_pu_ner(nlp: Language, settings: dict[str, Any]) -> Language:
    """A copy of the pipeline whose pu_ner has these settings, the same priors, and no weights.

    A transformer that only the old pu_ner listened to is left out.
    """
    tagger, config = find_pu_ner(nlp), nlp.config.interpolate()
    config["components"][tagger.name] |= settings | {"priors": tagger.priors}
    for name, pipe in nlp.components:
        if getattr(pipe, "listening_components", None) == [tagger.name]:
            config["nlp"]["pipeline"].remove(name)
            del config["components"][name]
    copy = load_model_from_config(config, meta=deepcopy(nlp.meta) | {"performance": {}})
    copy.tokenizer.from_bytes(nlp.tokenizer.to_bytes(exclude=["vocab"]), exclude=["vocab"])  # type: ignore[union-attr]
    for name, pipe in copy.components:
        if name != tagger.name and hasattr(pipe, "from_bytes"):
            pipe.from_bytes(nlp.get_pipe(name).to_bytes())  # type: ignore[attr-defined]
    find_pu_ner(copy).threshold = tagger.threshold
    return copy


def agreement(copy: Language, tagged: Sequence[Doc]) -> float:
    """The F1 of the copy's entities against those in `tagged`; 1 if neither has any."""
    score = PRFScore()
    for new, old in zip(
        copy.pipe(untagged_copy(doc, copy.vocab) for doc in tagged), tagged, strict=True
    ):
        score.score_set(
            *({(e.start_char, e.end_char, e.label_) for e in d.ents} for d in (new, old))
        )
    return score.fscore if score.tp + score.fp + score.fn else 1.0
