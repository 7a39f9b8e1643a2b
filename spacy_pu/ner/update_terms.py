"""update-terms: moving a trained pipeline to a new release of its terminology."""

import shutil
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

from spacy.language import Language

from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import locked
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.ner import model_files
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_linker, load_pipeline
from spacy_pu.ner.review.ownership import copied_decisions, find_decisions
from spacy_pu.ner.review.saved_model import DECISIONS_KEY, SavedModel
from spacy_pu.ner.train import MAX_CORPUS_CHARACTERS
from spacy_pu.ner.training.sampling import sample_documents
from spacy_pu.options import UPDATE_TERMS, Options, takes_options
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.pipeline.term_linker import TermLinker
from spacy_pu.terms.changes import (
    Change,
    UnfitDecision,
    concept_changes,
    current_id,
    unfit_decisions,
)
from spacy_pu.terms.read import term_files
from spacy_pu.terms.releases import read_release


@dataclass
class TermUpdate:
    """The updated pipeline, what changed in its terminology, and the decisions to look at again.

    decisions: the new pipeline's own copy of the file of decisions, if the old one had a file.
    """

    nlp: Language
    changes: list[Change]
    unfit_decisions: list[UnfitDecision]
    decisions: Path | None = None

    @property
    def counts(self) -> Counter[str]:
        """The number of changes of each kind."""
        return Counter(change.kind for change in self.changes)


@takes_options(*UPDATE_TERMS)
def update_terms(
    model: PathLike,
    terms: Paths,
    output: PathLike,
    *,
    corpus: Paths = (),
    decisions: PathLike | None = None,
    options: Options,
) -> TermUpdate:
    """Write a copy of a pipeline that has a new release's terms, and the same weights.

    The branches, labels, blocked terms and review decisions are kept. With the `corpus` that it
    was trained on, the ruler's matching rules are decided again, as `train` decides them.
    """
    output, paths = Path(output), as_paths(corpus)
    inputs = [
        Path(model),
        *term_files(terms),
        *paths,
        *as_paths(options.block),
        *as_paths(decisions),
    ]
    with locked(output), ExitStack() as stack:
        model_files.check_model_folder(output, overwrite=options.overwrite, inputs=inputs)
        nlp = load_pipeline(model)
        folder, ruler = Path(nlp.path or model), _only_ruler(nlp, model)
        saved = SavedModel(folder, nlp) if "pu_ner" in nlp.pipe_factories.values() else None
        log = saved and find_decisions(saved, Path(decisions) if decisions else None)
        old, before, store = ruler.terminology, ruler.matcher, ruler.store
        new = read_release(old, terms, options, ruler.lang)
        withdrawn = set(new.origin.withdrawn)

        def current(concept: str) -> str:
            return current_id(concept, new, withdrawn)

        sample = folder / model_files.SAMPLE
        documents = read_corpus(paths or ([sample] if sample.is_file() else []), options.encoding)
        seed = nlp.meta.get("spacy_pu", {}).get("seed", 0)
        texts = [one.text for one in sample_documents(documents, MAX_CORPUS_CHARACTERS, seed)]
        ruler.replace_terms(new, current, texts, is_whole_corpus=bool(paths))
        _update_linkers(nlp, ruler, current, texts)
        confirmed = {term[:2] for term in new.terms if term.confirmed}
        decided = [*(t for t in old.terms if t[:2] in confirmed), *store.marked, *store.reviewed]
        unfit = list(unfit_decisions(decided, new, before, ruler.matcher))
        update = TermUpdate(nlp, concept_changes(old, new), unfit)
        nlp.meta.setdefault("spacy_pu", {}).pop(DECISIONS_KEY, None)
        if saved and log:
            update.decisions = stack.enter_context(copied_decisions(saved, log, output, current))
        with model_files.staged_model_folder(output, overwrite=options.overwrite) as draft:
            _save(update, ruler, folder, draft)
    return update


def _only_ruler(nlp: Language, model: PathLike) -> DistantRuler:
    rulers = [pipe for _, pipe in nlp.components if isinstance(pipe, DistantRuler)]
    if len(rulers) != 1:
        cause = f"This pipeline has {len(rulers)} distant_ruler components, and must have one."
        raise InputError(cause, "Give one that was trained with --terms.", str(model))
    return rulers[0]


def _update_linkers(
    nlp: Language, ruler: DistantRuler, current: Callable[[str], str], texts: list[str]
) -> None:
    linkers = [pipe for _, pipe in nlp.components if isinstance(pipe, TermLinker)]
    for linker in linkers:
        linker.replace_terms(ruler.matcher.terms, current)
    if not linkers:
        add_linker(nlp, ruler, texts)


def _save(update: TermUpdate, ruler: DistantRuler, source: Path, folder: Path) -> None:
    """Write the pipeline and the changes. What was measured on the old terms is left behind."""
    meta = update.nlp.meta
    own = meta["spacy_pu"]
    for name in ("check", "branches"):
        own.pop(name, None)
    meta["performance"], own["distrusted"] = {}, ruler.distrusted
    models = [name for name, pipe in update.nlp.components if isinstance(pipe, PuNer)]
    update.nlp.to_disk(folder, exclude=models)
    for name in models:  # a review knows the weights by their bytes
        shutil.copytree(source / name, folder / name)
    if (source / model_files.SAMPLE).is_file():
        shutil.copy(source / model_files.SAMPLE, folder)
    rows = [
        (f"decision: {one.decision}", one.id, one.term, one.problem)
        for one in update.unfit_decisions
    ]
    header = ["change", "id", "term", "detail"]
    write_table(folder / model_files.CHANGES, header, [*rows, *update.changes])
