"""Reading OWL and SKOS, written as RDF/XML, Turtle or N-Triples.

pyoxigraph streams the triples, and follows neither owl:imports nor external entities.
"""

import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple
from xml.parsers import expat

from pyoxigraph import BlankNode, Literal, Quad, RdfFormat, parse

from spacy_pu.errors import InputError, first_line, warn
from spacy_pu.io.files import open_binary, suffix_of
from spacy_pu.io.limits import MAX_JSON_CHARACTERS
from spacy_pu.io.text import TextFile
from spacy_pu.terms.formats.concepts import Numbered, concept_terms
from spacy_pu.terms.formats.xml import root_element, xml_errors

_RDFS = "http://www.w3.org/2000/01/rdf-schema#"
_OWL = "http://www.w3.org/2002/07/owl#"
_SKOS = "http://www.w3.org/2004/02/skos/core#"
_SKOS_XL = "http://www.w3.org/2008/05/skos-xl#"
_OBO = "http://www.geneontology.org/formats/oboInOwl#"

_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
_CLASSES = {f"{_OWL}Class", f"{_RDFS}Class", f"{_SKOS}Concept"}
_OBSOLETE = {
    (f"{_OWL}deprecated", "true"),
    (f"{_OWL}deprecated", "1"),
    (_TYPE, f"{_OWL}DeprecatedClass"),
    (f"{_RDFS}subClassOf", f"{_OBO}ObsoleteClass"),
}
_STATUS = {predicate for predicate, _ in _OBSOLETE}
# The lowest rank is the preferred name.
_NAME_RANKS = {
    f"{_SKOS}prefLabel": 0,
    f"{_SKOS_XL}prefLabel": 0,
    f"{_RDFS}label": 1,
    f"{_SKOS}altLabel": 2,
    f"{_SKOS_XL}altLabel": 2,
    f"{_OBO}hasExactSynonym": 2,
    "http://purl.obolibrary.org/obo/IAO_0000118": 2,  # "alternative label"
}
_INEXACT = {f"{_OBO}has{scope}Synonym": scope.upper() for scope in ("Broad", "Narrow", "Related")}
_TURTLE = re.compile(r"(\s|#.*\n)*+(@?(prefix\s+[\w.-]*:|base\s)\s*<|<\w+:[^\s>]+>\s+[<a])", re.I)


class _Name(NamedTuple):
    rank: int
    text: str
    language: str  # "" if it has none


def is_rdf(file: TextFile) -> bool:
    """Whether the file is RDF/XML, Turtle or N-Triples."""
    is_turtle = suffix_of(file.path) in (".ttl", ".nt") or _TURTLE.match(file.head)
    return root_element(file) == "RDF" or bool(is_turtle)


def read_rdf(file: TextFile, lang: str | None) -> Numbered:
    """Yield the labels and exact synonyms of classes and SKOS concepts, in one language."""
    left_out: Counter[str] = Counter()
    concepts = _concepts(file, left_out)
    if not concepts:
        cause = "This RDF has no OWL classes or SKOS concepts with labels."
        raise InputError(cause, "Export its names as a table with a `term` column.", file.path)
    chosen = _language(concepts, lang, file)
    names = {
        iri: [
            name.text
            for name in sorted(found, key=lambda name: (name.rank, name.language != chosen))
            if name.language.partition("-")[0] in ("", chosen)
        ]
        for iri, found in concepts.items()
    }
    yield from concept_terms(names, file.path)
    yield None, left_out


def _concepts(file: TextFile, left_out: Counter[str]) -> dict[str, list[_Name]]:
    labels: defaultdict[str, list[tuple[int, Any]]] = defaultdict(list)
    literal_forms: dict[Any, Any] = {}  # SKOS-XL keeps each label in a node of its own
    classes, individuals, obsolete = set[str](), set[str](), set[str]()
    for quad in _triples(file):
        predicate = quad.predicate.value
        if predicate in _INEXACT:
            left_out[f"{_INEXACT[predicate]} synonym(s)"] += 1
        elif predicate == f"{_SKOS_XL}literalForm":
            literal_forms[quad.subject] = quad.object
        elif predicate in _NAME_RANKS and not isinstance(quad.subject, BlankNode):
            labels[_value(quad.subject)].append((_NAME_RANKS[predicate], quad.object))
        elif predicate in _STATUS and not isinstance(quad.subject, BlankNode):
            subject, value = _value(quad.subject), _value(quad.object)
            if (predicate, value) in _OBSOLETE:
                obsolete.add(subject)
            elif predicate == _TYPE and value in _CLASSES:
                classes.add(subject)
            elif predicate == _TYPE and value == f"{_OWL}NamedIndividual":
                individuals.add(subject)
    classes = (classes & labels.keys()) - {f"{_OWL}Thing", f"{_OBO}ObsoleteClass"}
    individuals = (individuals & labels.keys()) - classes
    # A few individuals are an ontology's editors and statuses. Many are what it lists.
    if len(individuals) > len(classes):
        classes |= individuals
    left_out["individual(s)"] = len(individuals - classes)
    left_out["obsolete term(s)"] = len(classes & obsolete)
    return {
        iri: [
            _Name(rank, label.value, (label.language or "").lower())
            for rank, node in found
            if isinstance(label := literal_forms.get(node, node), Literal)
        ]
        for iri, found in labels.items()
        if iri in classes and iri not in obsolete
    }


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


def _triples(file: TextFile) -> Iterator[Quad]:
    is_xml = root_element(file) == "RDF"
    if is_xml:
        # pyoxigraph accepts XML that is cut off, and expands entities without a limit.
        with open_binary(file.path) as binary, xml_errors(file.path):
            expat.ParserCreate().ParseFile(binary)
    syntax = RdfFormat.RDF_XML if is_xml else RdfFormat.TURTLE
    stream = io.BufferedReader(_Utf8Stream(file))
    try:
        yield from parse(stream, syntax, base_iri=f"file:{file.path.name}", lenient=True)
    except SyntaxError as error:
        cause = f"This is not valid {syntax.name} ({first_line(error)[:200]})."
        raise InputError(cause, "Download or export it again.", file.path, error.lineno) from None


class _Utf8Stream(io.RawIOBase):
    """A text file as UTF-8 with no XML declaration, the only encoding that pyoxigraph reads."""

    def __init__(self, file: TextFile) -> None:
        self._lines = (line for _, line in file.raw_lines(MAX_JSON_CHARACTERS))
        self._pending = bytearray(re.sub(r"^<\?xml .*?\?>", "", next(self._lines, "")).encode())

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while len(self._pending) < len(buffer) and (line := next(self._lines, None)) is not None:
            self._pending += line.encode()
        size = min(len(buffer), len(self._pending))
        buffer[:size] = self._pending[:size]
        del self._pending[:size]
        return size
