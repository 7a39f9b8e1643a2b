"""Scoring a pipeline against gold labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved, staged
from spacy_pu.models.devices import use_device
from spacy_pu.ner.document import Document, Mention, make_labelled_doc
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.pipelines import WITHOUT_MODEL, load_pipeline, tag_documents, threshold_set
from spacy_pu.options import FILES, Options, takes_options

_Linked = dict[Mention, str]  # a document's predicted mentions, and the id of each or ""


@takes_options("gpu_id", *FILES)
def evaluate(
    model: PathLike | Language,
    gold: PathLike,
    output: PathLike | None = None,
    *,
    threshold: float | None = None,
    options: Options,
) -> dict[str, Any]:
    """Strict entity scores and token accuracy, from 0 to 1. `gold` must label every entity.

    Where the gold has concept ids, the scores of `id_scores` are there too. `term_list` has the
    precision, recall and F1 of the same pipeline without its pu_ner, and its scores for ids.
    """
    with reserved(output, [".json"], options.overwrite, [Path(gold)]):
        documents = _read_gold(gold, options.encoding)
        use_device(options.gpu_id)
        nlp = load_pipeline(model)
        known = {label for pipe_labels in nlp.pipe_labels.values() for label in pipe_labels}
        if unknown := sorted({m.label for one in documents for m in one.mentions} - known):
            warn(f"The model lacks the gold labels {unknown}; it has {sorted(known)}.", str(gold))
        with threshold_set(nlp, threshold):
            scores = _score(nlp, documents)
        factories = {name: nlp.pipe_factories[name] for name in nlp.pipe_names}
        if {"distant_ruler", "pu_ner"} <= set(factories.values()):
            with nlp.select_pipes(enable=[n for n, f in factories.items() if f in WITHOUT_MODEL]):
                listed = _score(nlp, documents)
            scores["term_list"] = {key: listed[f"ents_{key}"] for key in "prf"}
            scores["term_list"] |= {key: listed[key] for key in listed if key.startswith("ids_")}
        if output is not None:
            with staged(Path(output)) as draft:
                srsly.write_json(draft, scores)
    return scores


def _read_gold(gold: PathLike, encoding: str | None) -> list[Document]:
    documents = read_labelled(gold, encoding)
    if judged := next((one for one in documents if one.rejected and not one.complete), None):
        cause = "This file has rejected spans, so it judges some spans and is not complete gold."
        remedy = 'Give documents with every entity labelled, or mark them "complete": true.'
        raise InputError(cause, remedy, judged.path, judged.line)
    if not any(document.mentions for document in documents):
        raise InputError("There are no entities to score against.", "Give gold labels.", str(gold))
    return documents


def _score(nlp: Language, documents: list[Document]) -> dict[str, Any]:
    linked: list[_Linked] = []

    def pairs() -> Iterator[tuple[Doc, Doc]]:
        for doc, document in zip(tag_documents(nlp, documents), documents, strict=True):
            linked.append(_predicted_ids(doc))
            yield doc, make_labelled_doc(nlp, document)

    scores = entity_scores(pairs())
    has_ids = any(document.ids for document in documents)
    return scores | (id_scores(zip(linked, documents, strict=True)) if has_ids else {})


def entity_scores(pairs: Iterable[tuple[Doc, Doc]]) -> dict[str, Any]:
    """Scores for (predicted, gold) Docs of the same text, under spaCy's names for them.

    spaCy's own scorer skips predictions on missing tokens; here those count as wrong. Token
    accuracy compares the label, or its absence, on each gold token that is not white space.
    """
    by_label: defaultdict[str, PRFScore] = defaultdict(PRFScore)
    right_tokens = tokens = 0
    for predicted, gold in pairs:
        for label in {entity.label_ for entity in (*predicted.ents, *gold.ents)}:
            by_label[label].score_set(_offsets(predicted, label), _offsets(gold, label))
        label_at = {at: e.label_ for e in predicted.ents for at in range(e.start_char, e.end_char)}
        words = [token for token in gold if not token.is_space]
        right_tokens += sum(label_at.get(token.idx, "") == token.ent_type_ for token in words)
        tokens += len(words)
    overall = sum(by_label.values(), PRFScore())
    return {
        "ents_p": overall.precision,
        "ents_r": overall.recall,
        "ents_f": overall.fscore,
        "ents_per_type": {
            label: {"p": s.precision, "r": s.recall, "f": s.fscore, "support": s.tp + s.fn}
            for label, s in sorted(by_label.items())
        },
        "token_accuracy": right_tokens / max(tokens, 1),
    }


def id_scores(pairs: Iterable[tuple[_Linked, Document]]) -> dict[str, float]:
    """Precision, recall and F1 of the mentions whose boundaries, label and id are all right.

    `ids_accuracy` is the share of right ids among the mentions with the right boundaries and label.
    """
    score, found = PRFScore(), 0
    for predicted, gold in pairs:
        shared = predicted.keys() & gold.mentions
        right = sum(_is_right(predicted[one], gold.ids.get(one, ())) for one in shared)
        score += PRFScore(tp=right, fp=len(predicted) - right, fn=len(gold.mentions) - right)
        found += len(shared)
    return {
        "ids_p": score.precision,
        "ids_r": score.recall,
        "ids_f": score.fscore,
        "ids_accuracy": score.tp / max(found, 1),
    }


def _predicted_ids(doc: Doc) -> _Linked:
    return {Mention(e.start_char, e.end_char, e.label_): e.id_ or e.kb_id_ for e in doc.ents}


def _is_right(predicted: str, gold: tuple[str, ...]) -> bool:
    """Whether an id is any of the gold's, but for a prefix like MESH: that only one side has."""
    if not (predicted and gold):
        return not (predicted or gold)
    bare = predicted.partition(":")[2]
    return any(one in (predicted, bare) or one.partition(":")[2] == predicted for one in gold)


def _offsets(doc: Doc, label: str) -> set[tuple[int, int]]:
    return {(e.start_char, e.end_char) for e in doc.ents if e.label_ == label}
