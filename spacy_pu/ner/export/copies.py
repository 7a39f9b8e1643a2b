"""A copy of a pipeline with another tok2vec in its pu_ner, and how far the two agree."""

from collections.abc import Sequence
from copy import deepcopy
from typing import Any

from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.util import load_model_from_config

from spacy_pu.errors import InputError
from spacy_pu.pipeline.docs import untagged_copy
from spacy_pu.pipeline.pu_ner import PuNer


def tagger_of(nlp: Language) -> PuNer:
    taggers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, PuNer)]
    if len(taggers) != 1:
        cause = f"This pipeline has {len(taggers)} pu_ner components."
        raise InputError(cause, "Give one that spacy-pu train wrote.")
    return taggers[0]


def with_tok2vec(nlp: Language, tok2vec: dict[str, Any]) -> Language:
    """Its pu_ner is untrained. A transformer that only the old pu_ner listened to is left out."""
    tagger, config = tagger_of(nlp), nlp.config.interpolate()
    config["components"][tagger.name]["model"]["tok2vec"] = tok2vec
    for name, pipe in nlp.components:
        if getattr(pipe, "listening_components", None) == [tagger.name]:
            config["nlp"]["pipeline"].remove(name)
            del config["components"][name]
    copy = load_model_from_config(config, meta=deepcopy(nlp.meta) | {"performance": {}})
    copy.tokenizer.from_bytes(nlp.tokenizer.to_bytes(exclude=["vocab"]), exclude=["vocab"])  # type: ignore[union-attr]
    for name, pipe in copy.components:
        if name != tagger.name and hasattr(pipe, "from_bytes"):
            pipe.from_bytes(nlp.get_pipe(name).to_bytes())  # type: ignore[attr-defined]
    tagger_of(copy).threshold = tagger.threshold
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
