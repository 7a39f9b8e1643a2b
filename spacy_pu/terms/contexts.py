"""A stretch of text with the words around it."""

from typing import NamedTuple

_SIDE_CHARACTERS = 60


class Context(NamedTuple):
    """A mention with the text on either side."""

    before: str
    text: str
    after: str

    def __str__(self) -> str:
        return f"{self.before}[{self.text}]{self.after}"


def context_at(text: str, start: int, end: int) -> Context:
    """The context of these characters, on one line."""
    left, right = max(0, start - _SIDE_CHARACTERS), end + _SIDE_CHARACTERS
    before = "…" * (left > 0) + text[left:start]
    after = text[end:right] + "…" * (right < len(text))
    return Context(
        *(" ".join(f"<{part}>".split())[1:-1] for part in (before, text[start:end], after))
    )
