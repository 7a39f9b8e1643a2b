"""Joining what the files hold into one terminology: its graph, its terms and their labels."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from spacy_pu.errors import InputError, warn
from spacy_pu.io.files import suffix_of, without_gz
from spacy_pu.options import Options
from spacy_pu.terms.branches import BranchFinder, branch_labels, heads, top_level
from spacy_pu.terms.formats.concepts import Fact, id_prefix
from spacy_pu.terms.formats.mesh import CATEGORIES, is_mesh_id
from spacy_pu.terms.hierarchy import Edges, Hierarchy, parents_in_tree
from spacy_pu.terms.synonyms import synonym_test
from spacy_pu.terms.term import Term


class Terminology(NamedTuple):
    """The terms to tag, the names of the concepts that are left out, and the graph of them all."""

    terms: list[Term]
    excluded: list[Term]
    hierarchy: Hierarchy


@dataclass
class TermList:
    """The terms of one file. Their labels are empty where the file gives none."""

    path: Path
    terms: list[Term]
    has_edges: bool = False
    borrowed: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)


class GraphBuilder:
    """Collects facts about concepts."""

    def __init__(self) -> None:
        self._values: defaultdict[str, Edges] = defaultdict(dict)

    def add(self, fact: Fact, source: TermList) -> None:
        """Note a fact that this file states."""
        concept, relation, value = fact
        if relation == "borrowed":
            source.borrowed.add(concept)
        elif concept and value and (value != concept or relation == "tree number"):
            self._values[relation].setdefault(concept, []).append(value)
            source.has_edges |= relation in ("parent", "whole", "tree number")

    def build(self, terms: Iterable[Term]) -> Hierarchy:
        """Return the graph, in which each concept is named by its first term."""
        values = self._values
        if not values:
            return Hierarchy()
        for edges in values.values():
            edges |= {key: list(dict.fromkeys(own)) for key, own in edges.items() if len(own) > 1}
        names: dict[str, str] = {}
        for term in terms:
            if term.id and not term.rejected:
                names.setdefault(term.id, term.text)
        names = {concept: own[0] for concept, own in values["name"].items()} | names
        trees = values["tree number"]
        if any(map(is_mesh_id, trees)):
            names = CATEGORIES | names
        alternates = values["alternate"].items()
        current = {old: new for new, olds in alternates for old in olds if old not in names}
        stated = Hierarchy(values["parent"], values["whole"], names, values["xref"], current, trees)
        return stated | Hierarchy(parents_in_tree(trees)) if trees else stated


def assemble(lists: Sequence[TermList], graph: GraphBuilder, options: Options) -> Terminology:
    """Keep the chosen branches, give every term a label, and merge the files."""
    hierarchy = graph.build(term for one in lists for term in one.terms)
    labels: dict[str, str] = {}
    branches, skipped = [], set[str]()
    if options.branches or options.skip_branches:
        finder = BranchFinder(hierarchy, [term for one in lists for term in one.terms])
        branches = [finder.find(setting) for setting in _as_list(options.branches)]
        skips = [finder.find(key, labelled=False) for key in _as_list(options.skip_branches)]
        labels = branch_labels(branches, skips, _borrowed_everywhere(lists))
        skipped = skipped.union(*(skip.concepts for skip in skips))
    narrowed = _narrowed(lists, labels, hierarchy)
    excluded = []
    for at, one in enumerate(lists):
        excluded += _select(one, labels, skipped, is_narrowed=at in narrowed)
    is_safe = synonym_test([term for one in lists for term in one.terms], excluded)
    for one in lists:
        dropped = (term for term in one.terms if term.kind and not is_safe(term))
        one.left_out.update(f"{term.kind.upper()} synonym(s)" for term in dropped)
        one.terms = [term for term in one.terms if not term.kind or is_safe(term)]
        if counts := [f"{count} {kind}" for kind, count in sorted(one.left_out.items()) if count]:
            warn(f"Left out {', '.join(counts)}.", one.path)
    _label_the_rest(lists)
    terms = [term for one in lists for term in one.terms]
    if not terms:
        raise InputError("The branches leave no terms.", "Skip less, or choose another --branch.")
    if hierarchy:
        terms = list(dict.fromkeys(terms))
        kept = {term.id for term in terms if term.id}
        chosen = {head: b.label for b in reversed(branches) for head in heads(hierarchy, b, kept)}
        tops = top_level(hierarchy, branches, kept)
        hierarchy = replace(hierarchy, branches=chosen, top_level=tops)
    if excluded:
        taken = {term.text.casefold() for term in terms}
        exact = (t for t in excluded if not t.kind and t.text.casefold() not in taken)
        excluded = list(dict.fromkeys(exact))
    return Terminology(terms, excluded, hierarchy)


def _as_list(settings: Sequence[str] | None) -> Sequence[str]:
    return [settings] if isinstance(settings, str) else settings or ()


def _borrowed_everywhere(lists: Sequence[TermList]) -> set[str]:
    borrowed = set[str]().union(*(one.borrowed for one in lists))
    own = (t.id for one in lists for t in one.terms if t.id not in one.borrowed)
    return borrowed.difference(own) if borrowed else borrowed


def _narrowed(lists: Sequence[TermList], chosen: Collection[str], hierarchy: Hierarchy) -> set[int]:
    """The files that the branches are in, and those that add names or children to them."""
    if not chosen:
        return set()
    ids = [{term.id for term in one.terms if term.id} for one in lists]
    own = [its.difference(one.borrowed) for one, its in zip(lists, ids, strict=True)]
    holders = [its for its in own if not its.isdisjoint(chosen)]
    graph = set[str]().union(*(holders or (its for its in ids if not its.isdisjoint(chosen))))
    graph.update([child for concept in graph for child in hierarchy.children.get(concept, ())])
    return {at for at, its in enumerate(own) if not graph.isdisjoint(its)}


def _select(
    source: TermList, labels: dict[str, str], skipped: set[str], *, is_narrowed: bool
) -> list[Term]:
    """Keep a file's terms that are chosen or that the user has marked, and return the others."""
    kept, excluded = [], []
    for term in source.terms:
        concept = term.id
        if term.excluded:
            excluded.append(term)
        elif not concept or term.rejected or term.confirmed:
            kept.append(term)
        elif is_narrowed and concept in labels:
            kept.append(Term(term.text, labels[concept] or term.label, *term[2:]))
        elif is_narrowed or concept in skipped or concept in source.borrowed:
            excluded.append(Term(term.text, "", concept, kind=term.kind, excluded=True))
        else:
            kept.append(term)
    source.terms = kept
    if source.borrowed and not is_narrowed:
        counts = Counter(map(id_prefix, sorted(source.borrowed))).most_common()
        shown = ", ".join(f"{prefix} ({count:,})" for prefix, count in counts[:8])
        cause = f"Left out the classes that it borrows: {shown}{', ...' * (len(counts) > 8)}."
        remedy = "To keep some, give a --branch for each id prefix or class that you want."
        warn(cause, source.path, remedy=remedy, page_remedy="")
    return excluded


def _label_the_rest(lists: Sequence[TermList]) -> None:
    """Label terms by their file's name, unless the file only adds edges to another's concepts."""
    labelled: list[TermList] = []
    for source in sorted(
        lists, key=lambda one: (one.has_edges, not all(t.label for t in one.terms))
    ):
        terms, own_label = source.terms, without_gz(source.path).stem
        known: dict[str, Term] = {}
        if source.has_edges:
            names = {(term.id, term.text) for term in terms if not term.label}
            known = {t.id: t for one in labelled for t in one.terms if (t.id, t.text) in names}
        is_used = False
        for at, term in enumerate(terms):
            if not term.label:
                is_used |= term.id not in known
                label = known[term.id].label if term.id in known else own_label
                terms[at] = Term(term.text, label, *term[2:])
        if is_used and suffix_of(source.path) != ".txt":
            cause = f"Its terms get the label {own_label!r}."
            warn(f"{cause} For another, write LABEL={source.path}.", source.path)
        labelled.append(source)
