"""Where reviewers agree and differ."""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations

from spacy_pu.screening.project.catalogue import Catalogue
from spacy_pu.screening.project.results import Agreement, Conflict
from spacy_pu.screening.project.state import State, as_decision
from spacy_pu.screening.project.store import Entry


def reviewers(state: State) -> list[str]:
    """List the reviewers who have a decision."""
    return [name for name, own in state.decisions.items() if own]


def agreement(state: State) -> list[Agreement]:
    """Compare each pair of reviewers on the publications that both decided."""
    found = []
    for first, second in combinations(reviewers(state), 2):
        ours, theirs = state.choices(first), state.choices(second)
        if pairs := [(choice, theirs[p]) for p, choice in ours.items() if p in theirs]:
            agreed = sum(one == other for one, other in pairs)
            found.append(Agreement(first, second, len(pairs), agreed, cohen_kappa(pairs)))
    return found


def cohen_kappa(pairs: Sequence[tuple[str, str]]) -> float | None:
    """Return None where it is undefined, at which scikit-learn's would warn."""
    ours, theirs = (Counter(choices) for choices in zip(*pairs, strict=True))
    by_chance, size = sum(ours[choice] * theirs[choice] for choice in ours), len(pairs)
    agreed = sum(one == other for one, other in pairs)
    return (agreed * size - by_chance) / (size**2 - by_chance) if by_chance < size**2 else None


def disagreements(state: State) -> dict[int, list[Entry]]:
    """Every reviewer's decision on each publication on which they differ, resolved or not."""
    found = {}
    for publication in sorted(set().union(*state.decisions.values()) - state.seeds):
        entries = [own[publication][-1] for own in state.decisions.values() if publication in own]
        if len({entry.value for entry in entries}) > 1:
            found[publication] = entries
    return found


def conflicts(catalogue: Catalogue, state: State, reviewer: str) -> list[Conflict]:
    """Return each disagreement with its record and any resolution."""
    return [
        Conflict(
            catalogue.record(state, state.members(publication), reviewer),
            list(map(as_decision, entries)),
            as_decision(resolution) if (resolution := state.resolutions.get(publication)) else None,
        )
        for publication, entries in disagreements(state).items()
    ]
