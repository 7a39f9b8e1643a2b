"""Names and ids, from tables as terminologies and other tools export them."""

import json

import openpyxl
import pytest

from spacy_pu import InputError, InputWarning
from tests.terms.samples import read, texts

pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")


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
    terms, _, hierarchy, _ = read(write("kb.jsonl", "\n".join(map(json.dumps, entries))))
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
