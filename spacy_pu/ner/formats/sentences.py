"""Finding the sentence around a mention."""

import re
from bisect import bisect_left, bisect_right

from spacy.tokens import Doc

# Every mention quotes its sentence, so text with no full stops would give quadratic output.
MAX_CONTEXT_CHARACTERS = 500

# Opening with one class of characters lets the engine skip ahead to them.
_BREAK = re.compile(r"[.!?。！？\n](?:(?<=[.!?])[\"'”’)\]]*\s+|(?<![.!?])\s*)")
_ABBREVIATION = re.compile(r"\b(Dr|Mrs?|Ms|Prof|St|Figs?|No|vs|cf|ca|approx|al|\w\.\w)\Z")


class Sentences:
    """A Doc's own sentences if it has them, and otherwise those that punctuation suggests."""

    def __init__(self, doc: Doc | None, text: str) -> None:
        self._text = text
        if doc is not None and doc.has_annotation("SENT_START"):
            starts = [sentence.start_char for sentence in doc.sents]
        else:
            starts = sentence_starts(text)
        self._edges = [0, *starts, len(text)]

    def around(self, start: int, end: int) -> tuple[int, str]:
        """Return the offset and the text of the sentences that a mention touches."""
        first = self._edges[bisect_right(self._edges, start) - 1]
        last = self._edges[bisect_left(self._edges, end)]
        before = self._text[max(first, start - MAX_CONTEXT_CHARACTERS) : start].lstrip()
        after = self._text[end : min(last, end + MAX_CONTEXT_CHARACTERS)].rstrip()
        return start - len(before), before + self._text[start:end] + after


def sentence_starts(text: str) -> list[int]:
    """The offsets at which punctuation suggests a sentence, apart from the first."""
    return [gap.end() for gap in _BREAK.finditer(text) if _ends_sentence(gap)]


def _ends_sentence(gap: re.Match[str]) -> bool:
    text, at = gap.string, gap.start()
    if gap[0].count("\n") > 1:
        return True
    is_abbreviation = gap[0].rstrip() == "." and _ABBREVIATION.search(text, max(at - 7, 0), at)
    return not is_abbreviation and not text[gap.end() : gap.end() + 1].islower()
