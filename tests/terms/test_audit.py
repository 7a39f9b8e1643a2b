import pytest

import spacy_pu

CORPUS = """Zorbamycin may lead to marsh-fever, or it may not.
In May, zorbamicin and two reed rashes came to Velmora, or velmora.
They lead with zorbamycin, which was low like WAS."""
TERMS = """term,label
zorbamycin,DRUG
lead,DRUG
Velmora,DRUG
Velmora,CITY
May,CITY
WAS,GENE
marsh fever,ILL
reed rash,ILL"""


@pytest.fixture
def inputs(write):
    return write("c.txt", CORPUS), write("t.csv", TERMS)


def test_findings(inputs):
    audit = spacy_pu.audit(*inputs)
    assert audit.by_label == [
        ("CITY", 1, 2, 0),
        ("DRUG", 4, 3, 0),
        ("GENE", 1, 1, 0),
        ("ILL", 0, 0, 2),
    ]
    assert str(audit.used[0].contexts[0]).startswith("Zorbamycin may [lead] to")
    assert [use.term.text for use in audit.ordinary] == ["lead", "May"]
    assert audit.conflicts == {"Velmora": ["CITY", "DRUG"]}
    assert {(m.text, m.term.text, m.difference, m.times) for m in audit.near_misses} == {
        ("velmora", "Velmora", "case", 1),
        ("marsh-fever", "marsh fever", "hyphen", 1),
        ("reed rashes", "reed rash", "plural", 1),
        ("zorbamicin", "zorbamycin", "spelling", 1),
    }


def test_the_suggested_block_list_acts_on_labelling(cli, inputs, tmp_path):
    arguments, block = [inputs[0], "--terms", inputs[1]], tmp_path / "block.xlsx"
    assert "ordinary words: 2" in cli("audit", *arguments, "--suggest-block", block).out
    assert "ordinary words: 0" in cli("audit", *arguments, "--block", block).out
    with pytest.warns(spacy_pu.InputWarning):
        counts = spacy_pu.label(*inputs, tmp_path / "out.jsonl", block=block)
    assert +counts.entities == {"DRUG": 2, "GENE": 1}
