"""What the readers of ontologies share: concepts, their short ids, and what was left out."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from spacy_pu.errors import warn
from spacy_pu.terms.term import Term

Numbered = Iterator[tuple[int | None, Term]]  # with the line, where the format has lines

_PREFIXED = re.compile(r"/obo/([A-Za-z]\w*?)_(\w+)$|[/#]([A-Z][A-Za-z]*)_(\d+)$")
_CODE = re.compile(r"[/#]([A-Z]{1,3}\d+|\d{6,})$")


class Selection(NamedTuple):
    """The part of a terminology to read. Each field concerns the formats that have such parts.

    umls_types: maps a type's id (T047) or name to a label, or to "" for its own.
    """

    lang: str | None = None
    mesh_trees: Mapping[str, str] = {}
    umls_language: str = "ENG"
    umls_sources: Collection[str] = ()
    umls_types: Mapping[str, str] = {}


def short_id(iri: str) -> str:
    """Return an IRI's usual short form, such as DOID:123 or Q42, or else the IRI."""
    match = "://" in iri and (_PREFIXED.search(iri) or _CODE.search(iri))
    return ":".join(filter(None, match.groups())) if match else iri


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


def warn_of_left_out(left_out: Counter[str], path: Path) -> None:
    """Warn of what was not read, with a count of each kind."""
    if counts := [f"{count} {kind}" for kind, count in sorted(left_out.items()) if count]:
        warn(f"Left out {', '.join(counts)}.", path)
