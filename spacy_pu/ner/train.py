"""Training an NER pipeline from raw text and a term list or partial annotations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from spacy.language import Language

from spacy_pu.about import __version__
from spacy_pu.defaults import MULTILINGUAL_NER_ENCODER, NER_ENCODER, TRAINING_MINUTES
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.text import takes_encoding
from spacy_pu.methods import method_config
from spacy_pu.models.devices import use_device
from spacy_pu.models.priors import check_priors
from spacy_pu.models.tokens import Tokens
from spacy_pu.ner import model_files
from spacy_pu.ner.document import Document
from spacy_pu.ner.formats.annotations import read_annotations
from spacy_pu.ner.formats.corpus import empty_corpus, is_chosen, read_corpus
from spacy_pu.ner.new_terms import find_new_terms, write_new_terms
from spacy_pu.ner.pipelines import add_ruler, blank_pipeline
from spacy_pu.ner.reports import write_training_report
from spacy_pu.ner.training.recipe import Curves, trained
from spacy_pu.ner.training.sampling import partial_docs, sample_documents, sample_passages
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.pipeline.targets import check_label_hits, collect_tokens
from spacy_pu.progress import track
from spacy_pu.terms.matcher import Case, TermMatcher
from spacy_pu.terms.read import term_files
from spacy_pu.text import is_blank

_MOST_CORPUS_CHARACTERS = 30_000_000
_REPORT_WORDS_PER_MINUTE = 2_500
_FEWEST_REPORT_WORDS, _MOST_REPORT_WORDS = 2_000, 200_000


@takes_encoding
def train(
    corpus: Paths = (),
    terms: Paths | None = None,
    output: PathLike | None = None,
    *,
    annotations: Paths = (),
    complete_annotations: Paths = (),
    block: PathLike | None = None,
    selected: bool = False,
    lang: str = "en",
    encoder: str | None = None,
    risk: str = "cmpu",
    priors: Mapping[str, float] | None = None,
    case: Case = "smart",
    plurals: bool = False,
    minutes: float = TRAINING_MINUTES,
    seed: int = 0,
    gpu_id: int = -1,
    encoding: str | None = None,
    overwrite: bool = False,
) -> Language:
    """Return the trained pipeline, and save it with its report in the folder `output`, if given.

    The corpus is read as raw text. Labels come from `terms` and the annotations alone.
    `nlp.meta["spacy_pu"]` holds the priors and the check on held-out terms.
    """
    corpus, terms, priors = as_paths(corpus), as_paths(terms), dict(priors or {})
    partial, complete = as_paths(annotations), as_paths(complete_annotations)
    _check_settings(corpus, terms, [*partial, *complete], minutes)
    check_priors(priors)
    risk_block = method_config("risk", risk)
    if output is not None:
        inputs = [*corpus, *partial, *complete, *term_files(terms), *as_paths(block)]
        inputs += as_paths(encoder)
        model_files.check_model_folder(Path(output), overwrite=overwrite, inputs=inputs)
    use_device(gpu_id)

    nlp = blank_pipeline(lang)
    ruler = add_ruler(nlp, terms, block=block, case=case, plurals=plurals) if terms else None
    labels, suggested = (ruler.labels, ruler.suggestions()) if ruler else ((), TermMatcher())
    annotated = read_annotations(partial, complete)
    documents = (
        document for document in read_corpus(corpus) if not selected or is_chosen(document)
    )
    raw = sample_documents(documents, _MOST_CORPUS_CHARACTERS, seed)
    if all(is_blank(document.text) for document in (*raw, *annotated)):
        raise empty_corpus([*corpus, *partial, *complete])
    tokens = _tokens(nlp, raw, annotated, labels)
    check_priors(priors, tokens.labels)

    encoder = str(encoder or (NER_ENCODER if nlp.lang == "en" else MULTILINGUAL_NER_ENCODER))
    tagger = _add_tagger(nlp, encoder, risk_block)
    with trained(tagger, tokens, suggested, priors, minutes=minutes, seed=seed) as (check, curves):
        nlp.meta["description"] = f"Finds {', '.join(tokens.labels)}. Trained with spacy-pu."
        nlp.meta["spacy_pu"] = {
            "version": __version__,
            "encoder": encoder,
            "risk": risk,
            "seed": seed,
        }
        nlp.meta["spacy_pu"] |= check
        if output is not None:
            with model_files.staged_model_folder(Path(output), overwrite=overwrite) as draft:
                _save(nlp, draft, raw or annotated, curves, minutes, seed)
    return nlp


def _check_settings(
    corpus: list[Path], terms: list[Path], annotations: list[Path], minutes: float
) -> None:
    if not terms and not annotations:
        raise InputError("There is nothing to learn from.", "Give --terms or --annotations.")
    if not corpus and not annotations:
        raise InputError("There is no text to learn from.", "Give a corpus.")
    if not 0 < minutes < float("inf"):
        raise InputError(f"The time budget is {minutes} minutes.", "Give a number above 0.")


def _tokens(
    nlp: Language, raw: list[Document], annotated: list[Document], term_labels: tuple[str, ...]
) -> Tokens:
    found = {mention.label for document in annotated for mention in document.mentions}
    tokens = collect_tokens(partial_docs(nlp, raw, annotated), sorted({*term_labels, *found}))
    check_label_hits(tokens)
    return tokens


def _add_tagger(nlp: Language, encoder: str, risk: dict[str, Any]) -> PuNer:
    tok2vec = {"@architectures": "spacy_pu.TransformerEncoder.v1", "name": encoder}
    model = {"@architectures": "spacy_pu.TokenClassifier.v1", "tok2vec": tok2vec}
    config = {"model": model, "risk": risk, "existing_ents": "extend"}
    tagger = nlp.add_pipe("pu_ner", config=config)
    assert isinstance(tagger, PuNer)
    return tagger


def _save(
    nlp: Language,
    folder: Path,
    documents: list[Document],
    curves: Curves,
    minutes: float,
    seed: int,
) -> None:
    nlp.to_disk(folder)
    words = min(max(_REPORT_WORDS_PER_MINUTE * minutes, _FEWEST_REPORT_WORDS), _MOST_REPORT_WORDS)
    sample = sample_passages(nlp, documents, int(words), seed)
    docs = list(track(nlp.pipe(sample), "Looking for new terms", len(sample)))
    new = find_new_terms(docs)
    write_new_terms(folder / model_files.NEW_TERMS, new)
    write_training_report(folder / model_files.REPORT, nlp.meta["spacy_pu"], curves, docs, new)
    write_jsonl(folder / model_files.SAMPLE, ({"text": doc.text} for doc in docs))
