import gzip
import json

import pytest

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.terms.formats.concepts import short_id
from spacy_pu.terms.read import read_terms
from tests.terms import samples
from tests.terms.samples import NAMES, OBO, OWL, PREFIXES, SKOS, read

pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")


def names(path, **options):
    return [(term.text, term.id) for term in read_terms(f"X={path}", **options)]


@pytest.mark.parametrize("name", samples.ONTOLOGIES)
def test_labels_then_exact_synonyms_whatever_the_file_is_called(write, name):
    content = samples.ONTOLOGIES[name]
    assert names(write(name, content)) == NAMES
    assert names(write("download.txt", content, "utf-8-sig")) == NAMES
    assert names(write(f"{name}.gz", gzip.compress(content.encode()))) == NAMES


@pytest.mark.parametrize("name", ["a.owl", "a.ttl", "a.json"])
def test_what_is_left_out_is_counted(write, name):
    with pytest.warns(InputWarning, match=r"1 BROAD synonym\(s\), 1 obsolete term"):
        names(write(name, samples.ONTOLOGIES[name]))


def test_rdf_xml_in_another_encoding(write):
    assert names(write("a.owl", OWL.replace("UTF-8", "UTF-16"), "utf-16")) == NAMES


def test_the_language_is_english_unless_it_is_rare_or_another_is_asked_for(write):
    path = write("a.ttl", SKOS)
    with pytest.warns(InputWarning, match="Read the names in 'en'.*'de'.*--lang"):
        names(path)
    assert names(path, lang="de") == [("Sumpffieber", "DOID:1")]
    with pytest.warns(InputWarning, match="no names in 'fr'"):
        assert names(path, lang="fr") == NAMES
    more = "".join(f':DOID_{n} a skos:Concept ; skos:prefLabel "Weh"@de .\n' for n in range(5, 9))
    assert {text for text, _ in names(write("a.ttl", SKOS + more))} == {"Sumpffieber", "Weh"}


def test_individuals_count_where_they_are_what_the_ontology_lists(write):
    lines = [':X_0 a owl:Class ; rdfs:label "town" .']
    lines += [f':X_{n} a owl:NamedIndividual ; rdfs:label "Bix {n}" .' for n in (1, 2)]
    assert len(names(write("a.ttl", PREFIXES + "".join(lines[:2])))) == 1
    assert len(names(write("a.ttl", PREFIXES + "".join(lines)))) == 3


def test_classes_of_other_ontologies_are_reported(write):
    path = write("a.ttl", samples.TURTLE + ':UBERON_1 a owl:Class ; rdfs:label "skin" .')
    with pytest.warns(InputWarning, match=r"2 ontologies: DOID \(2\), UBERON \(1\)"):
        names(path)


@pytest.mark.parametrize(
    ("iri", "expected"),
    [
        ("http://purl.obolibrary.org/obo/NCIT_C12", "NCIT:C12"),
        ("http://www.ebi.ac.uk/efo/EFO_0000001", "EFO:0000001"),
        ("http://example.org/thesaurus.owl#C1234", "C1234"),
        ("http://example.org/id/22298006", "22298006"),
        ("http://example.org/pizza#Four_Seasons", "http://example.org/pizza#Four_Seasons"),
        ("HP:1", "HP:1"),
    ],
)
def test_short_ids(iri, expected):
    assert short_id(iri) == expected


def test_two_concepts_never_get_one_short_id(write):
    iris = ["http://example.org/a/C1", "http://example.org/b/C1"]
    lines = "".join(f'<{iri}> a owl:Class ; rdfs:label "ague" .' for iri in iris)
    assert [identifier for _, identifier in names(write("a.ttl", PREFIXES + lines))] == iris


def test_imports_and_external_entities_are_not_loaded(write):
    other = write("other.ttl", PREFIXES + ':DOID_9 a owl:Class ; rdfs:label "imported" .')
    imports = f":o a owl:Ontology ; owl:imports <{other.as_uri()}> ."
    assert names(write("a.ttl", samples.TURTLE + imports)) == NAMES
    entity = f'<!ENTITY x SYSTEM "{write("x.txt", "outside").as_uri()}">'
    owl = OWL.replace("[<!ENTITY", f"[{entity}<!ENTITY").replace("marsh fever", "&x;")
    mesh = samples.MESH_XML.replace('SYSTEM "absent.dtd"', f"[{entity}]")
    for content in (owl, mesh.replace("Marsh Fever", "&x;")):
        with pytest.raises(InputError, match="a.xml"):
            names(write("a.xml", content))


@pytest.mark.parametrize("name", samples.WIKIDATA)
def test_wikidata_results(write, name):
    with pytest.warns(InputWarning, match=r"1 item\(s\) with no label"):
        found = names(write(name, samples.WIKIDATA[name]))
    assert found == [("marsh fever", "Q1"), ("bog ague", "Q1"), ("fen flu", "Q1")]


@pytest.mark.parametrize("name", samples.MESH)
def test_mesh(write, tmp_path, name):
    path, output = write(name, samples.MESH[name]), tmp_path / "t.csv"
    assert names(path) == [("Marsh Fever", "D1"), ("Ague, Bog", "D1"), ("Zorbamycin", "D2")]
    trees = {"C": "ILL", "F03": "MIND"}
    assert spacy_pu.convert_terms(path, output, mesh_trees=trees) == {"ILL": 2}


def test_the_command_chooses_a_language_and_branches(cli, write, tmp_path):
    files = write("WEH.ttl", SKOS), write("d.bin", samples.MESH_ASCII)
    cli("convert-terms", *files, "--lang", "de", "--mesh-tree", "D=DRUG", "-o", tmp_path / "t.csv")
    assert [term[:2] for term in read_terms(tmp_path / "t.csv")] == [
        ("Sumpffieber", "WEH"),
        ("Zorbamycin", "DRUG"),
    ]


def test_obo_modifiers_and_inner_quotation_marks(write):
    content = """[Term]
id: X:1
synonym: "2,2',2"-trizorbic acid" EXACT [] {comment="not "it" EXACT"}
name: marsh fever {source=fenbook}
"""
    assert names(write("a.obo", content)) == [
        ("marsh fever", "X:1"),
        ("2,2',2\"-trizorbic acid", "X:1"),
    ]


def test_the_preferred_name_of_a_umls_concept_comes_first(write):
    line = "C0000001|ENG|{}|L1|{}|S1|Y|A1||M1|D1|MSH|MH|D1|{}|0|N|256|\n"
    rows = [("S", "PF", "bog ague"), ("P", "VO", "fever, marsh"), ("P", "PF", "marsh fever")]
    path = write("MRCONSO.RRF", "".join(line.format(*row) for row in rows))
    assert [text for text, _ in names(path)] == ["marsh fever", "fever, marsh", "bog ague"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.owl", OWL.removesuffix("</rdf:RDF>\n"), "line 18: This XML is cut off"),
        ("a.xml", samples.MESH_XML[:-30], "XML is cut off"),
        ("a.ttl", PREFIXES + ':a :b "c', "line 8: This is not valid Turtle"),
        ("a.ttl", PREFIXES + ':a rdfs:label "b" .', "no OWL classes or SKOS concepts"),
        ("a.owl", '<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "as RDF/XML"),
        ("a.txt", "Prefix(:=<http://example.org/>)\nOntology()", "as RDF/XML"),
        ("a.txt", "Prefix: : <http://example.org/>\nClass: A", "as RDF/XML"),
        ("a.owl", "\n<!DOCTYPE html>\n<html><p>a.owl</p></html>", "HTML page"),
        ("a.txt", "<drugs>\n<drug>aspirin</drug>\n</drugs>", "XML with the root <drugs>"),
        ("a.txt", '["aspirin", "tea"]', "a JSON array"),
        ("a.json", '{"drugs": [' + '"aspirin", ' * 5000 + "1]}", "keys: drugs"),
        ("a.json", '{"graphs": [1]}', "not laid out as OBO Graphs"),
        ("a.json", '{"results": {"bindings": [{"item": {}}]}}', "no labels"),
        ("a.yaml", "drugs:\n  - aspirin", "a .yaml file"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_is_not_understood_is_refused_in_short(write, name, content, message):
    path = write(name, content)
    with pytest.raises(InputError, match=f"{name}.*{message}") as refusal:
        names(path)
    assert len(str(refusal.value)) < len(str(path)) + 300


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
    expected = read(write("a.owl", OWL))[:3]
    assert read(write(name, content))[:3] == expected
    assert read(write(name, " ".join(content.split()), "utf-8-sig"))[:3] == expected
