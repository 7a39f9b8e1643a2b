"""Reading the results of a Wikidata query: ?item, ?itemLabel and, if it is there, ?itemAltLabel."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from spacy_pu.errors import InputError, warn
from spacy_pu.io.tables import column_key
from spacy_pu.terms.formats.concepts import Fact, Numbered, Relation, short_id, with_short_ids

MIN_ITEMS_FOR_A_MODIFIER = 3

_MAX_INVERTED_CHARACTERS = 200
_NODE = re.compile(r'<(.*)>|"(.*)"(?:@[\w-]+)?')  # as SPARQL's TSV writes them
_NUMBERED = re.compile(r"(?:([^\W\d]+) )?(\d+[A-Za-z]?|[IVX]+[a-z]?|[A-Z]\d*)")  # like `type 2`
_COUNTED = {"", "class", "form", "grade", "group", "stage", "subtype", "tipo", "typ", "type"}
_RELATIONS: dict[str, Relation] = {
    **dict.fromkeys(["parent", "superclass", "subclassof", "broader", "parenttaxon"], "parent"),
    "partof": "whole",
}


def item_variable(keys: Iterable[str]) -> str | None:
    """Return the first variable that has a label variable too, as `item` has `itemLabel`."""
    keys = list(keys)
    labelled = [key for key in keys if key and f"{key}label" in keys]
    return min(labelled, key=_RELATIONS.__contains__, default=None)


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
    labels: dict[str, str] = {}
    aliases: dict[tuple[str, str], None] = {}  # an item with a cell of them
    facts, unlabelled = [], set()
    for row in rows:
        values = {column_key(key): _text(value) for key, value in row.items()}
        iri, label, cell = (values.get(item + end, "") for end in ("", "label", "altlabel"))
        # Wikidata gives an item's id as its label where it has none in the language.
        if iri and label and label != short_id(iri):
            labels.setdefault(iri, label)
            aliases[iri, f"{label}|"] = aliases[iri, cell] = None
        else:
            unlabelled.add(iri)
        for key in sorted(values.keys() & _RELATIONS.keys() - {item}):
            facts.append(Fact(iri, _RELATIONS[key], values[key]))
            facts.append(Fact(values[key], "name", values.get(f"{key}label", "")))
    names: dict[str, list[tuple[str, str]]] = {iri: [] for iri in labels}
    for iri, texts in _split_aliases(aliases, labels, path):
        names[iri] += [(text, "") for text in texts]
    yield from with_short_ids(names, facts)
    yield None, Counter({"item(s) with no label": len(unlabelled)})


def _split_aliases(
    cells: Collection[tuple[str, str]], labels: Mapping[str, str], path: Path
) -> Iterator[tuple[str, list[str]]]:
    """Wikidata joins aliases with commas, so put back together those that had one of their own."""
    joined = {(iri, cell): cell.split(", ") for iri, cell in cells if "|" not in cell}
    items = Counter(part for _, part in {(k[0], p) for k, ps in joined.items() for p in ps[1:]})
    if example := next((cell for (_, cell), parts in joined.items() if len(parts) > 1), ""):
        remedy = 'To be sure of them, select them with GROUP_CONCAT(?alias; separator="|").'
        warn(f"Took most commas to separate aliases, as in {example[:60]!r}. {remedy}", path)
    for iri, cell in cells:
        first, *parts = joined.get((iri, cell)) or cell.split("|")
        texts, label = [first], _words(labels[iri])
        known = {label, *map(_words, [first, *parts])}
        for part in parts:
            before, words = _words(texts[-1][-_MAX_INVERTED_CHARACTERS:]), _words(part)
            is_inverted = before.isdisjoint(words) and before | words in known
            number = _NUMBERED.fullmatch(part)
            is_number = number and ((number[1] or "").lower() in _COUNTED or words < label)
            is_shared = part.islower() and items[part] >= MIN_ITEMS_FOR_A_MODIFIER
            if "|" not in cell and (is_inverted or is_shared or (is_number and not part.isupper())):
                texts[-1] += f", {part}"
            else:
                texts.append(part)
        yield iri, texts


def _words(text: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", text.casefold()))


def _text(cell: object) -> str:
    text = str((cell.get("value") if isinstance(cell, dict) else cell) or "").strip()
    match = _NODE.fullmatch(text)
    return (match[1] or match[2] or "").replace('\\"', '"') if match else text
