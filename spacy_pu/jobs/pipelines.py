"""Opening the pipelines that the jobs run."""

from collections.abc import Iterator
from contextlib import contextmanager

import spacy
from spacy.language import Language

import spacy_pu.pipeline.factories  # noqa: F401 - a checkout has no entry points
from spacy_pu.errors import InputError, first_line
from spacy_pu.formats.text import PathLike
from spacy_pu.matching.matcher import Case, check_case
from spacy_pu.pipeline.distant_ruler import DistantRuler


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
