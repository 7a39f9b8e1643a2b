"""Choosing a term's concept, a new one, or none. The text is model-written."""

import pytest
import spacy

from spacy_pu import InputError, ModelReview
from spacy_pu.ner.formats.tagged_text import TaggedText
from spacy_pu.ner.review.concepts import search_concepts, suggested_concepts
from spacy_pu.terms.term import Term

NAMES = [
    Term("tree sparrowhawk", "DRUG", "B1"),
    Term("great tree pipit", "DRUG", "B2"),
    Term("Tree Pipit", "DRUG", "B3"),
    Term("sea holly", "CITY", "P1"),
    Term("holly oak", "", "P2", excluded=True),
]
TERM = "tree sparrowhawkk"
TEXT = f"We saw a {TERM} (TS) . The TS flew ."


def links(nlp):
    spans = TaggedText.from_doc(nlp(TEXT)).spans
    found = [span for span in spans if span["text"] in (TERM, "TS")]
    assert len(found) == 3
    return {span.get("id") or span.get("best_guess") for span in found}


def test_a_term_gets_the_linkers_concept_none_or_a_new_one(own_model, tmp_path):
    nlp = spacy.load(own_model)
    nlp.add_pipe("term_linker").add(NAMES)
    nlp.to_disk(own_model)
    with ModelReview(own_model) as review:
        review.decide_term(TERM, "DRUG", "accept")
        assert links(review.nlp) == {"B1"}
        review.decide_term(TERM, "DRUG", "accept", id="")
        assert links(spacy.load(own_model)) == {None}
        review.export("term", table := tmp_path / "terms.csv")
        assert review.import_terms(table) == 0

        review.change(1, id=(made := review.new_id()))
        assert links(review.nlp) == {made}
        assert review.search_concepts("sparrowhawkk", "DRUG") == {made: TERM}
        assert review.new_id(" B9 ") == "B9"
        for taken in ("b1", "P2", made, "nil"):
            with pytest.raises(InputError, match="already in use"):
                review.new_id(taken)
    afresh = spacy.blank("en")
    afresh.add_pipe("distant_ruler").add_terms(table)
    afresh.add_pipe("term_linker").add(NAMES)
    assert links(afresh) == {None}


@pytest.mark.parametrize(
    ("query", "label", "expected"),
    [
        ("pipit, TREE", "DRUG", ["B3", "B2"]),
        ("sparrow", "DRUG", ["B1"]),
        (" b2", "DRUG", ["B2"]),
        ("holly", "CITY", ["P1"]),
        ("tree creeper", "DRUG", []),
        ("sea holly", "DRUG", []),
        ("P1", "DRUG", []),
        ("?", "DRUG", []),
    ],
)
def test_a_search_finds_the_labels_names_and_ids_only(query, label, expected):
    (linker := spacy.blank("xx").add_pipe("term_linker")).add(NAMES)
    assert list(search_concepts(linker, query, label)) == expected


def test_another_labels_concept_is_not_suggested():
    (linker := spacy.blank("xx").add_pipe("term_linker")).add(NAMES)
    found = [list(suggested_concepts(linker, "sea holly", label)) for label in ("CITY", "FISH")]
    assert found == [["P1"], []]
