import openpyxl
import pytest

from spacy_pu import InputError
from spacy_pu.formats.terms import read_terms
from spacy_pu.records import Term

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
        ("t.csv", "aspirin\nibuprofen", "t.csv, line 1: No row names a `term`"),
        ("t.csv", "term,label\n", "no terms"),
        ("t.csv", "term,label\na,X\nb,\n", "line 3: This row has no label"),
        ("t.csv", "term,label\n1,2-diol,X\n", "line 2: This row has 3 cells"),
        ("t.csv", 'term,label\na,X\n"b,X\nc,X\n', "line 3: A quoted cell"),
        ("t.csv", b"term,label\n\xc3\xa9\xc3\xa9,X\n\xff,X", "line 3: Byte 18 is not valid UTF-8"),
        ("t.xlsx", b"PK\x03\x04broken", "not a workbook"),
        ("t.jsonl", '{"label": "A", "pattern": [{"POS": "NOUN"}]}', "line 1: The token pattern"),
        ("t.jsonl", '\n{"pattern": "a"}', "line 2: .* lacks a label"),
    ],
)
def test_errors_name_the_place_and_the_cause(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_terms(write(name, content))
