"""Reading OWL and SKOS: classes and concepts, with their names and their graph."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from pyoxigraph import BlankNode, Literal, NamedNode, Quad

from spacy_pu.errors import InputError, warn
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import (
    OBO_IN_OWL,
    REPLACED_BY,
    Fact,
    Numbered,
    Relation,
    is_part_of,
    short_id,
    synonym_kind,
    with_short_ids,
)
from spacy_pu.terms.formats.triples import read_triples
from spacy_pu.terms.term import KINDS

_RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_ISO = "http://purl.org/iso25964/skos-thes#"
_NCIT = "http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#"

_TYPE, _SUBCLASS, _EQUIVALENT = f"{_RDF}type", f"{_RDFS}subClassOf", f"{_OWL}equivalentClass"
_CLASSES = {f"{_OWL}Class", f"{_RDFS}Class", f"{_SKOS}Concept"}
_OBSOLETE = {
    (f"{_OWL}deprecated", "true"),
    (f"{_OWL}deprecated", "1"),
    (_TYPE, f"{_OWL}DeprecatedClass"),
    (_SUBCLASS, f"{OBO_IN_OWL}ObsoleteClass"),
}
# Each property's rank and kind. The lowest rank is the preferred name.
_NAMES = {
    **{f"{skos}prefLabel": (0, "") for skos in (_SKOS, _SKOS_XL)},
    f"{_RDFS}label": (1, ""),
    **{f"{skos}altLabel": (2, "") for skos in (_SKOS, _SKOS_XL)},
    **{f"{skos}hiddenLabel": (3, "related") for skos in (_SKOS, _SKOS_XL)},
    "http://purl.obolibrary.org/obo/IAO_0000118": (2, ""),  # "alternative label"
    f"{_NCIT}P90": (2, ""),  # FULL_SYN
}
# How ontologies call a synonym property of their own, in its IRI or its label.
_SYNONYM_PROPERTY = re.compile(
    r"(synonyms?|_syn|abbreviation|acronym|alias"
    r"|(alt|alternat(iv)?e|common|other)[ _]?(term|name|label)s?)$",
    re.IGNORECASE,
)
_RELATIONS: dict[str, Relation] = {
    _SUBCLASS: "parent",
    f"{_SKOS}broader": "parent",
    f"{_ISO}broaderGeneric": "parent",
    f"{_ISO}broaderInstantial": "parent",
    f"{_ISO}broaderPartitive": "whole",
    f"{OBO_IN_OWL}hasAlternativeId": "alternate",
    f"{OBO_IN_OWL}hasDbXref": "xref",
    f"{_SKOS}exactMatch": "xref",
    f"{_SKOS}closeMatch": "xref",
    f"{_OWL}sameAs": "xref",
    _EQUIVALENT: "xref",
}
_INVERSES: dict[str, Relation] = {
    f"{_SKOS}narrower": "parent",
    REPLACED_BY: "alternate",
    "http://purl.org/dc/terms/isReplacedBy": "alternate",
}
_CONJUNCTION = {f"{_OWL}intersectionOf", f"{_RDF}first", f"{_RDF}rest"}
_NOT_CONCEPTS = (_OWL, _RDF, _RDFS, _SKOS, OBO_IN_OWL)


class _Name(NamedTuple):
    rank: int
    text: str
    kind: str
    language: str  # "" if it has none


def read_rdf(file: TextFile, lang: str | None) -> Numbered:
    """Yield the names of classes and SKOS concepts in one language, and the facts about them."""
    graph, left_out = _Graph(), Counter[str]()
    for quad in read_triples(file):
        graph.add(quad)
    # A property may be declared below its use, and all literals would not fit in memory.
    if late := graph.declared_synonym_properties():
        for quad in read_triples(file):
            if role := late.get(quad.predicate.value):
                graph.add_name(quad, role)
    concepts = {iri: graph.names_of(iri) for iri in graph.concepts(left_out)}
    if not any(concepts.values()):
        cause = "This RDF has no OWL classes or SKOS concepts with labels."
        raise InputError(cause, "Export its names as a table with a `term` column.", file.path)
    chosen, names, facts = _language(concepts, lang, file), {}, graph.facts(concepts)
    for iri, found in concepts.items():
        found.sort(key=lambda name: (name.rank, name.language != chosen))
        names[iri] = [n[1:3] for n in found if n.language.partition("-")[0] in ("", chosen)]
        if not names[iri]:
            left_out[
                f"concept(s) with no name in {chosen!r}" if found else "unnamed concept(s)"
            ] += 1
            facts += [Fact(iri, "name", name.text) for name in found[:1]]
    yield from with_short_ids(names, facts, graph.codes)
    yield None, Fact("", "ontology", graph.ontology)
    yield None, left_out


class _Graph:
    """The triples that bear on a terminology."""

    def __init__(self) -> None:
        self.ontology = ""
        self.codes: dict[str, str] = {}
        self._roles: dict[str, tuple[int, str] | None] = dict(_NAMES)  # of every property seen
        self._labels: defaultdict[str, list[tuple[tuple[int, str], Any]]] = defaultdict(list)
        self._literal_forms: dict[Any, Any] = {}  # SKOS-XL keeps each label in a node of its own
        self._super_properties: dict[str, str] = {}
        self._classes: dict[str, None] = {}
        self._individuals: dict[str, None] = {}
        self._obsolete: set[str] = set()
        self._facts: list[Fact] = []
        self._types: list[Fact] = []
        # Anonymous class expressions
        self._definitions: list[tuple[str, BlankNode]] = []
        self._members: defaultdict[Any, list[Any]] = defaultdict(list)
        self._fillers: dict[BlankNode, str] = {}
        self._part_restrictions: set[BlankNode] = set()

    def add(self, quad: Quad) -> None:
        """Note a triple."""
        subject, predicate, target = quad.subject, quad.predicate.value, quad.object
        if predicate not in self._roles:
            self._roles[predicate] = _synonym_role(re.split("[/#]", predicate)[-1])
        if role := self._roles[predicate]:
            self.add_name(quad, role)
        elif predicate == f"{_SKOS_XL}literalForm":
            self._literal_forms[subject] = target
        elif isinstance(subject, BlankNode):
            if predicate in _CONJUNCTION:
                self._members[subject].append(target)
            elif predicate == f"{_OWL}someValuesFrom" and isinstance(target, NamedNode):
                self._fillers[subject] = target.value
            elif predicate == f"{_OWL}onProperty" and is_part_of(_value(target)):
                self._part_restrictions.add(subject)
        elif not isinstance(target, BlankNode):
            self._add_statement(_value(subject), predicate, _value(target))
        elif predicate in (_SUBCLASS, _EQUIVALENT, f"{_OWL}intersectionOf"):
            self._definitions.append((_value(subject), target))

    def add_name(self, quad: Quad, role: tuple[int, str]) -> None:
        """Note a triple whose object is a name, with this rank and kind."""
        if isinstance(subject := quad.subject, NamedNode):
            self._labels[subject.value].append((role, quad.object))

    def _add_statement(self, subject: str, predicate: str, value: str) -> None:
        if (predicate, value) in _OBSOLETE:
            self._obsolete.add(subject)
        elif predicate == _TYPE:
            if value in _CLASSES:
                self._classes[subject] = None
            elif value == f"{_OWL}NamedIndividual":
                self._individuals[subject] = None
            elif value == f"{_OWL}Ontology":
                self.ontology = self.ontology or subject
            elif not value.startswith(_NOT_CONCEPTS):
                self._types.append(Fact(subject, "parent", value))
        elif (relation := _RELATIONS.get(predicate)) and not value.startswith(_NOT_CONCEPTS):
            value = short_id(value) if relation == "xref" else value
            self._facts.append(Fact(subject, relation, value))
        elif relation := _INVERSES.get(predicate):
            self._facts.append(Fact(value, relation, subject))
        elif predicate == f"{_RDFS}subPropertyOf":
            self._super_properties[subject] = value
        elif predicate == f"{_SKOS}notation" and subject.endswith((f"/{value}", f"#{value}")):
            self.codes[subject] = value if short_id(subject) == subject else ""

    def declared_synonym_properties(self) -> dict[str, tuple[int, str]]:
        """The properties in use that hold synonyms by their label, or by the one they refine."""
        found = {}
        for iri in [iri for iri, role in self._roles.items() if role is None]:
            above = self._super_properties.get(iri, "")
            labels = [_value(node) for _, node in self._labels.get(iri, ())]
            roles = [_NAMES.get(above), *map(_synonym_role, [*labels, above])]
            if role := next(filter(None, roles), None):
                found[iri] = max(role[0], 2), role[1]
        return found

    def concepts(self, left_out: Counter[str]) -> list[str]:
        """The IRIs of the current concepts, with those that have names first."""
        classes = {iri: None for iri in self._classes if not iri.startswith(_NOT_CONCEPTS)}
        individuals = (self._individuals.keys() & self._labels.keys()) - classes.keys()
        # A few individuals are an ontology's editors and statuses. Many are what it lists.
        if len(individuals) > len(classes.keys() & self._labels.keys()):
            classes |= dict.fromkeys(individuals)
            self._facts += self._types
        else:
            left_out["individual(s)"] = len(individuals)
        left_out["obsolete term(s)"] = len(self._obsolete & classes.keys() & self._labels.keys())
        ordered = dict.fromkeys([*self._labels, *classes])
        return [iri for iri in ordered if iri in classes and iri not in self._obsolete]

    def names_of(self, iri: str) -> list[_Name]:
        """A concept's names in all languages."""
        return [
            _Name(rank, label.value, kind, (label.language or "").lower())
            for (rank, kind), node in self._labels.get(iri, ())
            if isinstance(label := self._literal_forms.get(node, node), Literal)
        ]

    def facts(self, concepts: dict[str, Any]) -> list[Fact]:
        """What is stated of these concepts, and what their definitions imply."""
        short = {short_id(iri): iri for iri in concepts}  # a successor may be written as DOID:1
        defined = (fact for iri, node in self._definitions for fact in self._implied(iri, node))
        stated = (Fact(short.get(fact[0], fact[0]), *fact[1:]) for fact in self._facts)
        return [fact for facts in (stated, defined) for fact in facts if fact.is_about(concepts)]

    def _implied(self, iri: str, expression: BlankNode) -> Iterator[Fact]:
        """The classes of an intersection are parents, and `part_of some X` makes X a whole."""
        nodes, seen = [expression], {expression}
        for node in nodes:
            if node in self._part_restrictions and node in self._fillers:
                yield Fact(iri, "whole", self._fillers[node])
            for member in self._members.get(node, ()):
                if isinstance(member, NamedNode) and not member.value.startswith(_NOT_CONCEPTS):
                    yield Fact(iri, "parent", member.value)
                elif isinstance(member, BlankNode) and member not in seen:
                    seen.add(member)
                    nodes.append(member)


def _synonym_role(name: str) -> tuple[int, str] | None:
    """The rank and kind of a property that is called like one for synonyms."""
    if not _SYNONYM_PROPERTY.search(name):
        return None
    return (3, synonym_kind(name)) if any(kind in name.lower() for kind in KINDS) else (2, "")


def _value(node: object) -> str:
    return getattr(node, "value", "")  # a quoted triple has none


def _language(concepts: dict[str, list[_Name]], wanted: str | None, file: TextFile) -> str:
    """Choose the wanted language; or else English, unless another names twice as many concepts."""
    counts = Counter(
        code
        for names in concepts.values()
        for code in sorted({name.language.partition("-")[0] for name in names})
    )
    untagged, english = counts.pop("", 0), counts["en"]
    chosen = wanted = (wanted or "").lower().partition("-")[0]
    if wanted not in counts:
        commonest, most = max(counts.items(), key=lambda item: item[1], default=("en", 0))
        # Ontologies in English often tag only their translations.
        is_english = 2 * english >= most or untagged >= 2 * most
        chosen = "en" if is_english else commonest
    others = [code for code, _ in counts.most_common() if code != chosen]
    if others and not wanted:
        remedy = f"For another, such as {others[0]!r}, run convert-terms with --lang."
        cause = f"Read the names in {chosen!r} and those with no language."
        warn(cause, file.path, remedy=remedy, page_remedy="")
    elif counts and wanted and wanted != chosen:
        warn(f"It has no names in {wanted!r}. Read those in {chosen!r}.", file.path)
    return chosen
