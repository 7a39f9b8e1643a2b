"""Concept recognition: python -m benchmarks.concepts [SETTING]... [--split valid] [--cached]

It runs `spacy-pu train` with no option but the branch, and keeps each model in results/concepts.
`--cached` takes only the tagger from that model, with its predictions cached on disk, and puts
it between a ruler and a linker that are built afresh. `--list` scores those two alone, and
`--stock` trains spaCy's own ner between them.
"""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Annotated, Any

import numpy
import spacy
import typer
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span

from benchmarks.concept_settings import MODELS, SETTINGS, Setting
from benchmarks.ner_settings import chosen_settings
from benchmarks.ner_stock import train_stock_ner
from benchmarks.processes import run_module
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.models.cache import cached_vectors
from spacy_pu.models.loading import fingerprint_files
from spacy_pu.ner.document import Document, Mention, make_doc
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_linker
from spacy_pu.pipeline.entities import OVERLAPPING_KEY
from spacy_pu.pipeline.passages import passages
from spacy_pu.pipeline.pu_ner import find_pu_ner

app = typer.Typer(add_completion=False)
HEADER = ["Spans", "With id", "Documents", "Documents P", "Documents R"]
HEADER += ["Model's ids", "In the gold"]


def mentions_of(doc: Doc, setting: Setting) -> list[Span]:
    return [*doc.ents, *(doc.spans.get(OVERLAPPING_KEY, ()) if setting.nested else ())]


def scores(docs: Iterable[Doc], gold: Sequence[Document], setting: Setting) -> list[Any]:
    """F1 over spans, over mentions that carry an id, and over each document's set of ids.

    Then how many ids the model's own predictions got, and the share that the document's gold has.
    """

    def current(concept: str) -> str:
        return setting.current_ids.get(concept, concept)

    spans, linked, concepts, own = PRFScore(), PRFScore(), PRFScore(), []
    for doc, document in zip(docs, gold, strict=True):
        ids = {mention: set(map(current, its)) - {"-1"} for mention, its in document.ids.items()}
        wanted = set().union(*ids.values())
        found = [
            (Mention(s.start_char, s.end_char, s.label_), current(s.id_), s._.pu_source)
            for s in mentions_of(doc, setting)
        ]
        spans.score_set({mention for mention, _, _ in found}, set(document.mentions))
        pairs = {(mention, concept) for mention, concept, _ in found if concept}
        right = len({mention for mention, concept in pairs if concept in ids.get(mention, ())})
        linked += PRFScore(tp=right, fp=len(pairs) - right, fn=len({*document.mentions}) - right)
        concepts.score_set({concept for _, concept in pairs}, wanted)
        own += [concept in wanted for _, concept, source in found if concept and source == "model"]
    shares = spans.fscore, linked.fscore, concepts.fscore, concepts.precision, concepts.recall
    return [*(100 * share for share in shares), len(own), 100 * sum(own) / len(own) if own else ""]


def tagged(nlp: Language, gold: Sequence[Document]) -> list[Doc]:
    return list(nlp.pipe(make_doc(nlp, document) for document in gold))


def rebuilt(setting: Setting, model: Path | None) -> Language:
    """Today's ruler and linker, and between them the model's tagger on cached predictions."""
    nlp, documents = spacy.blank("en"), list(read_corpus(setting.corpus))
    ruler = setting.add_ruler(nlp)
    if model:
        trained = spacy.load(model, exclude=["distant_ruler", "term_linker"], vocab=nlp.vocab)
        ruler.distrust(trained.meta["spacy_pu"]["distrusted"])
        nlp.add_pipe("pu_ner", source=trained)
        _cache_predictions(nlp, f"logits-{fingerprint_files([model / 'pu_ner' / 'model'])}")
    spans = (span for document in documents for span in passages(make_doc(nlp, document)))
    add_linker(nlp, ruler, (span.text_with_ws for span in spans) if model else ())
    return nlp


def with_stock_ner(setting: Setting) -> Language:
    """spaCy's own ner, between our ruler and our linker."""
    nlp = spacy.blank("en")
    train_stock_ner(nlp, docs := setting.partial_docs(nlp))
    add_linker(nlp, nlp.get_pipe("distant_ruler"), (doc.text for doc in docs))  # type: ignore[arg-type]
    return nlp


def _cache_predictions(nlp: Language, namespace: str) -> None:
    tagger = find_pu_ner(nlp)
    predict: Any = tagger.predict
    width = len(tagger.labels) + 2

    def from_cache(docs: Iterable[Doc]) -> Any:
        by_words = [(json.dumps([token.text_with_ws for token in doc]), doc) for doc in docs]
        texts, doc_of = [text for text, _ in by_words], dict(by_words)
        parts = cached_vectors(namespace, texts, lambda new: [predict([doc_of[t]]) for t in new])
        return numpy.concatenate(list(parts)).astype("float32").reshape(-1, width)

    tagger.predict = from_cache  # type: ignore[method-assign]


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument(help=", ".join(SETTINGS))] = None,
    split: str = "test",
    cached: bool = False,
    list_alone: Annotated[bool, typer.Option("--list")] = False,
    stock: bool = False,
    models: Path = MODELS,
) -> None:
    rows = []
    for name in chosen_settings(settings, SETTINGS):
        setting, model, cost = SETTINGS[name](), models / name, ["", ""]
        if stock:
            nlp = with_stock_ner(setting)
        elif cached or list_alone:
            nlp = rebuilt(setting, None if list_alone else model)
        else:
            command = "spacy_pu", "train", *setting.arguments, "-o", model, "--overwrite"
            seconds, peak = run_module(*command)
            nlp, cost = spacy.load(model), [f"{seconds / 60:.1f}", f"{peak:.1f}"]
        gold = setting.gold(split)
        if not list_alone:
            rows.append([name, *scores(tagged(nlp, gold), gold, setting), *cost])
            nlp.remove_pipe("ner" if stock else "pu_ner")
        rows.append([f"{name}, list alone", *scores(tagged(nlp, gold), gold, setting), "", ""])
    print_markdown(f"F1 on the {split} splits", ["", *HEADER, "Minutes", "Peak GB"], rows)


if __name__ == "__main__":
    run(app)
