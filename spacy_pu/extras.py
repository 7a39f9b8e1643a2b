"""Optional dependencies."""

from importlib.util import find_spec

from spacy_pu.errors import InputError


def require_extra(extra: str) -> None:
    """Refuse to go on without an extra, whose one package has the extra's name."""
    if not find_spec(extra):
        raise InputError(f"The {extra} extra is not installed.", f"Run: pip install {extra}")
