import csv
import datetime
import json

import numpy
import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Span

import spacy_pu
from spacy_pu import InputWarning

TERMS = "term,label,id\ngout,X,1\nasthma,X,2"


def spans(path):
    return json.loads(path.read_text(encoding="utf-8"))["spans"]


def stock_pipeline(lang="en"):
    nlp = spacy.blank(lang)
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "gout"}])
    return nlp


def test_label_writes_the_flags_in_every_format_that_can_hold_them(write, tmp_path):
    given = write("c.txt", "Denies gout. Has asthma."), write("t.csv", TERMS)
    for name in ("m.jsonl", "m.csv", "m.xml", "m.brat"):
        spacy_pu.label(*given, tmp_path / name)
    found = [
        (s["is_negated"], s["is_family"], s.get("context_cues"))
        for s in spans(tmp_path / "m.jsonl")
    ]
    assert found == [(True, False, {"negated": "Denies"}), (False, False, None)]
    with (tmp_path / "m.csv").open(encoding="utf-8-sig") as file:
        found = [(row["is_negated"], row["context_cues"]) for row in csv.DictReader(file)]
    assert found == [("true", "negated: Denies"), ("false", "")]
    assert (tmp_path / "m.xml").read_text().count('<infon key="is_negated">true') == 1
    assert "A1\tNegated T1\n" in next((tmp_path / "m.brat").glob("*.ann")).read_text()


def test_tag_marks_any_pipelines_entities_and_leaves_the_pipeline_as_it_was(write, tmp_path):
    nlp, corpus = stock_pipeline(), write("c.txt", "No gout.")
    spacy_pu.tag(nlp, corpus, tmp_path / "on.jsonl")
    assert spans(tmp_path / "on.jsonl")[0]["is_negated"] and nlp.pipe_names == ["entity_ruler"]
    context = nlp.add_pipe("mention_context")
    spacy_pu.tag(nlp, corpus, tmp_path / "off.jsonl", context=False)
    assert "is_negated" not in spans(tmp_path / "off.jsonl")[0]
    rules = write("r.csv", "cue,flag,scope\nno,,ignore")
    spacy_pu.tag(nlp, corpus, tmp_path / "own.jsonl", context_rules=rules)
    assert spans(tmp_path / "own.jsonl")[0]["is_negated"] is False
    assert nlp.pipe_names == ["entity_ruler", "mention_context"] and context.rules == []


def test_another_language_says_that_it_is_off_and_takes_rules(write, tmp_path, cli):
    given = write("c.txt", "Keine gout."), "--terms", write("t.csv", "term,label\ngout,X")
    result = cli("label", *given, "--lang", "de", "-o", tmp_path / "off.jsonl")
    assert "Context is off" in result.err and "is_negated" not in spans(tmp_path / "off.jsonl")[0]
    rules = write("r.csv", "cue;flag\nkeine;negated")
    result = cli(
        "label", *given, "--lang", "de", "--context-rules", rules, "-o", tmp_path / "on.jsonl"
    )
    assert "Context is off" not in result.err and spans(tmp_path / "on.jsonl")[0]["is_negated"]
    with pytest.warns(InputWarning, match="Context is off"):
        spacy_pu.tag(stock_pipeline("de"), given[0], tmp_path / "tag.jsonl")


@Language.component("own_attributes")
def own_attributes(doc):
    first = doc.ents[0]
    first._.dose, first._.seen = numpy.float32(0.5), datetime.date(2024, 3, 1)
    first._.source, first._.sites, first._.is_uncertain = "=nurse", {doc[0:1]}, True
    return doc


def test_tag_exports_what_a_users_component_sets(write, tmp_path, request):
    for name in ("dose", "seen", "source", "sites", "never_set"):
        Span.set_extension(name, default=False if name == "never_set" else None)
        request.addfinalizer(lambda name=name: Span.remove_extension(name))
    nlp, corpus = stock_pipeline(), write("c.txt", "Toe gout, and gout.")
    nlp.add_pipe("own_attributes")
    for name in ("m.jsonl", "m.csv"):
        spacy_pu.tag(nlp, corpus, tmp_path / name)
    first, second = spans(tmp_path / "m.jsonl")
    own = {"dose": 0.5, "seen": "2024-03-01", "user_source": "=nurse", "sites": ["Toe"]}
    assert {key: first[key] for key in first.keys() - second.keys()} == own
    assert (first["source"], first["is_uncertain"], second["is_uncertain"]) == (
        "model",
        True,
        False,
    )
    assert "never_set" not in first
    with (tmp_path / "m.csv").open(encoding="utf-8-sig") as file:
        row = next(csv.DictReader(file))
    assert [row[key] for key in own] == ["0.5", "2024-03-01", "'=nurse", "Toe"]
