"""The teach command: from partial Docs to Docs that a supervised loss can learn from."""

import os
import time
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab
from thinc.api import get_torch_default_device

from spacy_pu import defaults
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import reserved, staged
from spacy_pu.methods import make_method
from spacy_pu.models.decoding import runs
from spacy_pu.models.devices import use_device
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from spacy_pu.ner.pipelines import blank_pipeline, warn_of_distrusted
from spacy_pu.ner.training.readers import read_partial_docs
from spacy_pu.options import TEACH, Options, takes_options
from spacy_pu.pipeline.negatives import add_rejected
from spacy_pu.pipeline.targets import UNSURE_BOUNDARIES_KEY, collect_tokens
from spacy_pu.progress import say
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.features import frozen_features
from spacy_pu.teacher.labelling import IGNORED, Teaching, run_teacher
from spacy_pu.teacher.plan import make_plan
from spacy_pu.teacher.priors import check_priors
from spacy_pu.teacher.tokens import Tokens
from spacy_pu.terms.ordinary_words import OrdinaryWords

GIVEN_KEY = "given_entities"  # the span group of the trusted entities that the partial Docs had


@takes_options(*TEACH)
def teach(
    partial: Paths | Iterable[Doc],
    output: PathLike | None = None,
    *,
    priors: Mapping[str, float] | None = None,
    options: Options,
) -> list[Doc]:
    """Label the names that partial Docs, or files of them, leave out.

    Returns a Doc for each passage, and writes them to the .spacy file `output` if that is given.
    Of a corpus too large for `minutes`, a sample is taken.
    """
    check_settings(priors := priors or {}, options)
    # Only the first item is looked at, so that Docs are never all in memory.
    items: Iterator[Any] = iter([partial] if isinstance(partial, str | os.PathLike) else partial)
    items = chain(first := list(islice(items, 1)), items)
    paths = [] if first and isinstance(first[0], Doc) else as_paths(items)
    with reserved(output, [".spacy"], options.overwrite, paths):
        use_device(options.gpu_id)
        nlp = blank_pipeline(options.lang)
        docs = read_partial_docs(nlp, paths, options.encoding) if paths else items
        teaching = _teach(collect_tokens(docs), priors, options)
        warn_of_distrusted(teaching.record.distrusted)
        teaching.record.to_docs(taught := list(_passage_docs(teaching, nlp.vocab)))
        if output is not None:
            with staged(Path(output)) as draft:
                DocBin(docs=taught, store_user_data=True).to_disk(draft)
    return taught


def check_settings(priors: Mapping[str, float], options: Options) -> None:
    """Refuse a bad time budget, prior or risk, before any work is done."""
    if not 0 < options.minutes < float("inf"):
        raise InputError(f"The time budget is {options.minutes} minutes.", "Give a number above 0.")
    check_priors(priors)
    make_method("risk", options.risk)


def _default_encoder(options: Options) -> str:
    """The encoder for the language: a larger one on a GPU or with a long time budget."""
    if (
        options.minutes < defaults.LARGER_ENCODER_MINUTES
        and get_torch_default_device().type == "cpu"
    ):
        english, other = defaults.NER_ENCODER, defaults.MULTILINGUAL_NER_ENCODER
    else:
        english, other = defaults.LARGER_NER_ENCODER, defaults.LARGER_MULTILINGUAL_NER_ENCODER
    return english if options.lang == "en" else other


def _teach(tokens: Tokens, priors: Mapping[str, float], options: Options) -> Teaching:
    """Plan the run, encode as many of the tokens as the plan allows, and run the teacher."""
    tokens.check_matches()
    check_priors(priors, tokens.labels)
    name = str(options.encoder or _default_encoder(options))
    encoder = word_encoder(build_transformer_encoder(name).initialize())
    config, started = TeacherConfig(seed=options.seed), time.monotonic()
    plan = make_plan(encoder, tokens, options.minutes, config)
    if plan.teacher_words < len(tokens):
        say(f"Using a sample of {plan.teacher_words:,} of the {len(tokens):,} words.")
    tokens = tokens.sample(plan.teacher_words, config)
    features, risk = frozen_features(encoder, tokens, config), make_method("risk", options.risk)
    words = None if options.trust_hits else OrdinaryWords(options.lang)
    teaching = run_teacher(features, tokens, risk, priors, words, config)
    record = replace(teaching.record, encoder=name, seed=options.seed, steps=plan.steps)
    if name == defaults.NER_ENCODER and len(tokens) >= defaults.SHALLOW_STUDENT_WORDS:
        record = replace(record, dropped_share=defaults.SHALLOW_STUDENT_DROPPED_SHARE)
    record = replace(record, batch_words=plan.batch_words, seconds=time.monotonic() - started)
    return teaching._replace(record=record)


def _passage_docs(teaching: Teaching, vocab: Vocab) -> Iterator[Doc]:
    """A Doc for each passage: entities, O where the teacher is sure, and the rest missing."""
    tokens, targets, begins, _ = teaching
    # Two spans of one label that touch may be two names, or a first and a last name.
    unsure = begins & ~tokens.opens_passage & (targets == numpy.roll(targets, 1))
    unsure &= (targets > 0) & ~tokens.complete
    breaks = tokens.opens_passage | (begins & ~unsure)
    rejected = sorted(tokens.rejected, reverse=True)

    def spans(doc: Doc, classes: numpy.ndarray, starts: numpy.ndarray) -> list[Span]:
        return [
            Span(doc, *run, tokens.labels[classes[run[0]] - 1]) for run in runs(classes, starts)
        ]

    for rows in tokens.passages:
        doc = Doc(vocab, list(tokens.words[rows]), tokens.spaces[rows].tolist())
        missing = [doc[start:end] for start, end in runs(targets[rows] == IGNORED, breaks[rows])]
        entities = spans(doc, targets[rows].clip(min=0), breaks[rows])
        doc.set_ents(entities, missing=missing, default="outside")
        doc.spans[GIVEN_KEY] = spans(doc, tokens.classes[rows], tokens.begins[rows])
        if places := numpy.flatnonzero(unsure[rows]).tolist():
            doc.spans[UNSURE_BOUNDARIES_KEY] = [doc[at : at + 1] for at in places]
        while rejected and rejected[-1][0] < rows.stop:
            start, end, number = rejected.pop()
            span = doc[start - rows.start : end - rows.start]
            add_rejected(doc, [Span(doc, span.start, span.end, tokens.labels[number - 1])])
        if tokens.complete[rows].all():
            add_rejected(doc, [], complete=True)
        yield doc
