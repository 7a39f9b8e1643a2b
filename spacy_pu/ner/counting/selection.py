"""Which mentions count, and under which concepts."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import NamedTuple

from spacy_pu.context.rules import FLAGS
from spacy_pu.errors import InputError
from spacy_pu.io.pages import listed
from spacy_pu.ner.counting.concepts import Concepts
from spacy_pu.ner.counting.reading import Mention

UNLINKED, OUTSIDE = "unlinked", "outside"
KINDS = (*FLAGS, UNLINKED)
LEFT_OUT_BY_DEFAULT = ("negated", "uncertain", "hypothetical", "family", UNLINKED)
DESCRIPTIONS = {
    **{flag: flag for flag in FLAGS},
    "family": "about a relative",
    UNLINKED: "without an id",
    OUTSIDE: "in none of the branches",
    "other": "of other kinds",
}
_REMEMBERED_CONCEPTS = 100_000


class Counted(NamedTuple):
    """A mention that counts, and its own concept."""

    mention: Mention
    key: str


class Selection:
    """Chooses mentions by their kinds, and counts those that it leaves out, each for one reason."""

    def __init__(self, include: Sequence[str], exclude: Sequence[str], only: Sequence[str]) -> None:
        included, excluded, self._only = _kinds(include), _kinds(exclude), _kinds(only)
        if both := excluded & (included | self._only):
            raise InputError(f"{min(both)} mentions are both included and excluded.", "Choose one.")
        self._unwanted = set(LEFT_OUT_BY_DEFAULT) - included - self._only | excluded
        self.left_out: Counter[str] = Counter()
        self.unchecked = 0  # the mentions whose context was never read
        self._has_ids = False

    @property
    def lacks_ids(self) -> bool:
        """Whether mentions were left out for having no id, and none at all has one."""
        return UNLINKED in self.left_out and not self._has_ids

    def reason(self, mention: Mention) -> str:
        """Count a mention, and return why it is left out, or ""."""
        self.unchecked += mention.flags is None
        self._has_ids = self._has_ids or bool(mention.id)
        kinds = mention.flags or ()
        if not (kinds := kinds if mention.id else (*kinds, UNLINKED)) and not self._only:
            return ""
        reason = next((kind for kind in kinds if kind in self._unwanted), "")
        if not reason and self._only and self._only.isdisjoint(kinds):
            reason = "other"
        if reason:
            self.left_out[reason] += 1
        return reason


def _kinds(settings: Sequence[str]) -> set[str]:
    kinds = {
        kind.strip().lower().removeprefix("is_") for one in settings for kind in one.split(",")
    }
    if unknown := kinds - {*KINDS, "all"}:
        remedy = f"The kinds are {listed(KINDS)}. all means every flag."
        raise InputError(f"There is no kind of mention called {min(unknown)!r}.", remedy)
    return kinds - {"all"} | set(FLAGS) if "all" in kinds else kinds


class RollUp:
    """Gives what a mention counts under: its concept, its ancestors too, or its branches."""

    def __init__(
        self, concepts: Concepts, branches: Collection[str] = (), *, cumulative: bool = False
    ) -> None:
        self._concepts, self.branches, self._cumulative = concepts, frozenset(branches), cumulative
        self.targets = lru_cache(_REMEMBERED_CONCEPTS)(self._targets)

    def _targets(self, key: str) -> tuple[str, ...]:
        if not (self.branches or self._cumulative):
            return (key,)
        found = {key, *self._concepts.above(key)}
        return tuple(sorted(found & self.branches if self.branches else found))

    def by_concept(self, counted: list[Counted]) -> dict[str, list[Mention]]:
        """Group a document's mentions, which are in order, by the concepts that they count under.

        `hearing loss` inside `conductive hearing loss` adds nothing where the longer name counts.
        """
        found: dict[str, list[Mention]] = {}
        for at, (mention, key) in enumerate(counted):
            targets = self.targets(key)
            for outer in _around(counted, at):
                if key == outer or key in self._concepts.above(outer):
                    targets = tuple(one for one in targets if one not in self.targets(outer))
            for target in targets:
                found.setdefault(target, []).append(mention)
        return found


def _around(counted: list[Counted], at: int) -> list[str]:
    """The concepts of the mentions that hold one and are longer. They are its near neighbours."""
    start, end = counted[at].mention[:2]
    return [
        key
        for other, key in counted[max(at - 4, 0) : at + 5]
        if other[0] <= start and end <= other[1] and other[1] - other[0] > end - start
    ]
