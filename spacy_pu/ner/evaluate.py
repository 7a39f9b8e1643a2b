"""Scoring a pipeline against gold labels."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Any

import srsly
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike
from spacy_pu.io.output import reserved, staged
from spacy_pu.models.devices import use_device
from spacy_pu.ner.document import Document, Mention, make_labelled_doc
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.pipelines import WITHOUT_MODEL, load_pipeline, tag_documents, threshold_set
from spacy_pu.options import FILES, Options, takes_options
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.docs import split_tokens_at
from spacy_pu.pipeline.entities import OVERLAPPING_KEY
from spacy_pu.terms.hierarchy import Hierarchy

_Linked = Collection[tuple[Mention, str]]  # a document's predicted mentions, with an id or ""
_ID_SCORES = ("ids_", "concepts_")
_OBO_ID = re.compile(r"(?:https?://\S+/)?([A-Za-z]+)_(\d+)")


@takes_options("gpu_id", *FILES)
def evaluate(
    model: PathLike | Language,
    gold: PathLike,
    output: PathLike | None = None,
    *,
    threshold: float | None = None,
    overlapping: bool | None = None,
    options: Options,
) -> dict[str, Any]:
    """Strict entity scores and token accuracy, from 0 to 1. `gold` must label every entity.

    Where the gold has concept ids, the scores of `id_scores` are there too. `term_list` has the
    precision, recall and F1 of the same pipeline without its pu_ner, and its scores for ids.
    `overlapping` says whether overlapping mentions count, on both sides. By default they do if
    the gold has a nested or a discontinuous one. A review's exported check gives its figures.
    """
    with reserved(output, [".json"], options.overwrite, [Path(gold)]):
        documents = _read_gold(gold, options.encoding, nested=overlapping is not False)
        if overlapping is None:
            overlapping = any(one.overlapping or one.has_discontinuous for one in documents)
        use_device(options.gpu_id)
        nlp = load_pipeline(model)
        known = {label for pipe_labels in nlp.pipe_labels.values() for label in pipe_labels}
        labels = {m.label for one in documents for m in (*one.mentions, *one.overlapping)}
        if unknown := sorted(labels - known):
            warn(f"The model lacks the gold labels {unknown}; it has {sorted(known)}.", str(gold))
        with threshold_set(nlp, threshold):
            scores = _score(nlp, documents, overlapping)
        scores["overlapping"] = overlapping
        factories = {name: nlp.pipe_factories[name] for name in nlp.pipe_names}
        if {"distant_ruler", "pu_ner"} <= set(factories.values()):
            with nlp.select_pipes(enable=[n for n, f in factories.items() if f in WITHOUT_MODEL]):
                listed = _score(nlp, documents, overlapping)
            scores["term_list"] = {key: listed[f"ents_{key}"] for key in "prf"}
            scores["term_list"] |= {k: listed[k] for k in listed if k.startswith(_ID_SCORES)}
        if output is not None:
            with staged(Path(output)) as draft:
                srsly.write_json(draft, scores)
    return scores


def _read_gold(gold: PathLike, encoding: str | None, *, nested: bool) -> list[Document]:
    documents = read_labelled(gold, encoding, nested=nested, tables=False)
    if judged := next((one for one in documents if one.rejected and not one.complete), None):
        cause = "This file has rejected spans, so it judges some spans and is not complete gold."
        remedy = 'Give documents with every entity labelled, or mark them "complete": true.'
        raise InputError(cause, remedy, judged.path, judged.line)
    if not nested:
        documents = [_without_overlapping(document) for document in documents]
    if not any(document.mentions or document.overlapping for document in documents):
        raise InputError("There are no entities to score against.", "Give gold labels.", str(gold))
    return documents


def _without_overlapping(document: Document) -> Document:
    ids = {one: document.ids[one] for one in document.mentions if one in document.ids}
    return replace(document, overlapping=[], ids=ids)


def _score(nlp: Language, documents: list[Document], overlapping: bool) -> dict[str, Any]:
    linked: list[tuple[_Linked, Document]] = []

    def pairs() -> Iterator[tuple[Doc, Doc]]:
        for doc, gold in _tagged(nlp, documents):
            spans = (s for s in _spans(doc, overlapping) if _mention(s) not in gold.unjudged_ids)
            linked.append(([(_mention(s), s.id_ or s.kb_id_) for s in spans], gold))
            yield doc, _labelled_doc(nlp, gold)

    scores = entity_scores(pairs(), overlapping=overlapping)
    if any(map(_has_judged_ids, documents)):
        graphs = (pipe.hierarchy for _, pipe in nlp.pipeline if isinstance(pipe, DistantRuler))
        scores |= id_scores(linked, reduce(or_, graphs, Hierarchy()))
    return scores


def _has_judged_ids(gold: Document) -> bool:
    """In an exported check, a mention with no id may have been judged to have no concept."""
    return bool(gold.ids or (gold.context and set(gold.mentions) - gold.unjudged_ids))


def _tagged(nlp: Language, documents: list[Document]) -> Iterator[tuple[Doc, Document]]:
    """Yield the predictions for each document. A context is tagged once for all its parts."""
    parts: defaultdict[object, list[Document]] = defaultdict(list)
    for number, one in enumerate(documents):
        whole = one.context and one.context.document
        parts[(whole.text, whole.words is None) if whole else number].append(one)
    wholes = [first.context.document if first.context else first for first, *_ in parts.values()]
    for doc, group in zip(tag_documents(nlp, wholes), parts.values(), strict=True):
        for one in group:
            yield _excerpt(nlp, doc, one.text, one.context.start) if one.context else doc, one


def _excerpt(nlp: Language, doc: Doc, text: str, offset: int) -> Doc:
    """A Doc of a part of a tagged one, with the mentions that start in it, cut at its end."""
    part = Document(text)
    for at, span in enumerate(_spans(doc, overlapping=True)):
        if 0 <= (start := span.start_char - offset) < len(text):
            mention = Mention(start, min(span.end_char - offset, len(text)), span.label_)
            part.add(mention, [span.id_ or span.kb_id_], overlapping=at >= len(doc.ents))
    return _labelled_doc(nlp, part)


def _labelled_doc(nlp: Language, document: Document) -> Doc:
    offsets = (offset for mention in document.overlapping for offset in mention[:2])
    doc = split_tokens_at(make_labelled_doc(nlp, document), offsets)
    spans = (
        doc.char_span(*one, document.ids.get(one, ("",))[0], alignment_mode="contract")
        for one in document.overlapping
    )
    doc.spans[OVERLAPPING_KEY] = list(filter(None, spans))
    return doc


def entity_scores(pairs: Iterable[tuple[Doc, Doc]], *, overlapping: bool = False) -> dict[str, Any]:
    """Scores for (predicted, gold) Docs of the same text, under spaCy's names for them.

    spaCy's own scorer skips predictions on missing tokens; here those count as wrong. Token
    accuracy compares the label, or its absence, on each gold token that is not white space.
    """
    by_label: defaultdict[str, PRFScore] = defaultdict(PRFScore)
    right_tokens = tokens = 0
    for predicted, gold in pairs:
        sides = [set(map(_mention, _spans(doc, overlapping))) for doc in (predicted, gold)]
        for label in {mention.label for side in sides for mention in side}:
            by_label[label].score_set(*({m for m in side if m.label == label} for side in sides))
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


def id_scores(pairs: Iterable[tuple[_Linked, Document]], hierarchy: Hierarchy) -> dict[str, float]:
    """Scores for the concept ids of (predicted, gold) documents. Only mentions with an id count.

    concepts_p, concepts_r, concepts_f: over each document's set of ids, micro-averaged.
    ids_p, ids_r, ids_f: over mentions, whose boundaries, label and id must all be right.
    ids_accuracy: the share of right ids among the mentions with the right boundaries and label.
    """
    concepts, mentions, placed = PRFScore(), PRFScore(), 0
    for linked, gold in pairs:
        predicted = {(mention, _current(one, hierarchy)) for mention, one in linked if one}
        found = {concept for _, concept in predicted}
        spelled = _as_predicted({one for ids in gold.ids.values() for one in ids}, found, hierarchy)
        wanted = {mention: {spelled[one] for one in ids} for mention, ids in gold.ids.items()}
        concepts.score_set(found, set(spelled.values()))
        right = [mention for mention, concept in predicted if concept in wanted.get(mention, ())]
        tp = len(set(right))  # a mention with several ids counts once
        mentions += PRFScore(tp=tp, fp=len(predicted) - len(right), fn=len(wanted) - tp)
        placed += len({m for m, _ in predicted}.intersection(gold.mentions + gold.overlapping))
    scores = {
        f"{name}_{key}": value
        for name, score in (("concepts", concepts), ("ids", mentions))
        for key, value in zip("prf", (score.precision, score.recall, score.fscore), strict=True)
    }
    return scores | {"ids_accuracy": mentions.tp / max(placed, 1)}


def _current(concept: str, hierarchy: Hierarchy) -> str:
    """The current id, also for OBO's spelling HP_0001250, and with a prefix that is not listed."""
    if match := _OBO_ID.fullmatch(concept := hierarchy.current(concept)):
        concept = hierarchy.current(":".join(match.groups()))
    prefix, colon, bare = concept.partition(":")
    return prefix + colon + hierarchy.current(bare) if colon else concept


def _as_predicted(gold: set[str], predicted: set[str], hierarchy: Hierarchy) -> dict[str, str]:
    """Spell each gold id as it was predicted, where only one side has a prefix like MESH:."""
    by_bare = {concept.partition(":")[2]: concept for concept in sorted(predicted)}
    spelled = {}
    for given in gold:
        concept = _current(given, hierarchy)
        forms = (concept, concept.partition(":")[2], by_bare.get(concept, ""))
        spelled[given] = next((form for form in forms if form in predicted), concept)
    return spelled


def _spans(doc: Doc, overlapping: bool) -> list[Span]:
    return [*doc.ents, *(doc.spans.get(OVERLAPPING_KEY, ()) if overlapping else ())]


def _mention(span: Span) -> Mention:
    return Mention(span.start_char, span.end_char, span.label_)
