import random

import numpy
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

from spacy_pu.terms.linking.concepts import Concepts
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.search import TrigramIndex
from spacy_pu.terms.linking.words import WordModel
from spacy_pu.terms.term import Term


def concepts_of(*synonyms):
    terms = (Term(name, "X", names[0]) for names in synonyms for name in names)
    return Concepts(Names().plus(terms))


def test_cosines_are_scikit_learns():
    texts = ["marsh fever", "reed rash", "fever of reeds", "marsh marigold", "a banana"]
    reference = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), binary=True)
    expected = reference.fit_transform(texts) @ reference.transform(["reed fever a"]).T
    found = TrigramIndex.fit(texts).cosines({"reed": 1, "fever": 1, "a": 1})
    numpy.testing.assert_allclose(found, expected.toarray().ravel(), atol=1e-6)


def test_synonyms_teach_which_words_stand_for_each_other():
    others = [["car wash"], ["boat wash"], ["bus wash"]]
    taught = [[f"car {thing}", f"automobile {thing}"] for thing in ("dealer", "engine", "tyre")]
    first, second, *_ = concepts_of(*others, *taught).nearest("automobile washes", "X")
    assert first.id == "car wash"
    assert first.similarity > CONFIG.default_threshold > second.similarity
    assert (
        concepts_of(*others).nearest("automobile washes", "X")[0].similarity
        < CONFIG.default_threshold
    )


def test_a_word_that_synonyms_leave_out_weighs_less():
    words = WordModel.fit([["acme ltd", "acme"], ["bolt ltd", "bolt"], ["east oil"], ["oil west"]])
    assert words.weight("ltd") == pytest.approx(words.weight("oil") / 3)


@pytest.mark.parametrize("typo", ["warblar", "warber", "warbbler", "wabrler"])
def test_a_typo_is_nearer_than_two(typo):
    words = WordModel.fit([])
    assert 1 > words.similarity(typo, "warbler") > 0.9 > words.similarity("werblar", "warbler")


def test_the_threshold_rises_where_concepts_have_close_neighbours():
    generator = random.Random(0)

    def word():
        return "".join(generator.choices("bcdfgklmnprtv", k=7))

    def threshold(count, siblings):
        families = ([word() for _ in range(3)] for _ in range(count // siblings))
        names = (" ".join([*family, word()]) for family in families for _ in range(siblings))
        return concepts_of(*([name, f"{name} x"] for name in names)).threshold

    assert threshold(20, 1) == CONFIG.default_threshold
    assert threshold(120, 1) < threshold(120, 4)


@pytest.mark.parametrize("text", ["", "?!", "\u00ad", "東京"])
def test_a_text_like_no_name_has_no_candidates(text):
    concepts = concepts_of(["marsh fever"])
    assert concepts.listed(text, "X") == concepts.nearest(text, "X") == []


def test_a_script_without_spaces():
    concepts = concepts_of(["高血压病"], ["糖尿病"])
    assert concepts.nearest("原发高血压病", "X")[0].id == "高血压病"
