"""Checking the priors that a user gives."""

from collections.abc import Collection, Mapping

from spacy_pu.errors import InputError


def check_priors(priors: Mapping[str, float], labels: Collection[str] | None = None) -> None:
    for label, share in priors.items():
        if labels is not None and label not in labels:
            cause = f"There is a prior for {label!r}, which is not a label."
            raise InputError(cause, f"The labels are {', '.join(labels)}.")
        if not 0 < share < 1:
            cause = f"The prior of {label} is {share}."
            raise InputError(cause, "Give a share of all tokens, above 0 and below 1, like 0.05.")
    if sum(priors.values()) >= 1:
        raise InputError(
            f"The priors sum to {sum(priors.values()):.3g}.",
            "They are shares of all tokens, most of which are in no entity: keep the sum below 1.",
        )
