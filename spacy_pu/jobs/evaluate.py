"""Scoring a pipeline against gold labels."""

from typing import Any

from spacy.language import Language

from spacy_pu.errors import InputError, warn
from spacy_pu.formats.annotations import read_labelled
from spacy_pu.formats.files import PathLike
from spacy_pu.jobs.devices import use_device
from spacy_pu.jobs.pipelines import load_pipeline, tag_documents, threshold_set
from spacy_pu.metrics.entities import entity_scores
from spacy_pu.pipeline.docs import make_labelled_doc


def evaluate(
    model: PathLike | Language,
    gold: PathLike,
    *,
    threshold: float | None = None,
    gpu_id: int = -1,
) -> dict[str, Any]:
    """Strict entity scores and token accuracy, from 0 to 1. `gold` must label every entity."""
    documents = read_labelled(gold)
    labels = {mention.label for document in documents for mention in document.mentions}
    if not labels:
        raise InputError("There are no entities to score against.", "Give gold labels.", str(gold))
    use_device(gpu_id)
    nlp = load_pipeline(model)
    known = {label for pipe_labels in nlp.pipe_labels.values() for label in pipe_labels}
    if unknown := sorted(labels - known):
        warn(f"The model lacks the gold labels {unknown}; it has {sorted(known)}.", str(gold))
    references = (make_labelled_doc(nlp, document) for document in documents)
    with threshold_set(nlp, threshold):
        return entity_scores(zip(tag_documents(nlp, documents), references, strict=True))
