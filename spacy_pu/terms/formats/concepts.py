"""What the readers of ontologies share: concepts, their short ids, and what was left out."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from spacy_pu.errors import warn
from spacy_pu.terms.term import KINDS, Term

Relation = Literal["parent", "whole", "xref", "alternate", "tree number", "name", "borrowed"]


class Fact(NamedTuple):
    """What a file says of a concept, apart from its terms. "name" is for one that has none."""

    concept: str
    relation: Relation
    value: str = ""


# What a reader yields, with the line where the format has lines. A Counter is what it left out.
Numbered = Iterator[tuple[int | None, Term | Fact | Counter[str]]]

PART_OF = ("part_of", "BFO:0000050")

_PREFIXED = re.compile(r"/obo/([A-Za-z]\w*?)_(\w+)$|[/#]([A-Z][A-Za-z]*)_(\d+)$")
_CODE = re.compile(r"[/#]([A-Z]{1,3}\d+|\d{6,})$")
# Upper ontologies, and the reference ontologies from which others build their definitions.
_USUALLY_IMPORTED = {"BFO", "CARO", "CHEBI", "CL", "COB", "ENVO", "GO", "IAO", "NCBITaxon", "OBI"}
_USUALLY_IMPORTED |= {"OGMS", "PATO", "PR", "RO", "SO", "STY", "UBERON"}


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


def synonym_kind(scope: str) -> str:
    """Return the `Term.kind` for a scope like EXACT or hasBroadSynonym."""
    scope = scope.lower()
    return "" if "exact" in scope else next((kind for kind in KINDS if kind in scope), "related")


def id_prefix(concept: str) -> str:
    """Return the DOID of DOID:123, or "" for an id with no such prefix."""
    prefix, colon, rest = concept.partition(":")
    return prefix if colon and not rest.startswith("//") else ""


def borrowed_classes(concepts: Collection[str], ontology: str) -> Numbered:
    """Mark the classes that a file has only imported. `ontology` is the name that it gives itself.

    If that name is an id prefix, every other prefix is borrowed. Otherwise the commonest prefix
    is its own, and only ontologies that are usually imported count as borrowed.
    """
    counts = Counter(map(id_prefix, concepts))
    words = re.split(r"[^a-z0-9_]+", ontology.lower().rpartition("/obo/")[2])
    own = next((prefix for word in words for prefix in counts if prefix.lower() == word != ""), "")
    main = own or max(counts, key=lambda p: (counts[p], p not in _USUALLY_IMPORTED), default="")
    borrowed = {p for p in counts if p and p != main and (own or p in _USUALLY_IMPORTED)}
    yield from ((None, Fact(one, "borrowed")) for one in concepts if id_prefix(one) in borrowed)


def concept_terms(names: Mapping[str, Collection[str]], path: Path) -> Numbered:
    """Yield the names of each IRI as terms, in their order and each once."""
    ids = {iri: short_id(iri) for iri in names if names[iri]}
    uses = Counter(ids.values())
    for iri, identifier in ids.items():
        for text in dict.fromkeys(" ".join(name.split()) for name in names[iri]):
            if text:
                yield None, Term(text, "", identifier if uses[identifier] == 1 else iri)
    prefixes = Counter(short.partition(":")[0] for short in uses if re.match(r"\w+:\w", short))
    if len(prefixes) > 1:
        counts = ", ".join(f"{prefix} ({count:,})" for prefix, count in prefixes.most_common(5))
        remedy = "To keep only some, run convert-terms and delete the other rows."
        warn(f"Its classes come from {len(prefixes)} ontologies: {counts}. {remedy}", path)
