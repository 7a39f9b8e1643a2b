"""How a ruler's terms were read, which is what explaining them and updating them need."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Any, NamedTuple, Self

from spacy_pu.terms.term import Term

BLOCKED = "blocked"


class TermFile(NamedTuple):
    """One file of terms.

    label: what LABEL=FILE gave it.
    default_label: what its terms got that had no label otherwise.
    """

    name: str
    label: str
    default_label: str
    has_edges: bool
    terms: list[Term]


@dataclass
class Origin:
    """The files of a term list, the options that they were read with, and what was left out.

    settings: the branches by id, the synonyms and the columns, named as in `Options`.
    blocked: the list of terms to leave out. A wheel has `blocked_digests` of the names instead.
    unused: the names that are not tagged though their concepts are, each with the reason.
    removed: the ids that the ruler's `remove` took out.
    withdrawn: the ids of earlier releases that no longer stand for themselves.
    """

    files: list[TermFile] = field(default_factory=list)
    settings: dict[str, Any] = field(default_factory=dict)
    blocked: list[Term] = field(default_factory=list)
    blocked_digests: list[str] = field(default_factory=list)
    unused: list[tuple[Term, str]] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    withdrawn: list[str] = field(default_factory=list)

    def __or__(self, other: Self) -> Self:
        """Join two readings. The later one's settings overrule, and its branches are added."""
        lists = {
            name: own + getattr(other, name)
            for name, own in vars(self).items()
            if name != "settings"
        }
        settings = self.settings | other.settings
        for name in ("branches", "skip_branches"):
            if both := [*self.settings.get(name, ()), *other.settings.get(name, ())]:
                settings[name] = both
        return type(self)(settings=settings, **lists)

    def for_sharing(self) -> Self:
        """Return a copy without the names of the user's files, or the text of blocked terms."""
        digests = {name_digest(term.text) for term, reason in self.unused if reason == BLOCKED}
        return replace(
            self,
            files=[file._replace(name=f"file {n}") for n, file in enumerate(self.files, start=1)],
            blocked=[],
            blocked_digests=sorted(digests.union(self.blocked_digests)),
            unused=[(term, reason) for term, reason in self.unused if reason != BLOCKED],
        )

    def to_json(self, terms: Sequence[Term]) -> dict[str, Any]:
        """Return JSON values, in which a file's terms are ranges of positions in `terms`."""
        positions = {term: at for at, term in enumerate(terms)} if self.files else {}
        files = [
            [*file[:-1], _ranges(positions[term] for term in file.terms if term in positions)]
            for file in self.files
        ]
        blocked = [term[:2] for term in self.blocked]
        unused = [(*term[:3], reason) for term, reason in self.unused]
        return vars(self) | {"files": files, "blocked": blocked, "unused": unused}

    @classmethod
    def from_json(cls, value: Mapping[str, Any], terms: Sequence[Term]) -> Self:
        """Load what `to_json` gave for these terms."""
        origin = cls(**value)
        origin.files = [
            TermFile._make([*rest, [term for start, end in ranges for term in terms[start:end]]])
            for *rest, ranges in value.get("files", ())
        ]
        origin.blocked = [Term(*term) for term in value.get("blocked", ())]
        origin.unused = [(Term(*term), reason) for *term, reason in value.get("unused", ())]
        return origin


def name_digest(text: str) -> str:
    """A digest of a name in any letter case."""
    return hashlib.sha256(text.casefold().encode(errors="replace")).hexdigest()


def _ranges(positions: Iterable[int]) -> list[tuple[int, int]]:
    runs = groupby(enumerate(sorted(set(positions))), lambda pair: pair[1] - pair[0])
    return [(run[0][1], run[-1][1] + 1) for run in (list(run) for _, run in runs)]
