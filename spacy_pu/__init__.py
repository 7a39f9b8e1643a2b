"""spaCy pipelines from positive examples and nothing else.

The names load on first use, so that `spacy-pu --help` does not wait for spaCy and torch.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spacy_pu.about import __version__
from spacy_pu.errors import InputError, InputWarning

if TYPE_CHECKING:
    from spacy_pu.jobs.audit import audit
    from spacy_pu.jobs.convert_terms import convert_terms
    from spacy_pu.jobs.evaluate import evaluate
    from spacy_pu.jobs.expand import expand
    from spacy_pu.jobs.export import export
    from spacy_pu.jobs.label import label
    from spacy_pu.jobs.new_terms import new_terms
    from spacy_pu.jobs.package import package
    from spacy_pu.jobs.tag import tag
    from spacy_pu.jobs.train import train
    from spacy_pu.progress import show_progress

__all__ = [
    "InputError",
    "InputWarning",
    "__version__",
    "audit",
    "convert_terms",
    "evaluate",
    "expand",
    "export",
    "label",
    "new_terms",
    "package",
    "show_progress",
    "tag",
    "train",
]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    module = "progress" if name == "show_progress" else f"jobs.{name}"
    return getattr(import_module(f"{__name__}.{module}"), name)
