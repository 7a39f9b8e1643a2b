"""Whole pipelines, scored on the test splits."""

import os
import random
import tempfile
from typing import Any
from unittest.mock import patch

import spacy
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch

import spacy_pu
from benchmarks.ner_settings import RESULTS, SETTINGS, labelled_tokens
from benchmarks.processes import in_parallel, run_module
from spacy_pu.ner.document import make_doc, make_labelled_doc
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.terms.read import read_terms

Row = dict[str, Any]

SMALL_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_STOCK_EPOCHS = 2


def scored(model: Any, name: str, system: str) -> Row:
    scores = spacy_pu.evaluate(model, SETTINGS[name].file("test"))
    return {"setting": name, "system": system} | {k: 100 * scores[f"ents_{k}"] for k in "prf"}


def dictionary() -> list[Row]:
    rows = []
    for name, setting in SETTINGS.items():
        for case in ("exact", "smart") if setting.percent else ():
            nlp = spacy.blank("en")
            add_ruler(nlp, setting.terms(), case=case)  # type: ignore[arg-type]
            rows.append(scored(nlp, name, f"Term list, {case} case"))
    return rows


def default_recipe(name: str, *, true_priors: bool) -> list[Row]:
    setting, system = SETTINGS[name], "spacy-pu train" + ", true priors" * true_priors
    model = setting.model("-true" * true_priors)
    arguments = setting.training_arguments()
    if true_priors:
        gold = labelled_tokens(setting.file("train"))
        for label, share in zip(gold.labels, gold.matched_shares, strict=True):
            arguments += ["--prior", f"{label}={share}"]
    arguments = ["spacy_pu", "train", *arguments, "-o", model, "--overwrite"]
    if true_priors:
        run_module(*arguments)
        return [scored(model, name, system)]
    with tempfile.TemporaryDirectory() as empty, patch.dict(os.environ, SPACY_PU_CACHE=empty):
        seconds, gigabytes = run_module(*arguments)
    return [scored(model, name, system) | {"minutes": seconds / 60, "gigabytes": gigabytes}]


def stock_route() -> list[Row]:
    return in_parallel(_stock_ner, list(SETTINGS))


def _stock_ner(name: str) -> list[Row]:
    """What spaCy users do today: entity_ruler labels the text, and stock ner learns from that."""
    fix_random_seed(0)
    setting, nlp = SETTINGS[name], spacy.blank("en")
    if setting.percent:
        labeller = spacy.blank("en")
        labeller.add_pipe("entity_ruler").add_patterns(  # type: ignore[attr-defined]
            [
                {"label": term.label, "pattern": [{"ORTH": word} for word in term.text.split()]}
                for term in read_terms(setting.terms())
            ]
        )
        documents = list(read_corpus(setting.file("train")))
        references = [labeller(make_doc(labeller, document)) for document in documents]
    else:
        documents = read_labelled(setting.annotations())
        references = [make_labelled_doc(nlp, document) for document in documents]
        for reference in references:
            reference.set_ents(list(reference.ents))  # the rest becomes O
    examples = [Example(make_doc(nlp, d), r) for d, r in zip(documents, references, strict=True)]
    nlp.add_pipe("ner")
    optimizer = nlp.initialize(lambda: examples)
    for _ in range(_STOCK_EPOCHS):
        random.shuffle(examples)
        for batch in minibatch(examples, 32):
            nlp.update(batch, sgd=optimizer, drop=0.1)
    return [scored(nlp, name, "entity_ruler, then stock ner")]


def fine_tuned_with_cmpu() -> list[Row]:
    """The paper's route through `spacy train`, cut down to a small encoder and one epoch."""
    name, labelled, model = "BC5CDR (20%)", RESULTS / "partial.spacy", RESULTS / "fine-tuned"
    spacy_pu.label(SETTINGS[name].file("train"), SETTINGS[name].terms(), labelled, overwrite=True)
    seconds, gigabytes = run_module(
        *("spacy", "train", "configs/paper_bc5cdr.cfg", "-o", model, "--paths.train", labelled),
        *("--components.pu_ner.model.tok2vec.name", SMALL_ENCODER, "--training.max_epochs", 1),
    )
    row = scored(model / "model-last", name, "spacy train, CMPU on MiniLM")
    return [row | {"minutes": seconds / 60, "gigabytes": gigabytes}]
