"""`train` is `label`, `teach` and `fit`, whether those run in memory or through files."""

import shlex
from pathlib import Path

import pytest
import spacy
from spacy.tokens import DocBin

import spacy_pu
from spacy_pu import defaults
from tests import toy

ROOT = Path(__file__).parents[2]
SEED = 3
TEXTS = [text for text, _ in toy.sentences(60, seed=2)]

pytestmark = pytest.mark.usefixtures("_quick_training")


@pytest.fixture
def terms(write):
    """With ids, and with a term that only the teacher distrusts."""
    rows = [f"{name},{label},{name[:4]}" for label in toy.ENDINGS for name in toy.listed(label)]
    return write("terms.csv", "\n".join(["term,label,id", *rows, "week,DRUG,W"]))


@pytest.fixture
def trained(files, terms, encoder):
    with pytest.warns(spacy_pu.InputWarning, match="week"):
        return spacy_pu.train(files.corpus, terms, encoder=encoder, seed=SEED)


def entities(nlp):
    return [[(e.text, e.label_, e.id_, e._.pu_score) for e in doc.ents] for doc in nlp.pipe(TEXTS)]


def weights(nlp):
    model = nlp.get_pipe("pu_ner").model
    module = model.get_ref("tok2vec").layers[0].transformer
    arrays = [model.get_ref("output").get_param(name) for name in "Wb"]
    return [array.tolist() for array in (*arrays, *module.parameters())]


def assert_same(nlp, trained):
    assert nlp.pipe_names == trained.pipe_names
    assert nlp.get_pipe("pu_ner").priors == pytest.approx(trained.get_pipe("pu_ner").priors)
    assert weights(nlp) == weights(trained)
    assert entities(nlp) == entities(trained)
    assert any(entities(nlp)) and "week" not in str(entities(nlp))


def test_in_memory(files, terms, encoder, trained):
    nlp, texts = spacy.blank("en"), files.corpus.read_text().split("\n")
    ruler = nlp.add_pipe("distant_ruler")
    ruler.add_terms(terms)
    ruler.adapt(texts)
    assert nlp("a week").ents
    taught = spacy_pu.teach(nlp.pipe(texts), encoder=encoder, seed=SEED)
    nlp.add_pipe("term_linker").add_terms(terms)
    spacy_pu.fit(nlp, taught)
    assert_same(nlp, trained)


def test_through_files_and_spacy_train(cli, files, terms, encoder, trained, tmp_path):
    partial, taught = tmp_path / "partial.spacy", tmp_path / "taught.spacy"
    cli("label", files.corpus, "--terms", terms, "-o", partial)
    printed = cli("teach", partial, "-o", taught, "--encoder", encoder, "--seed", SEED).out
    flags = shlex.split(printed.rpartition("spacy train:")[2])
    flags += ["--paths.train", str(taught), "--paths.terms", str(terms)]
    with pytest.raises(SystemExit, match="0"):
        spacy.cli.app(["train", str(ROOT / "configs/student.cfg"), "-o", str(tmp_path), *flags])
    assert_same(spacy.load(tmp_path / "model-last"), trained)


@pytest.mark.filterwarnings("ignore:.*has collapsed")
@pytest.mark.parametrize(
    ("is_default", "least_words", "dropped"), [(True, 100, 1), (True, 10**5, 0), (False, 100, 0)]
)
def test_only_the_default_encoder_loses_layers_and_only_with_much_text(
    files, encoder, monkeypatch, tmp_path, is_default, least_words, dropped
):
    monkeypatch.setattr(defaults, "NER_ENCODER", encoder if is_default else "another")
    monkeypatch.setattr(defaults, "SHALLOW_STUDENT_WORDS", least_words)
    monkeypatch.setattr(defaults, "SHALLOW_STUDENT_DROPPED_SHARE", 0.5)
    trained = spacy_pu.train(files.corpus, files.terms, tmp_path / "model", encoder=encoder)
    loaded = spacy.load(tmp_path / "model")
    module = loaded.get_pipe("pu_ner").model.get_ref("tok2vec").layers[0].transformer
    assert len(module.encoder.layer) == 2 - dropped
    assert weights(loaded) == weights(trained)


def test_docs_that_an_earlier_release_taught_still_train(terms, encoder):
    nlp = spacy.blank("en")
    nlp.add_pipe("distant_ruler").add_terms(terms)
    docs = DocBin().from_disk(ROOT / "tests/compatibility/taught_2.spacy").get_docs(nlp.vocab)
    overrides = {"components.pu_ner.model.tok2vec.name": encoder, "training.max_steps": 4}
    assert len(spacy_pu.fit(nlp, docs, overrides=overrides)) == 5
    assert nlp.get_pipe("pu_ner").priors == pytest.approx({"CITY": 0.04284, "DRUG": 0.03913}, 1e-3)
    assert list(nlp.get_pipe("distant_ruler").distrusted["DRUG"]) == ["week"]


def test_a_label_without_hits_is_refused_before_the_encoder_loads(files, terms, write):
    more = write("DEVICE.txt", "stent")
    with pytest.raises(spacy_pu.InputError, match="no hits for DEVICE"):
        spacy_pu.train(files.corpus, [terms, more], encoder=more.parent)
