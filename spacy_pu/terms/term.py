"""One name of a terminology."""

from typing import NamedTuple


class Term(NamedTuple):
    text: str
    label: str
    id: str = ""
    case: str = ""  # overrides the matcher's case rule for this term
    rejected: bool = False  # the user says that this text is not a name of this label
    suggested: bool = False  # a model found it, and the user accepted it
