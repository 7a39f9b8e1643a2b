"""Decisions belong to a pipeline, not to its path."""

import json
import shutil
from pathlib import Path

import pytest
import spacy

import spacy_pu
from spacy_pu import InputError, InputWarning, ModelReview
from tests import toy

FIRST, SECOND = toy.names("DRUG")[:2]


def reviewed(folder, rejected=None):
    with ModelReview(folder) as review:
        if rejected:
            review.decide_term(rejected, "DRUG", "reject")
        review.judge(0, [])
    return folder


def state(folder, **options):
    """The terms and judgements that a review sees, and the figures that it leaves."""
    with ModelReview(folder, **options) as review:
        seen = [term.text for term in review.terms()], review.count("check")
        assert [row["rejected"] for row in review.nlp.get_pipe("distant_ruler").rejected] == [
            term.text for term in review.terms() if term.rejected
        ]
    return (*seen, "check" in json.loads((folder / "meta.json").read_text())["spacy_pu"])


@pytest.mark.parametrize("terms", [[], [FIRST]])
def test_a_renamed_model_keeps_its_decisions_and_its_namesake_gets_none(terms, model, own_model):
    renamed = reviewed(own_model, *terms).rename(own_model.with_name("renamed"))
    shutil.copytree(model, own_model)
    with pytest.warns(InputWarning, match="another pipeline's"):
        assert state(own_model) == ([], 0, False)
    assert state(renamed) == (terms, 1, True)
    assert state(reviewed(own_model, SECOND)) == ([SECOND], 1, True)
    assert state(renamed) == (terms, 1, True)


def test_two_models_that_swap_names_keep_their_own(model, tmp_path):
    one = reviewed(shutil.copytree(model, tmp_path / "one"), FIRST)
    two = reviewed(shutil.copytree(model, tmp_path / "two"), SECOND)
    one.rename(tmp_path / "aside"), two.rename(one), (tmp_path / "aside").rename(two)
    assert (state(one), state(two)) == (([SECOND], 1, True), ([FIRST], 1, True))


def test_a_copy_goes_its_own_way(own_model):
    copy = shutil.copytree(reviewed(own_model, FIRST), own_model.with_name("copy"))
    assert state(reviewed(copy, SECOND))[0] == [FIRST, SECOND]
    assert state(own_model)[0] == [FIRST]


def test_a_model_that_is_parted_from_its_file_loses_nothing(own_model, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    moved = reviewed(own_model).rename(tmp_path / "elsewhere" / "model")
    with pytest.raises(InputError, match="their file is not here"):
        ModelReview(moved)
    assert state(moved, decisions=tmp_path / "model.decisions") == ([], 1, True)


def test_a_model_from_a_wheel_is_reviewed_with_a_new_file(own_model, files, tmp_path):
    with ModelReview(own_model) as review:
        review.decide_term(FIRST, "DRUG", "reject")
        review.decide_term("week", "CITY", "accept")
    wheel, _ = spacy_pu.package(own_model, tmp_path / "dist", name="ours")
    shutil.unpack_archive(wheel, tmp_path / "site", "zip")
    installed, text = tmp_path / "site/en_ours/en_ours-0.1.0", f"A dose of {FIRST} for a week"
    with pytest.raises(InputError, match="name a new file"):
        ModelReview(installed, files.corpus)
    with ModelReview(installed, files.corpus, decisions=tmp_path / "new.decisions") as review:
        assert [entity.text for entity in spacy.load(installed)(text).ents] == ["week"]
        review.decide_term(FIRST, "DRUG", "accept")
        assert [entity.text for entity in spacy.load(installed)(text).ents] == [FIRST, "week"]
        review.retrain()


def test_another_model_gets_the_decisions_only_on_request(model, own_model):
    shutil.rmtree(reviewed(own_model, FIRST))
    nlp = spacy.load(model)
    output = nlp.get_pipe("pu_ner").model.get_ref("output")
    output.set_param("b", output.get_param("b") + 1)
    nlp.to_disk(own_model)
    shutil.copy(model / "sample.jsonl", own_model)
    with pytest.warns(InputWarning, match="--decisions"):
        assert state(own_model) == ([], 0, False)
    assert state(own_model, decisions=own_model.with_suffix(".decisions"))[:2] == ([FIRST], 1)
    assert state(own_model)[:2] == ([FIRST], 1)


def test_a_model_and_a_file_of_an_earlier_format_find_each_other(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[2] / "compatibility" / "reviewed_2.zip", tmp_path)
    expected = json.loads((tmp_path / "expected.json").read_text())["exact"]
    terms, judged = [row[1] for row in expected["terms"]], expected["counts"][2]
    renamed = (tmp_path / "model").rename(tmp_path / "renamed")
    for _ in ("migrating", "migrated"):
        assert state(renamed, corpus=tmp_path / "corpus.txt") == (terms, judged, True)


@pytest.mark.usefixtures("_quick_training")
def test_overwriting_hands_the_decisions_on_unless_a_label_is_gone(
    own_model, files, encoder, write
):
    options = {"encoder": encoder, "overwrite": True, "priors": {"CITY": 0.05}}
    spacy_pu.train(files.corpus, files.terms, reviewed(own_model, FIRST), **options)
    assert state(own_model)[:2] == ([FIRST], 1)
    cities = write("CITY.txt", "\n".join(toy.listed("CITY")))
    spacy_pu.train(files.corpus, cities, own_model, **options)
    with pytest.warns(InputWarning, match="another pipeline's"):
        assert state(own_model) == ([], 0, False)


@pytest.mark.usefixtures("_quick_training")
def test_overwriting_with_a_new_release_hands_on_current_ids(
    model, files, encoder, write, tmp_path
):
    header, *rows = files.terms.read_text().splitlines()
    header, rows = f"{header},id", [f"{row},ID{number}" for number, row in enumerate(rows)]
    folder, names = tmp_path / "model", ["alphamycin", "betamycin", "gammamycin"]
    spacy_pu.update_terms(model, write("old.csv", "\n".join([header, *rows])), folder)
    with ModelReview(folder) as review:
        for name, concept in zip(names, ["ID0", "ID1", "OWN:1"], strict=True):
            review.decide_term(name, "DRUG", "accept", id=concept)
        review.judge(0, [(0, len(review.sample[0].text.split()[0]), "DRUG", "ID0")])
    options = {"encoder": encoder, "overwrite": True, "priors": {"CITY": 0.05}}
    # ID0 is merged into ID2 and ID1 is withdrawn. The release after that mentions neither.
    for lines in ([f"{header},replaced by", f"{rows[0]},ID2", *rows[2:]], [header, *rows[2:]]):
        spacy_pu.train(files.corpus, write("new.csv", "\n".join(lines)), folder, **options)
        with ModelReview(folder) as review:
            assert [term.id for term in review.terms()] == ["ID2", "", "OWN:1"]
            assert review.decisions(kind="check")[0].entities[0].id == "ID2"
        nlp = spacy.load(folder)
        found = [nlp(f"The patient took {name} for a week .").ents[0].kb_id_ for name in names]
        assert found == ["ID2", "", "OWN:1"]
