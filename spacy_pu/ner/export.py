"""Faster copies of a trained pipeline: on ONNX Runtime, or distilled into a CNN."""

from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, Literal

import numpy
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.util import load_model_from_config

from spacy_pu.errors import InputError, first_line, warn
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import locked
from spacy_pu.models.acceleration import onnx_graph
from spacy_pu.models.backends import TorchBackend
from spacy_pu.models.onnx_encoder import set_graph
from spacy_pu.models.piece_embed import set_table
from spacy_pu.models.transformer import LAYER_NAME, word_encoder
from spacy_pu.ner import model_files
from spacy_pu.ner.formats.corpus import empty_corpus, read_corpus
from spacy_pu.ner.pipelines import load_pipeline
from spacy_pu.ner.training.loop import pu_ner_settings, read_config, run_training
from spacy_pu.ner.training.sampling import sample_passages
from spacy_pu.options import FILES, Options, takes_options
from spacy_pu.pipeline.docs import untagged_copy
from spacy_pu.pipeline.pu_ner import find_pu_ner
from spacy_pu.progress import say, track

_WORDS = {"onnx": 10_000, "cnn": 1_000_000}
_FEW_WORDS_TO_DISTIL = 100_000
MIN_AGREEMENT = 0.97
_ONNX_MODEL = {
    "@architectures": "spacy_pu.TokenClassifier.v1",
    "tok2vec": {"@architectures": "spacy_pu.OnnxEncoder.v1"},
}
_PIECE_EMBED = {"@architectures": "spacy_pu.PieceEmbed.v1"}
CNN_CONFIG = "distilled"
WORDS_PER_STEP = 100  # of the corpus, which at the config's batch size is read ten times
MIN_STEPS, MAX_STEPS = 100, 6000
HELD_OUT_EVERY = 20  # one passage in this many is kept from training, to measure agreement on


@takes_options("seed", *FILES)
def export(
    model: PathLike | Language,
    output: PathLike,
    *,
    format: Literal["onnx", "cnn"] = "onnx",
    corpus: Paths = (),
    options: Options,
) -> Language:
    """Write a faster copy of a pipeline, and return it.

    Its `meta["spacy_pu"]["export"]` says how far it agrees with the original. Without a corpus,
    the sample of the training text in the pipeline's folder is used.
    """
    if format not in _WORDS:
        raise InputError(f"There is no format {format!r}.", "Use onnx or cnn.")
    paths, output = as_paths(corpus), Path(output)
    inputs = [*paths, *([] if isinstance(model, Language) else [Path(model)])]
    with locked(output):
        model_files.check_model_folder(output, overwrite=options.overwrite, inputs=inputs)
        copy = _convert(load_pipeline(model), format, paths, options)
        with model_files.staged_model_folder(output, overwrite=options.overwrite) as draft:
            copy.to_disk(draft)
    return copy


def _convert(nlp: Language, format: str, paths: list[Path], options: Options) -> Language:
    tagger = find_pu_ner(nlp)
    if format == "onnx" and tagger.model.get_ref("tok2vec").name != LAYER_NAME:
        cause = "Only a pu_ner with a spacy_pu.TransformerEncoder can be exported to ONNX."
        raise InputError(cause, "Give one that spacy-pu train wrote, or use --format cnn.")
    if not paths and not (nlp.path and (nlp.path / model_files.SAMPLE).is_file()):
        raise InputError("This pipeline has no sample of its text.", "Give raw text with --corpus.")
    paths = paths or [Path(nlp.path or "", model_files.SAMPLE)]
    docs = sample_passages(nlp, read_corpus(paths, options.encoding), _WORDS[format], options.seed)
    if not docs:
        raise empty_corpus(paths)
    words = sum(map(len, docs))
    if format == "cnn" and words < _FEW_WORDS_TO_DISTIL:
        warn(f"A CNN learns little from {words:,} words. Give more raw text with --corpus.")
    tagged = list(track(nlp.pipe(docs), "Tagging with the original", len(docs)))
    copy, tried = _to_onnx(nlp, tagged) if format == "onnx" else _to_cnn(nlp, tagged, options.seed)
    kept = list(tried)[-1]
    if format == "onnx" and tried[kept] < MIN_AGREEMENT:
        warn("Even in float32 the copy differs from the original. Evaluate it before use.")
    copy.meta.setdefault("spacy_pu", {}).pop("check", None)  # it measured the original
    copy.meta["spacy_pu"]["export"] = {"kept": kept, "agreement": tried, "words": words}
    return copy


def _to_onnx(nlp: Language, tagged: Sequence[Doc]) -> tuple[Language, dict[str, float]]:
    """Return a copy in int8, or else in float32, and the agreement of each that was tried."""
    tagger = find_pu_ner(nlp)
    encoder = word_encoder(tagger.model.get_ref("tok2vec"))
    tried = {}
    for precision in ("int8", "float32"):
        say(f"Converting to {precision}...")
        try:
            graph = onnx_graph(TorchBackend(encoder.module), int8=precision == "int8")
        except Exception as error:  # the tracer and protobuf raise all kinds
            cause = f"This encoder cannot be converted to ONNX ({first_line(error)})."
            raise InputError(cause, "Use --format cnn, or the pipeline as it is.") from error
        copy = _with_new_pu_ner(nlp, {"model": _ONNX_MODEL})
        new = find_pu_ner(copy)
        set_graph(new.model.get_ref("tok2vec"), graph, encoder)
        new.start_from({label: tagger.priors[label] for label in tagger.labels})
        new.model.get_ref("output").from_bytes(tagger.model.get_ref("output").to_bytes())
        new.cfg.update(tagger.cfg)
        say(f"Comparing {precision} with the original...")
        tried[precision] = _agreement(copy, tagged)
        if tried[precision] >= MIN_AGREEMENT:
            break
    return copy, tried


def _to_cnn(nlp: Language, tagged: Sequence[Doc], seed: int) -> tuple[Language, dict[str, float]]:
    """Distil the pipeline into a CNN, and return that with its agreement with the original."""
    docs = [doc for at, doc in enumerate(tagged) if at % HELD_OUT_EVERY != 1]
    steps = int(numpy.clip(sum(map(len, docs)) // WORDS_PER_STEP, MIN_STEPS, MAX_STEPS))
    config = read_config(CNN_CONFIG, {"system.seed": seed, "training.max_steps": steps})
    original = find_pu_ner(nlp)
    kept = {"existing_ents": original.existing_ents, "abbreviations": original.cfg["abbreviations"]}
    settings, tok2vec = pu_ner_settings(config) | kept, original.model.get_ref("tok2vec")
    if has_pieces := tok2vec.name == LAYER_NAME:
        cnn = settings["model"]["tok2vec"]
        cnn["embed"] = _PIECE_EMBED | {"embed": cnn["embed"], "width": cnn["embed"]["width"]}
    copy = _with_new_pu_ner(nlp, settings)
    if has_pieces:
        set_table(find_pu_ner(copy).model, word_encoder(tok2vec))
    for label in original.labels:
        find_pu_ner(copy).add_label(label)
    run_training(copy, docs, config)
    return copy, {"cnn": _agreement(copy, tagged[1::HELD_OUT_EVERY] or tagged)}


def _with_new_pu_ner(nlp: Language, settings: dict[str, Any]) -> Language:
    """A copy of the pipeline whose pu_ner has these settings, the same priors, and no weights.

    A transformer that only the old pu_ner listened to is left out.
    """
    tagger, config = find_pu_ner(nlp), nlp.config.interpolate()
    config["components"][tagger.name] |= settings | {"priors": tagger.priors}
    for name, pipe in nlp.components:
        if getattr(pipe, "listening_components", None) == [tagger.name]:
            config["nlp"]["pipeline"].remove(name)
            del config["components"][name]
    copy = load_model_from_config(config, meta=deepcopy(nlp.meta) | {"performance": {}})
    copy.tokenizer.from_bytes(nlp.tokenizer.to_bytes(exclude=["vocab"]), exclude=["vocab"])  # type: ignore[union-attr]
    for name, pipe in copy.components:
        if name != tagger.name and hasattr(pipe, "from_bytes"):
            pipe.from_bytes(nlp.get_pipe(name).to_bytes())  # type: ignore[attr-defined]
    find_pu_ner(copy).threshold = tagger.threshold
    return copy


def _agreement(copy: Language, tagged: Sequence[Doc]) -> float:
    """The F1 of the copy's entities against those in `tagged`; 1 if neither has any."""
    score = PRFScore()
    for new, old in zip(
        copy.pipe(untagged_copy(doc, copy.vocab) for doc in tagged), tagged, strict=True
    ):
        score.score_set(
            *({(e.start_char, e.end_char, e.label_) for e in d.ents} for d in (new, old))
        )
    return score.fscore if score.tp + score.fp + score.fn else 1.0
