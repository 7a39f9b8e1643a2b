"""Choosing the next sentence to correct, by frequency-weighted uncertainty sampling."""

import math
from collections import Counter
from collections.abc import Collection, Sequence

from spacy_pu.ner.review.pool import Sentence
from spacy_pu.ner.review.tagger import Tagger
from spacy_pu.pipeline.entities import CONFIRMED_KEY
from spacy_pu.pipeline.negatives import rejected_spans

_EFFORT_WORDS = 10  # what it costs to begin any sentence, in words read


class SentenceQueue:
    """A word's uncertainty counts only until a sentence with that word has been corrected."""

    def __init__(self, tagger: Tagger, sentences: Sequence[Sentence]) -> None:
        self._uncertainties = {sentence: _uncertainties(tagger, sentence) for sentence in sentences}
        totals: Counter[str] = Counter()
        for by_word in self._uncertainties.values():
            totals.update(by_word)
        self._weights = {word: math.log(2 + total) for word, total in totals.items()}

    def best(self, done: Collection[str]) -> Sentence | None:
        """The best sentence whose text is not in `done`, or None."""
        known = {
            word for one, words in self._uncertainties.items() if one.text in done for word in words
        }

        def value(sentence: Sentence) -> float:
            by_word = self._uncertainties[sentence]
            total = sum(by_word[word] * self._weights[word] for word in by_word.keys() - known)
            return round(total, 6) / math.sqrt(len(by_word) + _EFFORT_WORDS)

        return max(
            (one for one in self._uncertainties if one.text not in done), key=value, default=None
        )


def _uncertainties(tagger: Tagger, sentence: Sentence) -> dict[str, float]:
    doc, probabilities, _ = tagger[sentence.passage]
    spans = (*doc.spans.get(CONFIRMED_KEY, ()), *rejected_spans(doc))
    decided = {token.i for span in spans for token in span}
    tokens = doc.char_span(sentence.start, sentence.end, alignment_mode="contract") or ()
    return {
        token.lower_: 0.0 if token.i in decided else 1 - float(probabilities[token.i].max())
        for token in tokens
        if not (token.is_space or token.is_punct)
    }
