"""One name of a terminology."""

from typing import NamedTuple

KINDS = ("narrow", "related", "broad")
NIL = "NIL"  # a table's id for an accepted term that has no concept, as in spaCy's entity_linker


class Term(NamedTuple):
    """A name with its label and its concept's id."""

    text: str
    label: str
    id: str = ""
    case: str = ""  # overrides the matcher's case rule for this term
    rejected: bool = False  # the user says that this text is not a name of this label
    confirmed: bool = False  # the user says that it is one
    kind: str = ""  # of a synonym that is not exact, one of KINDS
    excluded: bool = False  # its concept is left out, so it has no label: a known negative
    no_concept: bool = False  # the user says that it has none, so the linker gives it no id
