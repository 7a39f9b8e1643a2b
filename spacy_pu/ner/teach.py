"""The teach command: from partial Docs to Docs that a supervised loss can learn from."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from spacy.tokens import Doc, DocBin
from thinc.api import get_torch_default_device

from spacy_pu.defaults import (
    LARGER_ENCODER_MINUTES,
    LARGER_MULTILINGUAL_NER_ENCODER,
    LARGER_NER_ENCODER,
    MULTILINGUAL_NER_ENCODER,
    NER_ENCODER,
)
from spacy_pu.errors import InputError
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import check_output_file, staged
from spacy_pu.methods import make_method
from spacy_pu.models.devices import use_device
from spacy_pu.models.frozen import frozen_features
from spacy_pu.models.loading import fingerprint
from spacy_pu.models.priors import check_priors
from spacy_pu.models.tokens import Tokens
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from spacy_pu.ner.pipelines import blank_pipeline, warn_of_distrusted
from spacy_pu.ner.training.plan import Plan, make_plan
from spacy_pu.ner.training.readers import read_partial_docs
from spacy_pu.ner.training.teacher import run_teacher
from spacy_pu.ner.training.teaching import Teaching
from spacy_pu.options import TEACH, Options, takes_options
from spacy_pu.pipeline.targets import check_label_hits, collect_tokens
from spacy_pu.progress import say
from spacy_pu.terms.ordinary_words import OrdinaryWords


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
    items = [partial] if isinstance(partial, str | os.PathLike) else list(partial)
    paths = as_paths(item for item in items if not isinstance(item, Doc))
    check_settings(options.risk, priors or {}, options.minutes)
    if output is not None:
        check_output_file(Path(output), [".spacy"], overwrite=options.overwrite, inputs=paths)
    use_device(options.gpu_id)
    nlp = blank_pipeline(options.lang)
    docs = (
        read_partial_docs(nlp, paths, options.encoding)
        if paths
        else (d for d in items if isinstance(d, Doc))
    )
    encoder, tokens = (
        encoder_for(options.lang, options.encoder, options.minutes),
        collect_tokens(docs),
    )
    words = None if options.trust_hits else OrdinaryWords(options.lang)
    run = teach_tokens(
        tokens, encoder, options.risk, priors or {}, words, options.minutes, options.seed
    )
    warn_of_distrusted(run.teaching.distrusted)
    taught = list(run.teaching.docs(nlp.vocab))
    if output is not None:
        with staged(Path(output)) as draft:
            DocBin(docs=taught, store_user_data=True).to_disk(draft)
    return taught


def check_settings(risk: str, priors: Mapping[str, float], minutes: float) -> None:
    if not 0 < minutes < float("inf"):
        raise InputError(f"The time budget is {minutes} minutes.", "Give a number above 0.")
    check_priors(priors)
    make_method("risk", risk)


def encoder_for(lang: str, given: str | None, minutes: float) -> str:
    """The given encoder, or the default: a larger one on a GPU or with a long time budget."""
    is_rich = minutes >= LARGER_ENCODER_MINUTES or get_torch_default_device().type != "cpu"
    if lang == "en":
        return str(given or (LARGER_NER_ENCODER if is_rich else NER_ENCODER))
    return str(given or (LARGER_MULTILINGUAL_NER_ENCODER if is_rich else MULTILINGUAL_NER_ENCODER))


class TeacherRun(NamedTuple):
    teaching: Teaching
    plan: Plan
    encoder_hash: str


def teach_tokens(
    tokens: Tokens,
    encoder_name: str,
    risk: str,
    priors: Mapping[str, float],
    words: OrdinaryWords | None,
    minutes: float,
    seed: int,
) -> TeacherRun:
    """Plan the run, encode as many of the tokens as the plan allows, and run the teacher."""
    check_label_hits(tokens)
    check_priors(priors, tokens.labels)
    encoder = word_encoder(build_transformer_encoder(encoder_name).initialize())
    plan = make_plan(encoder, tokens, minutes)
    if plan.teacher_words < len(tokens):
        say(f"Using a sample of {plan.teacher_words:,} of the {len(tokens):,} words.")
    tokens = tokens.sample(plan.teacher_words, seed)
    features = frozen_features(encoder, tokens)
    teaching = run_teacher(features, tokens, make_method("risk", risk), priors, words, seed)
    return TeacherRun(teaching, plan, fingerprint(encoder.tokenizer, encoder.module))
