"""Joining what the files hold into one terminology: its graph, its terms and their labels."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import suffix_of, without_gz
from spacy_pu.options import COLUMNS, DEFAULTS, SELECTION, Options
from spacy_pu.progress import say
from spacy_pu.terms.borrowed import borrowed_classes
from spacy_pu.terms.branches import Branch, BranchFinder, branch_labels, heads, top_level
from spacy_pu.terms.facts import Facts
from spacy_pu.terms.formats.concepts import id_prefix
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.origin import Origin, TermFile
from spacy_pu.terms.synonyms import chosen_synonyms
from spacy_pu.terms.term import Term

_PREFIXES_SHOWN = 8
_MAX_ROW_NUMBER_DIGITS = 5


class Terminology(NamedTuple):
    """The terms to tag, the names of the concepts that are left out, and the graph of them all."""

    terms: list[Term]
    excluded: list[Term]
    hierarchy: Hierarchy
    origin: Origin


@dataclass
class TermList:
    """The terms of one file. Their labels are empty where the file gives none.

    ontology: the name that an ontology gives itself, which may be "". Other files have None.
    label, default_label: as in `TermFile`.
    """

    path: Path
    terms: list[Term] = field(default_factory=list)
    has_edges: bool = False
    ontology: str | None = None
    label: str = ""
    default_label: str = ""
    borrowed: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)

    @property
    def ids(self) -> set[str]:
        """The ids of its terms."""
        return {term.id for term in self.terms if term.id}


def assemble(lists: Sequence[TermList], facts: Facts, options: Options, lang: str) -> Terminology:
    """Keep the chosen branches and synonyms, give every term a label, and merge the files."""
    hierarchy = facts.hierarchy(_all_terms(sorted(lists, key=lambda one: not one.has_edges)))
    for one in lists:
        if one.ontology is not None:
            one.borrowed = borrowed_classes(one.ids, one.ontology, hierarchy)
    branches, skips, excluded = _keep_branches(lists, hierarchy, options)
    unused = _keep_synonyms(lists, excluded, options, lang)
    _label_the_rest(lists)
    files = [TermFile(o.path.name, o.label, o.default_label, o.has_edges, o.terms) for o in lists]
    resolved = replace(
        options,
        branches=[branch.setting for branch in branches],
        skip_branches=[skip.setting for skip in skips],
    )
    origin = Origin(files, reading_settings(resolved), unused=unused)
    if not (terms := _all_terms(lists)):
        raise InputError("No terms are left.", "Skip less, or choose another --branch.")
    if hierarchy:
        terms = list(dict.fromkeys(terms))
        kept = {term.id for term in terms if term.id}
        chosen = {head: b.label for b in reversed(branches) for head in heads(hierarchy, b, kept)}
        tops = top_level(hierarchy, branches, kept)
        hierarchy = replace(hierarchy, branches=chosen, top_level=tops)
    if excluded:
        taken = {term.text.casefold() for term in terms}
        exact = (term for term in excluded if not term.kind and term.text.casefold() not in taken)
        excluded = list(dict.fromkeys(exact))
    return Terminology(terms, excluded, hierarchy, origin)


def reading_settings(options: Options) -> dict[str, Any]:
    """The branches, synonyms and columns that differ from the defaults."""
    chosen = options.select(*SELECTION, *COLUMNS).items()
    return {name: value for name, value in chosen if value and value != getattr(DEFAULTS, name)}


def _all_terms(lists: Sequence[TermList]) -> list[Term]:
    return lists[0].terms if len(lists) == 1 else [term for one in lists for term in one.terms]


def _keep_branches(
    lists: Sequence[TermList], hierarchy: Hierarchy, options: Options
) -> tuple[list[Branch], list[Branch], list[Term]]:
    """Take from each file what is left out. Return the branches, the skips, and those terms."""
    branches, skips, labels = [], [], {}
    if options.branches or options.skip_branches:
        finder = BranchFinder(hierarchy, _all_terms(lists))
        branches = [finder.find(setting) for setting in as_list(options.branches)]
        skips = [finder.find(key, labelled=False) for key in as_list(options.skip_branches)]
        borrowed = set[str]().union(*(one.borrowed for one in lists))
        borrowed = borrowed.difference(*(one.ids - one.borrowed for one in lists if borrowed))
        labels = branch_labels(branches, skips, borrowed)
    skipped, excluded = set[str]().union(*(skip.concepts for skip in skips)), []
    related = [one for one in lists if (labels or skipped) and not _is_apart(one, hierarchy)]
    narrowed = _narrowed(related, labels, hierarchy)
    for one in lists:
        if any(one is other for other in narrowed):
            excluded += (left_out := _select(one, labels, None))
            if unplaced := set(filter(hierarchy.is_unplaced, {term.id for term in left_out})):
                say(
                    f"{len(unplaced):,} concept(s), such as {hierarchy.name(min(unplaced))!r}, "
                    "have no place in the hierarchy, so no --branch keeps them."
                )
            continue
        _warn_of_ontologies(one)
        if labels and one.has_edges:
            warn("No --branch is in this file, so all of it is kept.", one.path)
        is_related = any(one is other for other in related)
        excluded += _select(one, {}, one.borrowed | skipped if is_related else one.borrowed)
    return branches, skips, excluded


def as_list(settings: Sequence[str] | None) -> Sequence[str]:
    """The values of a repeatable option, of which Python may give one alone."""
    return [settings] if isinstance(settings, str) else settings or ()


def _is_apart(source: TermList, hierarchy: Hierarchy) -> bool:
    """Whether a flat list only shares row numbers with the graph, and no concepts."""
    ids = (term.id for term in source.terms if term.id)
    if source.has_edges or not all(i.isdecimal() and len(i) <= _MAX_ROW_NUMBER_DIGITS for i in ids):
        return False
    return not any(hierarchy.names.get(term.id) == term.text for term in source.terms)


def _narrowed(
    lists: Sequence[TermList], chosen: Collection[str], hierarchy: Hierarchy
) -> list[TermList]:
    """The files that the branches are in, and those that add names or children to them."""
    if not chosen:
        return []
    own = [one.ids - one.borrowed for one in lists]
    holders = [ids for ids in own if not ids.isdisjoint(chosen)]
    holders = holders or [one.ids for one in lists if not one.borrowed.isdisjoint(chosen)]
    graph = set(chosen).union(*holders)
    if len(holders) < len(lists):  # a numbered tree takes in the concepts that are mapped to it
        numbered = graph & hierarchy.tree_numbers.keys()
        graph.update([child for one in numbered for child in hierarchy.children.get(one, ())])
    return [one for one, ids in zip(lists, own, strict=True) if not graph.isdisjoint(ids)]


def _select(source: TermList, labels: dict[str, str], unwanted: set[str] | None) -> list[Term]:
    """Take out and return the unwanted concepts' terms, or with None all that have no label.

    A term with no id stays, and so does one that the user has marked.
    """
    kept, excluded = [], []
    for term in source.terms:
        text, label, concept, case, rejected, confirmed, kind, is_excluded, _ = term
        if is_excluded:
            excluded.append(term)
        elif not concept or rejected or confirmed:
            kept.append(term)
        elif concept in labels:
            kept.append(Term(text, labels[concept] or label, concept, case, False, False, kind))
        elif unwanted is None or concept in unwanted:
            excluded.append(Term(text, "", concept, "", False, False, kind, True))
        else:
            kept.append(term)
    source.terms = kept
    return excluded


def _warn_of_ontologies(source: TermList) -> None:
    """Say which ontologies in a file are left out, or else that several are kept."""
    if source.ontology is None:
        return
    counts = Counter(filter(None, map(id_prefix, sorted(source.ids))))
    if len(counts) < 2 and not source.borrowed:
        return
    shown = [f"{prefix} ({count:,})" for prefix, count in counts.most_common()]
    cause = f"Its classes come from {len(counts)} ontologies: {_some(shown)}. " * (len(counts) > 1)
    if prefixes := set(map(id_prefix, source.borrowed)):
        borrowed = [prefix for prefix, _ in counts.most_common() if prefix in prefixes]
        cause += (
            f"Left out the {len(source.borrowed):,} class(es) it borrows from {_some(borrowed)}."
        )
    remedy = "To choose, give a --branch for each id prefix or class to keep."
    warn(cause.strip(), source.path, remedy=remedy, page_remedy="")


def _some(items: list[str]) -> str:
    return ", ".join(items[:_PREFIXES_SHOWN]) + ", ..." * (len(items) > _PREFIXES_SHOWN)


def _keep_synonyms(
    lists: Sequence[TermList], excluded: list[Term], options: Options, lang: str
) -> list[tuple[Term, str]]:
    """Drop the inexact synonyms that are not chosen, and count all that each file has lost.

    Returns those that another choice would keep, each with the reason.
    """
    chosen, optional = chosen_synonyms(_all_terms(lists), excluded, options.synonyms, lang)
    for one in lists:
        unmarked = (t for t in one.terms if t.kind and not (t.confirmed or t.rejected))
        dropped = set(unmarked) - chosen
        counts = Counter(f"{term.kind.upper()} synonym(s)" for term in optional & dropped)
        remedy = "--synonyms all keeps such synonyms." if counts else ""
        counts["synonym(s) that are exact names too"] = len(dropped - optional)
        if dropped:
            one.terms = [term for term in one.terms if term not in dropped]
        if shown := [f"{count} {what}" for what, count in sorted((one.left_out + counts).items())]:
            warn(f"Left out {', '.join(shown)}.", one.path, remedy=remedy, page_remedy="")
    reason = "a {} synonym, which only --synonyms all keeps"
    return [(t, reason.format(t.kind)) for t in sorted(optional) if not (t.confirmed or t.rejected)]


def _label_the_rest(lists: Sequence[TermList]) -> None:
    """Label terms by their file's name, unless the file only adds edges to another's concepts."""
    labelled = [one for one in lists if all(term.label for term in one.terms)]
    unlabelled = [one for one in lists if not all(term.label for term in one.terms)]
    for source in sorted(unlabelled, key=lambda one: one.has_edges):
        terms, known = source.terms, _labels_elsewhere(source, labelled)
        if known:
            [(default, _)] = Counter(known.values()).most_common(1)
        elif not (default := source.default_label):
            default = without_gz(source.path).stem
            if suffix_of(source.path) != ".txt":
                cause = f"Its terms get the label {default!r}."
                warn(f"{cause} For another, write LABEL={source.path}.", source.path)
        for at, term in enumerate(terms):
            if not term.label:
                terms[at] = Term(term.text, known.get(term.id, default), *term[2:])
        source.default_label = default
        labelled.append(source)


def _labels_elsewhere(source: TermList, others: Sequence[TermList]) -> dict[str, str]:
    """The labels of a graph's concepts in other files, if most have the same id and name there."""
    if not (source.has_edges and others):
        return {}
    names, ids = {(term.id, term.text) for term in source.terms}, source.ids
    shared = [term for one in others for term in one.terms if term.id in ids and not term.rejected]
    same = {term.id for term in shared if (term.id, term.text) in names}
    return {term.id: term.label for term in shared} if 2 * len(same) > len(ids) else {}
