"""Terms that are also everyday words, and so are likely to match where they name nothing."""

from collections.abc import Collection
from contextlib import suppress

from wordfreq import get_frequency_dict

_COMMON = 5e-5  # of all words in general text: about the 2,000 commonest


class OrdinaryWords:
    def __init__(self, lang: str, stop_words: Collection[str]) -> None:
        self._stop_words = stop_words
        self._frequencies: dict[str, float] = {}
        with suppress(LookupError):  # wordfreq lacks the language
            self._frequencies = get_frequency_dict(lang, "small")

    def is_everyday(self, text: str) -> bool:
        """Only what is written in small letters can be."""
        return text in self._stop_words or self._frequencies.get(text, 0) >= _COMMON

    def reason(self, text: str, hits: int, in_small_letters: int) -> str:
        """Why `text`, a term as the corpus mostly writes it, looks ordinary; empty if it does not.

        `in_small_letters` counts where the corpus has it without capitals, and it did not match.
        """
        if not any(map(str.isalpha, text)):
            return "has no letters"
        if len(text) == 1 and text.lower() != text.upper():
            return "a single letter"
        if text.lower() in self._stop_words and not text.isupper():
            return "a stop word"
        if self.is_everyday(text):
            return "a common word"
        if in_small_letters > hits and not text.isupper():
            return "mostly written in small letters"
        return ""
