"""The version stamp on state that users keep."""

from collections.abc import Mapping
from typing import Any

from spacy_pu.errors import InputError

FORMAT_VERSION = 1


def check_format_version(cfg: Mapping[str, Any], component: str) -> None:
    if cfg["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"This {component} was saved in format {cfg['format_version']}, and this spacy-pu "
            f"reads formats up to {FORMAT_VERSION}.",
            "Upgrade spacy-pu.",
        )
