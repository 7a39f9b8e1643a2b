"""A table's no is a rejection or an error, and never an acceptance. The text is model-written."""

import pytest

from spacy_pu import InputError, InputWarning
from spacy_pu.ner.review.marked_tables import read_marked_terms
from spacy_pu.terms.formats.marks import decision_on
from spacy_pu.terms.read import read_terms


def marks(terms):
    return {term.text: decision_on(term) for term in terms}


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("correct?", "yes", "no"),
        ("Is it correct? (Y/N)", "Y", "n"),
        ("KEEP", "TRUE", "FALSE"),
        ("accept", "1", "0"),
        ("Verdict", "Accepted", "Rejected"),
        ("OK?", "✔️", "✗"),
        ("my_decision", "ja", "Nein"),
        ("yes/no", "Yes.", "No - a tree"),
    ],
)
def test_usual_columns_and_words_are_read(write, column, yes, no):
    table = write("t.csv", f"term,label,{column}\nwren,BIRD,{yes}\nholly,BIRD,{no}\nrook,BIRD,")
    assert marks(read_marked_terms(table, None)) == {"wren": "yes", "holly": "no"}
    assert marks(read_terms(table)) == {"wren": "yes", "holly": "no", "rook": "listed"}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("term,label,wrong?\nholly,BIRD,yes", "No yes or no was read from 'wrong\\?'"),
        ("term,label,\nholly,BIRD,no", "from column 3"),
        ("term,label,correct?\nholly,BIRD,nope", "from 'correct\\?'"),
        ("term,label,correct?\nwren,BIRD,yes\nholly,BIRD,x", "line 3: 'x' is not a decision"),
        ("term,label,decision,ok\nholly,BIRD,yes,no", "line 2: .* no under 'ok'"),
        ("term,label,ok\nholly,BIRD,no\nHolly,BIRD,yes", "both yes and no"),
        ('{"pattern": "holly", "label": "BIRD", "answer": "reject"}', "No term .* is marked"),
    ],
)
def test_marks_that_cannot_be_read_are_refused(write, table, cause):
    with pytest.raises(InputError, match=cause):
        read_marked_terms(write("t.jsonl" if table[0] == "{" else "t.csv", table), None)


def test_a_column_beside_an_unused_decision_column_counts(write):
    table = "decision,term,label,correct\n,holly,BIRD,no\nlisted,rook,BIRD,\n,wren,BIRD,"
    assert marks(read_marked_terms(write("t.csv", table), None)) == {"holly": "no"}


def test_a_bare_list_is_accepted_with_a_warning(write):
    with pytest.warns(InputWarning, match="all 1 term"):
        terms = read_marked_terms(write("t.csv", "term,label,id\nwren,BIRD,B1"), None)
    assert marks(terms) == {"wren": "yes"}
