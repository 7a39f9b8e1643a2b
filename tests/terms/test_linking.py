import numpy
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression

from spacy_pu.terms.linking.concepts import Concepts
from spacy_pu.terms.linking.config import CONFIG
from spacy_pu.terms.linking.fitting import Trial, fit_weights
from spacy_pu.terms.linking.index import NameIndex
from spacy_pu.terms.linking.names import Names
from spacy_pu.terms.linking.scoring import PRIOR_WEIGHTS, Scorer
from spacy_pu.terms.linking.spelling import TrigramIndex
from spacy_pu.terms.linking.words import WordModel
from spacy_pu.terms.term import Term


def concepts_of(*synonyms):
    terms = (Term(name, "X", names[0]) for names in synonyms for name in names)
    return Concepts("en", Names().plus(terms))


def linked(concepts, text):
    return next((one.id for one in concepts.search(text, "X") if one.score >= CONFIG.bar), None)


def test_cosines_are_scikit_learns():
    words = ["marsh", "rash", "fever", "marigold", "banana", "a"]
    reference = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 3), binary=True)
    expected = reference.fit_transform(words) @ reference.transform(["marsh"]).T
    found = TrigramIndex.fit(words).cosines("marsh")
    numpy.testing.assert_allclose(found, expected.toarray().ravel(), atol=1e-6)


def test_synonyms_teach_which_words_stand_for_each_other():
    others = [["car wash"], ["boat wash"], ["bus wash"], *([f"route {n}"] for n in range(200))]
    things = ("dealer", "engine", "tyre", "seat", "door", "radio")
    taught = [[f"car {thing}", f"automobile {thing}"] for thing in things]
    assert linked(concepts_of(*others, *taught), "automobile washes") == "car wash"
    assert linked(concepts_of(*others), "automobile washes") is None


def test_a_word_that_synonyms_leave_out_weighs_less():
    names = [["acme ltd", "acme"], ["bolt ltd", "bolt"], ["east oil"], ["oil west"]]
    words = WordModel.fit(map(str.split, own) for own in names)
    assert words.weight("ltd") == pytest.approx(words.weight("oil") / 3)


@pytest.mark.parametrize("typo", ["warblar", "warber", "warbbler", "wabrler"])
def test_one_typo_is_bridged_and_two_are_not(typo):
    concepts = concepts_of(["reed warbler"], ["reed bunting"])
    assert linked(concepts, f"reed {typo}") == "reed warbler"
    assert linked(concepts, "reed werblar") is None


def test_one_word_needs_an_ending_that_synonyms_swap():
    others = [["transcript"], ["cardiotoxicity"], *([f"route {n}"] for n in range(200))]
    taught = [[f"{stem}toxicity", f"{stem}toxic"] for stem in ("neuro", "oto", "myo", "geno")]
    concepts = concepts_of(*others, *taught)
    concepts.set_scorer(Scorer(PRIOR_WEIGHTS | {"bias": 4}))  # however lenient the fit is
    assert linked(concepts, "cardiotoxic") == "cardiotoxicity"
    assert linked(concepts, "transcriptase") is None


def test_a_contrast_that_the_terminology_teaches_is_never_bridged():
    sides = [[f"{side} {part}"] for side in ("dexterous", "dexterine") for part in ("arm", "leg")]
    [guess] = [
        one
        for one in concepts_of(*sides, ["dexterous ear"]).search("dexterine ear", "X")
        if one.id == "dexterous ear"
    ]
    [untaught] = concepts_of(["dexterous ear"]).search("dexterine ear", "X")
    assert guess.score < CONFIG.bar / 5 < untaught.score


def test_hiding_names_gives_the_index_that_never_had_them():
    names = [(f"{a} {b}", "X", b) for a in ("renal", "kidney", "big renal") for b in "xyz"]
    hidden = NameIndex.fit(names, "en").without([0, 3, 4, 5]).words
    fresh = NameIndex.fit([names[3], names[6], *names[2::3]], "en").words
    assert {word: n for word, n in hidden.concept_counts.items() if n} == fresh.concept_counts
    assert {word: n for word, n in hidden.omissions.items() if n} == fresh.omissions
    assert hidden.swaps["renal"]["kidney"] == fresh.swaps["renal"]["kidney"]


def test_with_one_candidate_the_fit_is_logistic_regression():
    generator = numpy.random.default_rng(0)
    values = generator.normal(size=(200, 2))
    is_right = values @ [2, -1] + generator.logistic(size=200) > 0
    trials = [Trial([row], [right]) for row, right in zip(values, is_right, strict=True)]
    found = fit_weights(trials, {"a": 0, "b": 0}, strength=1)
    reference = LogisticRegression(fit_intercept=False, tol=1e-8).fit(values, is_right)
    numpy.testing.assert_allclose(list(found.values()), reference.coef_[0], atol=2e-3)


@pytest.mark.parametrize("text", ["", "?!", "\u00ad", "東京"])
def test_a_text_like_no_name_has_no_candidates(text):
    concepts = concepts_of(["marsh fever"])
    assert concepts.listed(text, "X") == concepts.search(text, "X") == []


def test_a_script_without_spaces():
    concepts = concepts_of(["高血压病"], ["糖尿病"])
    assert concepts.search("原发高血压病", "X")[0].id == "高血压病"
