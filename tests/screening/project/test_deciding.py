import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from spacy_pu import InputError, InputWarning, Review
from tests.screening.made_up import TOPIC, as_csv, read_in_order, records

CHOICES = ("include", "exclude", "maybe")


def choices(review):
    return {r.id: r.decision.choice for r in review.search(show="decided").records}


def test_decisions_and_undo_agree_with_a_plain_stack_after_reopening(review, path):
    chance, stack = random.Random(0), []
    for _ in range(150):
        if chance.random() < 0.3:
            undone = review.undo()
            assert (undone and undone.id) == (stack.pop()[0] if stack else None)
        else:
            stack.append((chance.randint(1, 15), chance.choice(CHOICES)))
            review.decide(*stack[-1])
    with Review(path, encoder=None) as reopened:
        assert reopened.reviewer == "Ada"
        assert choices(reopened) == dict(stack)
        assert reopened.status().unread == 60 - len(dict(stack))


def test_the_log_says_who_and_when_and_cannot_be_rewritten(review, path):
    review.decide(3, "exclude", reason=" Wrong  bird ", note="See\r\nabove")
    decision = review.decide(4, "exclude", reason="wrong bird").decision
    assert (decision.reviewer, decision.reason) == ("Ada", "Wrong bird")
    assert decision.time[:10] == time.strftime("%Y-%m-%d", time.gmtime())
    assert review.record(3).decision.note == "See\nabove"
    with pytest.raises(sqlite3.IntegrityError), sqlite3.connect(path) as database:
        database.execute("DELETE FROM log")


def test_a_repeated_request_counts_once(review):
    review.decide(1, "include")
    for _ in range(2):
        review.decide(2, "exclude", request_id="a")
    for _ in range(2):
        review.undo(request_id="b")
    assert choices(review) == {1: "include"}


def test_two_connections_lose_no_decision(review, path):
    def decide(ids):
        with Review(path, reviewer="Ada", encoder=None) as own:
            for record in ids:
                own.decide(record, "exclude")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(decide, [range(1, 21), range(21, 41)]))
    assert sorted(choices(review)) == list(range(1, 41))


@pytest.mark.parametrize("start", ["seeds", "question", "criteria"])
def test_the_relevant_records_come_first_with_their_words_marked(start):
    with Review(None, encoder=None) as review:
        review.add(records(200, 10))
        if start == "seeds":
            assert review.add_seeds_by_identifier("https://doi.org/10.1000/0.0, 10.1/x") == [
                "10.1/x"
            ]
        else:
            review.configure(**{start: f"Does a {TOPIC} need a marsh?"})
        first = review.next()
        assert TOPIC in {first.reference.abstract[a:b] for a, b in first.abstract_marks}
        read_in_order(review, 9)
        assert set(choices(review).values()) == {"include"}


def test_vectors_join_the_ranking_in_the_background(path, encoder):
    with Review(path, encoder=encoder, background=True) as review:
        review.add(records(40, 8))
        review.set_seed(1)
        assert review.next().id <= 8
        for _ in range(600):
            if "meaning" in review.status().ranking:
                break
            time.sleep(0.1)
        assert review.status().ranking == "Ranked by words and meaning."


def test_screening_goes_on_if_the_encoder_fails(path, tmp_path):
    with Review(path, encoder=tmp_path, background=True) as review:
        review.add(records(40, 8))
        review.set_seed(1)
        for _ in range(600):
            if "failed" in review.status().ranking:
                break
            time.sleep(0.1)
        assert "words alone" in review.status().ranking
        assert review.next().id <= 8


def test_a_decision_follows_its_record_through_a_split_and_a_merge(review):
    (source,) = review.add([records(60, 10)[4]])
    (pair,) = review.merged_duplicates()
    assert (source.duplicates, pair.first.id) == (1, 5)
    review.decide(pair.second.id, "include")
    review.judge_duplicates(5, pair.second.id, same=False)
    assert (choices(review), review.status().unread) == ({5: "include"}, 60)
    review.judge_duplicates(5, pair.second.id, same=True)
    assert (choices(review), review.status().unread) == ({5: "include"}, 59)


def test_a_file_is_added_once_and_is_kept_while_it_has_decisions(review, write):
    with pytest.warns(InputWarning, match="already"):
        assert review.add(write("again.csv", as_csv(records(60, 10)[::-1]))) == []
    review.decide(1, "include")
    with pytest.raises(InputError, match="would be lost"):
        review.remove_source(1)
    review.undo()
    review.remove_source(1)
    assert review.status().records == 2


@pytest.mark.parametrize("content", [b"x", b"title,abstract\n" * 50])
def test_another_file_is_not_taken_for_a_project(write, content):
    file = write("records.csv", content)
    with pytest.raises(InputError, match="not a spacy-pu project"):
        Review(file)
    assert file.read_bytes() == content


def test_a_later_format_is_refused(review, path):
    with sqlite3.connect(path) as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match="Upgrade"):
        Review(path)


def test_a_backup_has_the_decisions_up_to_its_time(review, path, tmp_path):
    review.decide(1, "include")
    review.backup(copy := tmp_path / "copy.review")
    review.decide(2, "exclude")
    with Review(copy, encoder=None) as backup:
        assert choices(backup) == {1: "include"}
    with pytest.raises(InputError, match="also an input"):
        review.backup(path, overwrite=True)


def test_a_later_export_of_the_same_records_adds_its_fields(write, tmp_path):
    record = "PMID- 1\nTI  - Herons\nPT  - Journal Article\n"
    with Review(None, encoder=None) as review:
        review.add(write("old.nbib", f"{record}GN  - First note\n"))
        with pytest.warns(InputWarning, match="already"):
            review.add(write("new.nbib", f"{record}PT  - Retracted Publication\nGN  - Second\n"))
        assert review.record(1).reference.retracted
        review.export(tmp_path / "all.csv", "all")
    assert "First note; Second" in (tmp_path / "all.csv").read_text("utf-8")
