"""A terminology as it comes, matched with no options."""

import json

import pytest
import spacy

import spacy_pu
from spacy_pu import InputWarning
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.terms.abbreviations import find_definitions


@pytest.fixture
def label(write, tmp_path):
    """The spans that `label` writes for these rows of term, label and id."""

    def run(rows, text, keys=("text",), header="term;label;id", **options):
        lines = [row + ";" * (header.count(";") - row.count(";")) for row in (header, *rows)]
        terms, output = write("terms.csv", "\n".join(lines)), tmp_path / "out.jsonl"
        corpus = write("corpus.jsonl", json.dumps({"text": text}))
        spacy_pu.label(corpus, terms, output, overwrite=True, **options)
        spans = json.loads(output.read_text(encoding="utf-8"))["spans"]
        spans = [span | {"text": text[span["start"] : span["end"]]} for span in spans]
        found = [tuple(span.get(key) for key in keys) for span in spans]
        return [one[0] for one in found] if len(keys) == 1 else found

    return run


CAPITALISED = ["Hypotension;D", "Marsh Fever;D", "WAS;D"]


@pytest.mark.parametrize(
    ("rows", "text", "hits"),
    [
        (CAPITALISED, "it was hypotension, or WAS", ["hypotension", "WAS"]),
        (["HYPOTENSION;D", "MARSH FEVER;D", "WAS;D"], "it was hypotension", ["hypotension"]),
        (["Turkey;P", "France;P"], "In Turkey and France we ate turkey", ["Turkey", "France"]),
        (["Turkey;P", "France;P", "Lisbon;P"], "We ate turkey in France", ["France"]),
        (["Fever, Marsh;D"], "Both had marsh fever.", ["marsh fever"]),
        (["Python (computer programming);S"], "We use Python daily", ["Python"]),
        (["Reed rash (disorder);D"], "a reed rash", ["reed rash"]),
        (
            ["calcium;C", "calcium channel blocker;C"],
            "a calcium-channel blocker",
            ["calcium-channel blocker"],
        ),
        (["beta-blocker;C", "beta;C"], "a beta blocker", ["beta blocker"]),
        (["diuretics;C", "tumor;D"], "a diuretic for tumours", ["diuretic", "tumours"]),
        (["oedema;D", "anaemia;D"], "edema and anemias", ["edema", "anemias"]),
        (["Paris;P", "Andes;P"], "From Paris to Pari and Ande", ["Paris"]),
        (["AIDS;D", "asthma;D"], "AID aids AIDS and asthma", ["AIDS", "asthma"]),
    ],
)
def test_hits(label, rows, text, hits):
    assert label(rows, text) == hits


def test_a_variant_has_its_terms_id(label):
    found = label(["diuretics;C;C1", "tumor;D;D1"], "a diuretic for tumours", ("label", "id"))
    assert found == [("C", "C1"), ("D", "D1")]


def test_explicit_options_keep_their_meaning(label):
    text = "it was hypotension, or Marsh Fever, or hypotensions"
    assert label(CAPITALISED, text, case="smart") == ["Marsh Fever"]
    assert label(CAPITALISED, text.lower(), plurals=False) == ["hypotension", "marsh fever"]
    assert label(["Paris;P"], "two Parises", plurals=True) == ["Parises"]
    assert label(CAPITALISED, "it was", case="fold", trust_hits=True) == ["was"]
    assert label(["Fever, Marsh;D", "rash;D"], "marsh fever or rash", variants=False) == ["rash"]


def test_junk_is_named_and_not_tagged_unless_it_is_trusted_or_confirmed(label):
    rows, text = ["asma;D", "1;D", "de;D"], "1 caso de asma"
    with pytest.warns(InputWarning, match=r"1 \(has no letters\), de \(a stop word\)"):
        assert label(rows, text, lang="es") == ["asma"]
    assert label(rows, text, lang="es", trust_hits=True) == ["1", "de", "asma"]
    marked = ["yes;asma;D", "yes;de;D"]
    assert label(marked, text, header="decision;term;label", lang="es") == ["de", "asma"]


def test_a_short_form_takes_its_long_forms_label_and_id(label):
    rows = ["myocardial infarction;D;D1"]
    text = "Myocardial infarction (MI) is common. MI recurred."
    assert label(rows, text, ("text", "id", "source")) == [
        ("Myocardial infarction", "D1", "list"),
        ("MI", "D1", "abbreviation"),
        ("MI", "D1", "abbreviation"),
    ]
    assert label(rows, text, abbreviations=False) == ["Myocardial infarction"]


def test_a_definition_overrules_a_hit(label):
    rows, text = ["MS;D;D1", "asthma;D;D2"], "MS helps: mass spectrometry (MS) shows asthma."
    assert label(rows, text) == ["asthma"]
    assert label(rows, text, trust_hits=True) == ["MS", "MS", "asthma"]


def test_a_shared_synonym_is_settled_by_the_document_or_left_open(label):
    rows = ["MS;D;D1", "MS;D;D2", "mitral stenosis;D;D2"]
    assert label(rows, "Mitral stenosis (MS). MS worsened.", ("id",)) == ["D2"] * 3
    [(concept, candidates)] = label(rows, "MS worsened.", ("id", "candidates"))
    assert concept is None
    assert [candidate["id"] for candidate in candidates] == ["D1", "D2"]


@pytest.mark.parametrize(
    ("text", "defined"),
    [
        ("We saw acute renal failure (ARF; n = 12).", {"ARF": "acute renal failure"}),
        ("Then ARF (acute renal failure) set in.", {"ARF": "acute renal failure"}),
        ("Given 5-fluorouracil ( 5-FU ) daily", {"5-FU": "5-fluorouracil"}),
        ("It rose (P < 0.05) in one city (Lisbon).", {}),
        ("It was acute. Renal failure (ARF) followed.", {}),
    ],
)
def test_definitions(text, defined):
    assert {s: text[d.start : d.end] for s, d in find_definitions(text).items()} == defined


def test_the_decisions_are_saved_and_do_not_follow_later_text(write, tmp_path):
    nlp = spacy.blank("en")
    ruler = add_ruler(nlp, write("D.txt", "Hypotension\nMarsh Fever\nWAS\n1\nAsthma"))
    decisions = ruler.adapt(["It was hypotension in 1 case."])
    assert decisions[0] == "Initial capitals are ignored for D, except in acronyms."
    ruler.distrust({"D": {"asthma": "a test"}})
    nlp.to_disk(tmp_path / "saved")
    loaded = spacy.load(tmp_path / "saved")
    assert [e.text for e in loaded("1 was asthma, 1 hypotensions").ents] == ["hypotensions"]
    overridden = {"components.distant_ruler.trust_hits": True}
    trusting = spacy.load(tmp_path / "saved", config=overridden)
    assert [e.text for e in trusting("1 was asthma").ents] == ["1", "asthma"]
