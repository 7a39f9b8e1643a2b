"""Each database's format gives the same fields, and they are written back under the right tags."""

from dataclasses import replace
from pathlib import Path

import pytest
import rispy

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.records.export import shared_fields, write_references
from spacy_pu.records.reference import EarlierDecision, Reference
from spacy_pu.records.references import read_references
from spacy_pu.records.values import split_authors

pytestmark = pytest.mark.filterwarnings("ignore:With one seed")

CASES = Path(__file__).with_name("cases")
HERONS = "Marsh fever in herons"
RECORD = Reference(
    HERONS,
    "Herons fell ill.",
    authors=("Müller, Ann", "Sample, Bo"),
    year="2019",
    journal="Fen Medicine",
    volume="9",
    issue="2",
    pages="301-312",
    doi="10.0000/her.5",
    pmid="1234567",
    keywords=("herons", "fever"),
)
EXPORTS = {
    "a.ris": "TY  - JOUR\nT1  - Marsh fever in herons\nN2  - Herons fell ill.\nA1  - Müller, Ann\n"
    "A1  - Sample, Bo\nY1  - 2019/03//\nJF  - Fen Medicine\nVL  - 9\nIS  - 2\nSP  - 301\n"
    "EP  - 312\nDO  - https://doi.org/10.0000/HER.5\nAN  - 1234567\nKW  - herons\nKW  - fever\n"
    "ER  - \n",
    "a.nbib": "PMID- 1234567\nIS  - 0000-0000\nVI  - 9\nIP  - 2\nDP  - 2019 Mar\n"
    "TI  - Marsh fever\n      in herons\nPG  - 301-312\nLID - S1 [pii]\nLID - 10.0000/her.5 [doi]\n"
    "AB  - Herons fell ill.\nFAU - Müller, Ann\nAU  - Müller A\nFAU - Sample, Bo\nAU  - Sample B\n"
    "JT  - Fen Medicine\nMH  - herons\nOT  - fever\n",
    "wos.txt": "FN Index\nVR 1.0\nPT J\nAU Müller, A\n   Sample, B\nAF Müller, Ann\n   Sample, Bo\n"
    "TI Marsh fever\n   in herons\nSO Fen Medicine\nDE herons; fever\nAB Herons fell ill.\n"
    "PY 2019\nVL 9\nIS 2\nBP 301\nEP 312\nPG 12\nDI 10.0000/her.5\nPM 1234567\nER\n\nEF",
    "a.bib": '@article{key,\n title = {Marsh fever in {herons}},\n abstract = "Herons fell ill.",\n'
    ' author = {M{\\"u}ller, Ann and Sample, Bo},\n year = 2019, journal = {Fen Medicine},\n'
    " volume = {9}, number = {2}, pages = {301--312},\n doi = {10.0000/her.5},\n"
    " pmid = {1234567}, keywords = {herons, fever}\n}\n",
    "endnote.xml": "<xml><records><record><contributors><authors><author><style>Müller, Ann</style>"
    "</author><author>Sample, Bo</author></authors></contributors><titles><title><style>Marsh "
    "fever in </style><style>herons</style></title><secondary-title>Fen Medicine</secondary-title>"
    "</titles><pages>301-312</pages><volume>9</volume><number>2</number><keywords><keyword>herons"
    "</keyword><keyword>fever</keyword></keywords><dates><year>2019</year></dates><accession-num>"
    "1234567</accession-num><abstract>Herons fell ill.</abstract><electronic-resource-num>"
    "10.0000/her.5</electronic-resource-num></record></records></xml>",
    "pubmed.xml": '<?xml version="1.0"?>\n<PubmedArticleSet><PubmedArticle><MedlineCitation><PMID>'
    "1234567</PMID><Article><Journal><JournalIssue><Volume>9</Volume><Issue>2</Issue><PubDate>"
    "<MedlineDate>2019 Mar-Apr</MedlineDate></PubDate></JournalIssue><Title>Fen Medicine</Title>"
    "</Journal><ArticleTitle>Marsh fever in <i>herons</i></ArticleTitle><Pagination><MedlinePgn>"
    "301-312</MedlinePgn></Pagination><Abstract><AbstractText>Herons fell ill.</AbstractText>"
    "</Abstract><AuthorList><Author><LastName>Müller</LastName><ForeName>Ann</ForeName></Author>"
    "<Author><LastName>Sample</LastName><ForeName>Bo</ForeName></Author></AuthorList></Article>"
    "<MeshHeadingList><MeshHeading><DescriptorName>herons</DescriptorName></MeshHeading>"
    "</MeshHeadingList><KeywordList><Keyword>fever</Keyword></KeywordList></MedlineCitation>"
    '<PubmedData><ReferenceList><Reference><ArticleIdList><ArticleId IdType="doi">10.0000/cited'
    "</ArticleId></ArticleIdList></Reference></ReferenceList><ArticleIdList>"
    '<ArticleId IdType="doi">10.0000/her.5</ArticleId></ArticleIdList></PubmedData>'
    "</PubmedArticle></PubmedArticleSet>",
    "embase.csv": "Title,Author Names,Source title,Publication Year,Volume,Issue,First Page,"
    "Last Page,Abstract,Author Keywords,DOI,Medline PMID\nMarsh fever in herons,"
    '"Müller, Ann; Sample, Bo",Fen Medicine,2019,9,2,301,312,Herons fell ill.,herons; fever,'
    "10.0000/her.5,1234567\n",
}


def rank(collection, output):
    spacy_pu.expand(["Voles near reeds"], collection, output, ranker="bm25")
    return output


def ris_entry(path):
    [entry] = rispy.load(path, encoding="utf-8")
    return entry


@pytest.mark.parametrize("name", EXPORTS)
def test_one_set_of_fields(write, name):
    [record] = read_references(write(name, EXPORTS[name]))
    assert shared_fields(record) == shared_fields(RECORD)


@pytest.mark.parametrize(
    ("name", "count", "title", "abstract"),
    [
        ("exports_folder/savedrecs.txt", 3, "Reed rash in river towns", "Thatchers itch."),
        ("exports_folder", 6, "Tide gates", "Gates slow the reeds."),
        ("library.xml", 1, HERONS, "Herons fell ill."),
        ("library.bib", 1, HERONS, "Herons fell ill."),
        ("refworks_columns.tsv", 2, HERONS, ""),
        ("springer_columns.csv", 1, HERONS, ""),
        (
            "trials_columns.csv",
            1,
            "Zorbamycin for Marsh Fever",
            "Adults take zorbamycin for ten days.",
        ),
        ("type_not_first.ris", 2, "Otter diets in winter", "Otters ate eels."),
        ("no_type.ris", 1, "Otter diets in winter", "Otters ate eels."),
    ],
)
def test_exports_are_read_whole(name, count, title, abstract):
    records = list(read_references(CASES / name))
    assert (len(records), records[0].title, records[0].abstract) == (count, title, abstract)
    assert all(record.title for record in records)


def test_an_unknown_table_is_read_once_its_columns_are_named(cli, write, tmp_path):
    table = write("a.csv", f"Nr;Kop;Inhoud\n1;{HERONS};Herons fell ill.\n")
    with pytest.raises(InputError, match="There are 'Nr', 'Kop', 'Inhoud'"):
        list(read_references(table))
    command = ["expand", CASES / "notice_seeds.ris", table, "-o", tmp_path / "out.ris"]
    command += ["--ranker", "bm25"]
    assert "--column title=NAME" in cli(*command).err
    assert "names no column" in cli(*command, "--column", "Kop").err
    assert "no field 'kop'" in cli(*command, "--column", "Kop=title").err
    assert "'Inhalt'" in cli(*command, "--column", "title=Kop", "--column", "abstract=Inhalt").err
    (tmp_path / "out.ris").unlink()
    assert cli(*command, "--column", "title=kop", "--column", "abstract=Inhoud").code == 0
    entry = ris_entry(tmp_path / "out.ris")
    assert (entry["title"], entry["abstract"]) == (HERONS, "Herons fell ill.")
    assert entry["notes"][:-1] == ["Nr: 1"]


def test_a_table_with_abstracts_under_a_known_name_but_no_titles_is_remarked_on(write):
    with pytest.warns(InputWarning, match="--column title=NAME"):
        list(read_references(write("a.csv", "Headline,Abstract\nHerons,Herons fell ill.")))


@pytest.mark.parametrize("through", [None, "xlsx", "csv"])
@pytest.mark.parametrize("name", EXPORTS)
def test_a_ranking_as_ris_has_each_field_once_under_its_tag(write, tmp_path, name, through):
    path = write(name, EXPORTS[name])
    if through:
        path = rank(path, tmp_path / f"between.{through}")
    output = rank(path, tmp_path / "out.ris")
    [record] = read_references(output)
    assert shared_fields(record) == shared_fields(RECORD)
    entry, text = ris_entry(output), output.read_text("utf-8")
    assert (entry.get("authors") or entry["first_authors"]) == list(RECORD.authors)
    assert [entry[key] for key in ("number", "start_page", "end_page")] == ["2", "301", "312"]
    for value in (HERONS, RECORD.abstract, RECORD.journal, "Sample, Bo"):
        assert text.count(value) == 1, value


def test_tables_of_web_of_science_and_cochrane_as_ris(tmp_path):
    entry = ris_entry(rank(CASES / "wos_tabbed.txt", tmp_path / "wos.ris"))
    keys = "secondary_title", "number", "start_page", "end_page"
    assert [entry[key] for key in keys] == ["FEN MEDICINE", "2", "301", "312"]
    entry = ris_entry(rank(CASES / "cochrane_columns.csv", tmp_path / "cochrane.ris"))
    assert entry["authors"] == ["Example, A", "Sample, B"]
    assert entry["secondary_title"] == "Fen Medicine"


@pytest.mark.parametrize("suffix", ["ris", "csv", "tsv", "xlsx", "jsonl"])
def test_an_export_reads_back_with_its_decision(tmp_path, suffix):
    record, path = replace(RECORD, title="=1+1 herons"), tmp_path / f"out.{suffix}"
    mark = EarlierDecision("exclude", "wrong population", "see table 2; n=4", "A")
    extra = {"decision": mark.value, "reason": mark.reason, "note": mark.note, "reviewer": "A"}
    write_references(path, [record], [extra])
    [read] = read_references(path)
    assert shared_fields(read) == shared_fields(record)
    [back] = read.earlier_decisions
    assert replace(back, note=back.note.replace(" =", "=")) == mark


@pytest.mark.parametrize(
    ("cell", "authors"),
    [
        ("Reed AB, Vole C", ["Reed AB", "Vole C"]),
        ("Reed A.B., Vole C.", ["Reed A.B.", "Vole C."]),
        ("Reed, A. B., Vole, C.", ["Reed, A. B.", "Vole, C."]),
        ("Reed, Ann and Vole, Cy", ["Reed, Ann", "Vole, Cy"]),
        ("['Reed, Ann', 'Vole, Cy']", ["Reed, Ann", "Vole, Cy"]),
        ("Reed, Ann", ["Reed, Ann"]),
        ("Food and Drug Administration", ["Food and Drug Administration"]),
    ],
)
def test_authors(cell, authors):
    assert list(split_authors(cell)) == authors


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", "<xml><records>\n<record><titles>", "line 2: This is not valid XML"),
        ("a.xml", "<feed></feed>", "neither EndNote's nor PubMed's"),
        ("a.bib", "Not a bibliography", "no BibTeX entry"),
        ("a.bib", "@article{a,\n title = {A}}\n@article{b,\n title = {B", "line 3: This BibTeX"),
    ],
)
def test_damaged_exports(write, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_references(write(name, content)))


@pytest.mark.parametrize(("name", "end"), [("wos.txt", "PY 2019"), ("a.ris", "Y1  -")])
def test_a_cut_off_export_is_remarked_on(write, name, end):
    content = EXPORTS[name] + "\n" + EXPORTS[name].partition(end)[0]
    with pytest.warns(InputWarning, match="cut off"):
        assert len(list(read_references(write(name, content)))) == 2


@pytest.mark.parametrize(
    ("cell", "pmid"),
    [
        *((cell, "1234567") for cell in ("1,234,567", "1.234.567", "1\xa0234\xa0567", "1234567.0")),
        ("１２３４５６７", "1234567"),
        ("1.234567E+06", "1234567"),
        ("1.23E+06", ""),
    ],
)
@pytest.mark.filterwarnings("ignore:.*rounded by a spreadsheet")
def test_a_pmid_as_a_spreadsheet_writes_it(write, cell, pmid):
    [record] = read_references(write("a.csv", f"Title;PMID\nHerons;{cell}"))
    assert record.pmid == pmid
