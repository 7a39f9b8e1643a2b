"""The search log, and the flow diagram that is drawn from it."""

import csv
import datetime
import json
import sqlite3
from xml.etree import ElementTree

import pytest

from spacy_pu import InputError, Review
from tests.screening.made_up import records

ROWS = records(30, 0)


@pytest.fixture
def review(tmp_path):
    with Review(tmp_path / "a.review", encoder=None) as opened:
        yield opened


def boxes(review):
    groups = ElementTree.fromstring(review.prisma_diagram()).iterfind("{*}g")
    return [" ".join("".join(group.itertext()).split()) for group in groups]


def finish(review, choices):
    for record, choice in choices.items():
        review.decide(record, "exclude" if choice == "no" else "include")
        if choice != "no":
            review.assess(record, choice, reason="Wrong bird" * (choice == "exclude"))


def type_counts(review, **counts):
    """Store them as the page did before there was a full-text stage."""
    with sqlite3.connect(review.path) as file:
        row = "A", "full_text", json.dumps(counts), "2025-01-01T00:00:00+00:00"
        file.execute("INSERT INTO log VALUES (NULL, ?, ?, NULL, ?, '', '', '', ?, 'typed')", row)


def test_a_source_may_span_files_and_is_exported_for_prisma_s(review, tmp_path):
    review.add(ROWS[:5], name="MEDLINE", platform="Ovid", date="3 March 2026", strategy="=heron*")
    review.add(ROWS[5:8], name="medline")
    (third,) = review.add(ROWS[7:10])
    review.describe(third.id, name="Trials", kind="Register", date=datetime.date(2026, 3, 4))
    review.export_search_log(file := tmp_path / "searches.csv")
    rows = [row[:7] for row in csv.reader(file.read_text("utf-8-sig").splitlines())]
    assert rows[1:] == [
        ["MEDLINE", "database", "Ovid", "2026-03-03", "'=heron*", "8", "0"],
        ["Trials", "register", "", "2026-03-04", "", "3", "1"],
    ]
    assert "8 in MEDLINE via Ovid on 2026-03-03; 3 in Trials on 2026-03-04" in review.methods()
    assert boxes(review)[0] == (
        "Records identified (n = 11), from: Databases (n = 8) MEDLINE (n = 8) "
        "Registers (n = 3) Trials (n = 3)"
    )


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"date": "03/04/2026"}, "order of day and month"),
        ({"kind": "web"}, "'web' is not a kind of source"),
        ({"is_update": True}, "nothing was screened here before"),
    ],
)
def test_a_mistaken_detail_adds_nothing(review, details, message):
    with pytest.raises(InputError, match=message):
        review.add(ROWS, **details)
    assert not review.sources()


def test_an_update_has_previous_studies_and_other_methods(review, tmp_path):
    review.add(ROWS[:4], name="MEDLINE")
    finish(review, {1: "include", 2: "include", 3: "no", 4: "exclude"})
    review.add(ROWS[2:8], name="MEDLINE", is_update=True)  # the records 5 to 10
    review.add(ROWS[7:10], name="Cited by", kind="citation search")  # 11 to 13
    finish(review, {7: "include", 8: "not retrieved", 9: "no", 10: "include"})
    finish(review, {12: "include", 13: "exclude"})
    review.set_study([1, 7], "Ash")
    assert boxes(review) == [
        "Records identified (n = 6), from: Databases (n = 6) MEDLINE (n = 6)",
        "Records removed before screening: Duplicate records removed (n = 2) "
        "Records marked as ineligible by automation tools (n = 0)",
        *("Records screened (n = 4)", "Records excluded (n = 1)"),
        *("Reports sought for retrieval (n = 3)", "Reports not retrieved (n = 1)"),
        *("Reports assessed for eligibility (n = 2)", "Reports excluded (n = 0)"),
        "Records identified (n = 3), from: Citation searching (n = 3) Cited by (n = 3)",
        "Records removed before screening: Duplicate records removed (n = 1) "
        "Records marked as ineligible by automation tools (n = 0)",
        *("Records screened (n = 2)", "Records excluded (n = 0)"),
        *("Reports sought for retrieval (n = 2)", "Reports not retrieved (n = 0)"),
        *("Reports assessed for eligibility (n = 2)", "Reports excluded: Wrong bird (n = 1)"),
        "Studies included in previous version of review (n = 2) "
        "Reports of studies included in previous version of review (n = 2)",
        "New studies included in review (n = 2) Reports of new included studies (n = 3)",
        "Total studies included in review (n = 4) Reports of total included studies (n = 5)",
    ]
    review.prisma_diagram(path := tmp_path / "prisma.svg")
    with pytest.raises(InputError, match="exists"):
        review.prisma_diagram(path)


def test_a_previous_version_from_elsewhere_comes_as_seeds(review):
    review.add_seeds(ROWS[:3], previous_review=True)
    review.add(ROWS[2:5])
    finish(review, {5: "include", 6: "no"})
    counts = review.prisma()
    assert (counts.previous, counts.new, counts.total) == ((3, 3), (1, 1), (4, 4))
    assert (counts.duplicates, counts.other.identified, len(review.reports())) == (1, 0, 1)


def test_typed_counts_stand_until_the_first_vote_on_a_full_text(review):
    review.add(ROWS[:4])
    for record in range(1, 5):
        review.decide(record, "include")
    assert boxes(review)[-1].count("___") == 2
    type_counts(review, unretrieved=1, excluded=["Wrong bird (n = 1)"], studies=1, reports=2)
    assert boxes(review)[-3:] == [
        "Reports assessed for eligibility (n = 3)",
        "Reports excluded: Wrong bird (n = 1)",
        "Studies included in review (n = 1) Reports of included studies (n = 2)",
    ]
    review.assess(1, "include")
    assert "Reports awaiting assessment (n = 3)" in boxes(review)[5]
    review.undo_assessment()
    review.add(ROWS[4:5], is_update=True)
    finish(review, {5: "include"})
    assert (review.prisma().previous, review.prisma().total) == ((1, 2), (2, 3))
