"""Creating, loading and running NER pipelines.

label uses this module too, so what needs torch is imported only where it is used.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import cast

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from spacy_pu.errors import InputError, first_line, warn
from spacy_pu.io.files import PathLike, Paths, visible_files
from spacy_pu.ner.document import Document, make_doc
from spacy_pu.ner.list_pipeline import ListPipeline
from spacy_pu.options import DEFAULTS, MATCHING, READING_TERMS, Options
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.mention_context import MentionContext
from spacy_pu.pipeline.term_linker import TermLinker
from spacy_pu.progress import say, task
from spacy_pu.terms.rules import check_case

MAX_TERMS_SHOWN = 20
WITHOUT_MODEL = ("distant_ruler", "term_linker")  # the factories that make up the list alone


def blank_pipeline(lang: str) -> Language:
    """Return an empty pipeline for a language code."""
    import spacy_pu.pipeline.factories  # noqa: F401 - a checkout has no entry points

    with loading_language(lang):
        return spacy.blank(lang)


@contextmanager
def loading_language(lang: str) -> Iterator[None]:
    """Report a language that spaCy lacks, or lacks the tokenizer of, as one InputError."""
    try:
        yield
    except ImportError as error:
        cause = f"spaCy cannot tokenise the language {lang!r} ({first_line(error)})."
        remedy = "Give a code like de; xx suits any language with spaces, and zh any without."
        raise InputError(cause, remedy) from None


def load_pipeline(model: PathLike | Language) -> Language:
    """Load a pipeline by its folder or name. A loaded one is returned as it is."""
    if isinstance(model, Language):
        return model
    with loading_pipeline(model):
        return spacy.load(str(model))


@contextmanager
def loading_pipeline(model: PathLike) -> Iterator[None]:
    """Report a failure to load the pipeline as one InputError."""
    import spacy_pu.pipeline.factories  # noqa: F401 - a checkout has no entry points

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
    from spacy_pu.models.loading import fingerprint_files

    if unchanged and nlp.path:
        return fingerprint_files(visible_files(Path(nlp.path)))
    return hashlib.sha256(nlp.to_bytes(exclude=["vocab", "meta"])).hexdigest()


def add_ruler(
    nlp: Language | ListPipeline, terms: Paths, options: Options = DEFAULTS
) -> DistantRuler:
    """Add a distant_ruler that holds the terms."""
    check_case(options.case)
    ruler = nlp.add_pipe("distant_ruler", config=options.select(*MATCHING))
    assert isinstance(ruler, DistantRuler)
    ruler.add_terms(terms, **options.select(*READING_TERMS, "encoding"))
    return ruler


def adapt_ruler(ruler: DistantRuler, documents: Iterable[Document]) -> list[str]:
    """Adapt the ruler to the documents, and report its decisions."""
    decisions = ruler.adapt(document.text for document in documents)
    for line in decisions:
        say(line)
    return decisions


def add_linker(
    nlp: Language | ListPipeline,
    ruler: DistantRuler,
    texts: Iterable[str] = (),
    open_labels: Sequence[str] = (),
) -> TermLinker | None:
    """Add a term_linker if the ruler's terms have ids, fit it on the texts, and return it."""
    if not any(term.id for term in ruler.matcher.terms):
        return None
    linker = nlp.add_pipe("term_linker")
    assert isinstance(linker, TermLinker)
    linker.add(ruler.matcher.terms)
    linker.fit(texts, open_labels=open_labels)
    return linker


def warn_of_distrusted(reasons: Mapping[str, Mapping[str, str]]) -> None:
    """Warn of each label's distrusted terms, with the reasons."""
    for label, forms in reasons.items():
        shown = [f"{form} ({reason})" for form, reason in forms.items()][:MAX_TERMS_SHOWN]
        more = ", ..." * (len(forms) > len(shown))
        warn(
            f"{len(forms)} term(s) of {label} are distrusted, and so are not matched: "
            f"{', '.join(shown)}{more}. Mark a term yes to confirm it, or pass --trust-hits."
        )


def tag_documents(nlp: Language, documents: Sequence[Document]) -> Iterator[Doc]:
    """Run the pipeline on the documents, with a progress bar."""
    with task("Tagging", sum(len(document.text) for document in documents)) as advance:
        docs = nlp.pipe(make_doc(nlp, document) for document in documents)
        for doc, document in zip(docs, documents, strict=True):
            advance(len(document.text))
            yield doc


@contextmanager
def context_added(nlp: Language, options: Options = DEFAULTS) -> Iterator[None]:
    """Run mention_context within the block as the options say, and then restore the pipeline."""
    own = {name: pipe for name, pipe in nlp.components if isinstance(pipe, MentionContext)}
    with ExitStack() as stack:
        if not options.context:
            stack.enter_context(nlp.select_pipes(disable=[n for n in own if n in nlp.pipe_names]))
            own = {}
        elif not own:
            own["mention_context"] = cast(MentionContext, nlp.add_pipe("mention_context"))
            stack.callback(nlp.remove_pipe, "mention_context")
        for pipe in own.values():
            stack.callback(pipe.from_bytes, pipe.to_bytes())
        add_context_rules(list(own.values()), options)
        yield


def add_context_rules(pipes: Sequence[MentionContext], options: Options) -> None:
    """Give the options' rules to the mention_context components that will run, if any."""
    if options.context_rules and not pipes:
        raise InputError("--no-context leaves no use for --context-rules.", "Drop one.")
    for pipe in pipes:
        pipe.add_rules(options.context_rules or (), encoding=options.encoding)
    if pipes and not any(pipes):
        warn(
            f"Context is off, since there are no rules for the language {pipes[0].lang!r}: "
            "negated mentions and those about a relative are not marked.",
            remedy="Give a table of cues with --context-rules, or pass --no-context.",
        )


@contextmanager
def threshold_set(nlp: Language, threshold: float | None) -> Iterator[None]:
    """Set pu_ner's threshold within the block, and restore it afterwards."""
    from spacy_pu.pipeline.pu_ner import PuNer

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
