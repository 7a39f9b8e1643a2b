import json
import zipfile
from pathlib import Path

import numpy
import pytest
import spacy
from scipy.stats import binomtest

import spacy_pu
from spacy_pu import InputError, ModelReview
from spacy_pu.ner.reports import report_with_check
from spacy_pu.ner.review.check import Scores, more_to_judge, score, share
from spacy_pu.ner.review.pool import Entity, Passage, Sentence
from tests import toy


@pytest.mark.parametrize(("hits", "count"), [(0, 10), (7, 20), (45, 50), (30, 30)])
def test_independent_mentions_have_about_wilsons_interval(hits, count):
    found = share(numpy.arange(count) < hits, numpy.ones(count))
    expected = binomtest(hits, count).proportion_ci(method="wilson")
    assert found[1:3] == pytest.approx(tuple(expected), abs=0.006)


def test_intervals_hold_the_truth_when_mentions_err_together():
    random, held = numpy.random.default_rng(0), []
    for _ in range(500):
        totals = random.integers(0, 8, 40)
        found = share(random.binomial(totals, random.beta(0.6, 0.2, 40)), totals)
        held.append(found.low <= 0.75 <= found.high)
    assert 0.92 <= numpy.mean(held) <= 0.98


def test_a_worked_example():
    sentence = Sentence(Passage("a b c d e"), 0, 9)
    tagged = [
        Entity(0, 1, "X", "1"),
        Entity(2, 3, "X", "2"),
        Entity(4, 5, "X", ""),
        Entity(6, 7, "X"),
    ]
    right = [Entity(0, 1, "X", "1"), Entity(2, 3, "X", "9"), Entity(4, 5, "X", "3")]
    right += [Entity(6, 7, "Y"), Entity(8, 9, "X")]
    scores = score([(sentence, tagged, right)])
    assert [(one.value, one.count) for one in scores] == [(3 / 4, 4), (3 / 5, 5), (1 / 2, 2)]


def test_the_further_sentences_give_the_promised_margin():
    def half_right(count):
        return share(numpy.arange(count) % 2, numpy.ones(count))

    margin, more = more_to_judge(Scores(half_right(150), None, None), 150)
    found = half_right(150 + more)
    assert (margin, (found.high - found.low) / 2) == (0.05, pytest.approx(0.05, abs=0.002))


def test_the_figures_are_those_of_evaluate_and_travel_with_the_pipeline(own_model, tmp_path):
    with ModelReview(own_model) as review:
        review.next_term()
        for position, sentence in enumerate(review.sample[:40]):
            entities = review.entities(sentence)
            review.judge(position, entities[position % 5 == 0 :])
        before = review.check()
        wrong = next(s for s in review.sample[:40] if review.entities(s))
        start, end, label, _ = review.entities(wrong)[0]
        review.decide_term(wrong.text[start:end], label, "reject")
        check = review.check()
        review.export("check", tmp_path / "check.jsonl")
        assert list(check.earlier.values()) == [before.model]
        assert wrong.text in [row.text for row in review.differences(1)]
    scores, meta = (
        spacy_pu.evaluate(own_model, tmp_path / "check.jsonl"),
        spacy.load(own_model).meta,
    )
    for row, expected in [("model", scores["ents_r"]), ("term_list", scores["term_list"]["r"])]:
        assert meta["spacy_pu"]["check"][row]["recall"]["value"] == pytest.approx(expected)
    assert check.model.precision.value == pytest.approx(scores["ents_p"]) != 1
    shown = f"{scores['ents_p']:.0%} ({check.model.precision.low:.0%} to"
    assert (own_model / "report.html").read_text(encoding="utf-8").count("How good is it?") == 1
    assert shown in (own_model / "report.html").read_text(encoding="utf-8")
    wheel = zipfile.ZipFile(spacy_pu.package(own_model, tmp_path / "dist", name="toy")[0])
    assert shown in wheel.read("en_toy-0.1.0.dist-info/METADATA").decode()


def test_evaluate_tags_a_sentence_in_its_document_and_skips_unjudged_ids(own_model, write):
    """The short form is an entity only in its document. The text is model-written."""
    nlp, drug = spacy.load(own_model), toy.names("DRUG")[0]
    names = {"D1": "marsh reed tonic", "D2": drug}
    patterns = [{"label": "DRUG", "pattern": name, "id": id_} for id_, name in names.items()]
    nlp.get_pipe("distant_ruler").add_patterns(patterns[:1])
    nlp.add_pipe("term_linker").add_patterns(patterns)
    nlp.to_disk(own_model)
    text = "They took marsh reed tonic (MRT) on day {0}. The MRT and {1} were enough on day {0}."
    corpus = write("c.txt", "\n".join(text.format(n, drug) for n in range(16)))
    with ModelReview(own_model, corpus) as review:
        for position, sentence in enumerate(review.sample):
            ids = [{}, {"id": None}, {"id": ""}][position % 3]
            entities = [entity._replace(**ids) for entity in review.entities(sentence)]
            review.judge(position, entities[position == 0 :])
        assert any(one.start and review.entities(one)[0].id == "D1" for one in review.sample)
        assert (names["D1"], "D1") in [(one.text, one.id) for one in review.term_questions]
        check = review.check()
        review.export("check", exported := corpus.with_name("check.jsonl"))
        nlp = review.nlp
    scores = spacy_pu.evaluate(nlp, exported)
    assert 0 < check.model.ids.value < 1
    for shown, found, prefix in [
        (check.model, scores, "ents_"),
        (check.term_list, scores["term_list"], ""),
    ]:
        expected = [found[f"{prefix}p"], found[f"{prefix}r"], found["ids_accuracy"]]
        assert [share.value for share in shown] == pytest.approx(expected)
    row = json.loads(exported.read_text().splitlines()[0])
    row["context"]["start"] += 1
    with pytest.raises(InputError, match='line 1: The "context" does not have this text'):
        spacy_pu.evaluate(nlp, write("moved.jsonl", json.dumps(row)))


def test_a_report_of_an_earlier_release_keeps_its_sections_and_gets_new_figures(tmp_path):
    with zipfile.ZipFile(Path(__file__).parents[2] / "compatibility" / "reviewed_2.zip") as saved:
        old = saved.read(next(name for name in saved.namelist() if name.endswith("report.html")))
    (tmp_path / "report.html").write_bytes(old)
    check = {"sentences": 77, "model": {"recall": {"value": 0.5, "low": 0.4, "high": 0.6}}}
    files = report_with_check(tmp_path, check)
    assert files["report.html"].count(b"How good is it?") == old.count(b"How good is it?") == 1
    assert b"50% (40% to 60%)" in files["report.html"]
    (tmp_path / "report.json").write_bytes(files["report.json"])
    without = report_with_check(tmp_path, None)["report.html"]
    assert b"How good is it?" not in without
    assert old[old.index(b"<h2>Did it beat") : old.index(b"<footer>")] in without
