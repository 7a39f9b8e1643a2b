"""Reading ontologies in OBO and in OBO Graphs JSON.

obonet and pronto are not used: they hold the whole ontology in memory. obonet also leaves synonyms
unparsed, and pronto refuses a whole file for one unescaped quotation mark.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import Any

from spacy_pu.errors import InputError
from spacy_pu.io.files import suffix_of
from spacy_pu.io.jsonl import read_object
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import (
    OBO_IN_OWL,
    REPLACED_BY,
    Fact,
    Name,
    Numbered,
    Relation,
    is_part_of,
    short_id,
    synonym_kind,
    with_short_ids,
)
from spacy_pu.terms.term import Term

_Stanza = list[tuple[int, str, str]]  # line, tag and value

# Some files leave a quotation mark inside a synonym unescaped, so the scope marks its end.
_SCOPED_SYNONYM = re.compile(r'"((?:[^"\\]++|"|\\.)*?)"\s+(EXACT|BROAD|NARROW|RELATED)\b')
_SYNONYM = re.compile(r'"((?:[^"\\]|\\.)*)"\s*(EXACT|BROAD|NARROW|RELATED)?', re.IGNORECASE)
# Chemical names end in braces too, but only a modifier has a space before and a = inside.
_TRAILER = re.compile(r"(?<!\s)(\s+\{[\w:]+=.*\})?(\s+!.*)?$")
_HEADER_LINE = re.compile(r"!.*|[\w-]+: .*")
_SINGLE_TAGS = ("id", "is_obsolete")
_RELATIONS: dict[str, Relation] = {
    "is_a": "parent",
    "part_of": "whole",
    "xref": "xref",
    "xref_analog": "xref",
    "alt_id": "alternate",
}
_VALUES: dict[str, Relation] = {
    f"{OBO_IN_OWL}hasAlternativeId": "alternate",
    "http://www.w3.org/2004/02/skos/core#exactMatch": "xref",
}
_ESCAPES = {"n": " ", "t": " ", "W": " "}


def is_obo(file: TextFile) -> bool:
    """Whether the file is named as OBO, or has only header lines before its first stanza."""
    lines = filter(None, map(str.strip, file.head.splitlines()))
    first, second = [*islice(dropwhile(_HEADER_LINE.fullmatch, lines), 2), "", ""][:2]
    has_stanza = first in ("[Term]", "[Typedef]") and second.startswith("id:")
    return suffix_of(file.path) == ".obo" or has_stanza or file.head.startswith("format-version: 1")


def read_obo(file: TextFile) -> Numbered:
    """Yield names, synonyms with their kinds, and each concept's place in the graph."""
    left_out: Counter[str] = Counter()
    for stanza in _term_stanzas(file):
        values = {tag: _bare(value) for _, tag, value in stanza if tag in _SINGLE_TAGS}
        concept = short_id(values.get("id", ""))
        if values.get("is_obsolete", "").lower() == "true":
            left_out["obsolete term(s)"] += 1
            for line, tag, value in stanza:
                if tag == "replaced_by":
                    yield line, Fact(short_id(_first_word(value)), "alternate", concept)
            continue
        left_out["unnamed concept(s)"] += not any(
            tag == "name" or tag.endswith("synonym") for _, tag, _ in stanza
        )
        for line, tag, value in sorted(stanza, key=lambda entry: entry[1] != "name"):
            if tag == "relationship" and is_part_of(_first_word(value)):
                tag, value = "part_of", value.removeprefix(_first_word(value))
            # With a gci_relation the edge holds only in some species, or at some stage.
            if tag in _RELATIONS and "gci_relation" not in value:
                other = _first_word(value) if "xref" in tag else _bare(value).strip()
                yield line, Fact(concept, _RELATIONS[tag], short_id(other))
            elif tag == "name" or tag.endswith("synonym"):
                text, kind = _name(tag, value, file, line)
                if text.strip():
                    yield line, Term(text, "", concept, kind=kind)
    header = re.search(r"^ontology: *(\S+)", file.head, re.MULTILINE)
    yield None, Fact("", "ontology", header[1] if header else "")
    yield None, left_out


def _bare(value: str) -> str:
    return _TRAILER.sub("", value) if "!" in value or "{" in value else value


def _first_word(value: str) -> str:
    return next(iter(value.split(maxsplit=1)), "")


def _name(tag: str, value: str, file: TextFile, line: int) -> tuple[str, str]:
    """The text and the kind of a name or synonym."""
    is_name = tag == "name"
    text, scope = (_bare(value), "EXACT") if is_name else _synonym(tag, value, file, line)
    if "\\" in text:
        text = re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), text)
    return text, synonym_kind(scope)


def _synonym(tag: str, value: str, file: TextFile, line: int) -> tuple[str, str]:
    match = _SCOPED_SYNONYM.match(value) or _SYNONYM.match(value)
    if match is None:
        remedy = 'Write it as synonym: "text" EXACT [].'
        raise InputError("This synonym is not in quotation marks.", remedy, file.path, line)
    # OBO 1.0 has the scope in the tag: exact_synonym.
    return match[1], (match[2] or tag.rpartition("_")[0] or "RELATED").upper()


def _term_stanzas(file: TextFile) -> Iterator[_Stanza]:
    stanza: _Stanza | None = None
    for number, line in file.lines():
        line = line.strip()
        if line.startswith("["):
            yield from [stanza] if stanza else []
            stanza = [] if line.lower().startswith("[term]") else None
        elif stanza is not None and not line.startswith("!"):
            tag, _, value = line.partition(":")
            stanza.append((number, tag.strip().lower(), value.strip()))
    yield from [stanza] if stanza else []


def is_obo_graphs(file: TextFile) -> bool:
    """Whether the file is a JSON object with `graphs`."""
    return file.head.lstrip().startswith("{") and bool(re.search(r'"graphs"\s*:\s*\[', file.head))


def read_obo_graphs(file: TextFile) -> Numbered:
    """Yield the names of the classes that are not obsolete, and the facts about them."""
    names: dict[str, list[Name]] = {}
    facts: list[Fact] = []
    left_out: Counter[str] = Counter()
    try:
        graphs = read_object(file.path)["graphs"]
        edges = [edge for graph in graphs for edge in graph.get("edges") or ()]
        nodes = [node for graph in graphs for node in graph.get("nodes") or ()]
        for node in _classes(nodes, edges):
            iri, meta = node["id"].strip(), node.get("meta") or {}
            values = [(v["pred"], v["val"]) for v in meta.get("basicPropertyValues") or ()]
            if meta.get("deprecated"):
                left_out["obsolete term(s)"] += 1
                facts += [Fact(v.strip(), "alternate", iri) for p, v in values if p == REPLACED_BY]
                continue
            found = [(node["lbl"].strip(), "")] if node.get("lbl") else []
            for synonym in meta.get("synonyms") or ():
                found.append((synonym["val"].strip(), synonym_kind(synonym.get("pred", ""))))
            left_out["unnamed concept(s)"] += not found
            names.setdefault(iri, []).extend(found)
            facts += [Fact(iri, "xref", xref["val"].strip()) for xref in meta.get("xrefs") or ()]
            facts += [Fact(iri, _VALUES[p], short_id(v.strip())) for p, v in values if p in _VALUES]
        for edge in edges:
            if edge["pred"] in ("is_a", "rdfs:subClassOf") or is_part_of(edge["pred"]):
                relation: Relation = "whole" if is_part_of(edge["pred"]) else "parent"
                facts.append(Fact(edge["sub"].strip(), relation, edge["obj"].strip()))
        ontology = next((graph.get("id") or "" for graph in graphs), "").strip()
    except (AttributeError, KeyError, TypeError):
        cause = "This JSON has `graphs`, but is not laid out as OBO Graphs."
        remedy = "A node needs an `id`, a synonym a `val`, and an edge `sub`, `pred` and `obj`."
        raise InputError(cause, remedy, file.path) from None
    successors = {short_id(iri): iri for iri in names}
    facts = [Fact(successors.get(fact[0], fact[0]), *fact[1:]) for fact in facts]
    yield from with_short_ids(names, (fact for fact in facts if fact.is_about(names)))
    yield None, Fact("", "ontology", ontology)
    yield None, left_out


def _classes(nodes: list[Any], edges: list[Any]) -> Iterator[Any]:
    """The class nodes. One with no type may be a relation, a subset or a synonym type."""
    others = {edge["pred"] for edge in edges}
    for meta in (node.get("meta") or {} for node in nodes):
        others.update(meta.get("subsets") or ())
        others.update(synonym.get("synonymType") for synonym in meta.get("synonyms") or ())
    for node in nodes:
        is_other = node["id"] in others or re.search(r"/obo/.*#", node["id"])
        kind = node.get("type", "" if is_other else "CLASS")
        if kind == "CLASS" and not node["id"].startswith(OBO_IN_OWL):
            yield node
