"""Reading the results of a Wikidata query: ?item, ?itemLabel and, if it is there, ?itemAltLabel."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.tables import column_key
from spacy_pu.terms.formats.concepts import Numbered, concept_terms, short_id

_NODE = re.compile(r'<(.*)>|"(.*)"(?:@[\w-]+)?')  # as SPARQL's TSV writes them


def item_variable(keys: Iterable[str]) -> str | None:
    """Return the first variable that has a label variable too, as `item` has `itemLabel`."""
    keys = list(keys)
    return next((key for key in keys if key and f"{key}label" in keys), None)


def json_results(value: Mapping[str, Any]) -> list[dict[str, Any]] | None:
    """Return the rows of SPARQL's JSON results, or None if `value` is something else."""
    results = value.get("results")
    rows = results.get("bindings") if isinstance(results, dict) else None
    return [row for row in rows if isinstance(row, dict)] if isinstance(rows, list) else None


def read_wikidata(
    variables: Collection[str], rows: Iterable[Mapping[str, Any]], path: Path
) -> Numbered:
    """Yield each item's label and aliases, once however many rows it has."""
    item = item_variable(map(column_key, variables))
    if item is None:
        cause = "These query results have no labels."
        raise InputError(cause, "Select ?item and ?itemLabel in the query.", path)
    names: dict[str, list[str]] = {}
    unlabelled = set()
    for row in rows:
        values = {column_key(key): _text(value) for key, value in row.items()}
        iri, label, aliases = (values.get(item + end, "") for end in ("", "label", "altlabel"))
        # Wikidata gives an item's id as its label where it has none in the language.
        if iri and label and label != short_id(iri):
            names.setdefault(iri, []).extend([label, *aliases.split(", ")])
        else:
            unlabelled.add(iri)
    yield from concept_terms(names, path)
    yield None, Counter({"item(s) with no label": len(unlabelled)})


def _text(cell: object) -> str:
    text = str((cell.get("value") if isinstance(cell, dict) else cell) or "").strip()
    match = _NODE.fullmatch(text)
    return (match[1] or match[2] or "").replace('\\"', '"') if match else text
