from pathlib import Path

import pytest

import spacy_pu
from spacy_pu.records.reference import Reference
from spacy_pu.screening.notices import ranking_texts

CASES = Path(__file__).parents[1] / "records/cases"
ABSTRACTS = ["Voles fell ill. Some died.", "Zinc lasts on steel.", "Stone floors bake well."]


@pytest.mark.filterwarnings("ignore::spacy_pu.InputWarning")
@pytest.mark.parametrize("ranker", ["lexical", "bm25"])
def test_a_notice_in_every_seed_is_not_ranked_on(ranker):
    paths = CASES / "notice_seeds.ris", CASES / "notice_collection.ris"
    records = [entry.reference for entry in spacy_pu.expand(*paths, ranker=ranker).records]
    assert records[0].title == "Marsh fever in herons"
    assert sum("Copyright of" in record.abstract for record in records) == 2


@pytest.mark.parametrize("form", ["{text} {notice}", "{notice} {text}"])
def test_an_unknown_notice_is_learnt_from_its_repeats(form):
    notice = (
        "Deze samenvatting is door {} geleverd en mag niet zonder onze toestemming worden gedeeld."
    )
    records = [
        Reference(name, form.format(text=text, notice=notice.format(name)))
        for name, text in zip("ABC", ABSTRACTS, strict=True)
    ]
    expected = [f"{name}\n{text}" for name, text in zip("ABC", ABSTRACTS, strict=True)]
    assert list(ranking_texts(records)) == expected
    assert list(ranking_texts(records[:2])) == [record.text for record in records[:2]]


@pytest.mark.parametrize(
    ("abstract", "kept"),
    [
        ("Voles fell ill. © 2012 Fen B.V. All rights reserved.", "Voles fell ill."),
        ("Voles fell ill. (PsycInfo Database Record (c) 2016 APA)", "Voles fell ill."),
        ("© 2019 The Authors. Voles fell ill.", "Voles fell ill."),
        ("Voles fell ill. Copyright law did not help. Each database record was read.", None),
        ("We did (a) this and (b) that. (c) 2 voles recovered.", None),
        ("© 2019 The Authors.", None),
    ],
)
def test_legal_notices(abstract, kept):
    assert ranking_texts([Reference("", abstract)])[0] == (kept or abstract)
