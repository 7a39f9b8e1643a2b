"""Telling an ontology's own classes from those that it has only imported."""

import re
from collections import Counter
from collections.abc import Collection

from spacy_pu.terms.formats.concepts import id_prefix
from spacy_pu.terms.hierarchy import Hierarchy

MIN_OWN_SHARE = 0.05  # of a file's classes, for a prefix to be its own if the file does not say

_UPPER = {"BFO", "CARO", "COB", "IAO", "OGMS", "RO", "STY"}
# With the reference ontologies from which the others build their definitions.
_USUALLY_IMPORTED = _UPPER | {"CHEBI", "CL", "ENVO", "GO", "NCBITaxon", "OBI", "PATO", "PR", "SO"}
_USUALLY_IMPORTED |= {"UBERON", "UO"}


def borrowed_classes(concepts: Collection[str], ontology: str, hierarchy: Hierarchy) -> set[str]:
    """Those of a file's classes that it has imported. `ontology` is its name for itself, or "".

    Ontologies that are usually imported count, unless the file is about one. If its name is an id
    prefix, so does any other whose classes mostly do not lie below the file's own.
    """
    counts = Counter(map(id_prefix, concepts))
    if len(counts) < 2:
        return set()
    words = re.split(r"[^a-z0-9_]+", re.sub(r"^.*/obo/", "", ontology.lower()))
    named = next(
        (prefix for word in words for prefix in counts if prefix.lower() == word != ""), ""
    )

    def rank(prefix: str) -> tuple[bool, bool, int]:
        is_large = counts[prefix] >= MIN_OWN_SHARE * len(concepts)
        return is_large and prefix not in _USUALLY_IMPORTED, prefix not in _UPPER, counts[prefix]

    others = counts.keys() - {"", named or max(counts, key=rank)}
    imported = others & _USUALLY_IMPORTED
    if named and others - imported:
        own = [concept for concept in concepts if id_prefix(concept) == named]
        below = Counter(map(id_prefix, hierarchy.with_descendants(own)))
        imported |= {prefix for prefix in others if 2 * below[prefix] <= counts[prefix]}
    return {concept for concept in concepts if id_prefix(concept) in imported}
