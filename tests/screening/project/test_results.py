import random
import shutil
from zipfile import ZipFile

import pytest
from scipy.stats import hypergeom
from sklearn.metrics import cohen_kappa_score

from spacy_pu import InputError, Review
from spacy_pu.records.references import read_references
from tests.screening.made_up import read_in_order, records


def test_the_stop_comes_where_scipy_puts_it():
    with Review(None, encoder=None, batch=10) as review:
        review.configure(stopping_rule="hypergeometric")
        review.add(records(200, 40))
        review.add_seeds(records(2, 2, seed=1))
        assert "Cannot estimate yet" in review.stopping().message
        assert review.forecast().best is None
        read_in_order(review, 100)
        forecast = review.forecast()
        read_in_order(review)
        read = 200 - review.status().unread
    # With 40 found, 3 more would put recall below 95%.
    assert read - 40 == next(n for n in range(160) if hypergeom.cdf(0, 160, 3, n) < 0.05)
    assert forecast.low <= read - 100 <= forecast.high


def test_the_default_rule_stops_sooner_and_the_methods_name_the_one_in_use():
    with Review(None, encoder=None, batch=10) as review:
        review.add(records(200, 40))
        review.add_seeds(records(2, 2, seed=1))
        read_in_order(review)
        (test,) = review.stopping().searches
        assert test.included == 40
        assert test.p_value < 0.05
        assert "after a biased-urn test had rejected" in review.methods()
        review.configure(stopping_rule="hypergeometric")
        expected = hypergeom.cdf(0, 160, 3, test.read - 40)
        assert 0.05 < expected == pytest.approx(review.stopping().searches[0].p_value)
        assert "the stopping rule has not been met" in review.methods()
        read_in_order(review)
        assert "after the hypergeometric test of" in review.methods()
        with pytest.raises(InputError, match="no stopping rule 'knee'.*biased-urn or hyper"):
            review.configure(stopping_rule="knee")


def test_includes_that_the_reviewer_picked_earn_the_ranking_no_credit():
    with Review(None, encoder=None, batch=10) as review:
        review.add(records(200, 40))
        for record in range(1, 41):
            review.decide(record, "include")
        read_in_order(review, 80)
        p_value = review.stopping().searches[0].p_value
    assert p_value == pytest.approx(hypergeom.cdf(0, 160, 3, 80))


def test_exclusions_that_the_reviewer_picked_are_no_reason_to_stop():
    with Review(None, encoder=None) as review:
        review.add(records(200, 40))
        for record in range(1, 191):
            review.decide(record, "include" if record <= 40 else "exclude")
        assert not review.stopping().may_stop


def test_a_later_search_has_a_test_of_its_own_and_comes_first(review):
    read_in_order(review)
    review.add(records(20, 3, seed=2))
    first, second = review.stopping().searches
    assert first.may_stop
    assert (second.may_stop, second.unread, review.stopping().may_stop) == (False, 20, False)
    read_in_order(review, 3)
    assert review.stopping().searches[1].included == 3


def test_prisma_counts_of_a_worked_example(review):
    review.add([*records(60, 10)[:4], *records(6, 0, seed=3)])
    for record, choice, reason in [
        (1, "include", ""),
        (2, "maybe", ""),
        (20, "exclude", "Fish"),
        (21, "exclude", "fish"),
        (22, "exclude", ""),
    ]:
        review.decide(record, choice, reason=reason)
    counts = review.prisma()
    assert (counts.identified, counts.duplicates, counts.not_screened) == (70, 4, 61)
    assert (counts.screened, counts.excluded, counts.awaiting, counts.included) == (5, 3, 0, 2)
    assert (counts.reasons, counts.other_methods) == ([("Fish", 2), ("", 1)], 2)
    assert not counts.stopped
    assert "the stopping rule has not been met, with 61 records unread" in review.methods()


@pytest.mark.parametrize("suffix", [".ris", ".csv", ".xlsx"])
def test_an_export_carries_the_review_into_a_new_project(review, tmp_path, suffix):
    review.decide(1, "include")
    review.decide(2, "maybe", note="=1+1")
    review.decide(30, "exclude", reason="Fish")
    assert review.export(file := tmp_path / f"all{suffix}", "decided") == 5
    assert len({record.doi for record in read_references(file)}) == 5
    with Review(None, reviewer="Ada", encoder=None) as new:
        new.add(file)
        found = {r.reference.doi: r.decision for r in new.search().records}
    assert (found["10.1000/0.1"].choice, found["10.1000/0.1"].note) == ("maybe", "=1+1")
    assert (found["10.1000/0.29"].choice, found["10.1000/0.29"].reason) == ("exclude", "Fish")


@pytest.mark.parametrize("files", [1, 2])
def test_two_reviewers_have_scikit_learns_kappa(review, path, tmp_path, files):
    other = shutil.copy(path, tmp_path / "copy.review") if files == 2 else path
    chance = random.Random(0)
    ours, theirs = (chance.choices(["include", "exclude", "maybe"], [3, 6, 1], k=40) for _ in "ab")
    with Review(other, reviewer="Ben", encoder=None) as second:
        for record, (one, two) in enumerate(zip(ours, theirs, strict=True), start=1):
            review.decide(record, one)
            assert second.record(record).decision is None
            second.decide(record, two)
    if files == 2:
        assert [review.merge(other), review.merge(other)] == [40, 0]
    (agreement,) = review.agreement()
    assert agreement.kappa == pytest.approx(cohen_kappa_score(ours, theirs))
    differing = [at + 1 for at in range(40) if [ours[at], theirs[at]].count("exclude") == 1]
    assert [conflict.record.id for conflict in review.conflicts()] == differing
    before = review.prisma().included
    review.resolve(differing[0], "include")
    assert (review.prisma().included, review.agreement()) == (before + 1, [agreement])


def test_two_people_under_one_name_are_not_merged_as_one(review, path, tmp_path):
    other = shutil.copy(path, tmp_path / "copy.review")
    review.decide(1, "include")
    with Review(other, reviewer="Ada", encoder=None) as second:
        second.decide(1, "exclude")
    with pytest.raises(InputError, match="Both projects"):
        review.merge(other)
    assert review.merge(other, reviewer="Ben") == 1
    assert review.record(1).decision.choice == "include"


def test_the_audit_file_holds_no_login_and_no_local_path(review, write, tmp_path, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "alovelace1815")
    review.add(write("more.csv", "title,abstract\nRooks,They caw."))
    review.decide(review.next().id, "include")
    review.export_audit(tmp_path / "audit.zip")
    with ZipFile(tmp_path / "audit.zip") as archive:
        text = "".join(archive.read(name).decode() for name in archive.namelist())
    assert "Ada" in text and "alovelace1815" not in text and str(tmp_path) not in text
