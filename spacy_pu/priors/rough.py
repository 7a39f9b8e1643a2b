"""A rough prior for a label that has none."""

from collections.abc import Mapping

_MOST_IN_ENTITIES = 0.9


def rough_priors(matched: Mapping[str, float], given: Mapping[str, float]) -> dict[str, float]:
    """`given`, and for the other labels twice their matched share of the tokens."""
    guessed = {label: 2 * share for label, share in matched.items() if label not in given}
    room = (1 - sum(given.values())) * _MOST_IN_ENTITIES
    scale = min(1.0, room / sum(guessed.values())) if guessed else 1.0
    return {label: given.get(label) or scale * guessed[label] for label in matched}
