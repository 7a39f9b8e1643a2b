"""Opening the saved state of a component: migrating it, and checking that it is whole.

Format 1 is that of spacy-pu 0.1.0. Format 2 (0.2.0) adds the ruler's matching decisions, its
distrusted and reviewed terms, and term_linker. Format 3 (0.3.0) adds the hierarchy, how the terms
were read, the linker's fitted score, rejected terms as patterns or digests, and the rankers'
weights as settings.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from spacy.util import load_config

from spacy_pu.errors import InputError, first_line

FORMAT_VERSION = 3


def upgraded(
    cfg: Mapping[str, Any], component: str, migrate: Callable[..., None] | None = None, *state: Any
) -> dict[str, Any]:
    """Return a component's saved settings in the current format. A later format is refused.

    For an earlier one, `migrate(cfg, *state)`, from `spacy_pu.migrations`, updates a copy of the
    settings and any further state in place.
    """
    if cfg["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"This {component} was saved in format {cfg['format_version']}, and this spacy-pu "
            f"reads formats up to {FORMAT_VERSION}.",
            "Upgrade spacy-pu.",
        )
    cfg = dict(cfg)
    if migrate and cfg["format_version"] < FORMAT_VERSION:
        migrate(cfg, *state)
    return cfg | {"format_version": FORMAT_VERSION}


def damaged_file(path: Path, detail: str) -> InputError:
    """The error for a component's file that cannot be used."""
    cause = f"This file of the pipeline is cut off or damaged ({detail})."
    return InputError(cause, "Copy the pipeline again, or train it again.", path)


@contextmanager
def reading_saved(path: Path) -> Iterator[None]:
    """Report a failure to parse a component's file as one error that names it."""
    try:
        yield
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # zipfile, NumPy, msgpack and safetensors share no base class
        raise damaged_file(path, first_line(error)) from error


def overridden_settings(
    folder: Path, settings: Mapping[str, Any], exclude: Iterable[str]
) -> dict[str, Any]:
    """Those of a component's settings that `spacy.load(config=...)` has changed.

    spaCy excludes the vocab where it loads a component as a part of its pipeline.
    """
    path = folder.parent / "config.cfg"
    if "vocab" not in exclude or not path.is_file():
        return {}
    saved = load_config(path, interpolate=True)["components"].get(folder.name, {})
    return {key: value for key, value in settings.items() if saved.get(key, value) != value}
