"""Updating a trained pu_ner from a user's decisions, in a short run from its present weights."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from threading import Event

from spacy.tokens import Doc
from spacy.util import registry

from spacy_pu.errors import InputError
from spacy_pu.models.transformer import LAYER_NAME
from spacy_pu.ner.document import Mention, make_labelled_doc
from spacy_pu.ner.review.pool import Entity, Passage, Sentence
from spacy_pu.ner.review.tagger import Tagger
from spacy_pu.ner.training.loop import read_config, run_training
from spacy_pu.pipeline.docs import entity_array, untagged_copy, with_entities
from spacy_pu.pipeline.entities import UNLINKED_KEY
from spacy_pu.pipeline.negatives import rejected_spans
from spacy_pu.terms.matcher import Hit

REPLAY_WORDS = 5000
CORRECTION_WORDS = 7000  # a few corrections are read up to MAX_PASSES times, and many twice
MAX_PASSES = 6
SENTENCES_PER_TERM = 3
BATCH_WORDS = 150
LEARN_RATE = 5e-5
SURE = 0.95  # the least probability at which the model's own label is taught back to it
_OUTSIDE, _MISSING = (2, 0), (0, 0)


def update_model(
    tagger: Tagger,
    pool: Sequence[Sentence],
    find_decided: Callable[[str], list[Hit]],
    corrected: Sequence[tuple[Passage, list[Entity]]],
    seed: int,
    cancel: Event | None,
) -> None:
    """Train on the corrected sentences, and on others as the pipeline now tags them.

    Those others hold the decided terms, and keep the model from forgetting the rest.
    """
    nlp, ner = tagger.nlp, tagger.ner
    if ner.model.get_ref("tok2vec").name != LAYER_NAME:
        cause = "Only a pipeline with its own trainable transformer can be retrained."
        raise InputError(cause, "Retrain the one that spacy-pu train wrote, and export that again.")
    docs = [_corrected_doc(tagger, *one) for one in corrected]
    docs *= min(max(CORRECTION_WORDS // max(sum(map(len, docs)), 1), 2), MAX_PASSES)
    texts = {passage.text for passage, _ in corrected}
    replay = list(_replay([one for one in pool if one.text not in texts], find_decided, seed))
    tagger.prepare(replay)
    docs += [_self_labelled_doc(tagger, passage) for passage in replay]
    steps = max(sum(map(len, docs)) // BATCH_WORDS, 1)
    overrides = {
        "system.seed": seed,
        "training.max_steps": steps,
        "training.batcher.size": BATCH_WORDS,
        "training.optimizer.learn_rate.initial_rate": LEARN_RATE,
        "training.optimizer.learn_rate.warmup_steps": steps // 10,
    }
    config = read_config("student", overrides)
    ner.risk = registry.resolve({"risk": config["components"]["pu_ner"]["risk"]})["risk"]
    run_training(nlp, docs, config, initialize=False, cancel=cancel)


def _replay(pool: list[Sentence], find: Callable[[str], list[Hit]], seed: int) -> Iterator[Passage]:
    random.Random(seed).shuffle(pool)
    seen: Counter[object] = Counter()

    def shows_a_term(sentence: Sentence) -> bool:
        found = {hit.terms for hit in find(sentence.text)}
        seen.update(found)
        return any(seen[one] <= SENTENCES_PER_TERM for one in found)

    words = 0
    for sentence in sorted(pool, key=shows_a_term, reverse=True):
        if (words := words + 1 + sentence.text.count(" ")) > REPLAY_WORDS:
            return
        yield sentence.passage._replace(text=sentence.text)


def _corrected_doc(tagger: Tagger, passage: Passage, entities: list[Entity]) -> Doc:
    document = passage.document()
    document.mentions = [Mention(*entity[:3]) for entity in entities]
    doc = make_labelled_doc(tagger.nlp, document)
    doc.set_ents(list(doc.ents), default="outside")
    return _with_known_labels(tagger, doc, entity_array(doc))


def _self_labelled_doc(tagger: Tagger, passage: Passage) -> Doc:
    """Hits and known negatives stand. Of the rest, only what the model is sure of is kept."""
    doc, probabilities, _ = tagger[passage]
    rows, is_unsure = entity_array(doc), probabilities.max(axis=1) < SURE
    rows[is_unsure & (rows[:, 1] == 0)] = _MISSING
    for span in rejected_spans(doc):
        if not any(token.ent_type for token in span):
            rows[span.start : span.end] = _OUTSIDE
    for entity in doc.ents:
        if entity._.pu_source != "list" and is_unsure[entity.start : entity.end].any():
            rows[entity.start : entity.end] = _MISSING
    for span in doc.spans.get(UNLINKED_KEY, ()):
        rows[span.start : span.end] = _MISSING
    return _with_known_labels(tagger, doc, rows)


def _with_known_labels(tagger: Tagger, doc: Doc, rows: object) -> Doc:
    """A copy with these entity rows. A label that only the ruler has is left missing."""
    copy = with_entities(untagged_copy(doc, doc.vocab), rows)
    unknown = [entity for entity in copy.ents if entity.label_ not in tagger.ner.labels]
    copy.set_ents([], missing=unknown, default="unmodified")
    return copy
