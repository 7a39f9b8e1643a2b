"""The train command: label, teach and fit within a time budget, and check the result."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.about import __version__
from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.output import locked
from spacy_pu.models.devices import use_device
from spacy_pu.ner import model_files
from spacy_pu.ner.document import Document
from spacy_pu.ner.formats.annotations import read_annotations
from spacy_pu.ner.formats.corpus import empty_corpus, is_chosen, read_corpus
from spacy_pu.ner.new_terms import find_new_terms, write_new_terms
from spacy_pu.ner.pipelines import (
    adapt_ruler,
    add_linker,
    add_ruler,
    blank_pipeline,
    warn_of_distrusted,
)
from spacy_pu.ner.reports import Curves, write_training_report
from spacy_pu.ner.review.ownership import inherit_decisions
from spacy_pu.ner.teach import GIVEN_KEY, check_settings, teach
from spacy_pu.ner.training.loop import Checkpoint, fit
from spacy_pu.ner.training.sampling import partial_docs, sample_documents, sample_passages
from spacy_pu.options import TEACH, TRAIN, Options, takes_options
from spacy_pu.pipeline.pu_ner import PuNer, find_pu_ner
from spacy_pu.progress import say, track
from spacy_pu.teacher.record import TeacherRecord
from spacy_pu.teacher.tokens import check_label_hits
from spacy_pu.terms.branch_hits import hits_by_branch
from spacy_pu.terms.read import term_files
from spacy_pu.text import is_blank

MAX_CORPUS_CHARACTERS = 30_000_000
REPORT_WORDS_PER_MINUTE = 1_500
MIN_REPORT_WORDS, MAX_REPORT_WORDS = 2_000, 200_000
_CHECK_WORDS = 8000
_COLLAPSED, _EXPLODED = 0.3, 2.0  # tokens tagged, as multiples of the prior


@takes_options(*TRAIN)
def train(
    corpus: Paths = (),
    terms: Paths | None = None,
    output: PathLike | None = None,
    *,
    annotations: Paths = (),
    complete_annotations: Paths = (),
    selected: bool = False,
    priors: Mapping[str, float] | None = None,
    options: Options,
) -> Language:
    """Train a pipeline and return it. With `output`, save it and its report in that folder.

    The corpus is read as raw text. Labels come from `terms` and the annotations alone.
    `nlp.meta["spacy_pu"]` holds the priors and the check on held-out terms.
    """
    corpus, terms, priors = as_paths(corpus), as_paths(terms), dict(priors or {})
    partial, complete = as_paths(annotations), as_paths(complete_annotations)
    if not (terms or partial or complete):
        raise InputError("There is nothing to learn from.", "Give --terms or --annotations.")
    if not (corpus or partial or complete):
        raise InputError("There is no text to learn from.", "Give a corpus.")
    check_settings(priors, options)
    with locked(output):
        if output is not None:
            inputs = [*corpus, *partial, *complete, *term_files(terms)]
            inputs += [*as_paths(options.block), *as_paths(options.encoder)]
            model_files.check_model_folder(Path(output), overwrite=options.overwrite, inputs=inputs)
        use_device(options.gpu_id)
        nlp = blank_pipeline(options.lang)
        ruler = add_ruler(nlp, terms, options) if terms else None
        annotated = read_annotations(partial, complete, options.encoding)
        documents = read_corpus(corpus, options.encoding)
        chosen = filter(is_chosen, documents) if selected else documents
        raw = sample_documents(chosen, MAX_CORPUS_CHARACTERS, options.seed)
        if all(is_blank(document.text) for document in (*raw, *annotated)):
            raise empty_corpus([*corpus, *partial, *complete])
        matching = adapt_ruler(ruler, [*raw, *annotated]) if ruler else []
        warn_of_distrusted(ruler.distrusted if ruler else {})

        hits, labels = Counter[tuple[str, str]](), ruler.labels if ruler else ()
        docs = _counting_hits(partial_docs(nlp, raw, annotated), labels, hits)
        taught = teach(docs, priors=priors, **options.select(*TEACH))
        record, checkpoint = TeacherRecord.from_docs(taught), Checkpoint(taught)
        deadline = time.monotonic() + 60 * options.minutes - record.seconds
        overrides = {"components.pu_ner.abbreviations": options.abbreviations}
        losses = fit(nlp, taught, overrides=overrides, deadline=deadline, checkpoint=checkpoint)
        texts = (doc.text for doc in taught)
        if ruler and (linker := add_linker(nlp, ruler, texts, record.annotated)):
            matching += _report_completeness(linker.complete_labels)

        branches = hits_by_branch(hits, ruler.hierarchy) if ruler else []
        nlp.meta["description"] = f"Finds {', '.join(record.priors)}. Trained with spacy-pu."
        nlp.meta["spacy_pu"] = {
            "version": __version__,
            "encoder": record.encoder,
            **options.select("risk", "seed"),
            "matching": matching,
            "distrusted": ruler.distrusted if ruler else record.distrusted,
            "branches": [row._asdict() for row in branches],
            **_self_check(find_pu_ner(nlp), taught, record),
        }
        if output is not None:
            curves = Curves(list(record.risks), record.steps or 0, losses)
            _save(nlp, Path(output), raw or annotated, curves, options)
        checkpoint.discard()  # only now, so that a failure to save loses no work
    return nlp


def _report_completeness(labels: Sequence[str]) -> list[str]:
    """Say for which labels the model adds only mentions with an id, and return those lines."""
    lines = [
        f"The terminology seems nearly complete for {label}, so the model adds only mentions that "
        "get an id. new-terms lists its other predictions, and a --threshold below 0.5 tags them."
        for label in labels
    ]
    for line in lines:
        say(line)
    return lines


def _counting_hits(
    docs: Iterable[Doc], labels: Sequence[str], hits: Counter[tuple[str, str]]
) -> Iterator[Doc]:
    """Pass the Docs on and count their hits by id and text. Then refuse a label that had none."""
    found: set[str] = set()
    for doc in docs:
        found.update(entity.label_ for entity in doc.ents)
        hits.update((entity.id_, entity.text) for entity in doc.ents if entity.id)
        yield doc
    check_label_hits(labels, found)


def _save(
    nlp: Language, output: Path, documents: list[Document], curves: Curves, options: Options
) -> None:
    """Write the pipeline, with a report and new terms from a sample of the documents."""
    size = numpy.clip(REPORT_WORDS_PER_MINUTE * options.minutes, MIN_REPORT_WORDS, MAX_REPORT_WORDS)
    docs = sample_passages(nlp, documents, int(size), options.seed)
    docs = list(track(nlp.pipe(docs), "Looking for new terms", len(docs)))
    new, meta = find_new_terms(docs), nlp.meta["spacy_pu"]
    inherit_decisions(nlp, output)
    with model_files.staged_model_folder(output, overwrite=options.overwrite) as draft:
        nlp.to_disk(draft)
        write_new_terms(draft / model_files.NEW_TERMS, new)
        write_training_report(draft / model_files.REPORT, meta, curves, docs, new)
        write_jsonl(draft / model_files.SAMPLE, ({"text": doc.text} for doc in docs))


def _self_check(tagger: PuNer, taught: Sequence[Doc], record: TeacherRecord) -> dict[str, Any]:
    """Report what the model, without its ruler, tags in a sample of the taught Docs."""
    order = numpy.random.default_rng(record.seed).permutation(len(taught))
    lengths = numpy.array([len(taught[at]) for at in order])
    sample = [taught[at] for at in order[lengths.cumsum() - lengths < _CHECK_WORDS]]
    words = sum(map(len, sample))
    predicted = tagger.pipe(Doc(tagger.vocab, [token.text for token in doc]) for doc in sample)
    listed, new, tagged = Counter[str](), Counter[str](), Counter[str]()
    for doc, prediction in zip(sample, track(predicted, "Checking", len(sample)), strict=True):
        hits = doc.spans[GIVEN_KEY]
        listed.update(hit.label_ for hit in hits)
        for entity in prediction.ents:
            new[entity.label_] += all(h.end <= entity.start or entity.end <= h.start for h in hits)
            tagged[entity.label_] += len(entity)
    labels = {}
    for label, prior in record.priors.items():
        labels[label] = record.labels[label] | {
            "listed_mentions": listed[label],
            "new_mentions": new[label],
            "tagged_share": tagged[label] / words,
        }
        warn_if_unbalanced(label, tagged[label], prior * words)
    return {"sample_words": words, "labels": labels}


def warn_if_unbalanced(label: str, tagged: int, expected: float) -> None:
    """Warn if the model tags far fewer or far more tokens of a label than its prior expects."""
    # A rare label's count in the sample is mostly chance.
    slack = 2 * expected**0.5
    finding = f"the model tags {tagged} tokens where its prior expects {expected:.0f}"
    if tagged < _COLLAPSED * (expected - slack):
        remedy = "Raise --minutes, add terms or text for it, or check its --prior."
        warn(f"{label} has collapsed: {finding}. {remedy}")
    elif tagged > _EXPLODED * (expected + slack):
        warn(f"{label} has exploded: {finding}. Remove ordinary words from its terms.")
