import gzip

import openpyxl
import pytest

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.terms.read import read_terms
from spacy_pu.terms.term import Term

EXPECTED = [Term("café au lait", "DRINK"), Term("a, b", "PAIR")]


@pytest.mark.filterwarnings("ignore:.*Not UTF-8")
@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        ('term,label\ncafé au lait,DRINK\n"a, b",PAIR\n', "utf-8"),
        ("Term;Label\r\ncafé au lait;DRINK\r\n;\r\na, b;PAIR", "cp1252"),
        ("label\tterm\rDRINK\tcafé au lait\rPAIR\ta, b\r", "utf-16"),
        ('My list\n\n TERM , LABEL \ncafé au lait , DRINK\n\n"a, b", PAIR,\n', "utf-8-sig"),
        ("sep=;\nterm;label;note\ncafé au lait;DRINK;hot\na, b;PAIR\n", "utf-8"),
    ],
)
def test_tables_as_people_save_them(write, content, encoding):
    assert read_terms(write("terms.csv", content, encoding)) == EXPECTED


def test_terms_stay_strings(write, tmp_path):
    words = ["NA", "null", "1e5", "007"]
    text = write("terms.csv", "term,label\n" + "".join(f"{word},X\n" for word in words))
    workbook = openpyxl.Workbook()
    for row in [["term", "label"], *([word, "X"] for word in words), [53, "X"]]:
        workbook.active.append(row)
    workbook.save(tmp_path / "terms.xlsx")
    assert [term.text for term in read_terms(text)] == words
    assert [term.text for term in read_terms(tmp_path / "terms.xlsx")] == [*words, "53"]


def test_folder(write, tmp_path):
    write("terms/DRINK.txt", "\ufeffcafé au lait\r\n\r\n")
    write("terms/PAIR.txt", "a, b")
    write("terms/.hidden.txt", "junk")
    assert read_terms(tmp_path / "terms") == EXPECTED


def test_entity_ruler_patterns(write):
    lines = (
        '{"label": "A", "pattern": "one", "id": 7}\n'
        '{"label": "B", "pattern": [{"LOWER": "san"}, {"lower": "remo"}]}'
    )
    assert read_terms(write("p.jsonl", lines)) == [
        Term("one", "A", "7"),
        Term("san remo", "B", "", "fold"),
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "aspirin,DRUG\nibuprofen,DRUG", "t.csv, line 1: No row names a `term`"),
        ("t.csv", "term,label\n", "no terms"),
        ("t.csv", "term,label\na,X\nb,\n", "line 3: This row has no label"),
        ("t.csv", "term,label\n1,2-diol,X\n", "line 2: This row has 3 cells"),
        ("t.csv", 'term,label\na,X\n"b,X\nc,X\n', "line 3: A quoted cell"),
        (
            "t.csv",
            b"term,label\n\xc3\xa9\xc3\xa9,X\n\xff,X",
            "line 3: .* not valid UTF-8.*--encoding",
        ),
        ("t.xlsx", b"PK\x03\x04broken", "not a workbook"),
        ("t.jsonl", '{"label": "A", "pattern": [{"POS": "NOUN"}]}', "line 1: The token pattern"),
        ("t.jsonl", '\n{"pattern": "a"}', "line 2: .* lacks a label"),
    ],
)
def test_errors_name_the_place_and_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_terms(write(name, content))


def test_synonyms_and_ids(write):
    content = (
        'ID,Name,Type,Synonyms,Alias 2\nD1,aspirin,DRUG,"ASA| acid, salicylic",=x\nD2,tea,DRUG,,'
    )
    assert [term[::2][:2] for term in read_terms(write("t.csv", content))] == [
        ("aspirin", "D1"),
        ("ASA", "D1"),
        ("acid, salicylic", "D1"),
        ("=x", "D1"),
        ("tea", "D2"),
    ]


def test_commas_between_synonyms_are_reported(write):
    path = write("t.csv", 'term,label,synonyms\nglycol,X,"1,2-diol, antifreeze"')
    with pytest.warns(InputWarning, match="line 2: Took commas"):
        assert [term.text for term in read_terms(path)] == ["glycol", "1,2-diol", "antifreeze"]


def test_a_plain_list_is_labelled_by_its_name_or_by_the_user(write):
    path = write("DRUG.txt.gz", gzip.compress(b"aspirin\nname\n1,2-diol\n"))
    assert read_terms(path) == [Term(text, "DRUG") for text in ("aspirin", "name", "1,2-diol")]
    assert {term.label for term in read_terms(f"MED={path}")} == {"MED"}
    with pytest.warns(InputWarning, match="get the label 'drugs'"):
        assert read_terms(write("drugs.csv", "Term\n1,2-diol")) == [Term("1,2-diol", "drugs")]


def test_decisions_survive_converting(write, tmp_path):
    path = write("new.csv", "decision,term,label\nYes,'-ine,X\nno,b,X\n,c,X")
    expected = [Term("-ine", "X", confirmed=True), Term("b", "X", rejected=True)]
    assert read_terms(path) == expected
    spacy_pu.convert_terms([path, write("X.txt", "d")], tmp_path / "all.csv")
    assert read_terms(tmp_path / "all.csv") == [*expected, Term("d", "X")]


def test_a_block_list_ignores_case_and_may_name_labels(write):
    terms = write("t.csv", "term,label\nWAS,GENE\nlead,METAL\nlead,VERB")
    assert [t.label for t in read_terms(terms, write("b.txt", "was"))] == ["METAL", "VERB"]
    table = write("b.csv", "term,label\nLead,VERB")
    assert [t.label for t in read_terms(terms, table)] == ["GENE", "METAL"]


OBO = r"""format-version: 1.2

[Term]
id: X:1 ! marsh fever
name: N-{2-x} fever {source="y"} ! a comment
synonym: "\"bog\" ague" EXACT [X:2]
synonym: "fever" BROAD []

[Term]
id: X:2
name: reed rash
is_obsolete: true

[Typedef]
id: part_of
name: part of
"""


def test_obo(write):
    with pytest.warns(InputWarning, match=r"1 BROAD synonym\(s\), 1 obsolete term"):
        terms = read_terms(f"ILL={write('x.obo', OBO)}")
    assert terms == [Term("N-{2-x} fever", "ILL", "X:1"), Term('"bog" ague', "ILL", "X:1")]


@pytest.mark.filterwarnings("ignore:.*suppressed")
def test_umls(write, tmp_path):
    rows = [
        ("C0000001", "ENG", "MSH", "marsh fever", "N"),
        ("C0000001", "ENG", "NCI", "marsh fever", "N"),
        ("C0000001", "ENG", "NCI", '"bog" ague', "N"),
        ("C0000001", "ENG", "MSH", "old name", "O"),
        ("C0000001", "GER", "MSHGER", "Sumpffieber", "N"),
        ("C0000002", "ENG", "MSH", "zorbamycin", "N"),
    ]
    line = "{}|{}|P|L1|PF|S1|Y|A1||M1|D1|{}|MH|D1|{}|0|{}|256|\n"
    names = write("MRCONSO.RRF", "".join(line.format(*row) for row in rows))
    with pytest.raises(InputError, match="no MRSTY.RRF"):
        read_terms(names)
    write(
        "MRSTY.RRF", "C0000001|T047|B2|Disease or Syndrome|AT1||\nC0000002|T195|A1|Antibiotic|AT2||"
    )
    assert [term[:3] for term in read_terms(names)] == [
        ("marsh fever", "DISEASE_OR_SYNDROME", "C0000001"),
        ('"bog" ague', "DISEASE_OR_SYNDROME", "C0000001"),
        ("zorbamycin", "ANTIBIOTIC", "C0000002"),
    ]
    filters = {"umls_sources": ["MSH"], "umls_types": {"T047": "ILL"}}
    assert spacy_pu.convert_terms(names, tmp_path / "t.csv", **filters) == {"ILL": 1}
    assert read_terms(tmp_path / "t.csv") == [Term("marsh fever", "ILL", "C0000001")]


def test_a_label_typed_in_several_cases_is_one_label(write):
    table = write("t.csv", "term,label\na,DRUG\nb,Drug\nc,CD4+\nd,drug")
    assert [term.label for term in read_terms(table)] == ["DRUG", "DRUG", "CD4+", "DRUG"]
    with pytest.warns(InputWarning, match=r"'CD4\+' and 'CD4-' are taken as two labels"):
        read_terms([table, write("u.csv", "term,label\ne,CD4-")])
