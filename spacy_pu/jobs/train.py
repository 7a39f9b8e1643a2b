"""Training an NER pipeline from raw text and a term list or partial annotations."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language

from spacy_pu.about import __version__
from spacy_pu.defaults import NER_ENCODER, TRAINING_MINUTES
from spacy_pu.errors import InputError
from spacy_pu.formats.corpus import read_corpus, require_text
from spacy_pu.formats.output import check_output_folder, staged
from spacy_pu.formats.text import PathLike, Paths, as_paths
from spacy_pu.jobs.devices import use_device
from spacy_pu.jobs.pipelines import add_ruler
from spacy_pu.matching.matcher import Case
from spacy_pu.methods import method_config
from spacy_pu.pipeline.pu_ner import PuNer
from spacy_pu.pipeline.targets import check_label_hits, collect_tokens
from spacy_pu.priors.given import check_priors
from spacy_pu.tokens import Tokens
from spacy_pu.training.data import partial_docs
from spacy_pu.training.recipe import trained


def train(
    corpus: Paths = (),
    terms: PathLike | None = None,
    output: PathLike | None = None,
    *,
    annotations: Paths = (),
    encoder: str = NER_ENCODER,
    risk: str = "cmpu",
    priors: Mapping[str, float] | None = None,
    case: Case = "smart",
    plurals: bool = False,
    minutes: float = TRAINING_MINUTES,
    seed: int = 0,
    gpu_id: int = -1,
    overwrite: bool = False,
) -> Language:
    """Return the trained pipeline, and save it in the folder `output` if one is given.

    The corpus is read as raw text. Labels come from `terms` and `annotations` alone.
    `nlp.meta["spacy_pu"]` holds the priors and the check on held-out terms.
    """
    corpus, annotations, priors = as_paths(corpus), as_paths(annotations), dict(priors or {})
    if terms is None and not annotations:
        raise InputError("There is nothing to learn from.", "Give --terms or --annotations.")
    if not corpus and not annotations:
        raise InputError("There is no text to learn from.", "Give a corpus.")
    if not 0 < minutes < float("inf"):
        raise InputError(f"The time budget is {minutes} minutes.", "Give a number above 0.")
    check_priors(priors)
    risk_block = method_config("risk", risk)
    if output is not None:
        inputs = [*corpus, *annotations, *as_paths(terms or ())]
        check_output_folder(Path(output), overwrite=overwrite, marker="config.cfg", inputs=inputs)
    use_device(gpu_id)

    nlp = spacy.blank("en")
    labels = add_ruler(nlp, terms, case=case, plurals=plurals).labels if terms else ()
    tokens = _read_tokens(nlp, corpus, annotations, labels)
    check_priors(priors, tokens.labels)
    tagger = _add_tagger(nlp, encoder, risk_block)
    with trained(tagger, tokens, priors, minutes=minutes, seed=seed) as report:
        nlp.meta["description"] = f"Finds {', '.join(tokens.labels)}. Trained with spacy-pu."
        nlp.meta["spacy_pu"] = {"version": __version__, "encoder": str(encoder), "seed": seed}
        nlp.meta["spacy_pu"] |= report
        if output is not None:
            with staged(Path(output)) as draft:
                nlp.to_disk(draft)
    return nlp


def _read_tokens(
    nlp: Language, corpus: list[Path], annotations: list[Path], term_labels: tuple[str, ...]
) -> Tokens:
    raw, annotated = read_corpus(corpus), read_corpus(annotations, labelled=True)
    require_text([*raw, *annotated], [*corpus, *annotations])
    found = {mention.label for document in annotated for mention in document.mentions}
    tokens = collect_tokens(partial_docs(nlp, raw, annotated), sorted({*term_labels, *found}))
    check_label_hits(tokens)
    return tokens


def _add_tagger(nlp: Language, encoder: str, risk: dict[str, Any]) -> PuNer:
    tok2vec = {"@architectures": "spacy_pu.TransformerEncoder.v1", "name": str(encoder)}
    model = {"@architectures": "spacy_pu.TokenClassifier.v1", "tok2vec": tok2vec}
    config = {"model": model, "risk": risk, "existing_ents": "extend"}
    tagger = nlp.add_pipe("pu_ner", config=config)
    assert isinstance(tagger, PuNer)
    return tagger
