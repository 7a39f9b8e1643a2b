"""Parents, synonym kinds and cross-references, from each format that has them."""

import json

import openpyxl
import pytest

from spacy_pu import InputError, InputWarning
from spacy_pu.options import Options
from spacy_pu.terms.read import read_terminology, read_terms
from tests.terms.samples import MESH_ASCII, MESH_XML, OBO, OWL, PREFIXES
from tests.terms.test_branches import obo

pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")


def read(path, **options):
    return read_terminology(f"X={path}", Options(**options))


def texts(path, **options):
    return [term.text for term in read(path, **options).terms]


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
    terms, _, hierarchy = read(write(name, GRAPHS[name]))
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
        terms, _, hierarchy = read(path)
    expected = [("Marsh fever", "7"), ('"Bog" ague', "7"), ("Fever", "8")]
    assert [(term.text, term.id) for term in terms] == expected
    assert hierarchy.parents == {"7": ["8"]}


@pytest.mark.parametrize(
    "content",
    [
        "id,conceptId,term,active\n51,K7,ague,1\n52,K7,chill,0\n53,K7,fen flu,1",
        "id,cui,name,status\n1,K7,ague,Active\n2,K7,chill,Retired\n3,K7,fen flu,",
        "id,code,name,Status\n90,K7,ague,1\n70,K7,chill,0\n80,K7,fen flu,1",
        "concept_id,concept_name,invalid_reason\nK7,ague,\nK8,chill,D\nK7,fen flu,",
        "term_id,concept_code,term,active\nT1,K7,ague,1\nT2,K7,chill,0\nT3,K7,fen flu,1",
        "ID,SNOMED code,Term,active\n1,K7,ague,1\n2,K7,chill,0\n3,K7,fen flu,1",
        "id,code,name,active\n1.0,K7,ague,1\n2.0,K7,chill,0\n3.0,K7,fen flu,1",
        "Class ID,Preferred Label,Obsolete,CUI\nK7,ague,,C1\nK8,chill,true,\nK7,fen flu,,C3",
        "id,code,name,active\n,K7,ague,1\n,K8,chill,0\n,K7,fen flu,1",
        "id,cui,name,is_active\nK7,C1,ague,TRUE\nK8,C2,chill,FALSE\nK7,C3,fen flu,TRUE",
    ],
)
def test_tables_with_row_ids_and_retired_rows(write, content):
    with pytest.warns(InputWarning, match="1 obsolete term"):
        terms = read(write("t.csv", content)).terms
    assert [(term.text, term.id) for term in terms] == [("ague", "K7"), ("fen flu", "K7")]


def test_an_id_that_may_be_a_concepts_or_a_categorys_is_pointed_out(write):
    path = write("t.csv", "id,disease_id,name\n1,K1,ague\n2,K1,fen flu\n3,K2,rash")
    with pytest.warns(InputWarning, match="only numbers the rows.*'disease_id'"):
        assert [term.id for term in read(path).terms] == ["1", "2", "3"]


@pytest.mark.parametrize(
    "content",
    [
        "id,label\nA00,ague\nA03,reed rash",
        "Code;Description;Notes\nA00;ague;\nA03;reed rash;new",
        "ID,LABEL,definition\nA00,ague,A fever.\nA03,reed rash,A rash.",
        "code,label,description\nA00,ILL,ague\nA03,ILL,reed rash",
    ],
)
def test_a_code_list_has_its_names_under_another_header(write, content):
    terms = read(write("t.csv", content)).terms
    assert [(term.text, term.id) for term in terms] == [("ague", "A00"), ("reed rash", "A03")]


@pytest.mark.parametrize("content", ["id,label\n1,ILL\n2,ILL", "id,word,description\n1,ague,Fever"])
def test_neither_classes_nor_definitions_are_taken_for_names(write, content):
    with pytest.raises(InputError, match="--term-column"):
        read(write("t.csv", content))


def test_a_sheet_of_terms_beats_a_legend_before_it(tmp_path):
    book = openpyxl.Workbook()
    for row in (["code", "description"], ["ILL", "Any illness"]):
        book.active.append(row)
    sheet = book.create_sheet("Terms")
    for row in (["term"], ["ague"]):
        sheet.append(row)
    book.save(path := tmp_path / "t.xlsx")
    assert texts(path) == ["ague"]


def test_rows_with_no_name_are_counted(write):
    path = write("t.csv", "code,name,type,synonyms\nK1,,,\nK2,ague,ILL,\nK3, ,ILL,\nK4,,ILL,rash")
    with pytest.warns(InputWarning, match=r"2 row\(s\) with no name"):
        assert texts(path) == ["ague", "rash"]


def test_classes_with_no_name_are_counted_and_stay_in_the_graph(write):
    content = """:A_1 a owl:Class ; rdfs:label "heron"@en ; rdfs:subClassOf :A_2 .
    :A_2 a owl:Class ; rdfs:subClassOf :A_3 . :A_3 a owl:Class ; rdfs:label "Vogel"@de ."""
    with pytest.warns(InputWarning, match=r"1 concept\(s\) with no name in 'en', 1 unnamed"):
        assert texts(write("a.ttl", PREFIXES + content), branches=["Vogel"]) == ["heron"]


@pytest.mark.parametrize(
    "cell",
    [
        "['bog ague', \"Fen's chill, late\"]",
        '["bog ague","Fen\\u0027s chill, late"]',
        "['bog ague' 'Fen\\'s chill, late']",
        'c("bog ague", "Fen\'s chill, late")',
        '{bog ague,"Fen\'s chill, late"}',
    ],
)
def test_cells_that_hold_a_printed_list(write, cell):
    path = write("t.tsv", f"concept_id\tname\taliases\nK1\tflu\t{cell}\nK2\trash\t[]")
    assert texts(path) == ["flu", "bog ague", "Fen's chill, late", "rash"]


def test_a_scispacy_knowledge_base(write):
    entries = [
        {"concept_id": "K1", "canonical_name": "flu", "aliases": [], "types": ["T047"]},
        {
            "concept_id": "K2",
            "aliases": ["a, b", "c|d"],
            "canonical_name": "ague",
            "parents": ["K1"],
        },
    ]
    terms, _, hierarchy = read(write("kb.jsonl", "\n".join(map(json.dumps, entries))))
    assert [f"{t.text} {t.id}" for t in terms] == ["flu K1", "ague K2", "a, b K2", "c|d K2"]
    assert hierarchy.parents == {"K2": ["K1"]}


@pytest.mark.parametrize(
    ("label", "aliases"),
    [
        ("marsh fever type 2", ["fen ague", "marsh fever, type 2"]),
        ("bog ague", ["marsh fever, type II", "MF2", "vitamin Z"]),
        ("marsh fever", ["fever, marsh", "ague"]),
    ],
)
def test_wikidata_aliases_with_commas_of_their_own(write, label, aliases):
    item = "http://www.wikidata.org/entity/Q"
    row = f'{item}2,ill,{item}1,{label},"{", ".join(aliases)}"'
    path = write("q.csv", f"parent,parentLabel,item,itemLabel,itemAltLabel\n{row}")
    with pytest.warns(InputWarning, match="Took most commas"):
        assert texts(path, branches=["ill"]) == [label, *aliases]


def test_an_ontologys_own_synonym_properties(write):
    content = """:A_1 a owl:Class ; rdfs:label "flu" ; skos:hiddenLabel "floo" ; :P1 "one" ;
        :P2 "two two" ; :P3 "three" ; :alternative_term "four" ; o:hasSynonymType "five" ;
        <http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#P90> "six" .
    :P1 rdfs:label "local synonym" . :P2 rdfs:subPropertyOf o:hasNarrowSynonym .
    :P3 rdfs:label "definition" ."""
    assert {term.text: term.kind for term in read(write("a.ttl", PREFIXES + content)).terms} == {
        **dict.fromkeys(["flu", "one", "four", "six"], ""),
        **{"floo": "related", "two two": "narrow"},
    }


def test_the_inexact_synonyms_that_are_tagged(write):
    def synonyms(scope, *names):
        return [f'synonym: "{name}" {scope} []' for name in names]

    wanted = ["Epilepsy", "Hearing loss", "zorbirin", "small head"]
    unsafe = ["surface", "zorb", "shared name", "ague"]
    related = synonyms("RELATED", *wanted[:3], *unsafe[:3], "Zorb One")
    path = write(
        "a.obo",
        obo(
            ("A:0", "fit", *related, *synonyms("BROAD", "small head", "ague")),
            ("A:1", "zorb one", *synonyms("NARROW", "shared name")),
            *((f"A:{n}", f"zorb {n}") for n in (2, 3)),
        ),
    )

    def inexact(**options):
        return {term.text for term in read(path, **options).terms if term.kind}

    with pytest.warns(InputWarning, match="1 BROAD .* 1 NARROW .* 3 RELATED .*--synonyms all"):
        assert inexact() == set(wanted)
    assert inexact(synonyms="all") == {*wanted, *unsafe}
    assert inexact(synonyms="exact") == set()
    with pytest.raises(InputError, match="exact, safe or all"):
        inexact(synonyms="some")


@pytest.mark.parametrize(("shared", "kept"), [(2, ["bog ague", "fen ague"]), (3, ["fen ague"])])
def test_a_kind_of_synonym_that_often_names_other_concepts_is_left_out(write, shared, kept):
    loose = [f'synonym: "fever {n}" RELATED []' for n in range(1, shared + 1)]
    own = ['synonym: "bog ague" RELATED []', 'synonym: "fen ague" NARROW []']
    stanzas = [("A:0", "marsh fever", *own, *loose), *((f"A:{n}", f"fever {n}") for n in (1, 2, 3))]
    assert [term.text for term in read(write("a.obo", obo(*stanzas))).terms if term.kind] == kept


def test_a_decision_on_an_inexact_synonym_stands(write):
    rows = ["yes,surface,related", "no,process,broad", "listed,system,broad"]
    assert texts(write("t.csv", "\n".join(["decision,term,synonym kind", *rows]))) == [
        "surface",
        "process",
    ]


def test_semantic_types_are_no_terms_and_codes_stay_whole(write):
    site = "http://purl.bioontology.org/ontology"
    codes = ["ICD10/A98.7", "ICD10/A90-A99", "STY/T016", "STY/T025", "STY/T047"]
    lines = (
        f'<{site}/{code}> a owl:Class ; skos:prefLabel "{n}x" ; skos:notation "{code[6:]}" .'
        for n, code in enumerate(codes)
    )
    terms = read(write("a.ttl", PREFIXES + "\n".join(lines))).terms
    assert [term.id for term in terms] == ["A98.7", "A90-A99"]


def test_synonym_types_are_no_terms_and_prefixes_stay_whole(write):
    nodes = [
        {"id": f"{OBO}APOLLO_SV_00000001", "lbl": "marsh fever"},
        {"id": f"{OBO}marsh#PLURAL", "lbl": "plural term"},
    ]
    terms = read(write("a.json", json.dumps({"graphs": [{"nodes": nodes}]}))).terms
    assert [term.id for term in terms] == ["APOLLO_SV:00000001"]


@pytest.mark.parametrize("name", ["diseases (1).owl", "é 100%#[a].owl"])
@pytest.mark.parametrize(
    "entities",
    [
        f"<!ENTITY obo '{OBO}'>",
        f"<!-- it's <new> -->\n<!ENTITY  site \"{OBO[:-4]}\" ><!ENTITY obo '&site;obo/'>",
    ],
)
def test_owl_under_any_name_and_with_any_entities(write, name, entities):
    content = OWL.replace(f'<!ENTITY obo "{OBO}">', entities)
    expected = read(write("a.owl", OWL))
    assert read(write(name, content)) == expected
    assert read(write(name, " ".join(content.split()), "utf-8-sig")) == expected
