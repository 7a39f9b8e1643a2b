"""One ranker, named in the same way, orders `expand`, a review and `simulate`."""

import csv
import shutil
import threading
import time
from pathlib import Path

import numpy
import pytest
import spacy

from spacy_pu import InputError, Review, expand, simulate
from tests.screening.made_up import TOPIC, as_csv, read_in_order, records

ROWS, SEEDS = records(40, 8), records(5, 5, seed=1)
ALPHABETICAL = sorted(row["title"] for row in ROWS)
MAY_FIT = threading.Event()


@spacy.registry.misc("test_alphabetical.v1")
class Alphabetical:
    def fit(self, items, labels, seed):
        return {}

    def score(self, state, items):
        return -numpy.argsort(numpy.argsort(list(items.texts)))


@spacy.registry.misc("test_slow.v1")
class Slow(Alphabetical):
    def fit(self, items, labels, seed):
        assert MAY_FIT.wait(60)
        return {}


@spacy.registry.misc("test_centroid.v1")
class Centroid:
    def fit(self, items, labels, seed):
        return {"direction": items.vectors[labels == 1].mean(0) - items.vectors.mean(0)}

    def score(self, state, items):
        return items.vectors @ state["direction"]


def opened(path=None, **options):
    review = Review(path, **{"encoder": None} | options)
    review.add(ROWS)
    review.add_seeds(SEEDS)
    return review


def read_titles(review, count):
    read_in_order(review, count)
    return [r.reference.title for r in review.search(show="decided").records][::-1]


def test_a_review_uses_and_remembers_a_ranker_of_ones_own(tmp_path):
    with opened(path := tmp_path / "a.review", ranker="test_alphabetical.v1") as review:
        assert read_titles(review, 3) == ALPHABETICAL[:3]
    with Review(path, encoder=None) as review:
        assert read_titles(review, 3) == ALPHABETICAL[:6]
        assert review.status().ranking == "Ranked with test_alphabetical.v1, by words alone."
        review.configure(ranker="fused")
        assert TOPIC in read_titles(review, 1)[-1].lower()
        assert "the ranker test_alphabetical.v1, and later with a linear" in review.methods()


def test_the_simulate_command_takes_a_ranker(cli, write, tmp_path):
    rows = [row | {"label_included": int(TOPIC in row["abstract"])} for row in ROWS]
    options = ["--ranker", "test_alphabetical.v1", "--encoder", "none"]
    cli("simulate", write("all.csv", as_csv(rows)), "-o", tmp_path / "order.csv", *options)
    order = csv.DictReader((tmp_path / "order.csv").read_text("utf-8-sig").splitlines())
    titles = [row["title"] for row in order]
    ranked = [title for title in ALPHABETICAL if title not in titles[:3]]
    assert titles[3:30] == ranked[:27]  # the random sample comes later
    assert sorted(titles) == ALPHABETICAL


@pytest.mark.parametrize("ranker", ["fused", "pude-kde", "bm25"])
def test_simulate_reads_in_the_order_of_a_review_and_stops_where_it_does(ranker):
    rows = [row | {"label_included": int(TOPIC in row["abstract"])} for row in ROWS]
    result = simulate(rows, ranker=ranker, encoder=None, batch=20)
    order = [entry.reference for entry in result.records]
    with Review(None, ranker=ranker, encoder=None, batch=20) as review:
        review.add(ROWS)
        review.add_seeds_by_identifier(seed.doi for seed in order[:3])
        assert read_titles(review, None) == [r.title for r in order[3 : 3 + result.read_to_stop]]


@pytest.mark.parametrize("ranker", ["fused", "lexical", "test_centroid.v1"])
def test_expand_and_a_review_give_one_order(ranker, encoder):
    ranking = expand(SEEDS, ROWS, ranker=ranker, encoder=encoder)
    with opened(ranker=ranker, encoder=encoder, batch=100) as review:
        assert set(read_titles(review, 8)) == {r.reference.title for r in ranking.records[:8]}
        assert ("meaning" in review.status().ranking) == (ranker != "lexical")


def test_a_slow_ranker_does_not_hold_up_the_reviewer():
    MAY_FIT.set()
    with opened(ranker="test_slow.v1", background=True) as review:
        review.next()
        MAY_FIT.clear()  # no later fit ends while these are read
        assert read_titles(review, 5) == ALPHABETICAL[:5]
        assert review.status().ready
        MAY_FIT.set()


def test_a_ranker_that_needs_vectors_takes_over_once_they_are_there(encoder):
    with opened(ranker="test_centroid.v1", encoder=encoder, background=True) as review:
        assert review.next()
        for _ in range(600):
            if "centroid" in review.status().ranking:
                break
            time.sleep(0.1)
        assert review.status().ranking == "Ranked with test_centroid.v1, by words and meaning."
    with opened(ranker="test_centroid.v1") as review, pytest.raises(InputError, match="needs sen"):
        review.next()


@pytest.mark.parametrize(
    ("name", "message"), [("best", "no ranker called"), ("spacy_pu.cmpu_risk.v1", "not a ranker")]
)
def test_a_wrong_name_leaves_no_project(cli, tmp_path, name, message):
    result = cli("screen", tmp_path / "a.review", "--ranker", name, "--no-browser")
    assert (result.code, message in result.err) == (1, True)
    assert not (tmp_path / "a.review").exists()


def test_a_project_of_format_1_still_describes_its_ranker(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "compatibility" / "reviewed_2.zip", tmp_path)
    with Review(tmp_path / "team.review", reviewer="A", encoder=None) as review:
        read_in_order(review, 1)
        assert review.ranker == "fused"
        assert "latent topics. The model" in review.methods()
