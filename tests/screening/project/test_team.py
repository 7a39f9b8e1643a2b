"""The protocol, votes, the pilot and the full-text stage."""

import csv

import pytest
from sklearn.metrics import cohen_kappa_score

from spacy_pu import InputError, Review
from tests.screening.made_up import MANY_CUES, read_in_order, read_to_the_stop, records


def decided(review):
    return {record.id for record in review.search(show="decided").records}


def test_two_votes_need_the_second_reviewer_before_a_stop():
    with Review(None, reviewer="Ada", encoder=None, batch=20) as ada:
        ada.add(records(200, 40, cues=MANY_CUES))
        ada.configure(votes=2, question="herons")
        while ada.status().to_screen:
            read_in_order(ada, 1)
        bo, read = ada.as_reviewer("Bo"), len(decided(ada))
        assert f"{read} records await a second vote" in ada.stopping().message
        assert (ada.prisma().stopped, ada.prisma().awaiting, ada.reports()) == (False, read, [])
        offered = read_to_the_stop(bo)
        assert {(record.offered, record.decision) for record in offered} == {("second vote", None)}
        assert decided(bo) == decided(ada) and read < 200
        assert ada.stopping().may_stop and ada.prisma().included == 40
        assert f"{read} had two votes, 0 had one and {200 - read} had none" in ada.methods()
        assert ada.as_reviewer("Cy").next().id not in decided(ada)


def test_a_first_vote_does_not_show_in_the_second_reviewers_order():
    def queue(first_votes):
        with Review(None, reviewer="Ada", encoder=None) as ada:
            ada.add(records(30, 5))
            ada.configure(votes=2, question="herons")
            for record, choice in enumerate(first_votes, start=11):
                ada.decide(record, choice, note="Secret")
            bo = ada.as_reviewer("Bo")
            record = bo.next(second_votes=True)
            assert "Secret" not in repr(record) and bo.status().second_votes == 6
            return record.id, record.abstract_marks

    assert queue(["include"] + ["exclude"] * 5) == queue(["exclude"] * 5 + ["include"])


def test_reviewers_who_share_the_work_never_read_the_same_record():
    with Review(None, reviewer="Ada", encoder=None, batch=20) as ada:
        ada.add(records(200, 40, cues=MANY_CUES))
        ada.configure(share_work=True, question="herons")
        team = [ada, ada.as_reviewer("Bo")]
        while not ada.stopping().may_stop:
            for one, record in [(one, one.next()) for one in team]:
                one.decide(record.id, "include" if record.id <= 40 else "exclude")
        assert len(decided(ada) & decided(team[1])) <= 1  # the check's last record may be
        assert team[1].stopping().may_stop and ada.prisma().included == 40
        assert ada.prisma().not_screened


@pytest.mark.parametrize("protocol", [{"share_work": True}, {"votes": 2}])
def test_a_record_in_a_tab_that_was_left_open_goes_to_another_reviewer(review, protocol):
    review.configure(**protocol)
    held = review.as_reviewer("Bo").next().id
    read_in_order(review, 12)
    assert held in decided(review)


def test_a_pilot_is_the_same_random_records_for_all_with_its_own_kappa(review):
    review.start_pilot(8)
    bo, votes = review.as_reviewer("Bo"), {"Ada": "iieeeeme", "Bo": "ieeeeeie"}
    names, drawn = {"i": "include", "e": "exclude", "m": "maybe"}, []
    for one in (review, bo):
        for letter in votes[one.reviewer]:
            drawn.append(record := one.next())
            one.decide(record.id, names[letter])
        assert one.next().offered == "ranking"
        one.decide(one.next().id, "include")
    assert {record.offered for record in drawn} == {"pilot"}
    assert [r.id for r in drawn[:8]] == [r.id for r in drawn[8:]] != list(range(1, 9))
    (pilot,) = review.agreement(pilot=True)
    assert pilot.kappa == pytest.approx(cohen_kappa_score(*map(list, votes.values())))
    assert "In the pilot, Ada and Bo both screened 8 records, and agreed on 6" in review.methods()
    with pytest.raises(InputError, match="cannot be drawn from"):
        review.start_pilot(60)


def test_a_maybe_goes_forward(review):
    bo = review.as_reviewer("Bo")
    for record, second in enumerate(["include", "maybe", "exclude"], start=1):
        review.decide(record, "maybe")
        bo.decide(record, second)
    bo.decide(4, "maybe")
    assert [report.record.id for report in review.reports()] == [1, 2, 4, 61, 62]
    assert [conflict.record.id for conflict in review.conflicts()] == [3]
    assert review.maybes() == {"Ada": 1, "Bo": 2}


def test_the_teams_words_are_highlighted_whole_and_in_any_case(review):
    review.configure(include_words='heron*; "reed bed", 湿地', exclude_words=["C. (x)", "rat"])
    review.add(
        [{"title": "Herons, not rats", "abstract": "A Reed-bed rat, c. (x), 在湿地里 pirate"}]
    )
    record = review.record(63)
    spans = [(record.reference.abstract[a:b], kind) for a, b, kind in record.abstract_highlights]
    assert record.title_highlights == [(0, 6, "include")]
    assert spans == [
        ("Reed-bed", "include"),
        ("rat", "exclude"),
        ("c. (x)", "exclude"),
        ("湿地", "include"),
    ]
    with pytest.raises(InputError, match="cannot be highlighted"):
        review.configure(include_words="*")


def test_the_full_text_stage_of_a_worked_example(review, tmp_path):
    review.configure(votes=2)
    bo = review.as_reviewer("Bo")
    for record in range(1, 7):
        review.decide(record, "include")
        bo.decide(record, "include")
    with pytest.raises(InputError, match="not gone on to the full-text stage"):
        review.assess(7, "include")
    with pytest.raises(InputError, match="one reason"):
        review.assess(1, "exclude")
    for record in (1, 2, 61):
        review.assess(record, "include", note="Secret")
        assert bo.report(record).outcome == "" and "Secret" not in repr(bo.report(record))
        bo.assess(record, "include")
    review.assess(3, "not retrieved")
    review.assess(4, "not retrieved")
    bo.assess(4, "exclude", reason="No controls")  # Bo has it, so Ada is asked again
    assert [report.record.id for report in review.reports("to assess")] == [4, 5, 6, 62]
    review.assess(4, "exclude", reason="no controls")
    review.assess(5, "exclude", reason="Wrong bird")
    bo.assess(5, "exclude", reason="No controls")
    assert [conflict.record.id for conflict in review.conflicts(full_text=True)] == [5]
    with pytest.raises(InputError, match="one reason"):
        review.resolve_report(5, "exclude")
    review.resolve_report(5, "exclude", reason="Wrong bird")
    review.assess(6, "include")
    assert review.undo_assessment().record.undone.choice == "include"
    review.set_study([1, 61], "Ash 2019")

    counts = review.prisma()
    assert (counts.included, counts.not_retrieved, counts.not_assessed) == (6, 1, 1)
    assert counts.reports_excluded == [("No controls", 1), ("Wrong bird", 1)]
    assert (counts.reports, counts.other.reports, counts.total) == (2, 1, (2, 3))
    assert "The review includes 2 studies in 3 reports." in review.methods()
    assert review.export_reports(file := tmp_path / "included.csv") == 3
    rows = csv.DictReader(file.read_text("utf-8-sig").splitlines())
    assert [row["study"] for row in rows] == ["Ash 2019", "", "Ash 2019"]
