"""What a stop needs read, what withdraws it, and what the methods then say."""

import os
import re
import time
from collections import Counter
from datetime import datetime

import pytest

from spacy_pu import InputWarning, Review, expand
from spacy_pu.screening.project.verdict import p_text
from tests.screening.made_up import MANY_CUES, in_prose, read_in_order, read_to_the_stop, records

ROWS = records(240, 45, cues=MANY_CUES)


@pytest.fixture
def started():
    with Review(None, reviewer="Ada", encoder=None, batch=20) as review:
        review.add(ROWS)
        review.add_seeds(records(3, 3, seed=1, cues=MANY_CUES))
        yield review


@pytest.fixture
def stopped(started):
    read_to_the_stop(started)
    assert started.prisma().stopped and "Screening was stopped" in started.methods()
    return started


def unread(review, count):
    return [record.id for record in review.search(show="unread", limit=count).records]


def assert_withdrawn(review):
    assert not review.stopping().may_stop and not review.prisma().stopped
    assert "Screening is incomplete" in review.methods()
    assert "Screening was stopped" not in review.methods()
    assert "automation" not in review.prisma_diagram()


def test_the_verdict_says_what_is_proved_and_what_is_assumed(started):
    offered = Counter(record.offered for record in read_to_the_stop(started))
    (test,), message = started.stopping().searches, started.stopping().message
    assert offered.keys() == {"ranking", "random sample"}
    assert offered["random sample"] <= test.sampled <= offered["random sample"] + 3
    # 45 of 45 + 11 is 80.4%, and one more miss would put it below 80%.
    assert "Proved, with 95% confidence: at most 11 relevant records are unread" in message
    assert "a recall of at least 80%" in message
    assert "Assumed: the ranking still favours" in message
    assert f"a random sample of {test.sampled} unread records" in started.methods()


def test_the_sample_depends_on_the_seed_and_not_on_the_files_order():
    def sample(rows, seed):
        with Review(None, encoder=None, ranker="bm25", batch=1000, seed=seed) as review:
            review.add(rows)
            review.add_seeds(records(3, 3, seed=1, cues=MANY_CUES))
            offered = read_to_the_stop(review)
        return {r.reference.doi for r in offered if r.offered == "random sample"}

    first = sample(ROWS, 0)
    assert len(first & sample(ROWS[::-1], 0)) > 0.7 * len(first) > len(first & sample(ROWS, 1))


def test_what_the_ranker_cannot_judge_is_read_before_a_stop():
    rows = in_prose(ROWS)
    bare = [{"title": row["title"], "doi": row["doi"]} for row in records(12, 0, seed=2)]
    foreign = records(12, 0, seed=3)
    with Review(None, encoder=None, batch=20) as review:
        review.add(rows + bare + foreign)
        review.set_seed(1)
        offered = {r.reference.doi: r.offered for r in read_to_the_stop(review)}
        assert review.status().unread
        assert "12 records without an abstract and 12 records apparently in" in review.methods()
    assert {offered[row["doi"]] for row in bare} - {"ranking"} == {"no abstract"}
    assert {offered[row["doi"]] for row in foreign} - {"ranking"} == {"other language"}


def test_a_search_of_titles_alone_can_still_stop_early():
    with Review(None, encoder=None, batch=20) as review:
        review.add([{"title": row["title"]} for row in ROWS])
        review.set_seed(1)
        read_to_the_stop(review)
        assert review.status().unread > 40


def test_a_second_topic_without_a_seed_is_found():
    second = [row | {"abstract": f"owl barn {row['abstract']}"} for row in records(200, 0, seed=4)]
    with Review(None, encoder=None, batch=20) as review:
        review.add(ROWS + second[:15] + records(200, 0, seed=4)[15:])
        review.set_seed(1)
        read_to_the_stop(review, lambda one: "heron" in one.abstract or "owl barn" in one.abstract)
        assert review.prisma().included == 60


def test_a_second_reviewers_include_among_the_unread_withdraws_the_stop(stopped):
    bo, (first, second, third) = stopped.as_reviewer("Bo"), unread(stopped, 3)
    stopped.next()
    bo.decide(third, "exclude")
    assert stopped.stopping().may_stop
    bo.decide(first, "include")
    bo.decide(second, "maybe")
    assert_withdrawn(stopped)
    offered = read_to_the_stop(stopped)
    assert {record.id for record in offered[:2]} == {first, second}
    assert len(offered) >= 27
    assert "Screening was reopened once" in stopped.methods()


def test_a_conflict_that_is_resolved_to_include_withdraws_the_stop(stopped):
    earliest = stopped.search(show="exclude").records[-1].id
    stopped.as_reviewer("Bo").decide(earliest, "include")
    stopped.resolve(earliest, "exclude")
    assert stopped.prisma().stopped
    stopped.resolve(earliest, "include")
    assert_withdrawn(stopped)
    assert len(read_to_the_stop(stopped)) >= 25


@pytest.mark.parametrize("how", ["seed", "own include", "change"])
def test_any_late_find_withdraws_the_stop(stopped, how):
    record = stopped.search(show="exclude" if how == "change" else "unread").records[-1].id
    stopped.set_seed(record) if how == "seed" else stopped.decide(record, "include")
    assert_withdrawn(stopped)


def test_unread_records_that_a_later_search_finds_again_are_offered(stopped):
    again = unread(stopped, 4)
    stopped.add([ROWS[record - 1] for record in again], kind="citation search")
    assert_withdrawn(stopped)
    assert stopped.status().to_screen == 4
    offered = read_to_the_stop(stopped)
    assert {(r.id, r.offered) for r in offered[:4]} == {(r, "found again") for r in again}


def test_a_record_that_is_split_off_after_the_stop_is_offered():
    with Review(None, encoder=None, batch=20) as review:
        review.add([*ROWS, ROWS[0] | {"abstract": "A heron of another kind."}])
        review.set_seed(2)
        read_to_the_stop(review)
        review.judge_duplicates(1, 241, same=False)
        assert_withdrawn(review)
        assert (review.next().id, review.next().offered) == (241, "split off")


def test_the_same_search_run_again_brings_only_its_new_records(stopped):
    stopped.add(ROWS + records(9, 0, seed=5))
    assert stopped.status().to_screen == 9
    assert {record.id > 243 for record in read_to_the_stop(stopped)} == {True}


def test_the_methods_quote_the_stop_and_report_later_changes(stopped):
    stopped.configure(recall=0.8)
    text = stopped.methods()
    assert "rejected a recall below 95% with 95% confidence" in text
    assert re.search(r"target recall was changed from 95% to 80% on [\d-]+, after the stop", text)
    stopped.configure(recall=0.999, stopping_rule="hypergeometric")
    assert_withdrawn(stopped)
    assert "under a biased-urn test for 95% recall" in stopped.methods()


def test_a_target_that_is_lowered_to_reach_a_stop_is_reported(started):
    read_in_order(started, 60)
    started.configure(recall=0.7)
    assert re.search(r"from 95% to 70% on [\d-]+, after 60 records had been", started.methods())


def test_the_methods_count_first_seeds_and_each_reviewers_votes(started):
    read_in_order(started, 50)
    started.add_seeds(records(5, 5, seed=6))
    started.as_reviewer("Bo").decide(1, "include")
    text = started.methods()
    assert "started from 3 records known to be relevant" in text
    assert "During screening, 5 more records were given" in text
    assert "screened by Ada (50 records) and Bo (1 record)" in text
    assert "Of 240 records, 1 had two votes, 49 had one and 190 had none." in text


@pytest.mark.skipif(os.name == "nt", reason="needs tzset")
@pytest.mark.parametrize("zone", ["WEST+12", "EAST-13"])  # at any hour, one is on another day
def test_the_methods_give_the_reviewers_own_day(started, zone):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        before = datetime.now().date()
        started.decide(1, "include")
        days = {before, datetime.now().date()}
    time.tzset()
    assert any(f"(1 record) on {day}." in started.methods() for day in days)


def test_a_p_value_that_passes_does_not_read_as_the_level():
    assert [p_text(p) for p in (0.04996, 0.05, 0.0004)] == ["p = 0.049", "p = 0.050", "p < 0.001"]


def test_a_ranking_with_skipped_rows_gives_a_review_no_stop():
    rows = records(500, 25, cues=MANY_CUES)
    ranked = expand(records(3, 3, seed=1, cues=MANY_CUES), rows, encoder=None).records
    marks = ["include"] * 10 + [""] * 15 + ["exclude"] * 475
    table = [
        r.reference.fields | r.own_fields() | {"decision": m}
        for r, m in zip(ranked, marks, strict=True)
    ]
    with Review(None, encoder=None) as review:
        with pytest.warns(InputWarning, match="Rank 11 has no decision"):
            review.add(table)
        assert_withdrawn(review)
