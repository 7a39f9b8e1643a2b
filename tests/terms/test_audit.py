import csv
import json
import re
from collections import Counter

import pytest
import spacy

import spacy_pu
from spacy_pu.ner.reports import write_audit_report
from spacy_pu.terms.audit import audit_terms
from spacy_pu.terms.formats.patterns import term_to_pattern
from spacy_pu.terms.term import Term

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
    audit = spacy_pu.audit(*inputs, case="smart", plurals=False, variants=False, trust_hits=True)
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
    assert +counts.entities == {"DRUG": 2, "GENE": 1, "ILL": 2}


def audit_of(text, terms, distrusted=None, **settings):
    settings = {"case": "smart", "plurals": False, "variants": False} | settings
    ruler = spacy.blank("en").add_pipe("distant_ruler", config=settings)
    ruler.add_patterns(map(term_to_pattern, terms))
    ruler.distrust(distrusted or {})
    return audit_terms([text], ruler.find, ruler.matcher, ruler.hierarchy)


def test_a_synonym_of_several_concepts_is_reported(tmp_path):
    names = {"D1": ["multiple sclerosis", "MS", "ague"], "D2": ["mitral stenosis", "MS", "Ague"]}
    terms = [Term(text, "ILL", concept) for concept, texts in names.items() for text in texts]
    audit = audit_of(
        "MS is MS.", [*terms, Term("ms", "UNIT", "U1"), Term("MS", "ILL")], trust_hits=True
    )
    concepts = {"D1": "multiple sclerosis", "D2": "mitral stenosis"}
    assert [(one.text, one.hits, one.concepts) for one in audit.shared_synonyms] == [
        ("MS", 2, concepts),
        ("ague", 0, concepts),
    ]
    write_audit_report(tmp_path / "a.html", audit)
    assert "multiple sclerosis (D1); mitral stenosis (D2)" in (tmp_path / "a.html").read_text(
        "utf-8"
    )


def test_the_command_prints_shared_synonyms(cli, write):
    terms = write("t.tsv", "D1\tmarsh fever\tMF\nD2\tmoor flu\tMF")
    columns = ["--id-column", 1, "--term-column", 2, "--synonym-column", 3]
    out = cli("audit", write("c.txt", "It was MF."), "--terms", f"ILL={terms}", *columns).out
    assert "several concepts share: 1" in out
    assert "(D2)" in out


def test_only_a_rare_word_can_be_a_misspelling():
    terms = [Term(text, "X") for text in ("medinal", "ethology", "zorbamycin", "zorbemia")]
    audit = audit_of("Medical etiology, medical zorbamicin, and a zorbemic patient.", terms)
    assert [(miss.text, miss.term.text) for miss in audit.near_misses] == [
        ("zorbamicin", "zorbamycin")
    ]


def test_distrusted_forms_are_counted_among_the_ordinary_words():
    terms = [Term(text, "X") for text in ("de", "de novo ague", "lead", "aid")]
    distrusted = {"X": {"de": "a stop word", "aids": "a commoner word than aid"}}
    text = "de la de lo de novo ague, de, lead, lead, aids"
    audit = audit_of(text, terms, plurals=True, distrusted=distrusted)
    assert [(use.term.text, use.hits, use.ordinary) for use in audit.ordinary] == [
        ("de", 3, "a stop word; not taken as a hit"),
        ("lead", 2, "a common word"),
        ("aids", 1, "a commoner word than aid; not taken as a hit"),
    ]
    assert [use.term.text for use in audit.used] == ["lead", "de novo ague"]
    assert audit.hits == {"X": 3}
    assert not audit.near_misses


@pytest.fixture
def ontology(write):
    """A root with fevers, rashes and kinds of onset, and a text that has some of each."""
    stanza = "[Term]\nid: T:{}\nname: {}\nis_a: T:{}\n".format
    stanzas = ["[Term]\nid: T:0\nname: ailment\n"]
    for kind in ("fever", "rash", "onset"):
        stanzas.append(stanza(kind, kind, 0))
        stanzas += [stanza(f"{a}-{kind}", f"{a} {kind}", kind) for a in ("marsh", "reed", "moor")]
    stanzas.append(stanza("at", "alder typhus", "fever") + 'synonym: "AT" EXACT []\n')
    lines = [
        "Marsh fever and reed fever had a moor onset.",
        "Marsh fever, a reed rash.",
        "AT rose.",
    ]
    return write("c.txt", "\n".join(lines)), f"ILL={write('t.obo', chr(10).join(stanzas))}"


def test_hits_by_branch_show_what_to_type(cli, ontology, tmp_path):
    out = cli("audit", ontology[0], "--terms", ontology[1], "--report", tmp_path / "a.html").out
    assert re.search(r"T:fever +fever +3 +2 +marsh fever; reed fever", out)
    assert "--skip-branch T:fever" in out
    assert "--skip-branch T:onset" in (tmp_path / "a.html").read_text("utf-8")
    below = spacy_pu.audit(*ontology, branches=["T:fever"]).branches
    assert [(one.id, one.hits) for one in below] == [("T:marsh-fever", 2), ("T:reed-fever", 1)]


def test_its_hits_are_those_of_label_and_it_says_why_others_are_not(ontology, tmp_path):
    audit = spacy_pu.audit(*ontology, skip_branches=["T:onset"])
    spacy_pu.label(*ontology, tmp_path / "out.jsonl", skip_branches=["T:onset"])
    records = list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))
    labelled = Counter(span["id"] for record in records for span in record["spans"])
    assert {use.term.id: use.hits for use in audit.used} == labelled
    assert audit.overlapping_hits == sum(len(record["overlapping"]) for record in records)
    reasons = {use.term.text: use.reason for use in audit.set_aside}
    assert "left out" in reasons["moor onset"] and "acronym" in reasons["AT"]


def test_the_block_list_names_each_words_branch_and_still_blocks(write, tmp_path):
    stanza = "[Term]\nid: {}\nname: {}\nis_a: {}\n".format
    rows = [("T:1", "marsh fever", "T:0"), ("T:2", "laterality", "T:0"), ("T:3", "water", "T:2")]
    terms = write("t.obo", "\n".join(["[Term]\nid: T:0\nname: root", *(stanza(*r) for r in rows)]))
    inputs, block = (
        (write("c.txt", "Marsh fever came from water."), f"X={terms}"),
        tmp_path / "b.csv",
    )
    spacy_pu.audit(*inputs, suggest_block=block)
    [row] = csv.DictReader(block.read_text("utf-8-sig").splitlines())
    assert (row["term"], row["branches"]) == ("water", "T:2")
    assert spacy_pu.audit(*inputs, block=block).hits == {"X": 1}
