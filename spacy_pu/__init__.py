"""spaCy pipelines from positive examples and nothing else.

The names load on first use, so that `spacy-pu --help` does not wait for spaCy and torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spacy_pu.about import __version__
from spacy_pu.errors import InputError, InputWarning

if TYPE_CHECKING:
    from spacy_pu.ner.audit import audit
    from spacy_pu.ner.evaluate import evaluate
    from spacy_pu.ner.export.export import export
    from spacy_pu.ner.new_terms import new_terms
    from spacy_pu.ner.package import package
    from spacy_pu.ner.review.model_review import ModelReview, retrain
    from spacy_pu.ner.tag import label, tag
    from spacy_pu.ner.teach import teach
    from spacy_pu.ner.train import train
    from spacy_pu.ner.training.loop import fit, pipe_config
    from spacy_pu.progress import show_progress
    from spacy_pu.screening.expand import expand
    from spacy_pu.screening.project.review import Review
    from spacy_pu.screening.simulate import simulate
    from spacy_pu.terms.convert import convert_terms

__all__ = [
    "InputError",
    "InputWarning",
    "ModelReview",
    "Review",
    "__version__",
    "audit",
    "convert_terms",
    "evaluate",
    "expand",
    "export",
    "fit",
    "label",
    "new_terms",
    "package",
    "pipe_config",
    "retrain",
    "show_progress",
    "simulate",
    "tag",
    "teach",
    "train",
]


_MODULES = {
    "ModelReview": "ner.review.model_review",
    "Review": "screening.project.review",
    "audit": "ner.audit",
    "convert_terms": "terms.convert",
    "evaluate": "ner.evaluate",
    "expand": "screening.expand",
    "export": "ner.export.export",
    "fit": "ner.training.loop",
    "label": "ner.tag",
    "new_terms": "ner.new_terms",
    "package": "ner.package",
    "pipe_config": "ner.training.loop",
    "retrain": "ner.review.model_review",
    "show_progress": "progress",
    "simulate": "screening.simulate",
    "tag": "ner.tag",
    "teach": "ner.teach",
    "train": "ner.train",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
