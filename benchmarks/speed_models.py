"""Tagging against stock spacy-transformers, and embedding against sentence-transformers."""

import os
import tempfile
import time
from collections import deque
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any
from unittest.mock import patch

import spacy
from spacy.language import Language
from spacy.training import Example

import spacy_pu
from benchmarks.ner_settings import RESULTS, SETTINGS
from benchmarks.processes import run_module, seconds_of, taking_turns
from benchmarks.speed_matching import abstracts
from benchmarks.tables import print_markdown, spread
from spacy_pu.defaults import DOCUMENT_ENCODER, NER_ENCODER
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.models.sentences import SentenceEncoder
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.pipeline import pu_ner
from spacy_pu.terms import finder
from spacy_pu.terms.acronyms import Acronyms

_STOCK_WORDS = 7_000
_STOCK_BATCHES = (256, 512, 1024)  # spaCy's default of 4096 is far slower on a CPU
_ABSTRACTS = 300


def _stock_pipeline(max_batch_items: int) -> Language:
    """spaCy's transformer and ner. It is untrained, which does not change its speed."""
    nlp = spacy.blank("en")
    settings = {"model": {"name": NER_ENCODER}, "max_batch_items": max_batch_items}
    nlp.add_pipe("transformer", config=settings)
    listener = {
        "@architectures": "spacy-transformers.TransformerListener.v1",
        "pooling": {"@layers": "reduce_mean.v1"},
    }
    nlp.add_pipe("ner", config={"model": {"tok2vec": listener, "use_upper": False}})
    example = Example.from_dict(nlp.make_doc("Rome fell"), {"entities": [(0, 4, "LOC")]})
    nlp.initialize(lambda: [example])
    return nlp


def _words(texts: list[str]) -> int:
    return sum(map(len, spacy.blank("en").pipe(texts)))


def _pipe_rate(nlp: Language, texts: list[str]) -> float:
    nlp(texts[0])
    return _words(texts) / seconds_of(lambda: deque(nlp.pipe(texts), maxlen=0))


def _tag_rate(model: Path, precision: str, texts: list[str], *options: object) -> float:
    """The words a second of the whole `tag` command, beyond the first quarter of the texts.

    Subtracting a shorter run leaves out the start-up, as the peer's rate does.
    """
    seconds, first = [], len(texts) // 4
    with tempfile.TemporaryDirectory() as folder:
        corpus, output = Path(folder, "corpus.jsonl"), Path(folder, "out.jsonl")
        for part in (texts[:first], texts):
            write_jsonl(corpus, ({"text": text} for text in part))
            with patch.dict(os.environ, SPACY_PU_PRECISION=precision):
                command = "spacy_pu", "tag", model, corpus, "-o", output, "--overwrite"
                seconds.append(run_module(*command, *options)[0])
    return _words(texts[first:]) / (seconds[1] - seconds[0])


def tagging(name: str) -> None:
    """The peer only runs `nlp.pipe`, while `tag` also reads, links, finds context and writes."""
    files, model, cnn = SETTINGS[name](), RESULTS / name, RESULTS / f"{name}-cnn"
    spacy_pu.export(model, cnn, format="cnn", corpus=files.train, overwrite=True)
    test = [document.text for document in read_corpus(files.test)]
    whole = test + [document.text for document in read_corpus([files.valid, files.train])]
    few = test[:: _words(test) // _STOCK_WORDS]
    stocks = [_stock_pipeline(items) for items in _STOCK_BATCHES]
    stock = max(stocks, key=lambda nlp: _pipe_rate(nlp, few))
    items = _STOCK_BATCHES[stocks.index(stock)]
    ours: dict[str, tuple[Any, ...]] = {
        "tag in float32": (model, "float32", test[::2]),
        "tag": (model, "auto", test),
        "tag after export --format cnn": (cnn, "auto", whole),
        "The same with --n-process 2": (cnn, "auto", whole, "--n-process", 2),
    }
    peer = f"Stock transformer and ner, max_batch_items = {items}"
    jobs = {title: partial(_tag_rate, *job) for title, job in ours.items()}
    found, scores = taking_turns({peer: partial(_pipe_rate, stock, few), **jobs}), {}
    for title, (pipeline, precision, *_) in ours.items():
        with patch.dict(os.environ, SPACY_PU_PRECISION=precision):
            scores[title] = f"{100 * spacy_pu.evaluate(pipeline, files.test)['ents_f']:.2f}"
    rows = (
        [title, spread(rates, ",.0f"), median(rates) / median(found[peer]), scores.get(title, "")]
        for title, rates in found.items()
    )
    print_markdown(f"Tagging {name}", ["", "Words a second", "Ratio", "Test F1"], rows)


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
    found["int8"] = speed(SentenceEncoder(DOCUMENT_ENCODER).encode)
    rows = ([name, value, value / found["sentence-transformers"]] for name, value in found.items())
    print_markdown("Embedding", ["", "Abstracts a second", "Ratio"], rows)
