"""Token-level risks. Importing this package registers them all."""

import inspect
import re
from typing import Any

from spacy.util import registry

from spacy_pu.errors import InputError
from spacy_pu.risks import cmpu  # noqa: F401
from spacy_pu.risks.base import Risk, TokenBatch

__all__ = ["Risk", "TokenBatch"]


def built_in_risks() -> dict[str, str]:
    """The registered name for each short name, such as `cmpu`."""
    matches = (re.fullmatch(r"spacy_pu\.(\w+)_risk\.v1", name) for name in registry.misc.get_all())
    return {match[1].replace("_", "-"): match[0] for match in matches if match}


def risk_config(name: str) -> dict[str, Any]:
    """The config block of a built-in risk or of a user's own, with the risk's own defaults."""
    built_in = built_in_risks()
    if name not in built_in and not registry.has("misc", name):
        remedy = f"Use one of {', '.join(sorted(built_in))}, or a name in spaCy's misc registry."
        raise InputError(f"There is no risk called {name!r}.", remedy)
    registered = built_in.get(name, name)
    settings = inspect.signature(registry.misc.get(registered)).parameters.values()
    return {"@misc": registered} | {s.name: s.default for s in settings if s.default is not s.empty}
