"""The terms that a user has accepted or rejected since training, which overrule the list.

They are kept apart from it, so that a decision and its undoing are quick on a list of any size.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from spacy_pu.terms.matcher import Hit, TermMatcher
from spacy_pu.terms.rules import MatchRules
from spacy_pu.terms.term import Term

_DEFAULT_RULES = MatchRules()


class ReviewedTerms:
    """They match as they would in a term table with yes and no."""

    def __init__(self, terms: Iterable[Term] = (), rules: MatchRules = _DEFAULT_RULES) -> None:
        self.terms = list(terms)
        self.accepted, self.rejected = TermMatcher(rules), TermMatcher(case=rules.case)
        self.accepted.add((term for term in self.terms if not term.rejected), check=False)
        self.rejected.add((term for term in self.terms if term.rejected), check=False)

    @classmethod
    def from_settings(cls, settings: Mapping[str, Any], rules: MatchRules) -> "ReviewedTerms":
        return cls((Term(**term) for term in settings.get("reviewed", ())), rules)

    def settings(self) -> dict[str, Any]:
        return {"reviewed": [term._asdict() for term in self.terms]}

    def overrule(
        self, text: str, hits: list[Hit], rejected: list[Hit]
    ) -> tuple[list[Hit], list[Hit]]:
        """Return the list's hits and its rejected places in `text`, as the decisions leave them."""
        accepted = {hit[:2]: hit for hit in self.accepted.candidates(text)}
        rejected = [hit for hit in rejected if hit[:2] not in accepted]
        hits = [hit for hit in hits if hit[:2] not in accepted]
        return [*hits, *accepted.values()], rejected + self.rejected.candidates(text)
