import csv
from pathlib import Path

import pytest

from spacy_pu import InputError, Review

CASES = Path(__file__).parents[2] / "records/cases"
LIST = CASES / "retraction_watch.csv"
ROWS = [
    {"title": "Fens", "doi": "https://doi.org/10.5555/fb.1"},
    {"title": "Coast", "pmid": "31234567"},
    {"title": "Hills", "doi": "10.5555/fb.3"},
    {"title": "Towns", "doi": "10.5555/fb.4"},
    {"title": "Nesting of Grey Herons in the reed beds of the northern fens: 2001–2010."},
    {"title": "The notice itself", "doi": "10.5555/notice.1"},
]
FLAGS = [
    "Retracted: Error in Data; Paper Mill",
    "Expression of concern: Concerns about Data",
    *("", ""),
    "Retracted: Plagiarism (matched by title alone)",
    "",
]


@pytest.fixture
def empty():
    with Review(None, encoder=None) as review:
        yield review


def flags(review):
    return [record.retraction for record in review.search().records]


@pytest.mark.parametrize("list_first", [True, False])
def test_the_list_flags_records_whenever_they_are_added(empty, list_first, tmp_path):
    steps = [lambda: empty.add_retractions(LIST), lambda: empty.add(ROWS)]
    for step in steps if list_first else steps[::-1]:
        step()
    assert flags(empty) == FLAGS
    empty.export(file := tmp_path / "all.csv", "all")
    rows = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    assert [row["retracted"] for row in rows] == ["true", "", "", "", "true", ""]


def test_only_what_is_still_included_is_listed(empty):
    empty.add([CASES / "retracted_a.ris", CASES / "retracted_b.ris", *ROWS])
    assert empty.add_retractions(LIST) == 3
    for record, choice in [(1, "include"), (3, "maybe"), (4, "include"), (7, "exclude")]:
        empty.decide(record, choice)
    empty.assess(4, "exclude", reason="Concerns")
    assert [(r.id, r.retraction) for r in empty.retractions()] == [(1, "Retracted"), (3, FLAGS[0])]


def test_a_later_list_lifts_a_flag_and_a_wrong_file_changes_nothing(empty, write):
    empty.add(ROWS)
    empty.add_retractions(LIST)
    with pytest.raises(InputError, match="line 1: This is not Retraction Watch's list"):
        empty.add_retractions(CASES / "dup_pair.csv")
    with pytest.raises(InputError, match="line 2: 'gone' is not a kind of notice"):
        empty.add_retractions(write("a.csv", "OriginalPaperDOI;RetractionNature\n10.5555/a;Gone"))
    with pytest.raises(InputError, match="names no retracted publication"):
        empty.add_retractions(write("c.csv", "Title,OriginalPaperDOI\n"))
    assert flags(empty) == FLAGS
    empty.add_retractions(
        write("b.csv", "Our list\n\noriginal paper doi;title\n10.5555/fb.4;Towns")
    )
    assert flags(empty) == ["", "", "", "Retracted", "", ""]
