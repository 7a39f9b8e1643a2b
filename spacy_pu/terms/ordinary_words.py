"""Terms that are also everyday words, and so are likely to match where they name nothing."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, cached_property
from statistics import median

from spacy_pu.terms.variants import name_forms

MIN_TERMS_TO_COMPARE = 8
MAX_VARIANT_FREQUENCY_RATIO = 10
MIN_ZIPF_OF_ANOTHER_WORD = 5
_KNOWN_ACRONYM = 5e-6
_MIN_INFLECTED = 0.15
_RARE_ZIPF = 1.8  # taken for every word outside the list of common ones
_GENERIC_ZIPF, _GENERIC_LEAD = 4.4, 2.5
_RAREST = 1e-8  # of the words that wordfreq lists
_FAMILIAR = 1e-5  # about the 7,000 commonest
_COMMON = 5e-5  # of all words in general text: about the 2,000 commonest


@cache
def all_frequencies(lang: str) -> dict[str, float]:
    """The share of general text that each word has, down to the rarest that wordfreq lists."""
    from wordfreq import get_frequency_dict

    with suppress(LookupError, ValueError):  # wordfreq lacks the language
        return get_frequency_dict(lang)
    return {}


class OrdinaryWords:
    """A language's stop words and word frequencies."""

    def __init__(self, lang: str) -> None:
        self.lang = lang

    # Both libraries take long to import, and many pipelines never need them.
    @cached_property
    def _stop_words(self) -> set[str]:
        from spacy.util import get_lang_class

        return get_lang_class(self.lang).Defaults.stop_words

    @cached_property
    def _frequencies(self) -> dict[str, float]:
        from wordfreq import get_frequency_dict

        with suppress(LookupError, ValueError):  # wordfreq lacks the language
            return get_frequency_dict(self.lang, "small")
        return {}

    def frequency(self, text: str) -> float:
        """The share of general text that is this word. A rare word or a phrase has 0."""
        return self._frequencies.get(text, 0)

    def zipf(self, text: str) -> float:
        """log10 of the occurrences in a billion words. A phrase is a tenth of its rarest word."""
        words = [word for word in text.lower().split() if word.isalnum()]
        rarest = min(map(self.frequency, words), default=0)
        return max(math.log10(rarest) + 9 - (len(words) > 1), _RARE_ZIPF) if rarest else _RARE_ZIPF

    def generic(self, texts: Iterable[str]) -> set[str]:
        """Those of a label's terms that are common words where its usual term is a rare one."""
        zipfs = {text: self.zipf(text) for text in texts}
        if len(zipfs) < MIN_TERMS_TO_COMPARE:
            return set()
        least = max(_GENERIC_ZIPF, median(zipfs.values()) + _GENERIC_LEAD)
        return {text for text, zipf in zipfs.items() if zipf >= least and text == text.lower()}

    def is_familiar(self, *forms: str) -> bool:
        """Whether most readers know the word that has these forms."""
        return sum(map(self.frequency, forms)) >= _FAMILIAR

    def overshadows(self, word: str, forms: Iterable[str]) -> bool:
        """Whether a word is far commoner than all forms of another: `molar` and `molaris`."""
        shares = all_frequencies(self.lang)
        usual = max(sum(shares.get(form, 0) for form in forms), _RAREST)
        return shares.get(word, 0) > MAX_VARIANT_FREQUENCY_RATIO * usual

    def is_stop_word(self, text: str) -> bool:
        """Whether this is a function word, in any case."""
        return text.lower() in self._stop_words

    def is_verb_or_adjective(self, word: str) -> bool:
        """Whether an English word is a participle, or general text often inflects it as no noun."""
        if self.lang != "en":
            return False
        if re.search("..[^e]ed$", word) and any(self.frequency(word[:-n]) for n in (1, 2, 3)):
            return True
        stems = {word, word.removesuffix("e"), word + word[-1]}
        forms = {f"{word}ly", *(stem + ending for stem in stems for ending in ("ed", "ing"))}
        return sum(map(self.frequency, forms)) >= _MIN_INFLECTED * self.frequency(word) > 0

    def is_known_acronym(self, text: str) -> bool:
        """Whether general text has this often, like `DNA`, and not as a word, like `PET`."""
        word = text.lower()
        is_word = self.is_everyday(word) or self.frequency(f"{word}s")
        return self.frequency(word) >= _KNOWN_ACRONYM and not is_word

    def is_another_word(self, form: str, name: str) -> bool:
        """Whether a variant is too common a word to mean a name, as `good` is for `Goods`."""
        if not self.frequency(form) or self.zipf(form) < MIN_ZIPF_OF_ANOTHER_WORD:
            return False
        listed = max(self.frequency(one.lower()) for one in name_forms(name))
        return self.frequency(form) > MAX_VARIANT_FREQUENCY_RATIO * listed

    def junk_reason(self, text: str) -> str:
        """Why `text` can hardly be a name in any field; empty if it can."""
        if not any(map(str.isalpha, text)):
            return "has no letters"
        if len(text) == 1 and text.lower() != text.upper():
            return "a single letter"
        if text.lower() in self._stop_words and not text.isupper():
            return "a stop word"
        return ""

    def is_everyday(self, text: str) -> bool:
        """Whether a text is a stop word or a common word, in lowercase."""
        return text in self._stop_words or self._frequencies.get(text, 0) >= _COMMON

    def reason(self, text: str, hits: int, lowercase: int) -> str:
        """Why `text`, a term as the corpus mostly writes it, looks ordinary; empty if it does not.

        `lowercase` counts where the corpus has it without capitals, and it did not match.
        """
        if junk := self.junk_reason(text):
            return junk
        if self.is_everyday(text):
            return "a common word"
        if lowercase > hits and not text.isupper():
            return "mostly written in lowercase"
        return ""
