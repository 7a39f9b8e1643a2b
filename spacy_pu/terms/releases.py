"""Reading a new release of a terminology as the old one was read."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from spacy_pu.errors import InputError
from spacy_pu.io.files import Paths
from spacy_pu.options import Options
from spacy_pu.progress import say
from spacy_pu.terms.finder import GENERIC
from spacy_pu.terms.formats.concepts import Fact, Relation, Selection, id_prefix
from spacy_pu.terms.hierarchy import Edges, Hierarchy
from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.origin import TermFile, name_digest
from spacy_pu.terms.read import labelled_files, read_block, read_lists, with_blocked
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.term import Term
from spacy_pu.terms.terminology import Terminology, TermList, assemble, reading_settings


def read_release(old: Terminology, sources: Paths, given: Options, lang: str) -> Terminology:
    """Return the terminology in which these files take the place of their earlier releases.

    The old files that none replaces are kept, with their ids brought up to date. The options of
    the old reading hold, unless `given` has others.
    """
    options = replace(given, **old.origin.settings | reading_settings(given))
    files, old_files = labelled_files(sources), _files_of(old)
    lists, facts = read_lists(files, options, Selection(lang))
    replaced = [_replaced_by(one, old_files) for one in lists]
    if not any(replaced):
        cause = "These terms have no id or name in common with the pipeline's."
        raise InputError(cause, "Give a release of the terminology that it has.", files[0][1])
    labels = [_shared_label([old_files[at] for at in its]) for its in replaced]
    relabelled = [(own or label, path) for (own, path), label in zip(files, labels, strict=True)]
    if relabelled != files:  # a label also chooses among the classes of some files
        lists, facts = read_lists(relabelled, options, Selection(lang))
    for one, its in zip(lists, replaced, strict=True):
        _inherit_default_label(one, [old_files[at] for at in its], options)

    gone = {at for its in replaced for at in its}
    kept = {at: file for at, file in enumerate(old_files) if at not in gone}
    new_ids = set[str]().union(*(one.ids for one in lists))
    foreign = _foreign_concepts(old, kept.values(), [old_files[at] for at in gone], new_ids)
    needs_old_edges = any(f.has_edges for f in kept.values()) > any(one.has_edges for one in lists)
    for fact in _facts_of(old.hierarchy, foreign | new_ids if needs_old_edges else foreign):
        facts.add(fact)
    current = facts.current_ids(live := new_ids | foreign, old.hierarchy.current_ids)
    # A concept's first name is its preferred one, so a file takes the place of the one it replaces.
    places = [min(its, default=len(old_files)) for its in replaced] + list(kept)
    lists += [_kept_list(file, live, current) for file in kept.values()]
    lists[-1].terms += [term for term in old.excluded if term.id in foreign]
    ordered = [lists[at] for at in sorted(range(len(lists)), key=places.__getitem__)]
    try:
        new = assemble(ordered, facts, options, lang)
    except InputError as error:
        remedy = "Name the branches of this release with --branch and --skip-branch."
        raise InputError(error.cause, f"{error.remedy} {remedy}") from None
    new = with_blocked(new, [*old.origin.blocked, *read_block(options, lang)], lang)
    return _with_history(new, old, foreign, current)


def _with_history(
    new: Terminology, old: Terminology, foreign: set[str], current: dict[str, str]
) -> Terminology:
    """Leave out what was taken out of the old release, and record what became of its ids."""
    digests, removed = set(old.origin.blocked_digests), set(old.origin.removed)
    terms = [t for t in new.terms if t.id not in removed]
    terms = [t for t in terms if name_digest(t.text) not in digests] if digests else terms
    unused = [(term, reason) for term, reason in old.origin.unused if term.id in foreign]
    origin = replace(new.origin, blocked_digests=sorted(digests), removed=sorted(removed))
    origin.unused += unused
    known = concept_ids(new)
    origin.withdrawn = sorted(concept_ids(old).union(old.origin.withdrawn) - known)
    current = {before: now for before, now in current.items() if now in known}
    gone = set(origin.withdrawn)  # a release may still name one as a parent
    parents, wholes = (
        {one: rest for one, above in edges.items() if (rest := [a for a in above if a not in gone])}
        for edges in (new.hierarchy.parents, new.hierarchy.wholes)
    )
    hierarchy = replace(new.hierarchy, parents=parents, wholes=wholes, current_ids=current)
    return Terminology(terms, new.excluded, hierarchy, origin)


def concept_ids(terminology: Terminology) -> set[str]:
    """The ids of all its concepts, tagged or not."""
    terms = (*terminology.terms, *terminology.excluded, *(t for t, _ in terminology.origin.unused))
    ids = {term.id for term in terms if term.id and not term.rejected}
    return ids.union(terminology.hierarchy.names)


def carried_rules(old: TermMatcher, new: TermMatcher) -> MatchRules:
    """Join the rules that a whole corpus gave the old terms with those that a sample gives."""
    labels, before, after = {term.label for term in old.terms}, old.rules, new.rules
    trusting = old.with_rules(replace(before, distrusted={}))
    distrusted = {}
    for label in sorted({*before.distrusted, *after.distrusted}):
        # Which concepts are generic depends on the list alone.
        forms = {f: why for f, why in before.distrusted.get(label, {}).items() if why != GENERIC}
        for form, why in after.distrusted.get(label, {}).items():
            if why == GENERIC or all(t.label != label for t in trusting.terms_matching(form)):
                forms[form] = why
        distrusted[label] = dict(sorted(forms.items()))
    capitals = {label: its for label, its in after.ignored_capitals.items() if label not in labels}
    return replace(
        before,
        ignored_capitals={**before.ignored_capitals, **capitals},
        common_nouns=sorted({*before.common_nouns, *set(after.common_nouns) - labels}),
        distrusted={label: forms for label, forms in distrusted.items() if forms},
    )


def _files_of(old: Terminology) -> list[TermFile]:
    """The old files. Terms of no known file are grouped by label, apart from confirmed ones."""
    known = {term for file in old.origin.files for term in file.terms}
    groups: dict[tuple[str, bool], list[Term]] = {}
    for term in old.terms:
        if term not in known:
            groups.setdefault((term.label, term.confirmed), []).append(term)
    return old.origin.files + [
        TermFile(f"the list{' marked yes' * is_confirmed} for {label}", "", label, False, terms)
        for (label, is_confirmed), terms in groups.items()
    ]


def _replaced_by(new: TermList, old_files: Sequence[TermFile]) -> list[int]:
    """The old file that is most like a new one, and the others whose names it mostly has.

    Terms that the user marked yes are replaced only by a file with marks, or if there is no other.
    """
    names, ids, similarity, covered = _names(new.terms), new.ids, {}, set()
    for at, file in enumerate(old_files):
        own, own_ids = _names(file.terms), {term.id for term in file.terms if term.id}
        if score := _jaccard(names, own) + _jaccard(ids, own_ids):
            similarity[at] = score
        if 2 * len(names & own) > len(own) and file.has_edges <= new.has_edges:
            covered.add(at)
    if not any(term.confirmed for term in new.terms):
        unmarked = {at for at in similarity if not all(t.confirmed for t in old_files[at].terms)}
        similarity = {at: similarity[at] for at in sorted(unmarked or covered)}
    if not similarity:
        return []
    return sorted({max(similarity, key=similarity.__getitem__), *covered.intersection(similarity)})


def _names(terms: list[Term]) -> set[str]:
    return {term.text.casefold() for term in terms}


def _jaccard(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _shared_label(files: list[TermFile]) -> str:
    labels = {file.label for file in files}
    return labels.pop() if len(labels) == 1 else ""


def _inherit_default_label(new: TermList, replaced: list[TermFile], options: Options) -> None:
    labels = {file.label or file.default_label for file in replaced} - {""}
    if len(labels) > 1 and not options.branches and not all(term.label for term in new.terms):
        cause = f"This file has no labels, and replaces terms of {', '.join(sorted(labels))}."
        raise InputError(cause, "Give each label its part with --branch LABEL=ID.", new.path)
    new.default_label = min(labels, default="")


def _foreign_concepts(
    old: Terminology, kept: Collection[TermFile], replaced: Sequence[TermFile], new_ids: set[str]
) -> set[str]:
    """The old concepts that the new release has no say about: those of the kept files alone."""
    prefixes = set(map(id_prefix, new_ids))

    def identity(term: Term) -> tuple[str, str]:
        """Flat lists of different labels may share row numbers, which are different concepts."""
        return term.id, "" if id_prefix(term.id) or term.id in old.hierarchy.parents else term.label

    own = {identity(term) for file in replaced for term in file.terms}
    ids = {t.id for file in kept for t in file.terms if t.id and identity(t) not in own}
    ids -= new_ids.union(term.id for term in old.excluded if id_prefix(term.id) in prefixes)
    others = set(map(id_prefix, ids)) - prefixes
    return ids | {one for one in concept_ids(old) if id_prefix(one) in others}


def _facts_of(hierarchy: Hierarchy, concepts: set[str]) -> Iterator[Fact]:
    relations: dict[Relation, Edges] = {
        "parent": hierarchy.parents,
        "whole": hierarchy.wholes,
        "xref": hierarchy.xrefs,
        "tree number": hierarchy.tree_numbers,
        "name": {concept: [name] for concept, name in hierarchy.names.items()},
    }
    for relation, edges in relations.items():
        for concept in filter(concepts.__contains__, edges):
            yield from (Fact(concept, relation, value) for value in edges[concept])


def _kept_list(file: TermFile, live: set[str], current: dict[str, str]) -> TermList:
    """A kept file with current ids. A withdrawn concept's names go, unless they were confirmed."""
    say(f"Kept the {len(file.terms):,} term(s) of {file.name}.")
    terms = [
        term if term.id in live else term._replace(id=current.get(term.id, ""))
        for term in file.terms
        if not term.id or term.id in live or term.id in current or term.confirmed
    ]
    return TermList(Path(file.name), terms, file.has_edges, None, file.label, file.default_label)
