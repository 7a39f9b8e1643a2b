import json

import pytest
import spacy

import spacy_pu
from spacy_pu.io.output import locked
from tests import toy


def spans_of(record):
    return [(span["start"], span["end"], span["label"]) for span in record["spans"]]


def scores_of(record):
    return [span["score"] for span in record["spans"]]


def test_a_text_is_tagged_alike_alone_in_a_large_corpus_and_by_spacy_load(
    model, write, monkeypatch
):
    monkeypatch.setenv("SPACY_PU_PRECISION", "auto")
    texts = [f"We flew to {toy.names('CITY')[-1]} in the spring ."]
    texts += [text for text, _ in toy.sentences(60, seed=3, names=toy.rare_names)]
    filler = ["Nothing much happened " + "n" * 1000] * 110

    def tag(name, lines):
        corpus = write(f"{name}.txt", "\n".join(lines))
        spacy_pu.tag(model, corpus, output := corpus.with_suffix(".jsonl"))
        return [json.loads(line) for line in output.read_text().splitlines()]

    large, [alone] = tag("large", texts + filler), tag("alone", texts[:1])
    assert spans_of(alone) == spans_of(large[0]) != []
    for doc, record in zip(map(spacy.load(model), texts), large, strict=False):
        assert spans_of(record) == [(e.start_char, e.end_char, e.label_) for e in doc.ents]
        assert scores_of(record) == pytest.approx([e._.pu_score for e in doc.ents], abs=6e-5)


@pytest.mark.parametrize(
    "command", ["label", "tag", "evaluate", "export", "audit", "teach", "train"]
)
def test_a_second_run_with_the_same_output_is_refused(command, model, files, tmp_path):
    run = {
        "label": lambda out: spacy_pu.label(files.corpus, files.terms, out),
        "tag": lambda out: spacy_pu.tag(model, files.corpus, out),
        "evaluate": lambda out: spacy_pu.evaluate(model, files.gold, out),
        "export": lambda out: spacy_pu.export(model, out),
        "audit": lambda out: spacy_pu.audit(files.corpus, files.terms, report=out),
        "teach": lambda out: spacy_pu.teach(files.gold, out),
        "train": lambda out: spacy_pu.train(files.corpus, files.terms, out),
    }[command]
    with locked(tmp_path / "out"), pytest.raises(spacy_pu.InputError, match="Another run"):
        run(tmp_path / "out")
