"""The concepts that mentions are counted under, with their names and cross-references."""

import re
import warnings
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from spacy_pu.errors import InputError, InputWarning, warn
from spacy_pu.io.files import Paths
from spacy_pu.ner.counting.reading import Mention
from spacy_pu.options import Options
from spacy_pu.pipeline.ruler_state import RulerState
from spacy_pu.terms.branches import BranchFinder, heads
from spacy_pu.terms.formats.concepts import Selection
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.read import read_terminology, term_files
from spacy_pu.terms.term import Term

_NO_ID = "\U0010ffff"  # opens the key of a name that has no id
_ABOUT_TAGGING = ".*(Its terms get the label|Left out|Its classes come from)"
_REMEMBERED_CONCEPTS = 100_000
_PREFIXES_SHOWN = 15


class Concepts:
    """What the terminology, if one is given, and the mentions themselves say of each concept."""

    def __init__(self, terms: Paths | None, options: Options, *, parts: bool) -> None:
        self._terms, self.hierarchy = _read(terms, options) if terms else ([], Hierarchy())
        self._has_terms, self._parts = bool(terms), parts
        listed = {term.id: term.text for term in reversed(self._terms) if not term.rejected}
        self._listed = listed | self.hierarchy.names
        self._first: dict[str, Mention] = {}
        self._labels: dict[str, str] = {}
        self.above = lru_cache(_REMEMBERED_CONCEPTS)(self._above)

    def key(self, mention: Mention) -> str:
        """Note a mention, and return its current id. Without an id, its label and text stand in."""
        key = self.hierarchy.current(mention.id)
        key = key or f"{_NO_ID}{mention.label}\0{' '.join(mention.text.casefold().split())}"
        if key not in self._first:
            self._first[key] = mention._replace(sentence="")
            self._labels[key] = mention.label
            for ancestor in self.above(key):
                self._labels.setdefault(ancestor, mention.label)
        return key

    def _above(self, key: str) -> frozenset[str]:
        if key in self._listed or key not in self._first or not self._parts:
            return frozenset(self.hierarchy.ancestors(key, parts=self._parts))
        # It is from another release, so its mention says where it belongs.
        known = {*map(self.hierarchy.current, self._first[key].ancestors)} & self._listed.keys()
        return frozenset(known.union(*map(self._above, known)))

    def children(self, key: str) -> list[str]:
        """The concepts directly below one."""
        parts = self.hierarchy.parts.get(key, ()) if self._parts else ()
        return list(dict.fromkeys([*self.hierarchy.children.get(key, ()), *parts]))

    def branches(self, setting: str) -> list[str]:
        """The children of a concept that is given as for --branch."""
        self.require_hierarchy("--roll-up")
        branch = BranchFinder(self.hierarchy, self._terms).find(setting, labelled=False)
        if not branch.head:
            return heads(self.hierarchy, branch, branch.concepts)
        if children := [one for one in self.children(branch.head) if one in branch.concepts]:
            return children
        remedy = "Give a concept above it."
        raise InputError(f"{self.title(branch.head)} has no children to roll up to.", remedy)

    def require_hierarchy(self, option: str) -> None:
        """Refuse an option that needs a hierarchy, if there is none."""
        if not self._has_terms:
            remedy = "Give the terminology, or the folder of the pipeline, with --terms."
            raise InputError(f"{option} needs the hierarchy.", remedy)
        if not self.hierarchy:
            remedy = "Give the ontology itself, MeSH's tree numbers too, or --parent-column."
            raise InputError(f"{option} needs a hierarchy, and the terms have none.", remedy)

    def check_ids(self) -> None:
        """Say if some ids have no place in the terminology, and refuse it if none has."""
        ids = [key for key in self._first if self.id(key)]
        unknown = [key for key in ids if key not in self._listed and not self.above(key)]
        if self._has_terms and unknown:
            cause = (
                f"{len(unknown):,} of {len(ids):,} ids, such as {unknown[0]}, are not in --terms."
            )
            remedy = "Give the terminology and the release that tagged the text."
            if len(unknown) == len(ids):
                raise InputError(cause, remedy)
            warn(f"{cause} They count under no ancestor.", remedy=remedy)

    def id(self, key: str) -> str:
        """The id, or "" for a name that has none."""
        return "" if key.startswith(_NO_ID) else key

    def name(self, key: str) -> str:
        """The preferred name, or else the first mention."""
        first = self._first.get(key)
        return self._listed.get(key) or (first.name or first.text if first else key)

    def label(self, key: str) -> str:
        """The label of the first mention of the concept, or else of one below it."""
        return self._labels.get(key, "")

    def title(self, key: str) -> str:
        """The name, with the id or else the label in brackets."""
        return f"{self.name(key)} ({self.id(key) or self.label(key)})"

    def xrefs(self, key: str, source: str) -> list[str]:
        """A concept's ids in another terminology. `ICD` holds ICD9CM and ICD-10 too."""
        wanted = _letters(source)
        return [one for one in self._all_xrefs(key) if _letters(one).startswith(wanted)]

    def check_sources(self, sources: Sequence[str]) -> None:
        """Refuse a source of cross-references that no concept has."""
        keys = [*self.hierarchy.xrefs, *self._first]
        for source in sources:
            if not any(self.xrefs(key, source) for key in keys):
                known = sorted({x.partition(":")[0] for key in keys for x in self._all_xrefs(key)})
                shown = f"There are: {', '.join(known[:_PREFIXES_SHOWN])}."
                remedy = shown if known else "Give a terminology that has them with --terms."
                raise InputError(f"No concept has a cross-reference to {source!r}.", remedy)

    def _all_xrefs(self, key: str) -> Sequence[str]:
        first = self._first.get(key)
        return self.hierarchy.xrefs.get(key) or (first.xrefs if first else ())


def _letters(text: str) -> str:
    return re.sub(r"[^\w:]|_", "", text.casefold())


def _read(terms: Paths, options: Options) -> tuple[list[Term], Hierarchy]:
    """Read terminologies, or what a trained pipeline's ruler holds."""
    match term_files(terms):
        case [folder] if (ruler := Path(folder, "distant_ruler")).is_dir():
            state = RulerState.from_disk(ruler)
            return [*state.terms, *state.excluded], state.hierarchy
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", _ABOUT_TAGGING, InputWarning)
        found = read_terminology(terms, options, Selection(options.lang))
    return [*found.terms, *found.excluded], found.hierarchy
