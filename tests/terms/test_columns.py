import openpyxl
import pytest

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.terms.read import TermColumns, read_terms

pytestmark = pytest.mark.filterwarnings("error::spacy_pu.InputWarning")

ROWS = [["D1", "marsh fever", "Ague, Bog|fen flu"], ["D2", "pattern", ""], ["D3", "Name"]]
NAMES = ["marsh fever D1", "Ague, Bog D1", "fen flu D1", "pattern D2", "Name D3"]
NUMBERED = TermColumns(term="2", id="1", synonyms=["3"])
GENES = """hgnc_id\tsymbol\tname\talias_symbol\talias_name\tprev_symbol\tentrez_id
HGNC:0\tZRB1\tzorbium binder\tQLZ|ZBP-A\tquellazine receptor, type 1\tZRB\t7
"""


def names(path, columns=None):
    return [f"{term.text} {term.id}".strip() for term in read_terms(f"X={path}", None, columns)]


def delimited(rows, separator="\t"):
    quoted = ([f'"{cell}"' if separator in cell else cell for cell in row] for row in rows)
    return "\n".join(map(separator.join, quoted))


@pytest.mark.parametrize(
    ("name", "separator"), [("t.tsv", "\t"), ("t.csv", ","), ("t.csv", ";"), ("t.txt", ",")]
)
def test_numbered_columns_without_a_header(write, name, separator):
    path = write(name, delimited(ROWS, separator))
    assert names(path, NUMBERED) == NAMES
    with pytest.raises(InputError, match=f"{name}, line 1: .*--term-column"):
        names(path)


def test_numbered_columns_of_a_workbook(tmp_path):
    workbook = openpyxl.Workbook()
    for row in ROWS:
        workbook.active.append(row)
    workbook.save(tmp_path / "t.xlsx")
    assert names(tmp_path / "t.xlsx", NUMBERED) == NAMES


def test_a_header_is_no_term(write):
    assert names(write("t.tsv", delimited([["ID", "Name", "Other"], *ROWS])), NUMBERED) == NAMES
    path = write("t.tsv", delimited([["Nr.", "Leiden", "Auch"], *ROWS]))
    assert names(path, TermColumns("leiden", "Nr", ["3"])) == NAMES
    with pytest.warns(InputWarning, match="line 1: Took this row for a header"):
        assert names(path, NUMBERED) == NAMES


@pytest.mark.parametrize("column", ["Leid", "0", "3"])
def test_a_wrong_column_gets_the_right_ones(write, column):
    with pytest.raises(InputError, match=f"no column '{column}'.*1 id, 2 name"):
        names(write("t.csv", "id,name\n1,ague"), TermColumns(column))


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ([], NUMBERED),
        ([["id", "name", "also"]], NUMBERED),
        ([["Nr", "Leiden", "Auch"]], TermColumns("Leiden", "Nr", ["Auch"])),
    ],
)
def test_columns_leave_other_files_alone(write, tmp_path, header, columns):
    reviewed, table = tmp_path / "new_terms.xlsx", write("t.tsv", delimited(header + ROWS))
    write_table(
        reviewed, ["decision", "term", "label", "nearest name"], [["yes", "rash", "X", "a"]]
    )
    others = [reviewed, write("DRUG.txt", "tea"), write("p.jsonl", '{"pattern":"a","label":"X"}')]
    if header != [["id", "name", "also"]]:
        others.append(write("more.csv", "label,term\nX,oak"))
    together = read_terms([*others, f"X={table}"], None, columns)
    assert together == read_terms(others) + read_terms(f"X={table}", None, columns)


def test_convert_terms_takes_columns(cli, write, tmp_path):
    path, output = write("t.txt", "robin,BIRD,B1,redbreast\noak,PLANT,P1,"), tmp_path / "t.csv"
    options = ["--term-column", 1, "--label-column", 2, "--id-column", 3, "--synonym-column", 4]
    assert cli("convert-terms", path, *options, "-o", output).code == 0
    assert [term[:3] for term in read_terms(output)] == [
        ("robin", "BIRD", "B1"),
        ("redbreast", "BIRD", "B1"),
        ("oak", "PLANT", "P1"),
    ]
    counts = spacy_pu.convert_terms(path, tmp_path / "u.csv", term_column="1", label_column="2")
    assert counts == {"BIRD": 1, "PLANT": 1}


@pytest.mark.parametrize(
    ("name", "content", "identifier", "expected"),
    [
        (
            "genes.txt",
            GENES,
            "HGNC:0",
            "zorbium binder/ZRB1/QLZ/ZBP-A/quellazine receptor, type 1/ZRB",
        ),
        (
            "genes.tsv",
            "HGNC ID\tApproved symbol\tApproved name\tAlias symbols\tAlias names\n"
            'HGNC:0\tZRB1\tbinder\tQLZ, ZBP\t"a, b", "c"',
            "HGNC:0",
            "binder/ZRB1/QLZ/ZBP/a, b/c",
        ),
        ("t.csv", "cui,name,name_status\nC1,ague,A\nC1,fever|flu,P", "C1", "fever/flu/ague"),
        ("t.csv", 'conceptUri,preferredLabel,altLabels\nu1,Go,"a\nb"', "u1", "Go/a/b"),
        ("t.csv", "drug_name,drug_id\ntea,7", "7", "tea"),
        ("t.csv", "id,name,synonyms\n7,CML,t(9;22) ill; Ph", "7", "CML/t(9;22) ill/Ph"),
        ("t.txt", "X1||marsh fever|fen fever\nX1||ague\n", "X1", "marsh fever/fen fever/ague"),
    ],
)
def test_usual_layouts_need_no_options(write, name, content, identifier, expected):
    assert names(write(name, content)) == [f"{text} {identifier}" for text in expected.split("/")]


def test_a_likely_column_of_names_is_not_passed_over_in_silence(write):
    path = write("t.csv", "name,brand_name,dose\naspirin,Zorbex,1")
    with pytest.warns(InputWarning, match="Did not read 'brand_name', which"):
        assert names(path) == ["aspirin"]
    assert names(path, TermColumns(synonyms=["brand name"])) == ["aspirin", "Zorbex"]
    with pytest.warns(InputWarning, match="give --synonym-column 3"):
        names(write("t.tsv", delimited(ROWS)), TermColumns("2", "1"))


def test_obsolete_rows_are_left_out(write):
    path = write("t.csv", "Class ID,Preferred Label,Obsolete\nc1,flu,false\nc2,old,true")
    with pytest.warns(InputWarning, match="1 obsolete term"):
        assert names(path) == ["flu c1"]


def test_cells_that_stand_for_nothing(write):
    content = "term,id,synonyms\noak,NA,NA\nwren,-,N/A\nash,,-\nsodium,,Na\nnoradrenaline,,NA|NE"
    expected = ["oak", "wren", "ash", "sodium", "Na", "noradrenaline", "NA", "NE"]
    assert names(write("t.csv", content)) == expected


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("t.csv", '"aspirin"\n"a, ""b"""\n', ["aspirin", 'a, "b"']),
        ("t.csv", "array\nqueue\npattern\nheap", ["array", "queue", "pattern", "heap"]),
        ("t.csv", "My drugs\n\nName\naspirin", ["aspirin"]),
        ("t.txt", "term\nrobin,BIRD", ["robin,BIRD"]),
    ],
)
def test_one_column(write, name, content, expected):
    assert names(write(name, content)) == expected


@pytest.mark.parametrize(
    "lines",
    [
        ["Fever, Marsh", "Rash, Reed", "Paris, TX"],
        ["1,2-diol", "N,N-dimethylamine", "2',3'-dideoxyzorbine"],
        ["<i>E. coli</i>", "[ 3H]-naloxone", "a|b", "cis,cis-acid", 'Bix " Macho " Camacho'],
        ["t(9;22)", "t(8;14)"],
    ],
)
def test_names_may_hold_separators(write, lines):
    assert names(write("t.txt", "\n".join(lines))) == lines


@pytest.mark.parametrize("separator", [",", ", ", ";", "|"])
def test_delimited_lines_are_not_names(write, separator):
    with pytest.raises(InputError, match="t.txt, line 1: .*several columns.*--term-column"):
        names(write("t.txt", f"robin{separator}BIRD\noak{separator}PLANT"))
