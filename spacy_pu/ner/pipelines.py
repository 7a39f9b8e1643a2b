"""Creating, loading and running NER pipelines."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

import spacy_pu.pipeline.factories  # noqa: F401 - a checkout has no entry points
from spacy_pu.errors import InputError, first_line
from spacy_pu.io.files import PathLike, Paths, visible_files
from spacy_pu.models.loading import fingerprint_files
from spacy_pu.ner.document import Document, make_doc
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.progress import task
from spacy_pu.terms.matcher import Case, check_case


def blank_pipeline(lang: str) -> Language:
    with _known_language(lang):
        return spacy.blank(lang)


def language_class(lang: str) -> type[Language]:
    with _known_language(lang):
        return spacy.util.get_lang_class(lang)


@contextmanager
def _known_language(lang: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        cause = f"spaCy cannot tokenise the language {lang!r} ({first_line(error)})."
        remedy = "Give a code like de; xx suits any language with spaces, and zh any without."
        raise InputError(cause, remedy) from None


def load_pipeline(model: PathLike | Language) -> Language:
    if isinstance(model, Language):
        return model
    with loading_pipeline(model):
        return spacy.load(str(model))


@contextmanager
def loading_pipeline(model: PathLike) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = f"This is not a pipeline that spaCy can load ({first_line(error)})."
        remedy = "Give a folder that spacy-pu train wrote, or an installed pipeline's name."
        raise InputError(cause, remedy, str(model)) from error


def pipeline_digest(nlp: Language, *, unchanged: bool = False) -> str:
    """Hash a pipeline. If it is `unchanged` since loading, hashing its files saves memory."""
    if unchanged and nlp.path:
        return fingerprint_files(visible_files(Path(nlp.path)))
    return hashlib.sha256(nlp.to_bytes(exclude=["vocab", "meta"])).hexdigest()


def add_ruler(
    nlp: Language,
    terms: Paths,
    *,
    block: PathLike | None = None,
    case: Case = "smart",
    plurals: bool = False,
) -> DistantRuler:
    check_case(case)
    ruler = nlp.add_pipe("distant_ruler", config={"case": case, "plurals": plurals})
    assert isinstance(ruler, DistantRuler)
    ruler.add_terms(terms, block=block)
    return ruler


def tag_documents(nlp: Language, documents: Sequence[Document]) -> Iterator[Doc]:
    with task("Tagging", sum(len(document.text) for document in documents)) as advance:
        docs = nlp.pipe(make_doc(nlp, document) for document in documents)
        for doc, document in zip(docs, documents, strict=True):
            advance(len(document.text))
            yield doc


@contextmanager
def threshold_set(nlp: Language, threshold: float | None) -> Iterator[None]:
    """Set pu_ner's threshold within the block, and restore it afterwards."""
    if threshold is None:
        yield
        return
    taggers = [(pipe, pipe.threshold) for _, pipe in nlp.pipeline if isinstance(pipe, PuNer)]
    if not taggers:
        raise InputError("This pipeline has no pu_ner.", "Leave out the threshold.")
    try:
        for tagger, _ in taggers:
            tagger.threshold = threshold
        yield
    finally:
        for tagger, before in taggers:
            tagger.threshold = before
