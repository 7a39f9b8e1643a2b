"""Tagging against stock spacy-transformers, and embedding against sentence-transformers."""

import os
import time
from collections import deque
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

import spacy
from spacy.language import Language
from spacy.training import Example

import spacy_pu
from benchmarks.ner_settings import RESULTS, SETTINGS
from benchmarks.processes import seconds_of
from benchmarks.speed_matching import abstracts
from benchmarks.tables import print_markdown
from spacy_pu.defaults import DOCUMENT_ENCODER, NER_ENCODER
from spacy_pu.models import acceleration
from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.pipeline import pu_ner
from spacy_pu.terms import finder
from spacy_pu.terms.acronyms import Acronyms

_SENTENCES = 500
_ABSTRACTS = 300


def _stock_pipeline(max_batch_items: int = 0) -> Language:
    """A CNN, or else a transformer. It is untrained, which does not change its speed."""
    nlp, config = spacy.blank("en"), dict[str, Any]()
    if max_batch_items:
        settings = {"model": {"name": NER_ENCODER}, "max_batch_items": max_batch_items}
        nlp.add_pipe("transformer", config=settings)
        listener = {
            "@architectures": "spacy-transformers.TransformerListener.v1",
            "pooling": {"@layers": "reduce_mean.v1"},
        }
        config = {"model": {"tok2vec": listener, "use_upper": False}}
    nlp.add_pipe("ner", config=config)
    example = Example.from_dict(nlp.make_doc("Rome fell"), {"entities": [(0, 4, "LOC")]})
    nlp.initialize(lambda: [example])
    return nlp


def _words_per_second(nlp: Language) -> float:
    texts = [document.text for document in read_corpus(SETTINGS["conll"]().test)][::3][:_SENTENCES]
    words = sum(len(nlp.make_doc(text)) for text in texts)
    deque(nlp.pipe(texts[:20]), maxlen=0)
    return words / seconds_of(lambda: deque(nlp.pipe(texts), maxlen=0))


def tagging() -> None:
    """The peer runs with its default batches, and with the small ones that suit a CPU best."""
    found = {}
    for items in (512, 4096):
        name = f"Stock transformer and ner, max_batch_items = {items}"
        found[name] = _words_per_second(_stock_pipeline(max_batch_items=items))
    nlp, peer = spacy.load(RESULTS / "conll"), max(found.values())
    with patch.dict(os.environ, SPACY_PU_PRECISION="float32"):
        found["pu_ner in float32"] = _words_per_second(nlp)
    exported = spacy_pu.export(nlp, RESULTS / "conll-onnx", overwrite=True)
    found["pu_ner after export"] = _words_per_second(exported)
    rows = ([name, f"{speed:,.0f}", speed / peer] for name, speed in found.items())
    print_markdown("Tagging CoNLL", ["", "Words a second", "Ratio"], rows)

    with patch.dict(os.environ, SPACY_PU_PRECISION="float32"):
        scores = [spacy_pu.evaluate(one, SETTINGS["conll"]().test) for one in (nlp, exported)]
    row = [f"{100 * one['ents_f']:.2f}" for one in scores]
    print_markdown("Test F1", ["In float32", "After export"], [row])


def distilled() -> None:
    setting, model = SETTINGS["conll"](), RESULTS / "conll"
    cnn = spacy_pu.export(model, f"{model}-cnn", format="cnn", corpus=setting.train, overwrite=True)
    f1 = 100 * spacy_pu.evaluate(cnn, setting.test)["ents_f"]
    rows = [
        ["export --format cnn", f"{_words_per_second(cnn):,.0f}", f1],
        ["Stock CNN ner", f"{_words_per_second(_stock_pipeline()):,.0f}", ""],
    ]
    print_markdown("Tagging CoNLL", ["", "Words a second", "Test F1"], rows)


def linking() -> None:
    """What abbreviations and linking add to tagging, on abstracts with MeSH."""
    texts = [document.text for document in read_corpus(SETTINGS["mesh"]().test)]
    nlp = spacy.load(RESULTS / "mesh")
    deque(nlp.pipe(texts[-20:]), maxlen=0)
    docs, seconds = [nlp.make_doc(text) for text in texts[:100]], {}
    steps = [(finder, "find_definitions"), (Acronyms, "resolve"), (pu_ner, "tag_abbreviations")]
    spent: list[float] = []

    def timed(function: Any) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            started = time.process_time()
            result = function(*arguments, **options)
            spent.append(time.process_time() - started)
            return result

        return call

    with ExitStack() as stack:
        for owner, name in steps:
            stack.enter_context(patch.object(owner, name, timed(getattr(owner, name))))
        for name, pipe in nlp.pipeline:
            started = time.process_time()
            docs = list(pipe.pipe(docs))  # type: ignore[attr-defined]
            seconds[name] = time.process_time() - started
    plain = sum(seconds.values()) - seconds["term_linker"] - sum(spent)
    added = {"Abbreviations": sum(spent), "Linking": seconds["term_linker"]}
    rows = ([name, f"{extra / plain:.1%}"] for name, extra in added.items())
    print_markdown("Added to the time of tagging", ["", "Share"], rows)


def embedding() -> None:
    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(DOCUMENT_ENCODER, device="cpu")
    # The peer cuts long texts off and we do not, so only texts that it reads whole are used.
    fitting = (
        t for t in abstracts()[::7] if len(peer.tokenizer(t).input_ids) <= peer.max_seq_length
    )
    texts = list(fitting)[:_ABSTRACTS]

    def speed(encode: Any) -> float:
        encode(texts[:8])
        return len(texts) / seconds_of(lambda: encode(texts))

    found = {"sentence-transformers": speed(peer.encode)}
    with patch.dict(os.environ, SPACY_PU_PRECISION="float32"):
        found["float32"] = speed(SentenceEncoder(DOCUMENT_ENCODER).encode)
    with patch.object(acceleration, "has_extra", return_value=False):
        found["Default"] = speed(SentenceEncoder(DOCUMENT_ENCODER).encode)
    found["With the onnx extra"] = speed(SentenceEncoder(DOCUMENT_ENCODER).encode)
    rows = ([name, value, value / found["sentence-transformers"]] for name, value in found.items())
    print_markdown("Embedding", ["", "Abstracts a second", "Ratio"], rows)
