"""Writing a faster copy of a trained pipeline."""

from pathlib import Path
from typing import Literal

from spacy.language import Language

from spacy_pu.errors import InputError, warn
from spacy_pu.extras import require_extra
from spacy_pu.io.files import PathLike, Paths, as_paths
from spacy_pu.io.output import locked
from spacy_pu.ner import model_files
from spacy_pu.ner.export.to_cnn import to_cnn
from spacy_pu.ner.export.to_onnx import MIN_AGREEMENT, check_has_own_transformer, to_onnx
from spacy_pu.ner.formats.corpus import empty_corpus, read_corpus
from spacy_pu.ner.pipelines import load_pipeline
from spacy_pu.ner.training.sampling import sample_passages
from spacy_pu.options import FILES, Options, takes_options
from spacy_pu.pipeline.pu_ner import find_pu_ner
from spacy_pu.progress import track

_WORDS = {"onnx": 10_000, "cnn": 1_000_000}
_FEW_WORDS_TO_DISTIL = 100_000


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
    find_pu_ner(nlp)
    if format == "onnx":
        require_extra("onnx")
        check_has_own_transformer(nlp)
    paths = paths or [_stored_sample(nlp)]
    docs = sample_passages(nlp, read_corpus(paths, options.encoding), _WORDS[format], options.seed)
    if not docs:
        raise empty_corpus(paths)
    words = sum(map(len, docs))
    if format == "cnn" and words < _FEW_WORDS_TO_DISTIL:
        warn(f"A CNN learns little from {words:,} words. Give more raw text with --corpus.")
    tagged = list(track(nlp.pipe(docs), "Tagging with the original", len(docs)))
    copy, tried = to_onnx(nlp, tagged) if format == "onnx" else to_cnn(nlp, tagged, options.seed)
    kept = list(tried)[-1]
    if format == "onnx" and tried[kept] < MIN_AGREEMENT:
        warn("Even in float32 the copy differs from the original. Evaluate it before use.")
    copy.meta.setdefault("spacy_pu", {}).pop("check", None)  # it measured the original
    copy.meta["spacy_pu"]["export"] = {"kept": kept, "agreement": tried, "words": words}
    return copy


def _stored_sample(nlp: Language) -> Path:
    if nlp.path is None or not (nlp.path / model_files.SAMPLE).is_file():
        raise InputError("This pipeline has no sample of its text.", "Give raw text with --corpus.")
    return nlp.path / model_files.SAMPLE
