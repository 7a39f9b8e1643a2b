"""A term list together with the user's decisions on terms."""

from collections.abc import Iterable
from functools import cached_property

from spacy_pu.terms.matcher import Hit, TermMatcher
from spacy_pu.terms.rejections import Rejections, is_hashed
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.term import Term


class TermStore:
    """The one place that says which terms stand.

    listed: the matcher of the list's own terms.
    excluded: the names of the concepts that are left out.
    marked: the terms that a list marks "no". They overrule `listed`.
    reviewed: what a review has accepted or rejected, which overrules both. It is indexed apart
        from the list, so that a decision and its undoing are quick on a list of any size.
    """

    def __init__(
        self, rules: MatchRules, terms: Iterable[Term] = (), reviewed: Iterable[Term] = ()
    ) -> None:
        self.listed = TermMatcher(rules)
        self.excluded: list[Term] = []
        self.marked: list[Term] = []
        self.reviewed = list(reviewed)
        self.add(terms, check=False)

    def add(self, terms: Iterable[Term], *, check: bool = True) -> dict[str, list[str]]:
        """Add a list's terms and, with `check`, return the conflicts that they are part of."""
        terms = list(terms)
        self.marked = list(dict.fromkeys([*self.marked, *(t for t in terms if t.rejected)]))
        self.excluded = list(dict.fromkeys([*self.excluded, *(t for t in terms if t.excluded)]))
        kept = (term for term in terms if not (term.rejected or term.excluded))
        conflicts = self.listed.add(kept, check=check)
        self.review(self.reviewed)
        return conflicts

    def set_rules(self, rules: MatchRules) -> None:
        """Match the list and the decisions by these rules."""
        self.listed = self.listed.with_rules(rules)
        self.review(self.reviewed)

    def review(self, decisions: Iterable[Term]) -> None:
        """Replace the review's decisions."""
        self.reviewed = list(decisions)
        self._accepted = TermMatcher(self.listed.rules, like=self.listed)
        self._accepted.add((term for term in self.reviewed if not term.rejected), check=False)
        self._rejected = Rejections(term for term in self.reviewed if term.rejected)
        self._marked = Rejections(self.marked)
        vars(self).pop("terms", None)

    @property
    def has_decisions(self) -> bool:
        """Whether anything overrules the list."""
        return bool(self.marked or self.reviewed)

    @cached_property
    def terms(self) -> list[Term]:
        """The terms that are tagged: the listed ones that stand, and then the accepted ones."""
        if not self.has_decisions:
            return self.listed.terms
        decisions, accepted = [*self.marked, *self.reviewed], self._accepted.terms
        similar = (term for decision in decisions for term in self.listed.similar(decision.text))
        affected = self.listed.terms if any(map(is_hashed, decisions)) else similar
        overruled = {term for term in (*affected, *accepted) if not self._stands(term)}
        confirmed = {term[:4]: term for term in accepted}  # each takes its listed twin's place
        kept = (term for term in (*self.listed.terms, *accepted) if term not in overruled)
        return list(dict.fromkeys(confirmed.get(term[:4], term) for term in kept))

    @property
    def rejected(self) -> list[Term]:
        """The rejected terms that stand."""
        marked = (term for term in self.marked if not self.accepted_as(term.text))
        return list(dict.fromkeys([*marked, *(term for term in self.reviewed if term.rejected)]))

    def accepted_as(self, text: str) -> tuple[Term, ...]:
        """The terms that the review has accepted and that match all of `text`."""
        return self._accepted.terms_matching(text) if self._accepted.terms else ()

    def is_rejected(self, text: str, label: str) -> bool:
        """Whether `text` must not get this label."""
        marked = () if self.accepted_as(text) else self._marked.terms_matching(text, self.listed)
        rejected = self._rejected.terms_matching(text, self.listed)
        return any(term.label == label for term in (*marked, *rejected))

    def overrule(
        self, text: str, hits: Iterable[Hit] = (), listed: TermMatcher | None = None
    ) -> tuple[list[Hit], list[Hit]]:
        """Return the list's hits with the accepted ones, and the places that are rejected.

        `listed` is the matcher that gave the hits, if its rules are the text's own.
        """
        listed, matcher = listed or self.listed, self._accepted
        if listed.rules is not matcher.rules:
            matcher = matcher.with_rules(listed.rules)
        accepted = {hit[:2]: hit for hit in matcher.candidates(text)}
        kept = [hit for hit in hits if hit[:2] not in accepted]
        marked = (h for h in self._marked.candidates(text, listed, kept) if h[:2] not in accepted)
        rejected = [*marked, *self._rejected.candidates(text, listed, kept)]
        return [*kept, *accepted.values()], rejected

    def _stands(self, term: Term) -> bool:
        meanings = [one[1:3] for one in self.accepted_as(term.text)]
        return term[1:3] in (meanings or [term[1:3]]) and not self.is_rejected(*term[:2])
