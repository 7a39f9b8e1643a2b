"""Everyday verbs and adjectives that a technical terminology lists as names, like `read`.

A common noun, like `blood` or `pain`, mostly means what the terminology does, and is left alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from spacy_pu.terms.conventions import Sample
from spacy_pu.terms.generic import MIN_LARGE, HeadWords
from spacy_pu.terms.hierarchy import Hierarchy
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import plural, variant_key

EVERYDAY = "an everyday verb or modifier"
AMONG_EVERYDAY = "in a branch of everyday verbs and modifiers"
MIN_NAMES_TO_VOUCH = 20  # a word on which this many names are built is the terminology's own
TOPIC_RATIO = 100  # a word that the corpus has this much oftener than general text is its topic
MIN_TO_JUDGE = 8  # hits of a word, or everyday words of a branch
MIN_SHARE_ENDING_PHRASE = 1 / 4  # of a noun's occurrences
MIN_SHARE_OF_BRANCH = 1 / 3
_NEXT_WORD = re.compile(r"[ -]*(\w*)")


@dataclass
class _Word:
    """The hits of one label that are a word of general text, in either number."""

    label: str
    text: str = ""
    terms: set[Term] = field(default_factory=set)
    forms: Counter[str] = field(default_factory=Counter)
    lowercase: int = 0
    ending_phrase: int = 0


def everyday_forms(
    sample: Sample,
    labels: Iterable[str],
    heads: HeadWords,
    hierarchy: Hierarchy,
    words: OrdinaryWords,
) -> dict[str, dict[str, str]]:
    """For each of the labels, the forms among a corpus's hits that are everyday words, and why."""
    hits = _common_words(sample, _technical(labels, heads, words), words)
    total = sum(len(text.split()) for text, _ in sample) if hits else 0
    headed = {key: len(heads.concepts(word.text, word.label)) for key, word in hits.items()}
    doubted = [key for key in hits if headed[key] < MIN_NAMES_TO_VOUCH]
    everyday = {key for key in doubted if _is_everyday(hits[key], headed[key], total, words)}
    reasons = dict.fromkeys(_among(everyday, hits, hierarchy), AMONG_EVERYDAY)
    reasons |= dict.fromkeys(everyday, EVERYDAY)
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for key in filter(reasons.get, doubted):
        word = hits[key]
        forms = filter(words.frequency, [word.text, plural(word.text), *word.forms])
        found[word.label] |= dict.fromkeys(forms, reasons[key])
    return dict(found)


def _technical(labels: Iterable[str], heads: HeadWords, words: OrdinaryWords) -> set[str]:
    """The labels with many names of one word, most of which general text lacks."""
    names = Counter(term.label for term in heads.single)
    known = Counter(term.label for term in heads.single if words.frequency(term.text.lower()))
    return {label for label in labels if names[label] >= max(MIN_LARGE, 2 * known[label])}


def _common_words(sample: Sample, labels: set[str], words: OrdinaryWords) -> dict[str, _Word]:
    """The words of general text among the hits, apart from proper names and confirmed terms."""
    counts: Counter[tuple[str, tuple[Term, ...], bool]] = Counter()
    for text, hits in sample if labels else ():
        for start, end, terms in hits:
            if words.frequency((written := text[start:end]).lower()):
                following = _NEXT_WORD.match(text, end)[1]  # type: ignore[index]
                counts[written, terms, not following or words.is_stop_word(following)] += 1
    found: dict[str, _Word] = {}
    for (written, terms, ends_phrase), count in counts.items():
        singular = variant_key(form := written.lower())
        for term in (term for term in terms if term.label in labels):
            if (word := found.get(key := f"{term.label}\t{singular}")) is None:
                word = found[key] = _Word(term.label)
            word.text = singular if words.frequency(singular) else word.text or form
            word.terms.add(term)
            word.forms[form] += count
            word.lowercase += count * (written == form)
            word.ending_phrase += count * ends_phrase
    return {
        key: word
        for key, word in found.items()
        if word.lowercase > word.forms.total() / 2
        and not any(term.confirmed or term.text.isupper() for term in word.terms)
    }


def _is_everyday(word: _Word, headed: int, total: int, words: OrdinaryWords) -> bool:
    """`headed` names of the list are built on the word, and the corpus has `total` words."""
    count, general = word.forms.total(), sum(map(words.frequency, word.forms))
    if not words.is_familiar(*{word.text, *word.forms}) or count >= TOPIC_RATIO * general * total:
        return False
    is_modifier = count >= MIN_TO_JUDGE and word.ending_phrase < MIN_SHARE_ENDING_PHRASE * count
    return words.is_verb_or_adjective(word.text) or (is_modifier and not headed)


def _among(everyday: Collection[str], hits: Mapping[str, _Word], hierarchy: Hierarchy) -> list[str]:
    """The words of the top-level branches that are full of everyday ones, as of qualities."""
    if len(everyday) < MIN_TO_JUDGE:
        return []
    branches = {
        key: {branch for term in word.terms for branch in hierarchy.top_branches(term.id)}
        for key, word in hits.items()
    }
    sizes = Counter(branch for own in branches.values() for branch in own)
    counts = Counter(branch for key in everyday for branch in branches[key])
    full = {b for b, n in counts.items() if n >= max(MIN_TO_JUDGE, MIN_SHARE_OF_BRANCH * sizes[b])}
    return [key for key, own in branches.items() if own and own <= full]
