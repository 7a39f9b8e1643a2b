"""One contract for every ranker, and each against an independent answer."""

import random

import bm25s
import numpy
import pytest
from scipy.stats import spearmanr
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KernelDensity

from spacy_pu.methods import built_in, make_method
from spacy_pu.rankers import Items
from spacy_pu.rankers.fused import costs, ridge_weights
from spacy_pu.rankers.pude_kde import PudeKdeRanker, log_density

RANKERS = list(built_in("ranker"))


def items_of(vectors, texts=None):
    return Items(texts or [""] * len(vectors), lambda _: vectors.astype("float32"))


@pytest.fixture(scope="module")
def topics():
    """300 items, of which the first 60 are on topic."""
    chance, on_topic = random.Random(0), numpy.arange(300) < 60
    vectors = numpy.random.default_rng(0).normal(size=(300, 16)) + 1.5 * on_topic[:, None]
    common, special = [f"word{n}" for n in range(200)], [f"topic{n}" for n in range(10)]
    texts = [
        " ".join(chance.choices(common, k=15) + chance.choices(special, k=4 * int(t)))
        for t in on_topic
    ]
    return vectors, texts, on_topic


@pytest.mark.parametrize("name", RANKERS)
def test_contract(name, topics):
    vectors, texts, on_topic = topics
    ranker, items = make_method("ranker", name), items_of(vectors, texts)
    labels = numpy.repeat([1, 0, -1], [15, 280, 5])
    state = ranker.fit(items, labels, 0)
    scores = ranker.score(state, items)
    assert roc_auc_score(on_topic[15:], scores[15:]) > 0.9
    assert all(array.dtype != object for array in state.values())
    assert (ranker.score(ranker.fit(items, labels, 0), items) == scores).all()
    alone = ranker.score(state, items_of(vectors[20:21], texts[20:21]))
    assert alone == pytest.approx(scores[20], rel=1e-3, abs=1e-4)


@pytest.mark.parametrize("name", RANKERS)
def test_the_smallest_input(name):
    ranker, items = make_method("ranker", name), items_of(numpy.eye(2), ["a", "?"])
    assert numpy.isfinite(ranker.score(ranker.fit(items, numpy.array([1, 0]), 0), items)).all()


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("pude-kde", {"compressor": "pca", "normalise": False}),
        ("pude-kde", {"width": 2, "normalise": False}),
        ("pude-em", {"pu_weight": 1, "steps": 150, "learning_rate": 1e-3}),
        ("pude-em", {"pu_weight": 0, "steps": 150, "learning_rate": 1e-3}),
    ],
)
def test_density_rankers_recover_a_known_ratio(name, settings):
    """p = N((1, 0), 0.6² I) and q = N(0, I), whose log ratio is no linear function."""
    generator = numpy.random.default_rng(0)
    points = numpy.concatenate(
        [generator.normal([1, 0], 0.6, (500, 2)), generator.normal(size=(2500, 2))]
    )
    ranker = make_method("ranker", name, **settings)
    state = ranker.fit(items_of(points), numpy.repeat([1, 0], [500, 2500]), 0)
    probes = generator.normal([0.8, 0], 0.8, (300, 2))
    truth = (probes**2).sum(axis=1) / 2 - ((probes - [1, 0]) ** 2).sum(axis=1) / (2 * 0.6**2)
    assert spearmanr(ranker.score(state, items_of(probes)), truth).statistic > 0.9


def test_the_density_equals_scikit_learns_but_for_a_constant():
    samples, points = numpy.random.default_rng(0).normal(size=(2, 50, 3))
    expected = KernelDensity(bandwidth=0.7).fit(samples).score_samples(points)
    constant = 3 / 2 * numpy.log(2 * numpy.pi * 0.7**2)
    assert log_density(points, samples, 0.7) - constant == pytest.approx(expected, abs=1e-4)


def test_bm25_equals_bm25s(topics):
    vectors, texts, _ = topics
    peer = bm25s.BM25()
    peer.index([text.split() for text in texts], show_progress=False)
    ranker, items = make_method("ranker", "bm25"), items_of(vectors, texts)
    scores = ranker.score(ranker.fit(items, numpy.repeat([1, 0], [3, 297]), 0), items)
    assert scores == pytest.approx(peer.get_scores(" ".join(texts[:3]).split()), rel=1e-4)


def test_a_fit_on_fewer_items_than_components_does_not_amplify_rounding():
    random = numpy.random.default_rng(0)
    vectors, labels = random.normal(size=(100, 128)), (numpy.arange(20) < 5).astype(int)
    ranker = PudeKdeRanker(compressor="pca", topic_weight=0)
    scores = [
        ranker.score(ranker.fit(items_of(fitted), labels, 0), items_of(vectors))
        for fitted in (vectors[:20], vectors[:20] + 1e-6 * random.normal(size=(20, 128)))
    ]
    assert scores[0] == pytest.approx(scores[1], abs=1e-4)


@pytest.mark.parametrize("name", RANKERS)
def test_every_ranker_works_without_an_encoder(name, topics):
    _, texts, on_topic = topics
    ranker, labels = make_method("ranker", name), numpy.repeat([1, 0], [15, 285])
    scores = ranker.score(ranker.fit(Items(texts), labels, 0), Items(texts))
    assert roc_auc_score(on_topic[15:], scores[15:]) > 0.9


@pytest.mark.parametrize("name", ["nnpu", "vpu", "pude-kde", "pude-em"])
def test_topics_find_what_the_sentence_vectors_do_not_show(name, topics):
    _, texts, on_topic = topics
    items = items_of(numpy.random.default_rng(0).normal(size=(300, 16)), texts)
    ranker = make_method("ranker", name)
    scores = ranker.score(ranker.fit(items, numpy.repeat([1, 0], [15, 285]), 0), items)
    assert roc_auc_score(on_topic[15:], scores[15:]) > 0.9


@pytest.mark.parametrize("name", ["nnpu", "pude-kde"])
def test_with_no_weight_on_topics_the_texts_do_not_count(name, topics):
    vectors, texts, _ = topics
    ranker = make_method("ranker", name, topic_weight=0)
    state = ranker.fit(items_of(vectors, texts), numpy.repeat([1, 0], [15, 285]), 0)
    assert (
        ranker.score(state, items_of(vectors)) == ranker.score(state, items_of(vectors, texts))
    ).all()


def test_unlabelled_records_fade_as_negatives_once_there_are_real_ones():
    totals = [
        costs(numpy.repeat([0, 1, -1], [700, 3, count]), 3)[:700].sum() for count in (0, 10, 90)
    ]
    assert totals == pytest.approx([3, 1.5, 0.3])


def test_the_ridge_equals_scikit_learns():
    random = numpy.random.default_rng(0)
    inputs, targets, weights = (
        random.normal(1, size=(40, 6)),
        random.normal(size=40),
        random.random(40),
    )
    expected = Ridge(0.5).fit(inputs, targets, weights).coef_
    assert ridge_weights(inputs, targets, weights) == pytest.approx(expected, abs=1e-5)


def test_with_few_texts_the_topics_keep_the_angles_between_them(topics):
    items = items_of(topics[0][:30], topics[1][:30] * 2)
    centred = (rows := items.tf_idf.matrix.toarray()) - rows.mean(axis=0)
    centred /= numpy.linalg.norm(centred, axis=1, keepdims=True)
    codes = items.topics.of(items.tf_idf.matrix)
    assert codes.shape == (60, 30)
    assert codes @ codes.T == pytest.approx(centred @ centred.T, abs=1e-3)
