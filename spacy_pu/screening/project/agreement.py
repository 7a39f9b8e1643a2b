"""How far the reviewers agree."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import combinations

from spacy_pu.screening.project.results import Agreement
from spacy_pu.screening.project.votes import CONFLICT, NOT_RETRIEVED, Votes


def agreement(votes: Votes, publications: Iterable[int]) -> list[Agreement]:
    """Return the agreement of each pair of reviewers who voted on some of the same publications."""
    choices: dict[str, dict[int, str]] = {name: {} for name in votes.reviewers()}
    for publication in publications:
        for vote in votes.of(publication):
            if vote.value != NOT_RETRIEVED:
                choices[vote.reviewer][publication] = vote.value
    found = []
    for (first, ours), (second, theirs) in combinations(choices.items(), 2):
        if pairs := [(choice, theirs[p]) for p, choice in ours.items() if p in theirs]:
            agreed = sum(one == other for one, other in pairs)
            found.append(Agreement(first, second, len(pairs), agreed, _cohen_kappa(pairs)))
    return found


def conflicts(votes: Votes, publications: Iterable[int]) -> dict[int, bool]:
    """Return the publications that are or were in conflict, and whether each is resolved."""
    is_open = {p: votes.outcome(p) == CONFLICT for p in sorted(publications)}
    return {p: not is_open[p] for p in is_open if is_open[p] or votes.resolved_by(p)}


def _cohen_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """Return None where it is undefined, at which scikit-learn's would warn."""
    ours, theirs = (Counter(choices) for choices in zip(*pairs, strict=True))
    by_chance, size = sum(ours[choice] * theirs[choice] for choice in ours), len(pairs)
    agreed = sum(one == other for one, other in pairs)
    return (agreed * size - by_chance) / (size**2 - by_chance) if by_chance < size**2 else None
