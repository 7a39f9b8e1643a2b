import json
import shutil

import pytest
import spacy
from spacy.tokens import Span

import spacy_pu
from spacy_pu import InputError, ModelReview
from spacy_pu.ner.document import Document
from spacy_pu.ner.formats.annotations import read_annotations
from spacy_pu.ner.model_files import check_model_folder
from spacy_pu.ner.review.pool import MAX_PASSAGE_CHARACTERS, sample_sentences
from spacy_pu.terms.read import read_terms
from tests import toy

LISTED, UNLISTED = toy.names("DRUG")[0], toy.names("DRUG")[-1]
TEXT = f"A dose of {LISTED} was enough . The patient took {UNLISTED} for a week ."


def tagged(folder):
    return [(entity.text, entity.label_) for entity in spacy.load(folder)(TEXT).ents]


@pytest.mark.parametrize(
    ("decision", "changes", "expected"),
    [
        ((LISTED, "DRUG", "reject"), {}, [(UNLISTED, "DRUG")]),
        ((UNLISTED, "DRUG", "reject"), {}, [(LISTED, "DRUG")]),
        ((LISTED, "DRUG", "accept"), {"new_label": "CITY"}, [(LISTED, "CITY"), (UNLISTED, "DRUG")]),
        (
            (LISTED, "DRUG", "accept"),
            {"new_text": f"dose of {LISTED}"},
            [(f"dose of {LISTED}", "DRUG"), (UNLISTED, "DRUG")],
        ),
    ],
)
def test_a_term_decision_is_in_the_saved_pipeline_until_it_is_undone(
    own_model, decision, changes, expected
):
    with ModelReview(own_model) as review:
        review.decide_term(*decision, **changes)
        assert tagged(own_model) == expected
        check_model_folder(own_model, overwrite=True)
    with ModelReview(own_model) as review:
        assert review.undo("term")
    assert tagged(own_model) == [(LISTED, "DRUG"), (UNLISTED, "DRUG")]


def test_a_chosen_concept_settles_a_shared_name(own_model, tmp_path):
    nlp = spacy.load(own_model)
    patterns = [{"label": "DRUG", "pattern": LISTED, "id": concept} for concept in ("A", "B")]
    nlp.get_pipe("distant_ruler").add_patterns(patterns)
    nlp.add_pipe("term_linker").add_patterns(patterns)
    nlp.to_disk(own_model)
    with ModelReview(own_model) as review:
        assert review.nlp(TEXT).ents[0].kb_id_ == ""
        assert list(review.concepts(LISTED, "DRUG")) == ["A", "B"]
        review.decide_term(LISTED, "DRUG", "accept", id="B")
    assert spacy.load(own_model)(TEXT).ents[0].kb_id_ == "B"


def test_a_pipeline_without_a_ruler_gets_one(own_model):
    nlp = spacy.load(own_model)
    nlp.remove_pipe("distant_ruler")
    shutil.rmtree(own_model / "distant_ruler")
    nlp.to_disk(own_model)
    with ModelReview(own_model) as review:
        review.decide_term("week", "CITY", "accept")
    assert tagged(own_model)[-1] == ("week", "CITY")


def test_decisions_outlive_the_folder_and_apply_to_its_successor(model, own_model):
    with ModelReview(own_model) as review:
        review.decide_term(LISTED, "DRUG", "reject")
        shutil.rmtree(own_model)
        shutil.copytree(model, own_model, copy_function=shutil.copy)
        with pytest.raises(InputError, match="was replaced"):
            review.decide_term(UNLISTED, "DRUG", "reject")
    with ModelReview(own_model):
        assert tagged(own_model) == []
    with pytest.raises(InputError, match="outside it"):
        ModelReview(own_model, decisions=own_model / "inside")
    with ModelReview(own_model, decisions=own_model.with_name("another")):
        assert tagged(own_model) == []


def test_exports_are_read_back_and_leave_out_the_check(own_model, tmp_path):
    with ModelReview(own_model) as review:
        review.decide_term("=week", "CITY", "accept", id="007")
        review.decide_term(LISTED, "DRUG", "reject")
        sentence = review.next_sentence()
        review.correct_sentence(sentence, [(0, sentence.text.index(" "), "CITY", "C1")])
        review.correct_sentence(review.next_sentence(), None)
        review.judge(0, [])
        for kind, name in [("term", "t.xlsx"), ("sentence", "s.jsonl"), ("check", "c.jsonl")]:
            review.export(kind, tmp_path / name)
        assert read_terms(tmp_path / "t.xlsx") == review.terms()
        assert review.import_terms(tmp_path / "t.xlsx") == 0
        checked = {one.text for one in review.sample}
        assert checked.isdisjoint(one.text for one in review.sentences())
    [corrected] = read_annotations(tmp_path / "s.jsonl")
    assert (corrected.text, corrected.complete) == (sentence.text, True)
    assert corrected.ids == {(0, sentence.text.index(" "), "CITY"): ("C1",)}
    assert json.loads((tmp_path / "c.jsonl").read_text())["text"] in checked


@pytest.mark.parametrize(
    "entities", [[(0, 3, "DRUG"), (2, 5, "DRUG")], [(0, 999, "DRUG")], [(0, 3, "FISH")]]
)
def test_impossible_entities_are_refused(own_model, entities):
    with ModelReview(own_model) as review:
        with pytest.raises(InputError):
            review.judge(0, entities)
        assert review.count("check") == 0


def test_the_most_frequent_doubtful_term_is_asked_first(own_model, write):
    lines = [f"Day {n} : we flew to {toy.names('CITY')[-1]} in the spring ." for n in range(40)]
    corpus = write("c.txt", "\n".join([*lines, *(text for text, _ in toy.sentences(40))]))
    with ModelReview(own_model, corpus) as review:
        first = review.next_term()
        assert (first.text, first.label, first.source) == (toy.names("CITY")[-1], "CITY", "model")
        assert {one.sentence.text[one.start : one.end] for one in first.occurrences} == {first.text}
        review.decide_term(first.text, first.label, "skip")
        assert review.next_term().text != first.text


def test_a_long_document_is_cut_without_losing_a_word():
    text = " ".join(f"Sentence number {n} is here." for n in range(900)) + " " + "x" * 1500
    sentences = sample_sentences([Document(text)])
    assert max(len(one.passage.text) for one in sentences) <= MAX_PASSAGE_CHARACTERS
    assert sorted("".join(one.text for one in sentences).replace(" ", "")) == sorted(
        text.replace(" ", "")
    )


def test_the_shipped_recipe_learns_from_corrected_sentences(files, tmp_path):
    """A convention that the list never shows: "spring" is a CITY."""
    # As wide as the smallest real encoder, since the output layer learns faster the wider it is.
    encoder, model = toy.save_encoder(tmp_path / "encoder", width=384), tmp_path / "model"
    spacy_pu.train(files.corpus, files.terms, model, encoder=encoder)
    with ModelReview(model, files.corpus) as review:
        for sentence in review.sentences()[:150]:
            at = sentence.text.find("spring")
            extra = [(at, at + 6, "CITY")] * (at > 0)
            review.correct_sentence(sentence, [*review.entities(sentence), *extra])
    city = toy.names("CITY")[-2]
    text = f"We flew to {city} in the spring . A dose of {UNLISTED} was enough ."
    before = [(e.text, e.label_) for e in spacy.load(model)(text).ents]
    spacy_pu.retrain(model)
    after = [(e.text, e.label_) for e in spacy.load(model)(text).ents]
    assert before == [(city, "CITY"), (UNLISTED, "DRUG")]
    assert after == [(city, "CITY"), ("spring", "CITY"), (UNLISTED, "DRUG")]
    check_model_folder(model, overwrite=True)


def test_a_failed_retraining_keeps_the_model(cli, own_model, write, monkeypatch):
    assert "no decisions" in cli("retrain", own_model).err
    before = (own_model / "pu_ner" / "model").read_bytes()

    def fail(*arguments, **options):
        raise InputError("The disk is full.")

    monkeypatch.setattr("spacy_pu.ner.review.retraining.run_training", fail)
    marked = write("marked.csv", f"decision,term,label\nno,{LISTED},DRUG\n,week,DRUG")
    assert cli("retrain", own_model, "--terms", marked).code == 1
    assert (own_model / "pu_ner" / "model").read_bytes() == before
    assert tagged(own_model) == [(UNLISTED, "DRUG")]


def test_the_ruler_and_the_linker_see_the_decisions(own_model, tmp_path):
    nlp, other = spacy.load(own_model), toy.names("DRUG")[-2]
    nlp.add_pipe("term_linker").add_patterns([{"label": "DRUG", "pattern": LISTED, "id": "OLD"}])
    nlp.to_disk(own_model)
    listed, relabelled = len(nlp.get_pipe("distant_ruler")), toy.names("DRUG")[1]
    with ModelReview(own_model) as review:
        review.decide_term(LISTED, "DRUG", "reject")
        review.decide_term(other, "DRUG", "reject")
        review.decide_term(UNLISTED, "DRUG", "accept", id="NEW")
        review.decide_term("week", "CITY", "accept")
        review.decide_term(relabelled, "DRUG", "accept", new_label="CITY")
        assert review.concepts(UNLISTED, "DRUG")["NEW"] == UNLISTED
    nlp = spacy.load(own_model)
    ruler, text = nlp.get_pipe("distant_ruler"), f"{TEXT} {relabelled} , {other}"
    expected = [(UNLISTED, "DRUG"), ("week", "CITY"), (relabelled, "CITY")]
    patterns = {(pattern["pattern"], pattern["label"]) for pattern in ruler.patterns}
    assert {pair for pair in patterns if pair[0] in text.split()} == set(expected)
    assert (len(ruler), ruler.ent_ids) == (listed + 1, ("NEW",))

    doc = nlp.make_doc(f"{UNLISTED} {LISTED}")
    doc.ents = [Span(doc, at, at + 1, "DRUG") for at in (0, 1)]
    links = [(e.kb_id_, e._.concept_name) for e in nlp.get_pipe("term_linker")(doc).ents]
    assert links == [("NEW", UNLISTED), ("", None)]

    ruler.to_disk(file := tmp_path / "x.jsonl")
    for factory in ("entity_ruler", "distant_ruler"):
        fresh = spacy.blank("en")
        fresh.add_pipe(factory).from_disk(file)
        assert [(e.text, e.label_) for e in fresh(text).ents] == expected
    doc = fresh(text)
    assert {span.text for span in doc.spans["incorrect_spans"]} >= {LISTED, other}
    assert {t.text for t in read_terms(file) if t.rejected} == {LISTED, other, relabelled}

    ruler.remove("NEW")
    doc = nlp(text)
    hits = [span.text for span in doc.spans["distant_ruler"]]
    assert (hits, len(ruler)) == (["week", relabelled], listed)


def test_a_decision_shows_at_once_on_the_variants_of_its_term(own_model, write):
    nlp = spacy.load(own_model)
    nlp.get_pipe("distant_ruler").add_patterns([{"label": "DRUG", "pattern": "marsh reed tonic"}])
    nlp.to_disk(own_model)
    with ModelReview(own_model, write("c.txt", "They took tonic of marsh reed .")) as review:
        [sentence] = review.sentences()
        assert (10, 29) in [entity[:2] for entity in review.entities(sentence)]
        review.decide_term("marsh reed tonic", "DRUG", "reject")
        assert (10, 29) not in [entity[:2] for entity in review.entities(sentence)]
