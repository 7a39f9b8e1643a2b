"""Working out a terminology's conventions, from the list and a sample of the text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, cached_property
from operator import itemgetter

from spacy_pu.terms.matcher import Hit, TermMatcher, leftmost_longest
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.rules import MatchRules, usual_form
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import name_forms
from spacy_pu.text import spelling

SAMPLE_CHARACTERS = 2_000_000
ENOUGH_VOTES = 100  # terms of a label, to tell how the corpus writes its names
MIN_CAPITALISED_SHARE = 0.9  # of a label's names, for their capitals to be a convention
EVERYDAY_VOTE = 0.5  # a lowercase `turkey` says less of the list than `hypotension` does
SENTENCE_CASE_VOTES = 3  # what names like `Short stature` count for, beside a single document
_OPENING = re.compile(r"[^\w,;]$|^$")
_LONG_CHARACTERS = 12  # a name of this length is not checked for junk unless it is in the text

Sample = list[tuple[str, list[Hit]]]  # texts, with their flat hits


class Conventions:
    """Decides for each label whether capitals and number matter, and which forms are junk."""

    def __init__(self, matcher: TermMatcher, words: OrdinaryWords) -> None:
        self._matcher, self._words = matcher, words
        self._names: defaultdict[str, list[str]] = defaultdict(list)
        for term in matcher.terms:
            self._names[term.label].append(term.text)
        self._styles = {label: _capital_style(names) for label, names in self._names.items()}
        self._listed_lowercase = {
            label
            for label, names in self._names.items()
            if sum(map(str.islower, map(itemgetter(0), names))) > len(names) / 2
        }
        loose = replace(matcher.rules, case="fold", common_nouns=tuple(self._names), distrusted={})
        self._loose = matcher.with_rules(loose)
        self._matchers: dict[tuple[str, ...], TermMatcher] = {}

    def rules_for(self, texts: Iterable[str]) -> MatchRules:
        """Decide once for a corpus whether each label's capitals and number matter."""
        labels = self._lowercase_labels(_written_forms(self._loose_sample(texts)))
        return replace(self._rules(labels), distrusted={}, adapted=True)

    def junk(self, rules: MatchRules, sample: Sample) -> dict[str, dict[str, str]]:
        """For each label, the listed and the written forms that name nothing, with the reasons."""
        return _junk(self._matcher.with_rules(rules), _written_forms(sample), self._words)

    def matcher_for(self, text: str) -> TermMatcher:
        """The matcher under rules that are decided from the list and this text alone."""
        written = _written_forms(self._loose_sample(first_texts([text])))
        labels = self._lowercase_labels(written, self._list_votes)
        if labels not in self._matchers:
            self._matchers[labels] = self._matcher.with_rules(self._rules(labels))
        return self._matchers[labels]

    def junk_reason(self, term: Term, spelled: str) -> str:
        """Why this `spelling` of a term is no hit, unless its label has nothing but such terms."""
        reason = _junk_reason(term, spelled, self._words)
        return (
            ""
            if not reason or all(map(self._words.junk_reason, self._names[term.label]))
            else reason
        )

    def _loose_sample(self, texts: Iterable[str]) -> Sample:
        """Match whatever the capitals, until each label that is in doubt has enough terms."""
        sample: Sample = []
        seen = {label: set[Term]() for label in self._names.keys() - self._listed_lowercase}
        for text in texts:
            if all(len(terms) >= ENOUGH_VOTES for terms in seen.values()):
                break
            sample.append((text, hits := leftmost_longest(self._loose.candidates(text))))
            for term in (term for hit in hits for term in hit.terms if term.label in seen):
                seen[term.label].add(term)
        return sample

    @cached_property
    def _list_votes(self) -> dict[str, float]:
        return {
            label: SENTENCE_CASE_VOTES * _is_sentence_case(n) for label, n in self._names.items()
        }

    def _rules(self, lowercase: tuple[str, ...]) -> MatchRules:
        rules = self._matcher.rules
        ignored = {
            label: style
            for label, style in self._styles.items()
            if rules.case == "auto" and style and (label in lowercase or style == "all")
        }
        return replace(rules, ignored_capitals=ignored, common_nouns=lowercase)

    def _lowercase_labels(
        self, written: dict[Term, Counter[str]], prior: dict[str, float] | None = None
    ) -> tuple[str, ...]:
        """The labels whose names the list or the text writes in lowercase. Each term has a vote."""
        lower, upper = defaultdict(float, prior or {}), Counter[str]()
        for term, forms in written.items():
            [(form, times)] = forms.most_common(1)
            is_acronym = term.text.isupper() and self._styles[term.label] != "all"
            if times and not is_acronym and form[0].islower():
                lower[term.label] += EVERYDAY_VOTE if self._words.is_familiar(form) else 1
            elif times and form[0].isupper() and not form.isupper():
                upper[term.label] += 1

        def is_lowercase(label: str) -> bool:
            if lower[label] >= 1 or upper[label]:
                return lower[label] > upper[label]
            # With nothing of its own to go by, a label follows the rest of its list.
            return (total := sum(lower.values())) >= 1 and total > 2 * upper.total()

        return tuple(sorted(self._listed_lowercase.union(filter(is_lowercase, self._names))))


def describe(rules: MatchRules, terms: Sequence[Term]) -> list[str]:
    """Describe the matching rules, a sentence each."""
    lines = []
    for style, capitals in (("initial", "Initial capitals"), ("all", "Capitals")):
        if labels := [name for name, its in rules.ignored_capitals.items() if its == style]:
            lines.append(f"{capitals} are ignored for {', '.join(labels)}, except in acronyms.")
    if rules.common_nouns and rules.variants:
        number = "in singular and plural, and " if rules.plurals is not False else ""
        forms = f"{number}in British and American spelling"
        forms = forms if rules.lang == "en" else "in the word forms that the list itself varies"
        lines.append(f"{', '.join(rules.common_nouns)}: common nouns, matched {forms}.")
    if rules.variants:
        has_forms = any(len(name_forms(term.text)) > 1 for term in terms)
        forms = "Names also match without their inversion or qualifier. " * has_forms
        lines.append(f"{forms}A hyphen matches a space.")
    return lines


def first_texts(texts: Iterable[str]) -> list[str]:
    """The first texts, up to the number of characters that adapting reads."""
    sample, left = [], SAMPLE_CHARACTERS
    for text in texts:
        sample.append(text[:left])
        if (left := left - len(text)) <= 0:
            break
    return sample


def _written_forms(sample: Sample) -> dict[Term, Counter[str]]:
    """How the text writes each term. A capital that opens a sentence is not counted."""
    counts: Counter[tuple[str, tuple[Term, ...]]] = Counter()
    for text, hits in sample:
        for start, end, terms in hits:
            opens = text[start].isupper() and _OPENING.search(
                text[max(start - 4, 0) : start].rstrip(" (")
            )
            counts[text[start:end], terms] += not opens
    found: dict[Term, Counter[str]] = defaultdict(Counter)
    for (written, terms), count in counts.items():
        for term in terms:
            found[term][spelling(written)] += count
    return found


def _capital_style(names: list[str]) -> str:
    initials = Counter(map(itemgetter(0), names))
    uncased = {initial for initial in initials if initial.lower() == initial.upper()}
    cased = [name for name in names if name[0] not in uncased] if uncased else names
    least = max(MIN_CAPITALISED_SHARE * len(cased), 1)
    # A list of gene symbols is in capitals too, but has few long words.
    if sum(map(str.isupper, cased)) >= least:
        return "all" * (sum(bool(re.search(r"[^\W\d]{7}", n)) for n in cased) > len(cased) / 4)
    return "initial" * (
        sum(initials[one] for one in initials.keys() - uncased if one.isupper()) >= least
    )


def _is_sentence_case(names: list[str]) -> bool:
    """Whether most names of several words end in a lowercase one, as proper names do not."""
    phrases = [name.split() for name in names if " " in name]
    return sum(words[-1].islower() for words in phrases) > max(len(phrases) / 2, len(names) / 4)


def _may_be_junk(name: str, words: OrdinaryWords) -> bool:
    """Whether a name is junk as it is listed, or has a qualifier without which it may be."""
    return name[-1] in ")]" or (len(name) < _LONG_CHARACTERS and bool(words.junk_reason(name)))


def _junk_reason(term: Term, form: str, words: OrdinaryWords) -> str:
    """Why this `spelling` of a term is no hit; empty if it is one."""
    if reason := words.junk_reason(form):
        return reason
    if len(term.text) == 1 and (reason := words.junk_reason(term.text)):  # `ES` is no plural of `E`
        return reason
    return f"a commoner word than {term.text}" if words.is_another_word(form, term.text) else ""


def _junk(
    matcher: TermMatcher, written: dict[Term, Counter[str]], words: OrdinaryWords
) -> dict[str, dict[str, str]]:
    """Forms that name nothing: numbers, letters, stop words, and variants that are other words."""
    junk: dict[str, dict[str, str]] = defaultdict(dict)
    sound, terms_matching = set(), cache(matcher.terms_matching)  # many may share a name
    for term in matcher.terms:
        if term.label in sound and term not in written and not _may_be_junk(term.text, words):
            continue
        forms = {spelling(form) for form in name_forms(term.text) if len(form) < _LONG_CHARACTERS}
        forms.update(written.get(term, ()))
        reasons = {form: _junk_reason(term, form, words) for form in forms}
        if not reasons or not all(reasons.values()):
            sound.add(term.label)
        for form, reason in reasons.items():
            if reason and not term.confirmed and term in terms_matching(form):
                junk[term.label][usual_form(form)] = reason
    # A label that has nothing else, such as a list of numbers, is meant as it is.
    return {label: dict(sorted(forms.items())) for label, forms in junk.items() if label in sound}
