import openpyxl
import pytest
import spacy
from spacy.tokens import Span

import spacy_pu
from spacy_pu.ner.new_terms import find_new_terms, write_new_terms
from spacy_pu.terms.read import read_terms
from spacy_pu.terms.term import Term
from tests import toy


def test_ranking_counts_and_spelling():
    doc = spacy.blank("en")("Wren wren , rail rail rail rail rail rail robin")
    doc.ents = [Span(doc, at, at + 1, "BIRD") for at in (0, 1, 3, 4, 5, 9)]
    doc.spans["distant_ruler"] = [doc.ents[-1]]
    for entity in doc.ents:
        entity._.pu_score = 0.75
    found = [(t.term, t.count, t.score, t.occurrences) for t in find_new_terms([doc])]
    assert found == [("wren", 2, 0.75, 2), ("rail", 3, 0.75, 6)]


def test_the_nearest_concept_is_listed_and_its_id_is_taken_only_on_request(tmp_path):
    doc = spacy.blank("en")("sparow sparrowhawk tui")
    doc.ents = [Span(doc, at, at + 1, "BIRD") for at in range(3)]
    linker, path = spacy.blank("en").add_pipe("term_linker"), tmp_path / "new.xlsx"
    write_new_terms(path, find_new_terms([doc]))
    assert "id" not in next(openpyxl.load_workbook(path).active.values)

    linker.add([Term("sparrow", "BIRD", "B1")])
    found = find_new_terms([linker(doc)])
    nearest = [(term.nearest_id, term.nearest_name) for term in found]
    assert nearest == [("B1", "sparrow"), ("B1", "sparrow"), (None, None)]
    assert [term.nearest_score for term in found[:2]] == pytest.approx(
        [entity._.concept_score for entity in doc.ents[:2]], abs=1e-3
    )
    write_new_terms(path, found)
    workbook = openpyxl.load_workbook(path)
    header, *rows = workbook.active.iter_rows()
    names = [cell.value for cell in header]
    for row in rows:
        row[0].value = "yes"
    rows[0][names.index("id")].value = rows[0][names.index("nearest id")].value
    workbook.save(path)
    accepted = [(term.text, term.id) for term in read_terms(path)]
    assert accepted == [("sparow", "B1"), ("sparrowhawk", ""), ("tui", "")]


@pytest.mark.usefixtures("_quick_training")
def test_the_loop(model, files, encoder, tmp_path):
    workbook = openpyxl.load_workbook(model / "new_terms.xlsx")
    rows = list(workbook.active.iter_rows(min_row=2))
    unlisted = {(name, label) for label in toy.ENDINGS for name in toy.names(label)[30:]}
    assert {(row[1].value, row[2].value) for row in rows[:20]} <= unlisted
    rows[0][0].value, rows[1][0].value = "yes", "no"
    workbook.save(tmp_path / "marked.xlsx")

    nlp = spacy_pu.train(files.corpus, [files.terms, tmp_path / "marked.xlsx"], encoder=encoder)
    yes, no = rows[0][1].value, rows[1][1].value
    nlp = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert [(e.text, e._.pu_score) for e in nlp(f"They took {yes} and {no}").ents] == [(yes, 1)]
    assert not {yes, no} & {term.term for term in spacy_pu.new_terms(nlp, files.corpus)}


@pytest.mark.usefixtures("_quick_training")
def test_accepted_terms_leave_the_priors_as_they_were(model, files, encoder, write):
    rows = [f"yes,{name},DRUG" for name in toy.names("DRUG")[30:50]]
    rows += [f"yes,{name},PLACE" for name in toy.names("CITY")[50:]]

    def priors_with(rows):
        marked = write("marked.csv", "\n".join(["decision,term,label", *rows]))
        nlp = spacy_pu.train(files.corpus, [files.terms, marked], encoder=encoder, minutes=0.5)
        return nlp.get_pipe("pu_ner").priors

    assert priors_with(rows[:20]) == pytest.approx(spacy.load(model).get_pipe("pu_ner").priors)
    assert priors_with(rows)["PLACE"] > 0  # a label that has only accepted terms
