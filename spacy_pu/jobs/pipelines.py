"""Opening the pipelines that the jobs run, and choosing their device."""

from collections.abc import Iterator
from contextlib import contextmanager

import spacy
from spacy.language import Language
from thinc.api import require_gpu, set_gpu_allocator

import spacy_pu.pipeline.factories  # noqa: F401 - a checkout has no entry points
from spacy_pu.errors import InputError, first_line
from spacy_pu.formats.text import PathLike
from spacy_pu.matching.matcher import Case, check_case
from spacy_pu.pipeline.distant_ruler import DistantRuler


def use_device(gpu_id: int) -> None:
    """Must come before any model is made, since Thinc fixes a model's device then."""
    if gpu_id < 0:
        return
    try:
        require_gpu(gpu_id)
        set_gpu_allocator("pytorch")
    except (ValueError, RuntimeError) as error:
        raise InputError(
            f"GPU {gpu_id} cannot be used ({first_line(error)}).",
            "Install a CUDA build of torch and CuPy (cupy-cuda12x), or leave out --gpu-id.",
        ) from error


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


def add_ruler(nlp: Language, terms: PathLike, *, case: Case, plurals: bool) -> DistantRuler:
    check_case(case)
    ruler = nlp.add_pipe("distant_ruler", config={"case": case, "plurals": plurals})
    assert isinstance(ruler, DistantRuler)
    ruler.add_terms(terms)
    return ruler
