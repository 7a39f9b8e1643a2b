import gzip

import pytest

from spacy_pu import InputError, InputWarning
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.formats.corpus import read_corpus


def texts(path):
    return [document.text for document in read_corpus(path)]


def test_a_text_file_has_a_document_on_each_line(write):
    assert texts(write("a.txt", "One.\r\n\r\nTwo\u2028still two.\n")) == [
        "One.",
        "Two\u2028still two.",
    ]


def test_a_folder_has_a_document_in_each_text_file(write, tmp_path):
    write("c/b.txt", "One\r\ntext")
    write("c/a/x.jsonl", '{"text": "first"}')
    write("c/picture.png", b"\0")
    with pytest.warns(InputWarning, match="picture.png"):
        assert texts(tmp_path / "c") == ["first", "One\r\ntext"]


@pytest.mark.parametrize(
    "tags",
    [
        "B-LOC I-LOC B-LOC O B-PER",
        "I-LOC I-LOC B-LOC O I-PER",
        "B-LOC L-LOC U-LOC O U-PER",
        "B-LOC E-LOC S-LOC O S-PER",
    ],
)
@pytest.mark.parametrize("row", ["{} {}", "{}\tNN\tB-NP\t{}", "{} {} 0"])
def test_conll_schemes_and_columns(write, tags, row):
    words = ["New", "York", "Rome", "and", "Rolls-Royce"]
    lines = [row.format(*pair) for pair in zip(words, tags.split(), strict=True)]
    path = write("a.conll", "-DOCSTART- O\n\n" + "\n".join(lines))
    [document] = read_labelled(path)
    assert (document.text, document.words) == (" ".join(words), words)
    assert document.mentions == [(0, 8, "LOC"), (9, 13, "LOC"), (18, 29, "PER")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.conll", "Rome B-LOC\nfell O\n"),
        ("a.txt", "Rome B-LOC 2\nfell O 0\n"),
        ("a.jsonl", '{"text": "Rome fell", "spans": [{"start": 0, "end": 4, "label": "LOC"}]}'),
    ],
)
def test_a_corpus_is_read_without_its_labels(write, name, content):
    [document] = read_corpus(write(name, content))
    assert (document.text, document.mentions, document.fields) == ("Rome fell", [], {})


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"text": "a", "spans": []}\n{"text": ', "line 2: This is not valid JSON"),
        ("a.jsonl", '{"body": "a", "spans": []}', 'line 1: There is no "text"'),
        ("a.jsonl", '{"text": "\\ud83e"}', "line 1: .*lone surrogate"),
        ("a.jsonl", '{"text": "a", "spans": [{"start": 0, "end": 9, "label": "X"}]}', "0 and 1"),
        ("a.conll", "a O\nb\n", "line 2: This token has no tag"),
        ("a.conll", "a B-X\nb X\n", "line 2: 'X' is not an entity tag"),
        ("a.txt", "Just prose.", "holds no labels"),
        ("a.txt", b"\x00\x01\x02\x00\x00", "binary"),
        ("a.spacy", "junk", "not a DocBin"),
    ],
)
def test_errors(write, name, content, message):
    with pytest.raises(InputError, match=message):
        read_labelled(write(name, content))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,Title,Abstract\n1,Reeds,Voles <i>eat</i> them."),
        ("a.tsv", 'TEXT\tid\n"Reeds\nVoles eat them."\t1'),
        ("a.ris", "TY  - JOUR\nTI  - Reeds\nAB  - Voles eat them.\nER  - \n"),
        ("a.txt", "PMID- 1\nTI  - Reeds\nAB  - Voles\n      eat them.\n"),
        ("a.json", '[\n {"title": "Reeds", "abstract": "Voles eat them."}\n]'),
        ("a.jsonl", '{"text": "Reeds\\nVoles eat them.", "title": "Reeds"}'),
    ],
)
def test_tables_and_exports_are_corpora_with_or_without_gzip(write, name, content):
    for path in (write(name, content), write(f"{name}.gz", gzip.compress(content.encode()))):
        assert texts(path) == ["Reeds\nVoles eat them."]


def test_one_column_keeps_its_commas(write):
    assert texts(write("a.csv", 'text\nOne, two\n"Three, four"')) == ["One, two", "Three, four"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"junk", "not read as a corpus"),
        ("a.txt.gz", gzip.compress(b"text " * 9000, mtime=0)[:-20], "cut off"),
        ("a.json", b'[{"text": "a"},\n{"text": "b"}', "cut off"),
        ("a.csv", b"id,prose\n1,a", "No column is called"),
    ],
)
def test_unreadable_corpora(write, name, content, message):
    with pytest.raises(InputError, match=message):
        texts(write(name, content))


def test_a_text_under_another_name_is_not_passed_over_in_silence(write):
    for name in ("body", "Content", "description"):
        table = write("a.csv", f"title,{name}\nReeds,Voles eat them.")
        assert texts(table) == ["Reeds\nVoles eat them."]
    with pytest.warns(InputWarning, match="only the titles are read"):
        assert texts(write("a.csv", "title,prose\nReeds,Voles eat them.")) == ["Reeds"]
    with pytest.raises(InputError, match='no "text" string'):
        texts(write("a.jsonl", '{"pmid": 1, "prose": "Voles eat them."}'))


@pytest.mark.parametrize("unit", ["!.", "!...", "'s", "?"])
def test_a_run_of_punctuation_that_is_slow_to_tokenise_is_refused(write, unit):
    with pytest.raises(InputError, match="line 2: Over 1,000 punctuation marks"):
        texts(write("a.txt", f"Fine.\nWow{unit * 4000}"))


@pytest.mark.parametrize("text", ["." * 8000, "-" * 8000, ".-" * 4000, "a!" * 4000, "!. " * 4000])
def test_a_run_that_is_quick_to_tokenise_is_read(write, text):
    assert texts(write("a.txt", text)) == [text]


@pytest.mark.parametrize(
    "content",
    [
        "Title, abstract, and year were read.\nText, too.",
        "How to cite this:\n@article{a,\n title = {Reeds}}",
        "```\nprint(1)\n```",
        "<?xml version='1.0'?> opens a file.\n<html> opens a page.",
        "RT Journal prices are up\nPT is short for part",
    ],
)
def test_prose_that_speaks_of_exports_is_prose(write, content):
    assert texts(write("a.txt", content)) == content.split("\n")
