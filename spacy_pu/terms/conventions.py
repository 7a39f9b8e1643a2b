"""Working out a terminology's conventions, from the list and a sample of the text."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from spacy_pu.terms.matcher import TermMatcher, leftmost_longest
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.rules import MatchRules, usual_form
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import name_forms
from spacy_pu.text import spelling

SAMPLE_CHARACTERS = 2_000_000
MIN_CAPITALISED_SHARE = 0.9  # of a label's names, for their capitals to be a convention
EVERYDAY_VOTE = 0.5  # `turkey` in small letters says less of the list than `hypotension` does
MAX_VARIANT_FREQUENCY_RATIO = 10  # `fall` is too common a word to be the singular of `Falls`
MIN_ZIPF_OF_ANOTHER_WORD = 5
_LONG_CHARACTERS = 12  # a name of this length is not checked for junk unless it is in the text


def adapt_rules(
    matcher: TermMatcher, texts: Iterable[str], words: OrdinaryWords, *, trust_hits: bool
) -> None:
    """Settle the matcher's rules on capitals and number for each label, and distrust junk."""
    rules, by_label = matcher.rules, defaultdict(list)
    for term in matcher.terms:
        by_label[term.label].append(term.text)
    matcher.rules = replace(rules, case="fold", common_nouns=tuple(by_label), distrusted={})
    written = _written_forms(matcher, texts)
    styles = {label: _capital_style(names) for label, names in by_label.items()}
    in_small_letters = _labels_in_small_letters(written, by_label, styles, words)
    matcher.rules = replace(
        rules,
        ignored_capitals={
            label: styles[label]
            for label in by_label
            if rules.case == "auto"
            and styles[label]
            and (label in in_small_letters or styles[label] == "all")
        },
        common_nouns=tuple(in_small_letters) if words.lang == "en" else (),
        distrusted={},
    )
    if not trust_hits:
        matcher.rules = replace(matcher.rules, distrusted=_junk(matcher, written, words))


def describe(rules: MatchRules, terms: Sequence[Term]) -> list[str]:
    """The decisions, a sentence each."""
    lines = []
    for style, capitals in (("initial", "Initial capitals"), ("all", "Capitals")):
        if labels := [name for name, its in rules.ignored_capitals.items() if its == style]:
            lines.append(f"{capitals} are ignored for {', '.join(labels)}, except in acronyms.")
    if rules.common_nouns and rules.variants:
        number = "in singular and plural, and " if rules.plurals is not False else ""
        labels = list(rules.common_nouns)
        lines.append(
            f"{', '.join(labels)}: common nouns, matched {number}in British and American spelling."
        )
    if rules.variants:
        count = sum(len(name_forms(term.text)) > 1 for term in terms)
        forms = f"{count:,} name(s) also match without their inversion or qualifier. " * bool(count)
        lines.append(f"{forms}A hyphen matches a space.")
    return lines


def _written_forms(matcher: TermMatcher, texts: Iterable[str]) -> dict[Term, Counter[str]]:
    """How the text writes each term. A capital that opens a sentence is not counted."""
    found: dict[Term, Counter[str]] = defaultdict(Counter)
    left = SAMPLE_CHARACTERS
    for text in texts:
        for start, end, terms in leftmost_longest(matcher.candidates(text[:left])):
            opens = re.search(r"[^\w,;]$|^$", text[max(start - 4, 0) : start].rstrip(" ("))
            for term in terms:
                found[term][spelling(text[start:end])] += not (opens and text[start].isupper())
        if (left := left - len(text)) <= 0:
            break
    return found


def _capital_style(names: list[str]) -> str:
    cased = [name for name in names if name[0].lower() != name[0].upper()]
    least = max(MIN_CAPITALISED_SHARE * len(cased), 1)
    # A list of gene symbols is in capitals too, but has few long words.
    if sum(map(str.isupper, cased)) >= least:
        return "all" * (sum(bool(re.search(r"[^\W\d]{7}", n)) for n in cased) > len(cased) / 4)
    return "initial" * (sum(name[0].isupper() for name in cased) >= least)


def _labels_in_small_letters(
    written: dict[Term, Counter[str]],
    by_label: dict[str, list[str]],
    styles: dict[str, str],
    words: OrdinaryWords,
) -> list[str]:
    """The labels whose names the list or the text writes in small letters. Each term has a vote."""
    small: Counter[str] = Counter()
    capital: Counter[str] = Counter()
    for term, forms in written.items():
        [(form, times)] = forms.most_common(1)
        is_acronym = term.text.isupper() and styles[term.label] != "all"
        if times and not is_acronym and form[0].islower():
            small[term.label] += EVERYDAY_VOTE if words.is_familiar(form) else 1  # type: ignore[assignment]
        elif times and form[0].isupper() and not form.isupper():
            capital[term.label] += 1

    def is_small(label: str) -> bool:
        names = by_label[label]
        if sum(name[0].islower() for name in names) > len(names) / 2:
            return True
        if small[label] >= 1 or capital[label]:
            return small[label] > capital[label]
        # With nothing of its own to go by, a label follows the rest of its list.
        return small.total() >= 1 and small.total() > 2 * capital.total()

    return sorted(filter(is_small, by_label))


def _is_long_in_every_form(name: str) -> bool:
    return len(name) >= _LONG_CHARACTERS and not ("(" in name or "[" in name or "," in name)


def _junk(
    matcher: TermMatcher, written: dict[Term, Counter[str]], words: OrdinaryWords
) -> dict[str, dict[str, str]]:
    """Forms that name nothing: numbers, letters, stop words, and variants that are other words."""
    junk: dict[str, dict[str, str]] = defaultdict(dict)
    sound = set()
    for term in matcher.terms:
        if term.label in sound and term not in written and _is_long_in_every_form(term.text):
            continue
        forms = {spelling(form) for form in name_forms(term.text) if len(form) < _LONG_CHARACTERS}
        reasons = {form: words.junk_reason(form) for form in forms | set(written.get(term, ()))}
        listed = (
            max(words.frequency(form.lower()) for form in name_forms(term.text))
            if term in written
            else 0
        )
        for form in written.get(term, ()):
            if (
                words.zipf(form) >= MIN_ZIPF_OF_ANOTHER_WORD
                and words.frequency(form) > MAX_VARIANT_FREQUENCY_RATIO * listed
            ):
                reasons[form] = reasons[form] or f"a commoner word than {term.text}"
        if not reasons or not all(reasons.values()):
            sound.add(term.label)
        for form, reason in reasons.items():
            if reason and not term.suggested and term in matcher.terms_matching(form):
                junk[term.label][usual_form(form)] = reason
    # A label that has nothing else, such as a list of numbers, is meant as it is.
    return {label: dict(sorted(forms.items())) for label, forms in junk.items() if label in sound}
