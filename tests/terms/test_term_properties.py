"""Any bytes give terms or an InputError, and names read back from every format."""

import json
from contextlib import suppress
from xml.sax.saxutils import escape

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_pu import InputError
from spacy_pu.terms.read import TermColumns, read_terms
from tests.io.test_properties import JSON_VALUES, damaged, file_of, seeded
from tests.terms import samples

pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")

SAMPLES = samples.ONTOLOGIES | samples.MESH | samples.WIKIDATA
SAMPLES["bars.txt"] = "X1||marsh fever|fen fever\nX2||bog ague\n"
WORD = st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=6)


def read_or_refuse(name, content, columns=None):
    with file_of(name, content) as path, suppress(InputError):
        for term in read_terms(f"X={path}", None, columns):
            assert term.text.strip()
            assert isinstance(term.id, str)


@pytest.mark.parametrize("name", SAMPLES)
@seeded
@given(data=st.data())
def test_any_bytes_give_terms_or_an_input_error(name, data):
    read_or_refuse(name, data.draw(damaged(SAMPLES[name].encode())))


@seeded
@given(
    content=damaged(b'D1,marsh fever,"a|b"\nD2,ague,\n'),
    name=st.sampled_from(["a.csv", "a.txt"]),
    column=st.sampled_from(["0", "1", "3", "4", "ague", ""]),
)
def test_any_columns_give_terms_or_an_input_error(content, name, column):
    read_or_refuse(name, content, TermColumns("2", column, ["3"]))


@seeded
@given(st.sampled_from(["id", "lbl", "type", "meta", "synonyms", "pred", "val"]), JSON_VALUES)
def test_any_value_in_obo_graphs(key, value):
    synonym = {"pred": "hasExactSynonym", "val": "b", key: value}
    node = {"id": "X:1", "lbl": "a", "meta": {"synonyms": [synonym], key: value}, key: value}
    read_or_refuse("a.json", json.dumps({"graphs": [{"nodes": [node]}]}).encode())


@pytest.mark.parametrize("name", samples.ONTOLOGIES)
@seeded
@given(text=st.lists(WORD, min_size=1, max_size=3).map(" ".join))
def test_any_label_reads_back(name, text):
    written = escape(text) if name == "a.owl" else json.dumps(text, ensure_ascii=False)[1:-1]
    with file_of(name, SAMPLES[name].replace("marsh fever", written).encode()) as path:
        assert read_terms(f"X={path}")[0][:3] == (text, "X", "DOID:1")
