"""Finding a risk or a ranker by its short name, such as `cmpu`, or by its registered name."""

import inspect
import re
from typing import Any, Literal

from spacy.util import registry

import spacy_pu.risks  # noqa: F401 - registers the risks
from spacy_pu.errors import InputError, first_line
from spacy_pu.rankers import Ranker  # which registers the rankers

Kind = Literal["risk", "ranker"]


def built_in(kind: Kind) -> dict[str, str]:
    """The registered name of the latest version, for each short name."""
    pattern = re.compile(rf"spacy_pu\.(\w+)_{kind}\.v\d")
    found = map(pattern.fullmatch, registry.misc.get_all())
    return dict(sorted((match[1].replace("_", "-"), match[0]) for match in found if match))


def method_config(kind: Kind, name: str) -> dict[str, Any]:
    """A config block with every setting spelled out, so that a saved pipeline keeps them."""
    registered = built_in(kind).get(name, name)
    if not registry.has("misc", registered):
        remedy = f"Use one of {', '.join(built_in(kind))}, or a name in spaCy's misc registry."
        raise InputError(f"There is no {kind} called {name!r}.", remedy)
    settings = inspect.signature(registry.misc.get(registered)).parameters.values()
    return {"@misc": registered} | {s.name: s.default for s in settings if s.default is not s.empty}


def make_method(kind: Kind, name: str, **settings: Any) -> Any:
    """Build a risk or a ranker from its short or registered name."""
    return registry.misc.get(method_config(kind, name)["@misc"])(**settings)


def make_ranker(name: str, **settings: Any) -> Ranker:
    """Build a ranker, and refuse a registered name that stands for something else."""
    remedy = "Register a class with the methods fit and score, and a default for each setting."
    try:
        ranker = make_method("ranker", name, **settings)
    except TypeError as error:
        raise InputError(f"{name!r} cannot be built ({first_line(error)}).", remedy) from error
    if not isinstance(ranker, Ranker):
        raise InputError(f"{name!r} is not a ranker.", remedy)
    return ranker
