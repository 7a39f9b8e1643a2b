"""The saved settings of pu_ner."""

from typing import Any


def migrate(cfg: dict[str, Any]) -> None:
    """Bring the settings of format 1 or 2 to the current one, in place."""
    if cfg["format_version"] < 2:
        # Its config lacks the setting, so spaCy has filled in the current default.
        cfg.update(abbreviations=False, outside_logit_offset=0.0)
