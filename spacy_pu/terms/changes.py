"""What differs between two releases of a terminology, and which decisions that unsettles."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from spacy_pu.terms.matcher import TermMatcher
from spacy_pu.terms.rejections import is_hashed
from spacy_pu.terms.term import Term
from spacy_pu.terms.terminology import Terminology

KINDS = ("added", "renamed", "merged", "withdrawn", "moved in", "moved out", "synonyms changed")


class Change(NamedTuple):
    """What became of a concept. For a merged one, `detail` has the id and name that replace it."""

    kind: str
    id: str
    name: str
    detail: str = ""


class UnfitDecision(NamedTuple):
    """A decision on a term that the new release calls into question, and what was done about it."""

    term: str
    label: str
    decision: str
    id: str
    problem: str


def concept_changes(old: Terminology, new: Terminology) -> list[Change]:
    """The changes to the concepts that are tagged, in the order of `KINDS`.

    A term with no id stands for a concept of its own.
    """
    before, after = _names(old.terms), _names(new.terms)
    known_before, known_now = (
        {*one.hierarchy.names, *(term.id for term in one.excluded)} for one in (old, new)
    )
    found = [
        Change("moved in" if key[0] in known_before else "added", key[0], after[key][0])
        for key in after.keys() - before.keys()
    ]
    for key, (name, *_) in before.items():
        concept, names = key[0], after.get(key)
        if names and names[0] != name:
            found.append(Change("renamed", concept, names[0], f"was {name}"))
        elif names and (changed := set(names) ^ set(before[key])):
            signed = (f"{'added' if one in names else 'removed'} {one}" for one in sorted(changed))
            found.append(Change("synonyms changed", concept, name, "; ".join(signed)))
        elif not names and (successor := new.hierarchy.current_ids.get(concept)):
            detail = f"{successor} {new.hierarchy.names.get(successor, '')}"
            found.append(Change("merged", concept, name, detail))
        elif not names:
            found.append(
                Change("moved out" if concept in known_now else "withdrawn", concept, name)
            )
    return sorted(found, key=lambda change: (KINDS.index(change.kind), change))


def _names(terms: Iterable[Term]) -> dict[tuple[str, str, str], list[str]]:
    names = defaultdict(list)
    for term in terms:
        if not term.rejected:
            names[term.id, term.label, "" if term.id else term.text].append(term.text)
    return names


def current_id(concept: str, new: Terminology, withdrawn: set[str]) -> str:
    """What an id of an earlier release is now: itself, its successor, or "" if it has none."""
    return new.hierarchy.current_ids.get(concept, "" if concept in withdrawn else concept)


def unfit_decisions(
    decisions: Iterable[Term], new: Terminology, before: TermMatcher, after: TermMatcher
) -> Iterator[UnfitDecision]:
    """Compare each accepted or rejected term with what the two releases say of it."""
    withdrawn, tagged = set(new.origin.withdrawn), {term.id for term in new.terms}
    was_tagged = {term.id for term in before.terms}
    for term in (term for term in decisions if not is_hashed(term)):
        now = current_id(term.id, new, withdrawn)
        earlier, listed = (
            {t.id for t in one.closest(term.text) if t.label == term.label and not t.confirmed}
            for one in (before, after)
        )
        is_news = bool(listed) and listed != {current_id(one, new, withdrawn) for one in earlier}
        as_listed = (
            "The new release lists it" + f" as {max(listed)}" * any(listed) if listed else ""
        )
        if term.rejected:
            problem = f"{as_listed}. It stays rejected." * is_news
        elif now != term.id:
            problem = f"Its concept was merged, so it now has the id {now}."
            problem = (
                problem if now else "Its concept was withdrawn, so it is tagged without that id."
            )
        elif now and now in was_tagged and now not in tagged:
            problem = "Its concept is no longer in the branches. It is still tagged."
        elif is_news and now not in listed and (now or term.no_concept):
            problem = f"{as_listed}. Your choice of concept stands."
        else:
            is_taken = now and now in tagged and now not in was_tagged and not listed
            problem = "The new release gives this id to a concept. Check that it is yours." * bool(
                is_taken
            )
        if problem:
            decision = "rejected" if term.rejected else "accepted"
            yield UnfitDecision(term.text, term.label, decision, term.id, problem)
