"""Reading the kinds of synonyms, and choosing which of them are tagged."""

import pytest

from spacy_pu import InputError, InputWarning
from tests.terms.samples import PREFIXES, obo, read, texts

pytestmark = pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")


def test_an_ontologys_own_synonym_properties(write):
    content = """:A_1 a owl:Class ; rdfs:label "flu" ; skos:hiddenLabel "floo" ; :P1 "one" ;
        :P2 "two two" ; :P3 "three" ; :alternative_term "four" ; o:hasSynonymType "five" ;
        <http://ncicb.nci.nih.gov/xml/owl/EVS/Thesaurus.owl#P90> "six" .
    :P1 rdfs:label "local synonym" . :P2 rdfs:subPropertyOf o:hasNarrowSynonym .
    :P3 rdfs:label "definition" ."""
    assert {term.text: term.kind for term in read(write("a.ttl", PREFIXES + content)).terms} == {
        **dict.fromkeys(["flu", "one", "four", "six"], ""),
        **{"floo": "related", "two two": "narrow"},
    }


def test_the_inexact_synonyms_that_are_tagged(write):
    def synonyms(scope, *names):
        return [f'synonym: "{name}" {scope} []' for name in names]

    wanted = ["Epilepsy", "Hearing loss", "zorbirin", "small head"]
    unsafe = ["surface", "zorb", "shared name", "ague"]
    related = synonyms("RELATED", *wanted[:3], *unsafe[:3], "Zorb One")
    path = write(
        "a.obo",
        obo(
            ("A:0", "fit", *related, *synonyms("BROAD", "small head", "ague")),
            ("A:1", "zorb one", *synonyms("NARROW", "shared name")),
            *((f"A:{n}", f"zorb {n}") for n in (2, 3)),
        ),
    )

    def inexact(**options):
        return {term.text for term in read(path, **options).terms if term.kind}

    with pytest.warns(InputWarning, match="1 BROAD .* 1 NARROW .* 3 RELATED .*--synonyms all"):
        assert inexact() == set(wanted)
    assert inexact(synonyms="all") == {*wanted, *unsafe}
    assert inexact(synonyms="exact") == set()
    with pytest.raises(InputError, match="exact, safe or all"):
        inexact(synonyms="some")


@pytest.mark.parametrize(("shared", "kept"), [(2, ["bog ague", "fen ague"]), (3, ["fen ague"])])
def test_a_kind_of_synonym_that_often_names_other_concepts_is_left_out(write, shared, kept):
    loose = [f'synonym: "fever {n}" RELATED []' for n in range(1, shared + 1)]
    own = ['synonym: "bog ague" RELATED []', 'synonym: "fen ague" NARROW []']
    stanzas = [("A:0", "marsh fever", *own, *loose), *((f"A:{n}", f"fever {n}") for n in (1, 2, 3))]
    assert [term.text for term in read(write("a.obo", obo(*stanzas))).terms if term.kind] == kept


def test_a_decision_on_an_inexact_synonym_stands(write):
    rows = ["yes,surface,related", "no,process,broad", "listed,system,broad"]
    assert texts(write("t.csv", "\n".join(["decision,term,synonym kind", *rows]))) == [
        "surface",
        "process",
    ]
