import gzip
import tracemalloc

import pytest

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.io.text import TextFile
from spacy_pu.terms.read import read_terms

POLISH = "Mieszkam w Łodzi, a moja żona pochodzi z Gdańska. Zażółć gęślą jaźń.\n"
ASCII = "plain text\n" * 30_000


def read(path, *, encoding=None):
    return TextFile(path, encoding).read()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("given", [None, "cp1250"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize(
    "text", [POLISH, ASCII + POLISH, "北京 city\n" * 40_000], ids=["short", "late", "long"]
)
def test_unicode_is_read_whatever_encoding_is_given(write, text, encoding, given):
    assert read(write("a.txt", text, encoding), encoding=given) == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (POLISH, "cp1250"),
        ("Пациент принял аспирин вчера.", "cp1251"),
        ("Le café est très bon à Besançon, où il a été créé.", "cp1252"),
        ("São João não é uma região pequena.", "cp1252"),
        ("Città più bella è lì, perché sì.", "cp1252"),
        ("Blåbærsyltetøy på brød.", "cp1252"),
        ("name\nJosé\nNuño\n", "cp1252"),
        ("term,label\nMénière disease,D\nSjögren syndrome,D\n", "cp1252"),
        ("Pacjent z Łodzi przyjął lek.", "cp1250"),
        ("Łodzi\nKraków", "cp1250"),
        ("Die Größe der Häuser in München überrascht.", "cp1252"),
    ],
)
def test_a_guess_is_named_in_a_warning(write, text, encoding):
    with pytest.warns(InputWarning, match=f"read as {encoding}.*--encoding"):
        assert read(write("a.txt", text, encoding)) == text


@pytest.mark.parametrize(
    ("text", "encoding", "shown"),
    [
        (ASCII + "Łodzi", "cp1250", "£odzi"),
        ("“Naïve” patients – 5 cm³ at 37 °C – paid £5.", "cp1252", "“Naďve”"),
    ],
    ids=["one word", "one line"],
)
def test_a_wrong_guess_shows_in_the_warning_and_the_option_mends_it(write, text, encoding, shown):
    path = write("a.txt", text, encoding)
    with pytest.warns(InputWarning, match=f"a.txt: .*{shown}.*--encoding"):
        read(path)
    assert read(path, encoding=encoding) == text


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
@pytest.mark.parametrize(
    "text",
    [
        "Pacient dostal lék a večer odešel domů.",
        "Dvořák\nČapek\nBrno",
        "Gdańsk\nPoznań\nKraków",
        "Proszę o pomoc, dziękuję.",
        "The prize went to Wałęsa.",
        "Győr és Pécs között fekvő erdő.",
    ],
)
def test_central_european_text_is_never_read_as_western(write, text):
    assert read(write("a.txt", text, "cp1250")) == text


def test_a_utf8_list_works_beside_a_legacy_one(write, tmp_path):
    lists = [write("A.txt", "Łódź"), write("B.txt", "Łodzi", "cp1250")]
    spacy_pu.convert_terms(lists, tmp_path / "t.csv", encoding="cp1250")
    assert [term.text for term in read_terms(tmp_path / "t.csv")] == ["Łódź", "Łodzi"]


@pytest.mark.parametrize("name", ["polish", "base64", "undefined"])
def test_an_unknown_encoding_is_refused(write, name):
    with pytest.raises(InputError, match=f"no text encoding '{name}'"):
        read(write("a.txt", "plain"), encoding=name)


def test_a_bad_byte_far_into_utf8_is_placed(write):
    path = write("a.txt", f"é\n{ASCII}".encode() + b"ok\nbad \xff\n")
    with pytest.raises(InputError, match="line 30003: Some bytes are not valid UTF-8.*--encoding"):
        read(path)


def test_a_damaged_byte_does_not_turn_utf8_into_a_code_page(write):
    path = write("a.txt", b"caf\xe9\n" + POLISH.encode() * 3)
    with pytest.raises(InputError, match="line 1: Some bytes are not valid UTF-8"):
        read(path)


@pytest.mark.filterwarnings("error")
def test_a_stray_nul_does_not_hide_later_utf8(write):
    text = f"{ASCII}\0{ASCII}{POLISH}"
    assert read(write("a.txt", text)) == text


def test_lines_stream(write):
    file = write("a.txt.gz", 40 * gzip.compress((b"a" * 999 + b"\n") * 1000))
    tracemalloc.start()
    try:
        assert sum(1 for _ in TextFile(file).lines()) == 40_000
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
