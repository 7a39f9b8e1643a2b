"""Everyday verbs and adjectives that a technical terminology lists as names, like `read`.

A common noun, like `blood` or `pain`, mostly means what the terminology does, and is left alone.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from spacy_pu.terms.generic import MIN_LARGE, HeadWords
from spacy_pu.terms.matcher import Hit
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.terms.term import Term
from spacy_pu.terms.variants import plural, variant_key

EVERYDAY = "an everyday verb or adjective"
MIN_NAMES_TO_VOUCH = 20  # a word on which this many names are built is the terminology's own
TOPIC_RATIO = 100  # a word that the corpus has this much oftener than general text is its topic
MIN_HITS_TO_JUDGE = 8
MIN_SHARE_ENDING_PHRASE = 1 / 4  # of a noun's occurrences
_NEXT_WORD = re.compile(r"[ -]*(\w*)")


@dataclass
class _Usage:
    terms: set[Term] = field(default_factory=set)
    forms: Counter[str] = field(default_factory=Counter)
    ending_phrase: int = 0
    lowercase: int = 0


def everyday_forms(
    sample: Sequence[tuple[str, list[Hit]]],
    labels: Iterable[str],
    heads: HeadWords,
    words: OrdinaryWords,
) -> dict[str, dict[str, str]]:
    """For each of the labels, the forms among a corpus's hits that are everyday words, and why."""
    usages: defaultdict[tuple[str, str], _Usage] = defaultdict(_Usage)
    technical = _technical(labels, heads, words)
    for text, hits in sample if technical else ():
        for start, end, terms in hits:
            if words.frequency(form := text[start:end].lower()):
                following = _NEXT_WORD.match(text, end)[1]  # type: ignore[index]
                for term in terms:
                    usage = usages[term.label, variant_key(form)]
                    usage.terms.add(term)
                    usage.forms[form] += 1
                    usage.lowercase += text[start:end] == form
                    usage.ending_phrase += not following or words.is_stop_word(following)
    total = sum(len(text.split()) for text, _ in sample)
    found: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for (label, key), usage in usages.items():
        word = key if words.frequency(key) else min(usage.forms, key=len)
        count, general = usage.forms.total(), sum(map(words.frequency, usage.forms))
        if (
            label not in technical
            or usage.lowercase <= count / 2  # `Swift` is a proper name
            or not any(map(words.is_familiar, [word, *usage.forms]))
            or any(term.confirmed or term.text.isupper() for term in usage.terms)
            or count >= TOPIC_RATIO * general * total
            or (headed := len(heads.concepts(word, label))) >= MIN_NAMES_TO_VOUCH
        ):
            continue
        is_modifier = count >= MIN_HITS_TO_JUDGE and (
            usage.ending_phrase < MIN_SHARE_ENDING_PHRASE * count
        )
        if words.is_verb_or_adjective(word) or (is_modifier and not headed):
            plurals = [plural(word)] if words.frequency(plural(word)) else []
            found[label] |= dict.fromkeys([word, *plurals, *usage.forms], EVERYDAY)
    return dict(found)


def _technical(labels: Iterable[str], heads: HeadWords, words: OrdinaryWords) -> set[str]:
    """The labels with many names of one word, most of which general text lacks."""
    names = Counter(term.label for term in heads.single)
    known = Counter(term.label for term in heads.single if words.frequency(term.text.lower()))
    return {label for label in labels if names[label] >= max(MIN_LARGE, 2 * known[label])}
