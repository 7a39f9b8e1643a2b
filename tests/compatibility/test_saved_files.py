import json
import shutil
from pathlib import Path

import pytest

from spacy_pu import Review
from spacy_pu.pipeline.saved import FORMAT_VERSION
from tests.compatibility import reviewed, stopped
from tests.compatibility.observations import observe
from tests.screening.made_up import read_to_the_stop, records

# Unlisted cities, to which format 2's linker gave the ids of `burburg` and `lorburg`.
WRONG_GUESSES = [["birburg", "CITY", "bur"], ["lonburg", "CITY", "lor"]]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_gives_what_it_gave(version, tmp_path):
    shutil.unpack_archive(Path(__file__).with_name(f"format_{version}.zip"), tmp_path)
    expected, found = json.loads((tmp_path / "expected.json").read_text()), observe(tmp_path)
    for name in ("transformer", "onnx", "cnn"):
        for entity in (entity for entities in expected["exact"][name] for entity in entities):
            if entity in WRONG_GUESSES:
                entity[2] = ""
    assert found["exact"] == expected["exact"]
    assert found["scores"] == pytest.approx(expected["scores"], abs=0.01)


def test_a_review_keeps_the_stopping_rule_that_it_began_with(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format_2.zip"), tmp_path)
    for name, rule in [("project.review", "hypergeometric"), ("new.review", "biased-urn")]:
        with Review(tmp_path / name, encoder=None) as review:
            review.add(records(5, 1, seed=9))
        with Review(tmp_path / name, encoder=None) as review:
            assert review.stopping().rule == rule


def test_a_reviewed_pipeline_its_decisions_and_a_team_project_open_whole(tmp_path):
    folder = tmp_path / "saved"
    shutil.unpack_archive(Path(__file__).with_name("reviewed_2.zip"), folder)
    expected = json.loads((folder / "expected.json").read_text())
    for _ in ("migrating", "migrated"):
        found = reviewed.observe(folder)
        assert found["exact"] == expected["exact"]
        assert found["scores"] == pytest.approx(expected["scores"], abs=0.01)


def test_a_stopped_project_keeps_its_work_and_is_now_checked(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("stopped_1.zip"), tmp_path)
    with Review(tmp_path / "stopped.review", reviewer="A", encoder=None) as review:
        assert stopped.observe(review) == json.loads((tmp_path / "expected.json").read_text())
        assert review.prisma().typed == (1, ["Wrong bird (n = 2)"], 20, 21)
        assert not review.stopping().may_stop
        assert {record.offered for record in read_to_the_stop(review)} >= {"random sample"}
        assert review.stopping().searches[0].required["other language"] == 3
        review.judge_duplicates(1, 2, same=False)
        assert (review.record(1).decision, review.record(2).decision.choice) == (None, "include")
