"""The saved settings of distant_ruler."""

from typing import Any

_ADDED_IN_FORMAT_2: dict[str, Any] = {
    **{"variants": False, "abbreviations": False, "trust_hits": True, "pattern_count": 0},
    **{"ignored_capitals": {}, "common_nouns": (), "distrusted": {}, "reviewed": ()},
}


def migrate(cfg: dict[str, Any]) -> None:
    """Bring the settings of format 1 or 2 to the current one, in place."""
    # A review marked the settings of format 1 as format 2, so the number does not tell them apart.
    cfg.update(_ADDED_IN_FORMAT_2 | cfg)
    cfg["adapted"] = True  # an earlier ruler never decided for each Doc
    cfg["rejected"] = [_rejection(pattern) for pattern in cfg["rejected"]]
    cfg["reviewed"] = [_pattern(term) for term in cfg["reviewed"]]


def _rejection(pattern: dict[str, Any]) -> dict[str, Any]:
    return pattern | {"pattern": "", "rejected": pattern["pattern"]}


def _pattern(term: dict[str, Any]) -> dict[str, Any]:
    pattern = {key: term[key] for key in ("label", "id", "case")}
    pattern |= {"pattern": term["text"], "confirmed": term["suggested"]}
    return _rejection(pattern) if term["rejected"] else pattern
