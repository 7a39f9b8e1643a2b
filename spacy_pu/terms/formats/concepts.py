"""What the readers of terminologies share: facts about concepts, and their short ids."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from spacy_pu.terms.term import KINDS, Term

Relation = Literal[
    "parent",
    "whole",  # what it is a part of
    "xref",
    "alternate",  # another id of it, or one that it replaces
    "tree number",
    "trees",  # the letters of the trees in which its parents count
    "name",  # for a concept that has no term
    "ontology",  # of no concept: the file is an ontology, with this name or with none
]
EDGE_RELATIONS = ("parent", "whole", "tree number")
Name = tuple[str, str]  # a text and its `Term.kind`


class Fact(NamedTuple):
    """What a file says of a concept, apart from its terms. A parent or whole may be a name."""

    concept: str
    relation: Relation
    value: str

    def is_about(self, concepts: Collection[str]) -> bool:
        """Whether it concerns one of these concepts, or may lead to one through a replacement."""
        return self.concept in concepts or self.relation == "alternate"


# What a reader yields, with the line where the format has lines. A Counter is what it left out.
Numbered = Iterator[tuple[int | None, Term | Fact | Counter[str]]]

OBO_IN_OWL = "http://www.geneontology.org/formats/oboInOwl#"
REPLACED_BY = "http://purl.obolibrary.org/obo/IAO_0100001"

_PART_OF = re.compile(r"(^|[/#:])(BFO[_:]0000050|(is_?)?part_?of)$", re.IGNORECASE)
_PREFIXED = re.compile(
    r"/obo/([A-Za-z]\w*)_(\d+)$|/obo/([A-Za-z]\w*?)_(\w+)$|[/#]([A-Z][A-Za-z]*)_(\d+)$"
    r"|/(STY)/(T\d{3})$"
)
_CODE = re.compile(r"[/#]([A-Z]{1,3}\d+(?:\.\w+)*|\d{6,})$")


class Selection(NamedTuple):
    """The part of a terminology to read. Each field concerns the formats that have such parts.

    umls_types: maps a type's id (T047) or name to a label, or to "" for its own.
    """

    lang: str | None = None
    umls_language: str = "ENG"
    umls_sources: Collection[str] = ()
    umls_types: Mapping[str, str] = {}


def short_id(iri: str) -> str:
    """Return an IRI's usual short form, such as DOID:123 or Q42, or else the IRI."""
    match = "://" in iri and (_PREFIXED.search(iri) or _CODE.search(iri))
    return ":".join(filter(None, match.groups())) if match else iri


def id_prefix(concept: str) -> str:
    """Return the DOID of DOID:123, or "" for an id with no such prefix."""
    prefix, colon, rest = concept.partition(":")
    return prefix if colon and not rest.startswith("//") and prefix not in ("urn", "file") else ""


def is_part_of(relation: str) -> bool:
    """Whether a relation's id or IRI means "part of"."""
    return bool(_PART_OF.search(relation))


def synonym_kind(scope: str) -> str:
    """Return the `Term.kind` for a scope like EXACT or hasBroadSynonym."""
    scope = scope.lower()
    return "" if "exact" in scope else next((kind for kind in KINDS if kind in scope), "related")


def with_short_ids(
    names: Mapping[str, Collection[Name]], facts: Iterable[Fact], codes: Mapping[str, str] = {}
) -> Numbered:
    """Yield each IRI's names, in their order and each once, and then the facts about IRIs.

    An IRI becomes its code or its short form, unless two concepts would then share an id.
    """
    ids = {iri: codes.get(iri) or short_id(iri) for iri in names if names[iri]}
    uses = Counter(ids.values())
    ids = {iri: short if uses[short] == 1 else iri for iri, short in ids.items()}

    def shortened(iri: str) -> str:
        return ids.get(iri) or (
            iri if (short := codes.get(iri) or short_id(iri)) in uses else short
        )

    for iri, concept in ids.items():
        kinds: dict[str, str] = {}
        for text, kind in names[iri]:
            kinds.setdefault(" ".join(text.split()), kind)
        yield from ((None, Term(t, "", concept, kind=kind)) for t, kind in kinds.items() if t)
    for iri, relation, value in facts:
        is_concept = relation in ("parent", "whole", "alternate")
        yield None, Fact(shortened(iri), relation, shortened(value) if is_concept else value)
