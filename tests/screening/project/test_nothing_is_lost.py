"""Merges, splits, imports and changes keep every decision, reason and note."""

import csv
import shutil
from pathlib import Path

import pytest

from spacy_pu import InputError, InputWarning, Review
from tests.screening.made_up import records

PAIR = Path(__file__).parents[2] / "records/cases/dup_pair.csv"


@pytest.fixture
def empty():
    with Review(None, reviewer="Ada", encoder=None) as review:
        yield review


@pytest.fixture
def copy(review, path, tmp_path):
    """Open a copy of the project as it is at the time, under a name."""
    return lambda name: Review(
        shutil.copy(path, tmp_path / f"{name}.review"), reviewer=name, encoder=None
    )


def standing(review):
    return {tuple(r.record_ids): r.decision and r.decision.choice for r in review.search().records}


def remarks(record):
    return record.decision.choice, record.decision.reason, record.decision.note


@pytest.mark.parametrize("order", [(1, 2), (2, 1)])
@pytest.mark.parametrize("included", [1, 2])
def test_of_merged_twins_the_include_stands_with_both_notes(empty, order, included):
    empty.add(PAIR)
    for record in order:
        marks = ("include", "") if record == included else ("exclude", "Too late")
        empty.decide(record, marks[0], reason=marks[1], note=f"Note {record}")
    before = standing(empty)
    assert "your include stands" in empty.doubtful_duplicates()[0].preview
    empty.judge_duplicates(1, 2, same=True)
    choice, _, note = remarks(empty.record(1))
    assert (choice, empty.prisma().included) == ("include", 1)
    assert all(text in note for text in ("Note 1", "Note 2", "Too late"))
    empty.undo_duplicates()
    assert (standing(empty), empty.status().doubtful) == (before, 1)
    empty.judge_duplicates(1, 2, same=True)
    assert empty.decide(1, "exclude").decision.choice == "exclude"  # now knowing of both


def test_a_resolution_on_one_twin_does_not_hide_an_include_on_the_other(empty):
    empty.add(PAIR)
    empty.decide(1, "exclude")
    empty.as_reviewer("Bo").decide(1, "maybe")
    empty.resolve(1, "exclude")
    empty.as_reviewer("Cy").decide(2, "include")
    empty.judge_duplicates(1, 2, same=True)
    assert [conflict.resolution for conflict in empty.conflicts()] == [None]


def test_after_a_split_the_decision_stays_on_the_text_that_was_read(empty):
    (row,) = records(1, 1)
    empty.add([row | {"abstract": ""}, row])
    assert empty.decide(1, "include").reference.abstract
    (pair,) = empty.merged_duplicates()
    assert "left one has 1 record: you have not read it" in pair.preview
    empty.judge_duplicates(1, 2, same=False)
    assert standing(empty) == {(1,): None, (2,): "include"}
    assert empty.undo().id == 2


@pytest.mark.parametrize(("odd", "pair"), [(1, (1, 2)), (1, (3, 1)), (2, (2, 3)), (3, (1, 3))])
def test_splitting_one_of_three_copies_leaves_the_other_two_together(empty, odd, pair):
    (row,) = records(1, 1)
    empty.add(
        [row | {"abstract": "Another study." * (n == odd) or row["abstract"]} for n in (1, 2, 3)]
    )
    assert list(standing(empty)) == [(1, 2, 3)]
    empty.judge_duplicates(*pair, same=False)
    assert set(standing(empty)) == {(odd,), tuple(sorted({1, 2, 3} - {odd}))}
    empty.undo_duplicates()
    assert list(standing(empty)) == [(1, 2, 3)]


def test_a_pair_that_was_kept_apart_by_mistake_can_be_found_and_undone(empty):
    empty.add(PAIR)
    empty.judge_duplicates(1, 2, same=False)
    assert [empty.pairs("apart", query)[1] for query in ("herons", "peat")] == [1, 0]
    assert empty.undo_duplicates().first.id == 1
    assert (empty.status().doubtful, empty.pairs("apart")[1]) == (1, 0)
    assert empty.undo_duplicates() is None


def test_merging_an_unrelated_review_is_previewed_and_undone(review, tmp_path):
    with Review(other := tmp_path / "owls.review", reviewer="Bo", encoder=None) as owls:
        owls.add(records(20, 0, seed=7))
        owls.configure(question="Owls?")
        owls.decide(1, "include")
        owls.judge_duplicates(2, 3, same=True)
    before = review.prisma(), standing(review)
    preview = review.preview_merge(other)
    assert (preview.shared, preview.votes) == (0, {"Bo": 1}) and "another one" in preview.message
    for _ in range(2):
        assert (review.prisma(), standing(review)) == before
        assert (review.question, review.reviewers(), review.last_merge()) == ("", [], "")
        with pytest.warns(InputWarning, match="may be another one"):
            assert review.merge(other) == 1
        assert (review.status().publications, review.question) == (81, "Owls?")
        review.undo_merge()


def test_a_merge_is_not_undone_at_the_cost_of_later_decisions(review, copy):
    with copy("Bo") as bo:
        bo.add(records(5, 0, seed=7))
    review.merge(bo.path)
    review.decide(63, "include")
    with pytest.raises(InputError, match="would be lost"):
        review.undo_merge()
    assert review.record(63).decision.choice == "include"


def test_a_removed_source_stays_removed(review, copy):
    (source,) = review.add(records(5, 0, seed=7))
    with copy("Bo") as bo:
        bo.decide(1, "include")
    review.remove_source(source.id)
    with pytest.warns(InputWarning, match="stays removed"):
        assert review.merge(bo.path) == 1
    assert review.prisma().identified == 60


def test_a_colleagues_name_is_remembered(review, copy):
    with copy("Ada") as other:
        other.decide(1, "exclude")
        assert review.merge(other.path, reviewer="Bo") == 1
        other.decide(2, "exclude")
        other.undo()
        other.decide(3, "include")
        review.merge(other.path)
        assert (review.reviewers(), review.as_reviewer("Bo").status().unread) == (["Bo"], 58)
        review.decide(4, "include")
        with pytest.raises(InputError, match="under the name 'Ada'"):
            other.merge(review.path)


def test_a_change_to_the_protocol_is_merged_unless_both_made_one(review, copy):
    review.configure(criteria="Herons", question="Where?")
    with copy("Bo") as bo:
        bo.configure(criteria="Grey herons", question="When?", recall=0.6)
    review.configure(question="Why?")
    assert review.preview_merge(bo.path).settings == ["criteria"]
    review.merge(bo.path)
    assert (review.protocol().criteria, review.question) == ("Grey herons", "Why?")
    assert review.stopping().recall == 0.95


def test_differing_resolutions_are_a_conflict(review, copy):
    review.decide(1, "include")
    review.as_reviewer("Bo").decide(1, "exclude")
    with copy("Bo") as bo:
        bo.resolve(1, "exclude")
    review.resolve(1, "include")
    assert review.preview_merge(bo.path).conflicts == 1
    review.merge(bo.path)
    (conflict,) = review.conflicts()
    assert (conflict.resolution, len(conflict.decisions), review.prisma().awaiting) == (None, 4, 1)
    review.resolve(1, "include")
    assert review.prisma().included == 1


def test_a_second_tab_adds_its_reason_and_note(review):
    review.decide(1, "exclude", note="First")
    second = review.decide(1, "exclude", reason="Fish", note="Second", only_if_undecided=True)
    assert remarks(second) == ("exclude", "Fish", "First\nSecond")
    third = review.decide(1, "include", reason="Herons", note="", only_if_undecided=True)
    assert remarks(third) == ("exclude", "Fish", "First\nSecond\nAlso: Herons")


def test_a_change_a_resolution_and_an_undo_keep_reasons_and_notes(review, tmp_path):
    review.decide(1, "exclude", reason="Fish", note="See table 2")
    review.decide(1, "maybe")
    assert remarks(review.decide(1, "exclude")) == ("exclude", "Fish", "See table 2")
    review.as_reviewer("Bo").decide(1, "include", note="Herons too")
    review.resolve(1, "exclude")
    assert review.prisma().reasons == [("Fish", 1)]
    review.export(file := tmp_path / "out.csv", "exclude")
    (row,) = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    assert (row["reason"], row["note"]) == ("Fish", "See table 2; Herons too")
    review.decide(review.next().id, "exclude", reason="Bats", note="Long")
    review.undo()
    assert (review.next().undone.reason, review.next().undone.note) == ("Bats", "Long")


@pytest.mark.parametrize("suffix", [".csv", ".xlsx", ".ris", ".jsonl"])
def test_another_reviewers_export_is_filed_under_their_names(review, copy, tmp_path, suffix):
    with copy("Bo") as bo:
        bo.set_seed(3)
        bo.decide(1, "exclude", reason="Fish")
        bo.decide(2, "include")
        bo.as_reviewer("Cy").decide(2, "exclude")
        bo.export(file := tmp_path / f"theirs{suffix}", "decided")
    with pytest.warns(InputWarning, match="by Bo and Cy, and you are Ada"):
        assert review.import_decisions(file) == 3
    assert (review.reviewers(), review.record(3).is_seed) == (["Bo", "Cy"], True)
    assert remarks(review.as_reviewer("Bo").record(1)) == ("exclude", "Fish", "")
    assert [conflict.record.id for conflict in review.conflicts()] == [2]


def test_decisions_without_a_name_can_be_given_one(review):
    review.import_decisions([records(60, 10)[0] | {"decision": "yes"}], reviewer="Bo")
    assert review.reviewers() == ["Bo"]


def test_a_seed_outlives_its_source(empty):
    rows = records(10, 4)
    (first,) = empty.add(rows[:5])
    empty.add(rows[1:2] + rows[5:])
    empty.set_seed(1)
    empty.set_seed(2)
    empty.remove_source(first.id)
    seeds = empty.search(show="seed").records
    assert {seed.reference.doi for seed in seeds} == {row["doi"] for row in rows[:2]}
    assert (empty.prisma().identified, empty.prisma().other_methods) == (6, 1)


def test_the_reasons_keep_their_places_for_the_whole_team(review):
    for record, reason in enumerate(["Fish", "Bats", "Owls"], start=1):
        review.decide(record, "exclude", reason=reason)
    review.decide(1, "exclude", reason="Fishes")
    review.as_reviewer("Bo").decide(5, "exclude", reason="bats")
    review.undo()
    assert review.as_reviewer("Bo").reasons() == ["Fish", "Bats", "Owls", "Fishes"]
    review.configure(reasons="Owls\n\nowls\nNo data")
    assert review.reasons() == ["Owls", "No data"]
