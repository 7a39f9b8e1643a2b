"""Reading PubTator, BioC, brat, spaCy's pairs and the dialects of CoNLL."""

import json

import pytest

from spacy_pu import InputError, InputWarning
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.formats.corpus import read_corpus

pytestmark = pytest.mark.filterwarnings("error::spacy_pu.InputWarning")

TEXT = "Marsh fever in voles. Zorbamycin helped."
FOUND = [("Marsh fever", "DISEASE", "X:1", "X:3"), ("Zorbamycin", "DRUG")]
PUBTATOR = """1|t|Marsh fever in voles.
1|a|Zorbamycin helped.
1\t0\t11\tMarsh fever\tDISEASE\tX:1|X:3
1\t22\t32\tZorbamycin\tDRUG\t-1
1\tCID\tX:2\tX:1
"""
BIOC_XML = """<?xml version="1.0" encoding="UTF-8"?><!DOCTYPE collection SYSTEM "BioC.dtd">
<collection><source/><document><id>1</id>
<passage><infon key="type">title</infon><offset>0</offset><text>Marsh fever in voles.</text>
<annotation id="0"><infon key="type">DISEASE</infon><infon key="MESH">X:1|X:3</infon>
<location offset="0" length="11"/><text>Marsh fever</text></annotation></passage>
<passage><offset>22</offset><sentence><offset>22</offset><text>Zorbamycin helped.</text></sentence>
<annotation id="1"><infon key="type">DRUG</infon><location offset="22" length="10"/>
<text>Zorbamycin</text></annotation></passage></document></collection>
"""
BRAT = """T1\tDISEASE 0 5;6 11\tMarsh fever
N1\tReference T1 X:1\tAgue
N2\tReference T1 X:3\tAgue
T2\tDRUG 22 32\tZorbamycin
R1\tTreats Arg1:T2 Arg2:T1
#1\tAnnotatorNotes T1\tcheck
"""


def passage(offset, text, start, mention, **infons):
    location = {"offset": start, "length": len(mention)}
    annotation = {"infons": infons, "text": mention, "locations": [location]}
    return {"offset": offset, "text": text, "annotations": [annotation]}


BIOC = {
    "id": "1",
    "passages": [
        passage(0, TEXT[:21], 0, "Marsh fever", type="DISEASE", identifier="X:1;X:3")
        | {"infons": {"type": "title"}},
        passage(22, TEXT[22:], 22, "Zorbamycin", type="DRUG", identifier="-"),
    ],
}
FILES = {
    "a.txt": PUBTATOR,
    "b.pubtator": "\n" + PUBTATOR.replace("X:1|", " X:1+").replace("\n", "\r\n"),
    "c.xml": BIOC_XML,
    "d.json": json.dumps({"documents": [BIOC]}, indent=1),
    "e.json": json.dumps({"PubTator3": [BIOC]}),
    "f.jsonl": json.dumps(BIOC),
}


def found(path):
    return [
        (one.text[mention.start : mention.end], mention.label, *one.ids.get(mention, ()))
        for one in read_labelled(path)
        for mention in one.mentions
    ]


def texts(path):
    return [document.text for document in read_corpus(path)]


@pytest.mark.parametrize("name", FILES)
def test_title_and_abstract_are_one_document_with_spans_and_ids(write, name):
    path = write(name, FILES[name])
    assert found(path) == FOUND
    [document] = read_corpus(path.parent)
    assert (document.text, document.mentions) == (TEXT, [])
    assert document.fields == {"id": "1", "title": "Marsh fever in voles."}


@pytest.mark.parametrize("name", FILES)
def test_a_corpus_is_read_whatever_is_wrong_with_its_labels(write, name):
    path = write(name, FILES[name].replace("Zorbamycin helped", "Quellazine helped"))
    assert texts(path) == [TEXT.replace("Zorbamycin", "Quellazine")]
    with pytest.raises(InputError, match=r"line \d+: The span .* quotes 'Zorbamycin'"):
        found(path)


def test_pubtator_needs_no_blank_lines_or_abstracts(write):
    assert texts(write("a.txt", "1|t|One\n2|t|Two\n2|a|\n3|t|A|t|\n3|a|B")) == [
        *("One", "Two", "A|t| B")
    ]


def test_prose_that_opens_like_pubtator_is_prose(write):
    assert texts(write("a.txt", "x|t|y\nVoles eat reeds.")) == ["x|t|y", "Voles eat reeds."]


def test_bioc_offsets_in_bytes_are_repaired(write):
    document = {"passages": [passage(0, "αβ ague", 5, "ague", type="X")]}
    with pytest.warns(InputWarning, match="UTF-8 bytes"):
        assert found(write("a.json", json.dumps(document))) == [("ague", "X")]


def test_xml_never_reads_another_file(write):
    other = write("other.txt", "private")
    doctype = f'<!DOCTYPE collection [<!ENTITY e SYSTEM "{other.as_uri()}">]>'
    content = BIOC_XML.replace('<!DOCTYPE collection SYSTEM "BioC.dtd">', doctype)
    with pytest.raises(InputError, match="line 3: This is not valid XML"):
        texts(write("a.xml", content.replace("voles", "&e;")))


def test_other_xml_in_a_folder_is_skipped(write):
    write("c/a.txt", "One")
    with pytest.warns(InputWarning, match="b.xml: Skipped"):
        assert texts(write("c/b.xml", "<a/>").parent) == ["One"]


@pytest.mark.parametrize("names", [["."], ["a.ann"], ["a.txt"], ["a.ann", "a.txt"]])
def test_brat(write, tmp_path, names):
    text = TEXT.replace(" ", "\n", 1)
    write("a.txt", text), write("a.ann", BRAT), write("annotation.conf", "[entities]")
    paths = [tmp_path / name for name in names]
    assert texts(paths) == [text]
    assert found(paths) == [("Marsh\nfever", *FOUND[0][1:]), FOUND[1]]


def test_a_discontinuous_span_is_read_whole(write):
    write("a.txt", "marsh or reed fever")
    with pytest.warns(InputWarning, match="1 discontinuous"):
        assert found(write("a.ann", "T1\tX 0 5;14 19\tmarsh fever")) == [
            ("marsh or reed fever", "X")
        ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", PUBTATOR + "2\t0\t5\tMarsh\tX\n", "line 6: .*does not belong to a title"),
        ("a.txt", PUBTATOR + "1\t0\t5\tMarsh\n", "line 6: This mention has no label"),
        ("a.xml", BIOC_XML[:-30], "line 8: This is not valid XML"),
        ("a.xml", BIOC_XML.replace("<offset>0</offset>", ""), "line 2: The BioC document '1'"),
        ("a.xml", "<PubmedArticleSet/>", "not BioC"),
        ("b.ann", BRAT, "no b.txt beside them"),
        ("note.ann", "\nT1\tDRUG five", "note.ann, line 2: .*not a brat annotation"),
    ],
)
def test_errors(write, name, content, message):
    write("note.txt", TEXT)
    with pytest.raises(InputError, match=message):
        found(write(name, content))


PAIR = ["Take zorbamycin.", {"entities": [[5, 15, "DRUG"]]}]


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("value", [[PAIR], {"classes": ["DRUG"], "annotations": [PAIR, None]}])
def test_spacys_pairs(write, value, indent):
    for path in (
        write("a.json", json.dumps(value, indent=indent)),
        write("a.jsonl", json.dumps(PAIR)),
    ):
        assert (texts(path), found(path)) == ([PAIR[0]], [("zorbamycin", "DRUG")])


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", "1 Take O\n2 marsh B-X\n3 fever I-X\n4 2 O"),
        ("a.tsv.conll", "#\tsource\n0\tTake\tO\tO\n1\tmarsh fever\tB-X\tO\n2\t2\tO\tO"),
        ("a.iob", "Take|O marsh|B-X fever|I-X 2|O\n"),
        ("a.txt", "Take|VB|O marsh|NN|I-X fever|NN|I-X 2|CD|O\n"),
        ("a.iob", "Take|O\nmarsh|B-X\nfever|I-X\n2|O\n"),
        ("a.conll", "Take\tO\nmarsh fever\tB-X\n2\tO"),
        ("a.conll", "Take O\nmarsh fever B-X\n2 O"),
        ("a.conll", "Take B-VP O\nmarsh B-NP B-X\nfever I-NP I-X\n2 B-NP O"),
    ],
)
def test_conll_dialects(write, name, content):
    path = write(name, content)
    assert (texts(path), found(path)) == (["Take marsh fever 2"], [("marsh fever", "X")])


def test_each_line_of_iob_is_a_sentence(write):
    assert texts(write("a.iob", "I|O ||O London|B-GPE\nRome|B-GPE")) == ["I | London", "Rome"]


@pytest.mark.parametrize("gap", [" -X- _ ", "\t"])
def test_conll_labels_with_spaces(write, gap):
    content = f"zorbamycin{gap}B-Drug name\ndaily{gap}B-Drug frequency\nhelps{gap}O\n"
    assert found(write("a.conll", content)) == [
        ("zorbamycin", "Drug name"),
        ("daily", "Drug frequency"),
    ]


def test_of_nested_columns_the_outermost_is_read(write):
    content = "marsh B-DISEASE O O\nfever I-DISEASE O O\n\nzorb B-DRUG B-CHEM O\npills I-DRUG O O"
    with pytest.warns(InputWarning, match="line 4: .*nested"):
        assert found(write("a.tsv", content.replace(" ", "\t"))) == [
            ("marsh fever", "DISEASE"),
            ("zorb pills", "DRUG"),
        ]


@pytest.mark.parametrize(
    "skipped",
    [
        {"text": "a", "spans": [], "answer": "ignore"},
        {"text": "a", "answer": "ignore"},
        {"text": "a", "spans": [], "answer": "reject"},
        {"data": {"text": "a"}, "annotations": [{"was_cancelled": True, "result": []}]},
        {"data": {"text": "a"}, "annotations": []},
    ],
)
def test_a_skipped_task_is_not_a_document_without_entities(write, skipped):
    path = write("a.jsonl", f'{{"text": "b", "spans": []}}\n{json.dumps(skipped)}')
    with pytest.warns(InputWarning, match="line 2: Left out 1 task"):
        assert [document.text for document in read_labelled(path)] == ["b"]


def test_a_tools_own_number_is_not_a_concept_id(write):
    span = {"id": 7, "start_offset": 0, "end_offset": 1, "label": "X"}
    assert found(write("a.jsonl", json.dumps({"text": "a", "entities": [span]}))) == [("a", "X")]


def test_stray_quotation_marks_do_not_join_the_rows_of_a_tsv(write):
    lines = ['"A robin sang', "The robin flew", 'It was 5"', "last robin"]
    content = "id\ttext\n" + "".join(f"{at}\t{line}\n" for at, line in enumerate(lines))
    assert texts(write("q.tsv", content)) == lines


@pytest.mark.parametrize("location", ["", '<location offset="0" length="0"/>'])
def test_an_indexing_term_in_bioc_is_not_a_mention(write, location):
    term = f'<annotation id="2"><infon key="type">Index</infon>{location}<text/></annotation>'
    content = BIOC_XML.replace("</passage></document>", f"{term}</passage></document>")
    with pytest.warns(InputWarning, match="Left out 1 annotation.* no place"):
        assert found(write("a.xml", content)) == FOUND


@pytest.mark.parametrize(
    "key", ["NCBI Gene identifier", "NCBI Taxonomy", "MeSH_ID", "OMIM", "normalized"]
)
def test_the_names_of_biocs_infon_for_an_id(write, key):
    infons = {"type": "X", "annotator_id": "7", key: "900001"}
    document = {"passages": [passage(0, "ZRB1 binds", 0, "ZRB1", **infons)]}
    assert found(write("a.json", json.dumps(document))) == [("ZRB1", "X", "900001")]


@pytest.mark.parametrize(
    ("cell", "ids"),
    [
        ("p|SUB|V|60|E", ["p|SUB|V|60|E"]),
        ("|DEL|13_18|;c|SUB|G|35+1|A", ["|DEL|13_18|", "c|SUB|G|35+1|A"]),
        ("NM_1.5:c.35+1G>A", ["NM_1.5:c.35+1G>A"]),
        ("tmVar:p|SUB|V|60|E;VariantGroup:0;CorrespondingGene:9", ["tmVar:p|SUB|V|60|E"]),
        ("A17.0+", ["A17.0+"]),
        ("D1|-1|OMIM:2", ["D1", "OMIM:2"]),
        ("17, 18", ["17", "18"]),
        ("ague|fever", ["ague", "fever"]),
    ],
)
def test_an_id_that_holds_a_separator_stays_whole(write, cell, ids):
    assert found(write("a.pubtator", f"1|t|V60E\n1\t0\t4\tV60E\tX\t{cell}")) == [
        ("V60E", "X", *ids)
    ]
