"""Reading ontologies in OBO Graphs JSON."""

import re
from collections import Counter

from spacy_pu.errors import InputError
from spacy_pu.io.jsonl import read_object
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import Numbered, concept_terms, warn_of_left_out


def is_obo_graphs(file: TextFile) -> bool:
    """Whether the file is a JSON object with `graphs`."""
    return file.head.lstrip().startswith("{") and bool(re.search(r'"graphs"\s*:\s*\[', file.head))


def read_obo_graphs(file: TextFile) -> Numbered:
    """Yield the labels and exact synonyms of the classes that are not obsolete."""
    document = read_object(file.path)
    names: dict[str, list[str]] = {}
    left_out: Counter[str] = Counter()
    try:
        for node in (node for graph in document["graphs"] for node in graph.get("nodes") or ()):
            meta = node.get("meta") or {}
            if node.get("type", "CLASS") != "CLASS" or not node.get("lbl"):
                continue
            if meta.get("deprecated"):
                left_out["obsolete term(s)"] += 1
                continue
            found = names.setdefault(node["id"].strip(), [])
            found.append(node["lbl"].strip())
            for synonym in meta.get("synonyms") or ():
                scope = re.sub(r"^.*has|Synonym$", "", synonym.get("pred", "Related")).upper()
                if scope == "EXACT":
                    found.append(synonym["val"].strip())
                else:
                    left_out[f"{scope} synonym(s)"] += 1
    except (AttributeError, KeyError, TypeError):
        cause = "This JSON has `graphs`, but is not laid out as OBO Graphs."
        remedy = "Each node needs an `id` and a `lbl`, and each synonym a `val`, all as text."
        raise InputError(cause, remedy, file.path) from None
    yield from concept_terms(names, file.path)
    warn_of_left_out(left_out, file.path)
