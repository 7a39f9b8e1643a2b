"""One small terminology, in each format that holds concepts."""

import json

from spacy_pu.options import Options
from spacy_pu.terms.read import read_terminology

NAMES = [("marsh fever", "DOID:1"), ("bog ague", "DOID:1"), ("café rash", "DOID:2")]
OBO = "http://purl.obolibrary.org/obo/"

OWL = f"""<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE rdf:RDF [<!ENTITY obo "{OBO}">]>
<!-- <html> -->
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"
    xmlns:rdfs="http://www.w3.org/2000/01/rdf-schema#" xmlns:owl="http://www.w3.org/2002/07/owl#"
    xmlns:o="http://www.geneontology.org/formats/oboInOwl#">
  <owl:ObjectProperty rdf:about="&obo;RO_1"><rdfs:label>part of</rdfs:label></owl:ObjectProperty>
  <owl:Class rdf:about="&obo;DOID_1">
    <o:hasExactSynonym xml:lang="en">bog ague</o:hasExactSynonym>
    <o:hasBroadSynonym>fever</o:hasBroadSynonym>
    <rdfs:label>marsh fever</rdfs:label>
  </owl:Class>
  <owl:Class rdf:about="&obo;DOID_2"><rdfs:label>café rash</rdfs:label></owl:Class>
  <owl:Class rdf:about="&obo;DOID_3">
    <rdfs:label>old flu</rdfs:label>
    <owl:deprecated rdf:datatype="http://www.w3.org/2001/XMLSchema#boolean">true</owl:deprecated>
  </owl:Class>
</rdf:RDF>
"""
PREFIXES = f"""# A vocabulary
@prefix : <{OBO}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix o: <http://www.geneontology.org/formats/oboInOwl#> .
"""
TURTLE = f"""{PREFIXES}
:DOID_1 o:hasExactSynonym "bog ague" ; o:hasBroadSynonym "fever" ; rdfs:label "marsh fever" .
:DOID_1 a owl:Class .
:DOID_2 a owl:Class ; rdfs:label "café rash"@en-GB .
:DOID_3 a owl:Class ; rdfs:label "old flu" ; owl:deprecated true .
"""
SKOS = f"""{PREFIXES}
:all a skos:ConceptScheme ; skos:prefLabel "Diseases"@en .
:DOID_1 a skos:Concept ; skos:altLabel "bog ague"@en ;
    skos:prefLabel "Sumpffieber"@de, "marsh fever"@en .
:DOID_2 a skos:Concept ; xl:prefLabel :label2 .
:label2 xl:literalForm "café rash"@en .
"""
_SYNONYMS = [
    {"pred": "hasExactSynonym", "val": "bog ague"},
    {"pred": "hasBroadSynonym", "val": "fever"},
]
_NODES = [
    {"id": f"{OBO}RO_1", "lbl": "part of", "type": "PROPERTY"},
    {"id": f"{OBO}DOID_1", "lbl": "marsh fever", "type": "CLASS", "meta": {"synonyms": _SYNONYMS}},
    {"id": f"{OBO}DOID_2", "lbl": "café rash"},
    {"id": f"{OBO}DOID_3", "lbl": "old flu", "meta": {"deprecated": True}},
    {"id": f"{OBO}DOID_4"},
]
GRAPHS = json.dumps({"graphs": [{"nodes": _NODES}]}, indent=1)

MESH_XML = """<?xml version="1.0"?>
<!DOCTYPE DescriptorRecordSet SYSTEM "absent.dtd">
<DescriptorRecordSet LanguageCode="eng">
<DescriptorRecord><DescriptorUI>D1</DescriptorUI>
 <DescriptorName><String>Marsh Fever</String></DescriptorName>
 <SeeRelatedList><DescriptorReferredTo><DescriptorUI>D2</DescriptorUI>
  <DescriptorName><String>Zorbamycin</String></DescriptorName></DescriptorReferredTo></SeeRelatedList>
 <TreeNumberList><TreeNumber>F03.1</TreeNumber><TreeNumber>C01.2</TreeNumber></TreeNumberList>
 <ConceptList><Concept><TermList><Term><String>Ague, Bog</String></Term>
  <Term><String>Marsh Fever</String></Term></TermList></Concept></ConceptList>
</DescriptorRecord>
<DescriptorRecord><DescriptorUI>D2</DescriptorUI>
 <DescriptorName><String>Zorbamycin</String></DescriptorName>
 <TreeNumberList><TreeNumber>D03.4</TreeNumber></TreeNumberList>
</DescriptorRecord>
</DescriptorRecordSet>
"""
MESH_ASCII = """*NEWRECORD
RECTYPE = D
MH = Marsh Fever
ENTRY = Ague, Bog|T047|NON|EQV|abcdef
MN = F03.1
MN = C01.2
UI = D1

*NEWRECORD
MH = Zorbamycin
MN = D03.4
UI = D2
"""

_Q = "http://www.wikidata.org/entity/Q"
_ITEMS = [
    {"item": f"{_Q}1", "itemLabel": "marsh fever", "itemAltLabel": "bog ague, fen flu"},
    {"item": f"{_Q}1", "itemLabel": "marsh fever"},
    {"item": f"{_Q}2", "itemLabel": "Q2"},
]
_BINDINGS = [{key: {"value": value} for key, value in item.items()} for item in _ITEMS]
WIKIDATA = {
    "query.csv": f'item,itemLabel,itemAltLabel\n{_Q}1,marsh fever,"bog ague, fen flu"\n{_Q}2,Q2,',
    "query.tsv": "?item\t?itemLabel\t?itemAltLabel\n"
    f'<{_Q}1>\t"marsh fever"@en\t"bog ague, fen flu"@en\n<{_Q}2>\t"Q2"\t',
    "query.json": json.dumps(_ITEMS),
    "sparql.json": json.dumps({"head": {}, "results": {"bindings": _BINDINGS}}),
}
ONTOLOGIES = {"a.owl": OWL, "a.ttl": TURTLE, "skos.ttl": SKOS, "a.json": GRAPHS}
MESH = {"desc.xml": MESH_XML, "d.bin": MESH_ASCII}


def obo(*stanzas, header=""):
    """Each stanza is an id, a name and further lines."""
    lines = (["[Term]", f"id: {one}", f"name: {name}", *rest] for one, name, *rest in stanzas)
    return f"format-version: 1.2\n{header}\n" + "\n\n".join(map("\n".join, lines))


def read(path, **options):
    return read_terminology(f"X={path}", Options(**options))


def texts(path, **options):
    return [term.text for term in read(path, **options).terms]
