"""Any bytes give records or an InputError, and what is written reads back."""

import gzip
import io
import json
import tempfile
import zipfile
import zlib
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.configuration import set_hypothesis_home_dir
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from spacy_pu import InputError, convert_terms
from spacy_pu.io.jsonl import read_objects, write_jsonl
from spacy_pu.io.text import TextFile
from spacy_pu.ner.formats.annotations import read_annotations, read_labelled
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.formats.tagged import TAGGED_SUFFIXES, encode_tagged, write_tagged
from spacy_pu.records.export import RankedReference, write_ranking
from spacy_pu.records.references import read_references
from spacy_pu.terms.read import read_terms
from spacy_pu.text import is_blank

set_hypothesis_home_dir(Path(tempfile.gettempdir(), "spacy-pu-hypothesis"))
pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


def workbook():
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["term", "label", "text"])
        sheet.write_row(1, 0, ["ague", "X", 1.5])
    return data.getvalue()


SAMPLES = {
    "a.csv": b'term,label,synonyms,title,decision,rank,selected\nague,X,"a|b",T,yes,1,true\n',
    "a.tsv": b'text\tterm\n"one"\ttwo\n',
    "a.txt": b"one\ntwo\n",
    "a.txt.gz": gzip.compress(b"one\ntwo\n", mtime=0),
    "a.jsonl": b'{"text": "ab", "spans": [{"start": 0, "end": 2, "label": "X"}]}\n',
    "a.json": b'[\n{"label": "X", "pattern": [{"LOWER": "a"}], "title": "T"}]',
    "a.ris": b"TY  - JOUR\nTI  - T\nKW  - a\nb\nN1  - spacy-pu: rank=1; decision=\nER  - \n",
    "a.nbib": b"PMID- 1\nTI  - T\n      U\n\nPMID- 2\n",
    "a.obo": b'[Term]\nid: X:1\nname: a ! b\nsynonym: "c" EXACT []\n',
    "a.conll": b"-DOCSTART- O\n\nRome NN B-LOC\nfell VB O\n",
    "a.rrf": b"C0000001|ENG|P|L1|PF|S1|Y|A1||M1|D1|MSH|MH|D1|ague|0|N|256|\n",
    "a.iob": b"I|O like|O London|B-GPE\nRome|NN|I-GPE\n",
    "b.conll": b"1\tNew York\tB-LOC\tO\n2\tfell\tO\tO\n",
    "a.pubtator": b"1|t|Ague.\n1|a|Tea.\n1\t0\t4\tAgue\tX\tD1|D2\n1\tCID\tD1\tD2\n",
    "a.ann": b"T1\tX 0 2;3 5\tab cd\nN1\tReference T1 M:1\tab\n#1\tNote T1\tx\n",
    "a.xml": b"<collection><document><id>1</id><passage><offset>0</offset><text>ab</text>"
    b'<annotation><infon key="type">X</infon><location offset="0" length="2"/></annotation>'
    b"</passage></document></collection>",
    "b.json": b'{"documents": [{"passages": [{"offset": 0, "text": "ab", "annotations": '
    b'[{"infons": {"type": "X"}, "locations": [{"offset": 0, "length": 2}]}]}]}]}',
    "c.json": b'[["ab", {"entities": [[0, 2, "X"]]}], ["c", {"entities": []}]]',
    "b.csv": b"start,end,text,label,id,sentence,sentence_start\n5,7,ab,X,D1,ab cd,5\n",
    "a.xlsx": workbook(),
    "a.spacy": DocBin(docs=[Doc(Vocab(), words=["Rome"], ents=["B-LOC"])]).to_bytes(),
}
SYNTAX = st.sampled_from([bytes([byte]) for byte in b'\n\r\t\0 ",;|:{}[]\\-\xff\xe9'])
NAMES = """text data spans label labels start end answer annotations result value pattern case
LOWER id title abstract TY N1 KW decision rank selected documents passages sentences offset infons
locations length type entities"""
KEYS = st.sampled_from(NAMES.split())
JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=4),
    max_leaves=8,
)
TEXT = st.text(
    st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("'\"=,;\r\n")
)


@contextmanager
def file_of(name, content):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_bytes(content)
        yield Path(folder, name)


def read_every_way(name, content):
    with file_of(name, content) as path:
        if path.suffix == ".ann":
            path.with_suffix(".txt").write_text("ab cd")
        for reader in (read_corpus, read_annotations, read_references, read_terms):
            with suppress(InputError):
                list(reader(f"X={path}" if reader is read_terms else path))


@st.composite
def damaged(draw, content):
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(content)))
        new = draw(SYNTAX | st.binary(max_size=12))
        length = draw(st.sampled_from([0, len(new), 5, len(content)]))
        content = content[:start] + new + content[start + length :]
    return content


@pytest.mark.parametrize("name", SAMPLES)
@seeded
@given(data=st.data())
def test_any_bytes_give_records_or_an_input_error(name, data):
    read_every_way(name, data.draw(damaged(SAMPLES[name])))


@seeded
@given(damaged(zlib.decompress(SAMPLES["a.spacy"])))
def test_damage_inside_a_docbin(content):
    read_every_way("a.spacy", zlib.compress(content))


@seeded
@given(st.data())
def test_damage_inside_a_workbook(data):
    source, copy = zipfile.ZipFile(io.BytesIO(SAMPLES["a.xlsx"])), io.BytesIO()
    with zipfile.ZipFile(copy, "w") as archive:
        for name in source.namelist():
            part = source.read(name)
            archive.writestr(name, data.draw(damaged(part)) if "sheet1" in name else part)
    read_every_way("a.xlsx", copy.getvalue())


@pytest.mark.parametrize(
    "base",
    [
        {"text": "ab", "label": "X", "pattern": "a"},
        {"data": {"text": "ab"}},
        {"passages": [{"offset": 0, "text": "ab"}]},
        {"annotations": [["ab", {"entities": []}]]},
        {"title": "T", "decision": "", "rank": 1, "selected": True},
    ],
)
@seeded
@given(fields=st.dictionaries(KEYS, JSON_VALUES, max_size=4))
def test_any_json_gives_records_or_an_input_error(base, fields):
    read_every_way("a.json", json.dumps(base | fields).encode())


@seeded
@given(st.lists(st.dictionaries(TEXT, JSON_VALUES | TEXT, max_size=3), max_size=3))
def test_json_lines_read_back(objects):
    with file_of("a.jsonl", b"") as path:
        write_jsonl(path, objects)
        assert [value for _, value in read_objects(TextFile(path))] == objects


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@seeded
@given(
    texts=st.lists(TEXT.map(str.strip).filter(lambda t: not is_blank(t)), min_size=1, max_size=3)
)
def test_converted_terms_read_back(suffix, texts):
    patterns = [{"pattern": text, "label": "X", "id": text} for text in texts]
    with file_of("a.jsonl", "\n".join(map(json.dumps, patterns)).encode()) as path:
        convert_terms(path, path.with_suffix(suffix))
        assert read_terms(path.with_suffix(suffix)) == read_terms(path)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".jsonl", ".ris"])
@seeded
@given(rows=st.lists(st.tuples(TEXT, TEXT, st.none() | st.booleans()), min_size=1, max_size=3))
def test_a_ranking_reads_back(suffix, rows):
    lines = [json.dumps({"title": title, "abstract": abstract}) for title, abstract, _ in rows]
    with file_of("in.jsonl", "\n".join(lines).encode()) as path:
        before, output = list(read_references(path)), path.with_name(f"out{suffix}")
        for reference, (_, _, decision) in zip(before, rows, strict=True):
            reference.decision = decision
        write_ranking(output, [RankedReference(one, 1, 0.5, False, "", None) for one in before])
        after = [(one.title, one.abstract, one.decision) for one in read_references(output)]
    assert after == [(one.title, one.abstract, one.decision) for one in before]


@pytest.mark.parametrize("suffix", TAGGED_SUFFIXES)
@seeded
@given(
    contexts=st.lists(st.tuples(TEXT, TEXT), min_size=1, max_size=3),
    name=st.sampled_from(["ague", "=a&<b>", "marsh\r\nfever", "a|t|b\tc", "🧪é", '"a']),
    concept=st.sampled_from(["", "007", "MESH:D1", "http://x.org/a#b", "-a b"]),
)
def test_tagged_documents_read_back(suffix, contexts, name, concept):
    docs = [Doc(Vocab(), words=[f"{before}.", name, f"{after}."]) for before, after in contexts]
    for doc in docs:
        doc.ents = [Span(doc, 1, 2, "X", span_id=concept)]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"out{suffix}")
        write_tagged(path, [encode_tagged([doc], suffix) for doc in docs])
        documents = read_labelled(path)
    for doc, document in zip(docs, documents, strict=True):
        [mention] = document.mentions
        assert document.text[mention.start : mention.end].split() == name.split()
        assert (mention.label, "".join(document.ids.get(mention, ()))) == ("X", concept)
        if suffix not in (".csv", ".tsv", ".xlsx"):  # a table has the sentences only
            assert (mention.start, len(document.text)) == (doc[1].idx, len(doc.text))
