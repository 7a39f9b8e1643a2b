"""Real processes that are killed while they retrain, or that share one pipeline.

They are forked, which spares each the import of torch.
"""

import gc
import json
import multiprocessing
import os
import signal

import pytest
import spacy

import spacy_pu
from spacy_pu import InputError, ModelReview
from spacy_pu.ner.model_files import check_model_folder
from spacy_pu.ner.review import retraining
from spacy_pu.pipeline.pu_ner import PuNer
from tests import toy

FORK = multiprocessing.get_context("fork")
DRUGS = toy.names("DRUG")


@pytest.fixture(autouse=True)
def _short_retraining(monkeypatch):
    monkeypatch.setattr(retraining, "REPLAY_WORDS", 150)


@pytest.fixture
def corpus(write):
    return write("c.txt", "\n".join(text for text, _ in toy.sentences(40)))


@pytest.fixture
def start():
    """Start a function in a process of its own, which does not outlive the test."""
    processes = []

    def start_process(function, *arguments):
        processes.append(process := FORK.Process(target=function, args=arguments))
        gc.freeze()  # or the child's first collection would copy all of this process's memory
        process.start()
        gc.unfreeze()
        return process

    yield start_process
    for process in processes:
        process.kill()
        process.join()


def exit_code(process):
    process.join(60)
    return process.exitcode


def saved(folder):
    """The rejected terms and the number of judged sentences in a folder that must be whole."""
    check_model_folder(folder, overwrite=True)
    nlp = spacy.load(folder)
    rejected = {row["rejected"] for row in nlp.get_pipe("distant_ruler").rejected}
    return rejected, nlp.meta["spacy_pu"].get("check", {}).get("sentences")


def test_a_killed_retraining_leaves_the_old_model_or_the_new(own_model, corpus, start):
    def die(*arguments, **options):
        os.kill(os.getpid(), signal.SIGKILL)

    def replace_and_die(name, moment):
        def replace(source, target):
            is_due = os.fspath(target).endswith(name)
            if is_due and moment == "before":
                die()
            real_replace(source, target)
            if is_due:
                die()

        return os, "replace", replace

    def retrain(patch):
        setattr(*patch)
        spacy_pu.retrain(own_model, corpus)

    real_replace, weights = os.replace, own_model / "pu_ner" / "model"
    with ModelReview(own_model, corpus) as review:
        review.decide_term(DRUGS[0], "DRUG", "reject")
        review.judge(0, [])
    for patch, is_new in [
        ((PuNer, "finish_update", die), False),
        (replace_and_die("report.html", "after"), False),
        (replace_and_die("pu_ner/model", "before"), False),
        (replace_and_die("pu_ner/model", "after"), True),
    ]:
        before = weights.read_bytes()
        assert exit_code(start(retrain, patch)) == -signal.SIGKILL
        rejected, judged = saved(own_model)
        assert (weights.read_bytes() != before, rejected) == (is_new, {DRUGS[0]})
        assert ("How good is it?" in (own_model / "report.html").read_text("utf-8")) == bool(judged)
        assert not (is_new and judged)  # the old model's figures are not the new one's
    before = weights.read_bytes()
    spacy_pu.retrain(own_model, corpus)
    assert weights.read_bytes() != before
    assert saved(own_model) == ({DRUGS[0]}, 1)
    assert not list(weights.parent.glob(".*"))


def test_two_reviews_at_once_lose_nothing(own_model, corpus, start):
    def decide(part):
        barrier.wait(60)
        with ModelReview(own_model, corpus) as review:
            barrier.wait(60)
            for at in range(part, 8, 2):
                review.decide_term(DRUGS[at], "DRUG", "reject")
                review.judge(at, [])

    barrier = FORK.Barrier(2)
    assert list(map(exit_code, [start(decide, 0), start(decide, 1)])) == [0, 0]
    assert saved(own_model) == (set(DRUGS[:8]), 8)
    assert len(list(own_model.parent.glob("*.decisions"))) == 1


def test_a_review_sees_what_another_did_unless_that_has_its_own_file(own_model, corpus):
    with ModelReview(own_model, corpus) as one, ModelReview(own_model, corpus) as other:
        one.decide_term(DRUGS[0], "DRUG", "reject")
        other.withdraw(1)
        one.judge(0, [])
        other.withdraw(2)
        assert saved(own_model) == (set(), None)
        one.decide_term(DRUGS[0], "DRUG", "reject")
        other.undo("term")
        cfg = json.loads((own_model / "distant_ruler" / "cfg").read_text())
        assert cfg["reviewed"] == []
        with (
            ModelReview(own_model, corpus, decisions=own_model.with_name("new.decisions")),
            pytest.raises(InputError, match="another file of decisions"),
        ):
            one.decide_term(DRUGS[1], "DRUG", "reject")


def test_a_review_goes_on_while_another_process_retrains(own_model, corpus, start):
    def retrain():
        def pause(self, optimizer):
            is_training.set()
            may_finish.wait(60)
            finish_update(self, optimizer)

        may_start.wait(60)
        finish_update, PuNer.finish_update = PuNer.finish_update, pause
        spacy_pu.retrain(own_model, corpus)

    may_start, is_training, may_finish = FORK.Event(), FORK.Event(), FORK.Event()
    process = start(retrain)  # before the file is open: SQLite's connections must not be forked
    with ModelReview(own_model, corpus) as review:
        old = review.nlp.get_pipe("pu_ner").model.get_ref("output").get_param("W").copy()
        review.decide_term(DRUGS[0], "DRUG", "reject")
        may_start.set()
        assert is_training.wait(60)
        review.decide_term(DRUGS[1], "DRUG", "reject")
        review.judge(0, [])
        with pytest.raises(InputError, match="Another run"):
            review.retrain()
        may_finish.set()
        assert exit_code(process) == 0
        assert saved(own_model) == (set(DRUGS[:2]), 1)
        review.decide_term(DRUGS[2], "DRUG", "reject")
        assert (review.nlp.get_pipe("pu_ner").model.get_ref("output").get_param("W") != old).any()
    assert saved(own_model) == (set(DRUGS[:3]), 1)
