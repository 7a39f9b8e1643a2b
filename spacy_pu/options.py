"""The options that several commands share, each with its one default.

A function and its command both declare them with one of the tuples below, so they cannot differ.
"""

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, Literal, TypeVar

from spacy_pu.defaults import TRAINING_MINUTES
from spacy_pu.io.files import PathLike, Paths

Case = Literal["auto", "smart", "exact", "fold"]
Synonyms = Literal["exact", "safe", "all"]
Result = TypeVar("Result")


@dataclass(frozen=True, kw_only=True)
class Options:
    """The shared options of one call. `spacy-pu COMMAND --help` says what each means."""

    # Reading and writing
    encoding: str | None = None
    overwrite: bool = False
    lang: str = "en"
    # Reading terms
    block: PathLike | None = None
    branches: Sequence[str] | None = None
    skip_branches: Sequence[str] | None = None
    synonyms: Synonyms = "safe"
    term_column: str | None = None
    id_column: str | None = None
    synonym_columns: Sequence[str] | None = None
    label_column: str | None = None
    parent_column: str | None = None
    # Matching terms
    case: Case = "auto"
    plurals: bool | None = None
    variants: bool = True
    abbreviations: bool = True
    trust_hits: bool = False
    # Marking mentions
    context: bool = True
    context_rules: Paths | None = None
    # Teaching
    encoder: str | None = None
    risk: str = "cmpu"
    minutes: float = TRAINING_MINUTES
    # Running
    seed: int = 0
    gpu_id: int = -1
    n_process: int = 1
    ray_address: str | None = None
    strict: bool = False

    def select(self, *names: str) -> dict[str, Any]:
        """Return these options as keyword arguments."""
        return {name: getattr(self, name) for name in names}


DEFAULTS = Options()

FILES = ("encoding", "overwrite")
COLUMNS = ("term_column", "id_column", "synonym_columns", "label_column", "parent_column")
MATCHING = ("case", "plurals", "variants", "abbreviations", "trust_hits")
SELECTION = ("branches", "skip_branches", "synonyms")
READING_TERMS = ("block", *SELECTION, *COLUMNS)
TERMS = (*READING_TERMS, *MATCHING, "lang")
CONTEXT = ("context", "context_rules")
SHARDING = ("n_process", "ray_address", "strict")

AUDIT = (*(name for name in TERMS if name != "abbreviations"), *FILES)
LABEL = (*TERMS, *CONTEXT, *SHARDING, *FILES)
COUNT = (*COLUMNS, "lang", *FILES)
UPDATE_TERMS = (*READING_TERMS, *FILES)
TEACH = ("lang", "trust_hits", "encoder", "risk", "minutes", "seed", "gpu_id", *FILES)
TRAIN = (*TERMS, *TEACH)
TAG = (*CONTEXT, "gpu_id", *SHARDING, *FILES)
EXPAND = ("seed", "gpu_id", *SHARDING, *FILES)


def takes_options(*names: str) -> Callable[[Callable[..., Result]], Callable[..., Result]]:
    """Give a function these keyword arguments, which it receives as its last one, `options`."""

    def decorate(function: Callable[..., Result]) -> Callable[..., Result]:
        @wraps(function)
        def call(*arguments: Any, **keywords: Any) -> Result:
            given = {name: keywords.pop(name) for name in names if name in keywords}
            return function(*arguments, **keywords, options=Options(**given))

        return declare_options(call, {name: Options.__annotations__[name] for name in names})

    return decorate


def declare_options(
    function: Callable[..., Result], annotations: Mapping[str, Any]
) -> Callable[..., Result]:
    """Replace the last parameter of a signature by these options, for help() and Typer."""
    signature, keyword = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
    parameters = [*signature.parameters.values()][:-1]
    parameters += [
        inspect.Parameter(name, keyword, default=getattr(DEFAULTS, name), annotation=annotation)
        for name, annotation in annotations.items()
    ]
    function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
    function.__annotations__ = {one.name: one.annotation for one in parameters}
    function.__annotations__["return"] = signature.return_annotation
    return function
