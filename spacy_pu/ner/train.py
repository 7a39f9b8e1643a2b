"""The train command: label, teach and train in one step, within a time budget."""

from collections.abc import Mapping
from pathlib import Path

import numpy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.about import __version__
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.models.devices import use_device
from spacy_pu.ner import model_files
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
from spacy_pu.ner.teach import TeacherRun, check_settings, encoder_for, teach_tokens
from spacy_pu.ner.training.checkpoint import Checkpoint
from spacy_pu.ner.training.loop import pu_ner_settings, read_config, run_training
from spacy_pu.ner.training.sampling import partial_docs, sample_documents, sample_passages
from spacy_pu.ner.training.self_check import self_check
from spacy_pu.options import TRAIN, Options, takes_options
from spacy_pu.pipeline.pu_ner import find_pu_ner
from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.progress import track
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.read import term_files
from spacy_pu.text import is_blank

MAX_CORPUS_CHARACTERS = 30_000_000
REPORT_WORDS_PER_MINUTE = 1_500
MIN_REPORT_WORDS, MAX_REPORT_WORDS = 2_000, 200_000
WARMUP_SHARE = 0.08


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
    """Return the trained pipeline, and save it with its report in the folder `output`, if given.

    The corpus is read as raw text. Labels come from `terms` and the annotations alone.
    `nlp.meta["spacy_pu"]` holds the priors and the check on held-out terms.
    """
    corpus, terms, priors = as_paths(corpus), as_paths(terms), dict(priors or {})
    partial, complete = as_paths(annotations), as_paths(complete_annotations)
    _check_sources(corpus, terms, [*partial, *complete])
    check_settings(options.risk, priors, options.minutes)
    if output is not None:
        inputs = [*corpus, *partial, *complete, *term_files(terms), *as_paths(options.block)]
        inputs += as_paths(options.encoder)
        model_files.check_model_folder(Path(output), overwrite=options.overwrite, inputs=inputs)
    use_device(options.gpu_id)

    nlp, encoder = (
        blank_pipeline(options.lang),
        encoder_for(options.lang, options.encoder, options.minutes),
    )
    ruler = add_ruler(nlp, terms, options) if terms else None
    annotated = read_annotations(partial, complete, options.encoding)
    documents = (
        one for one in read_corpus(corpus, options.encoding) if not selected or is_chosen(one)
    )
    raw = sample_documents(documents, MAX_CORPUS_CHARACTERS, options.seed)
    if all(is_blank(document.text) for document in (*raw, *annotated)):
        raise empty_corpus([*corpus, *partial, *complete])
    matching = adapt_ruler(ruler, [*raw, *annotated]) if ruler else []
    tokens = collect_tokens(partial_docs(nlp, raw, annotated), ruler.labels if ruler else ())
    words = None if options.trust_hits else OrdinaryWords(options.lang)
    run = teach_tokens(tokens, encoder, options.risk, priors, words, options.minutes, options.seed)
    del tokens
    if ruler:
        ruler.distrust(run.teaching.distrusted)
    distrusted = ruler.distrusted if ruler else run.teaching.distrusted
    warn_of_distrusted(distrusted)
    checkpoint, losses = _train_student(nlp, run, encoder, options.abbreviations, options.seed)
    if ruler:
        add_linker(nlp, ruler)

    nlp.meta["description"] = f"Finds {', '.join(run.teaching.priors)}. Trained with spacy-pu."
    settings = {
        "version": __version__,
        "encoder": encoder,
        "risk": options.risk,
        "seed": options.seed,
    }
    settings |= {"matching": matching, "distrusted": distrusted}
    size = numpy.clip(REPORT_WORDS_PER_MINUTE * options.minutes, MIN_REPORT_WORDS, MAX_REPORT_WORDS)
    sample = (
        [] if output is None else sample_passages(nlp, raw or annotated, int(size), options.seed)
    )
    nlp.meta["spacy_pu"] = settings | self_check(
        find_pu_ner(nlp),
        run.teaching.tokens,
        run.teaching.held_out,
        run.teaching.priors,
        options.seed,
    )
    sample = list(track(nlp.pipe(sample), "Looking for new terms", len(sample)))
    if output is not None:
        with model_files.staged_model_folder(Path(output), overwrite=options.overwrite) as draft:
            nlp.to_disk(draft)
            _write_reports(nlp, draft, sample, Curves(run.teaching.risks, run.plan.steps, losses))
    checkpoint.discard()  # only now, so that a failure to save loses no work
    return nlp


def _check_sources(corpus: list[Path], terms: list[Path], annotations: list[Path]) -> None:
    if not terms and not annotations:
        raise InputError("There is nothing to learn from.", "Give --terms or --annotations.")
    if not corpus and not annotations:
        raise InputError("There is no text to learn from.", "Give a corpus.")


def _train_student(
    nlp: Language, run: TeacherRun, encoder: str, abbreviations: bool, seed: int
) -> tuple[Checkpoint, list[float]]:
    """Add pu_ner from student.cfg, sized by the plan, and train it on the teacher's Docs."""
    teaching, plan = run.teaching, run.plan
    overrides = {
        "system.seed": seed,
        "components.pu_ner.model.tok2vec.name": encoder,
        "components.pu_ner.abbreviations": abbreviations,
        "training.max_steps": plan.steps,
        "training.optimizer.learn_rate.warmup_steps": round(WARMUP_SHARE * plan.steps),
        "training.batcher.size": plan.batch_words,
    }
    config = read_config("student", overrides)
    nlp.add_pipe("pu_ner", config=pu_ner_settings(config))
    tokens = teaching.tokens
    settings = repr([__version__, config, run.encoder_hash, teaching.priors, tokens.words])
    arrays = (teaching.targets, teaching.begins, tokens.offsets)
    checkpoint = Checkpoint([settings, *(array.tobytes() for array in arrays)])
    docs = teaching.docs(nlp.vocab)
    return checkpoint, run_training(
        nlp, docs, config, deadline=plan.deadline, checkpoint=checkpoint
    )


def _write_reports(nlp: Language, folder: Path, docs: list[Doc], curves: Curves) -> None:
    new = find_new_terms(docs)
    write_new_terms(folder / model_files.NEW_TERMS, new)
    write_training_report(folder / model_files.REPORT, nlp.meta["spacy_pu"], curves, docs, new)
    write_jsonl(folder / model_files.SAMPLE, ({"text": doc.text} for doc in docs))
