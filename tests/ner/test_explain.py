import json

import pytest
import spacy

import spacy_pu
from spacy_pu import InputError
from tests import toy

ONTOLOGY = {
    1: ("entity", None),
    2: ("finding", 1),
    3: ("anatomy", 1),
    4: ("kidney", 3),
    5: ("seizure", 2, '"fit" RELATED', '"convulsion" EXACT'),
    6: ("short finger", 2),
    7: ("short toe", 2),
    8: ("tumour", 2),
    9: ("hepatitis", 2),
    10: ("Crohn disease", 2, '"IBDX" EXACT'),
    11: ("skin finding", 2),
    12: ("eczema", 11),
    13: ("ataxia", 2),
    14: ("gait ataxia", 13),
    15: ("type 1 diabetes", 2),
    16: ("renal failure", 2),
}


@pytest.fixture(scope="module")
def nlp(tmp_path_factory):
    folder, stanzas = tmp_path_factory.mktemp("explain"), []
    for number, (name, parent, *synonyms) in ONTOLOGY.items():
        lines = [f"[Term]\nid: X:{number}\nname: {name}", *[f"is_a: X:{parent}"] * bool(parent)]
        stanzas.append("\n".join(lines + [f"synonym: {one} []" for one in synonyms]))
    (folder / "x.obo").write_text("\n\n".join(stanzas))
    (folder / "block.txt").write_text("hepatitis")
    (folder / "marked.csv").write_text("term,label,decision\nconvulsion,F,no")
    nlp = spacy.blank("en")
    with pytest.warns(spacy_pu.InputWarning, match="RELATED"):
        nlp.add_pipe("distant_ruler").add_terms(
            [folder / "x.obo", folder / "marked.csv"],
            branches=["F=X:2"],
            skip_branches=["skin finding"],
            block=folder / "block.txt",
        )
    nlp.add_pipe("term_linker")
    nlp.to_disk(folder / "saved")
    return spacy.load(folder / "saved")


@pytest.mark.parametrize(
    ("text", "term", "rule"),
    [
        ("a seizure", "seizure", "as listed"),
        ("Seizure", "seizure", "in another letter case"),
        ("seizures", "seizure", "its plural"),
        ("a tumor", "tumour", "in another spelling"),
        ("the fingers are short", "short finger", "in another word order"),
        ("short fingers and toes", "short toe", "coordinated"),
        ("a gait ataxia (GA). Her GA is mild", "gait ataxia", "short form"),
    ],
)
def test_a_hit_has_its_term_and_rule(nlp, text, term, rule):
    mentions = spacy_pu.explain(nlp, text).mentions
    assert any(one.term == term and rule in one.rule for one in mentions), mentions


@pytest.mark.parametrize(
    ("text", "term", "reason"),
    [
        ("her kidneys", "kidney", "another branch, anatomy (X:3)"),
        ("mild eczema", "eczema", "skin finding (X:11), which is skipped"),
        ("Hepatitis", "hepatitis", "blocked"),
        ("two convulsions", "convulsion", "rejected as F"),
        ("she had fits", "fit", "a related synonym, which only --synonyms all keeps"),
        ("a non-seizure event", "seizure", "prefix"),
        ("her ibdx", "IBDX", "capitals"),
        ("renal\n\nfailure", "renal failure", "line end"),
        ("gait ataxia", "ataxia", "lies inside the hit 'gait ataxia'"),
        ("a siezure", "seizure", "differs by a letter"),
    ],
)
def test_a_miss_has_its_term_and_reason(nlp, text, term, reason):
    [miss] = spacy_pu.explain(nlp, text).misses
    assert miss.term == term and reason in miss.reason


def test_a_distrusted_term_is_told_and_unrelated_words_are_not():
    nlp = spacy.blank("en")
    nlp.add_pipe("distant_ruler").add_patterns(
        [{"label": "X", "pattern": p} for p in ("was", "gout")]
    )
    [miss] = spacy_pu.explain(nlp, "Nothing much was seen of the gout that day.").misses
    assert miss.text == "was" and "distrusted" in miss.reason


def test_a_generic_concept_is_told(write):
    rows = ["0,disorder,", *(f"{n},{name},0" for n, name in enumerate(toy.names("DRUG"), start=1))]
    nlp, terms = spacy.blank("en"), write("t.csv", "\n".join(["id,name,parent", *rows]))
    nlp.add_pipe("distant_ruler").add_terms(f"X={terms}")
    [miss] = spacy_pu.explain(nlp, "a disorder").misses
    assert miss.id == "0" and "too general" in miss.reason


def test_a_guess_shows_its_score_the_bar_and_the_runners_up():
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "diabetes"}])
    names = {"A": "diabetes insipidus", "B": "diabetes mellitus"}
    linker = nlp.add_pipe("term_linker", config={"threshold": 0.99})
    linker.add_patterns([{"label": "X", "pattern": n, "id": i} for i, n in names.items()])
    [mention] = spacy_pu.explain(nlp, "No diabetes").mentions
    assert {one.id: one.name for one in mention.candidates} == names
    assert mention.candidates[0].score == nlp("No diabetes").ents[0]._.concept_score
    assert not mention.id and "the bar is 0.99" in mention.id_reason
    assert mention.context == {"negated": "No"}


def test_the_command_explains_what_the_pipeline_tags(cli, model):
    text = f"Doctors in {toy.names('CITY')[-1]} gave {toy.listed('DRUG')[0]} to them \x1b."
    found = json.loads(cli("explain", model, text, "--json").out)["mentions"]
    entities = spacy.load(model)(text).ents
    assert [(m["text"], m["id"]) for m in found] == [(e.text, e.kb_id_) for e in entities]
    assert [m["rule"].split()[:3] for m in found] == [
        ["The", "model", "found"],
        ["It", "matches", "the"],
    ]
    printed = cli("explain", model, text).out
    assert all(m["rule"] in printed for m in found) and "\x1b" not in printed


def test_an_empty_text_has_nothing_and_a_long_one_is_refused(nlp):
    assert str(spacy_pu.explain(nlp, "")) == "Nothing is tagged."
    with pytest.raises(InputError, match="over the limit"):
        spacy_pu.explain(nlp, "a " * 60_000)
