"""The graph of a terminology, from each format that has one."""

import json

import pytest

from spacy_pu import InputWarning
from spacy_pu.terms.read import read_terms
from tests.terms.samples import MESH_ASCII, MESH_XML, OBO, PREFIXES, obo, read, texts

pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")


_META = {
    "synonyms": [{"pred": "hasNarrowSynonym", "val": "bog ague"}],
    "xrefs": [{"val": "MESH:D1"}],
    "basicPropertyValues": [
        {"pred": "http://www.geneontology.org/formats/oboInOwl#hasAlternativeId", "val": "A:8"}
    ],
}
_REPLACED = {"pred": f"{OBO}IAO_0100001", "val": "A:2"}
_NODES = [
    {"id": f"{OBO}A_1", "lbl": "fever"},
    {"id": f"{OBO}A_2", "lbl": "marsh fever", "meta": _META},
    {"id": f"{OBO}A_3", "lbl": "chill"},
    {"id": f"{OBO}A_9", "meta": {"deprecated": True, "basicPropertyValues": [_REPLACED]}},
]
_EDGES = [(2, "is_a", 1), (3, f"{OBO}BFO_0000050", 2), (3, f"{OBO}RO_7", 1)]
_GRAPH = {
    "nodes": _NODES,
    "edges": [{"sub": f"{OBO}A_{a}", "pred": p, "obj": f"{OBO}A_{b}"} for a, p, b in _EDGES],
}
_SECOND = ['is_a: A:1 {source="x"} ! fever', 'xref: MESH:D1 "Marsh"', "alt_id: A:8"]
_CLASSES = f"""{PREFIXES}
:A_1 a owl:Class ; rdfs:label "fever" ; rdfs:subClassOf owl:Thing .
:A_2 a owl:Class ; rdfs:label "marsh fever" ; o:hasNarrowSynonym "bog ague" ;
    o:hasDbXref "MESH:D1" ; o:hasAlternativeId "A:8" .
:A_3 a owl:Class ; rdfs:label "chill" ;
    rdfs:subClassOf [ owl:onProperty :BFO_0000050 ; owl:someValuesFrom :A_2 ],
        [ owl:onProperty :RO_7 ; owl:someValuesFrom :A_1 ], [ owl:unionOf ( :A_1 :A_2 ) ] .
:A_9 a owl:Class ; owl:deprecated true ; :IAO_0100001 :A_2 .
"""
GRAPHS = {
    "a.obo": obo(
        ("A:1", "fever"),
        ("A:2", "marsh fever", 'synonym: "bog ague" NARROW []', *_SECOND),
        ("A:3", "chill", "relationship: part_of A:2", "relationship: RO:7 A:1"),
        ("A:9", "old", "is_obsolete: true", "replaced_by: A:2"),
    ),
    "a.json": json.dumps({"graphs": [_GRAPH]}),
    "stated.ttl": _CLASSES + ":A_2 rdfs:subClassOf :A_1 .",
    "defined.ttl": _CLASSES + ":A_2 owl:equivalentClass [ owl:intersectionOf ( :A_1 [] ) ] .",
    "broader.ttl": _CLASSES + ":A_2 skos:broader :A_1 .",
    "narrower.ttl": _CLASSES + ":A_1 skos:narrower :A_2 .",
    "a.csv": "id,name,narrow synonyms,parent id,parent name,part of,xrefs,alt ids\n"
    "A:1,fever\nA:2,marsh fever,bog ague,A:1,fever,,MESH:D1,A:8|A:9\nA:3,chill,,NA,,marsh fever",
}


@pytest.mark.parametrize("name", GRAPHS)
def test_one_graph_in_every_format(write, name):
    terms, _, hierarchy, _ = read(write(name, GRAPHS[name]))
    assert [(term.text, term.id, term.kind) for term in terms] == [
        ("fever", "A:1", ""),
        ("marsh fever", "A:2", ""),
        ("bog ague", "A:2", "narrow"),
        ("chill", "A:3", ""),
    ]
    assert (hierarchy.parents, hierarchy.wholes) == ({"A:2": ["A:1"]}, {"A:3": ["A:2"]})
    assert hierarchy.xrefs == {"A:2": ["MESH:D1"]}
    assert hierarchy.current_ids == {"A:8": "A:2", "A:9": "A:2"}


@pytest.mark.parametrize(
    "cell", ["1|2", "1; 2", '"1,2"', "1 2", '"[1, 2]"', "1.0|2.0", '"Bird, pet"', "\"['1', '2']\""]
)
def test_several_parents_in_a_cell(write, cell):
    path = write("t.csv", f"id,name,parents\n1,bird,\n2,pet,\n3,finch,{cell}")
    assert read(path).hierarchy.parents == {"3": ["1", "2"]}


def test_parents_by_name_in_a_table_with_no_ids(write):
    path = write("t.csv", 'name;Oberbegriff\n"Fever, Marsh";Ills\nague;fever, marsh\noak;Trees')
    terms = read(path, parent_column="oberbegriff", branches=["ills"]).terms
    assert [(term.text, term.id) for term in terms] == [("Fever, Marsh",) * 2, ("ague",) * 2]


def test_a_table_in_the_layout_of_ctd(write):
    content = """# A vocabulary
# DiseaseName\tDiseaseID\tAltDiseaseIDs\tParentIDs\tTreeNumbers\tParentTreeNumbers\tSynonyms
#
Diseases\tMESH:C\t\t\tC\t\t
Fevers\tMESH:D900001\t\tMESH:C\tC01\tC\t
Marsh Fever 2\tOMIM:7\tOMIM:8\tMESH:D900001\tC01/7\tC01\tMF2|Fen Flu
"""
    path = write("t.tsv", content)
    assert texts(path, branches=["C01"]) == ["Fevers", "Marsh Fever 2", "MF2", "Fen Flu"]
    assert len(texts(path, branches=["MESH:C"])) == 5
    assert read(path).hierarchy.ancestors("OMIM:7") == ["MESH:D900001", "MESH:C"]


def supplement(*records):
    def record(number, kind, name, heading):
        return (
            f'<SupplementalRecord SCRClass="{kind}"><SupplementalRecordUI>C{number}'
            f"</SupplementalRecordUI><SupplementalRecordName><String>{name}</String>"
            "</SupplementalRecordName><HeadingMappedToList><HeadingMappedTo><DescriptorReferredTo>"
            f"<DescriptorUI>*{heading}</DescriptorUI></DescriptorReferredTo></HeadingMappedTo>"
            "</HeadingMappedToList></SupplementalRecord>"
        )

    body = "".join(record(number, *one) for number, one in enumerate(records))
    return f"<SupplementalRecordSet>{body}</SupplementalRecordSet>"


SUPPLEMENT = supplement((1, "zorbex", "D2"), (3, "Reed Rash", "D1"), (3, "Zorb Lack", "D2"))


def test_each_class_of_supplementary_concepts_is_apart(write):
    path = write("supp.xml", SUPPLEMENT)
    assert [term.label for term in read_terms(path)] == ["CHEMICAL", "DISEASE", "DISEASE"]
    with pytest.warns(InputWarning, match=r"Left out 2 DISEASE record"):
        assert [term[:2] for term in read_terms(f"Chemical={path}")] == [("zorbex", "Chemical")]
    with pytest.warns(InputWarning, match="2 classes: CHEMICAL, DISEASE"):
        assert len(read_terms(f"PROTEIN={path}")) == 3


@pytest.mark.parametrize(
    ("descriptors", "concepts"),
    [
        (MESH_XML, SUPPLEMENT),
        (MESH_ASCII, "*NEWRECORD\nNM = zorbex\nHM = *Zorbamycin/analogs & derivatives\nUI = C0"),
    ],
    ids=["xml", "ascii"],
)
def test_supplementary_concepts_lie_below_their_descriptors(write, descriptors, concepts):
    terms = read_terms([write("d", descriptors), write("c", concepts)], branches=["DRUG=D"])
    assert [term[:2] for term in terms] == [("Zorbamycin", "DRUG"), ("zorbex", "DRUG")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "MRREL.RRF",
            "C0000002|A2|SCUI|PAR|C0000001|A1|SCUI|inverse_isa|R1||MSH|MSH|||N||\n"
            "C0000001|A1|SCUI|CHD|C0000002|A2|SCUI|isa|R2||MSH|MSH|||N||\n"
            "C0000003|A3|SCUI|PAR|C0000001|A1|SCUI||R3||MSH|MSH|||O||\n"
            "C0000003|A3|SCUI|RO|C0000001|A1|SCUI||R4||MSH|MSH|||N||\n",
        ),
        ("MRHIER.RRF", "C0000002|A2|1|A1|MSH|isa|A0.A1|C01||\n"),
    ],
    ids=["relations", "paths"],
)
def test_umls_relations(write, name, content):
    line = "C000000{0}|ENG|P|L1|PF|S1|Y|A{0}||M1|D1|MSH|MH|D{0}|{1}|0|N|256|\n"
    rows = (line.format(*row) for row in enumerate(["fever", "marsh fever", "tea"], start=1))
    write(name, content)
    hierarchy = read(write("MRCONSO.RRF", "".join(rows))).hierarchy
    assert hierarchy.parents == {"C0000002": ["C0000001"]}
    assert hierarchy.xrefs["C0000002"] == ["MSH:D2"]


def test_snomed_has_active_names_under_the_concepts_id(write):
    def rf2(name, header, *rows):
        lines = [f"id,effectiveTime,active,moduleId,{header}", *rows]
        return write(f"sct2_{name}_XX.txt", "\r\n".join(lines).replace(",", "\t"))

    path = rf2(
        "Description_Full-en",
        "conceptId,languageCode,typeId,term,caseSignificanceId",
        '11,2020,1,9,7,en,900000000000013009,"Bog" ague,9',
        "12,2020,1,9,7,en,900000000000003001,Marsh fever (disorder),9",
        "13,2024,0,9,7,en,900000000000013009,Chill,9",
        "13,2020,1,9,7,en,900000000000013009,Chill,9",
        "14,2020,1,9,8,en,900000000000013009,Fever,9",
        "15,2020,1,9,6,en,900000000000013009,Old flu,9",
    )
    rf2("Concept_Full", "definitionStatusId", "6,2024,0,9,9", "7,2020,1,9,9")
    edges = ["21,2020,1,9,7,8,0,116680003", "22,2020,0,9,8,7,0,116680003", "23,2020,1,9,8,7,0,5"]
    rf2("Relationship_Full", "sourceId,destinationId,relationshipGroup,typeId", *edges)
    with pytest.warns(InputWarning, match="2 inactive name"):
        terms, _, hierarchy, _ = read(path)
    expected = [("Marsh fever", "7"), ('"Bog" ague', "7"), ("Fever", "8")]
    assert [(term.text, term.id) for term in terms] == expected
    assert hierarchy.parents == {"7": ["8"]}


def test_classes_with_no_name_are_counted_and_stay_in_the_graph(write):
    content = """:A_1 a owl:Class ; rdfs:label "heron"@en ; rdfs:subClassOf :A_2 .
    :A_2 a owl:Class ; rdfs:subClassOf :A_3 . :A_3 a owl:Class ; rdfs:label "Vogel"@de ."""
    with pytest.warns(InputWarning, match=r"1 concept\(s\) with no name in 'en', 1 unnamed"):
        assert texts(write("a.ttl", PREFIXES + content), branches=["Vogel"]) == ["heron"]
