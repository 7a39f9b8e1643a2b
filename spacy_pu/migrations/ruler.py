"""The saved settings of distant_ruler."""

from typing import Any


def migrate(cfg: dict[str, Any]) -> None:
    """Bring the settings of format 1 or 2 to the current one, in place."""
    if cfg["format_version"] < 2:
        cfg.update(variants=False, abbreviations=False, trust_hits=True, pattern_count=0)
        cfg.update(ignored_capitals={}, common_nouns=[], distrusted={}, reviewed=[])
