"""The shipped configs, through plain `spacy train`."""

from pathlib import Path

import pytest
import spacy
from spacy.cli.train import train
from spacy.tokens import Doc

import spacy_pu
from tests import toy

CONFIGS = Path(__file__).parents[2] / "configs"
OWN_ENCODER = "components.pu_ner.model.tok2vec.name"
ENCODER_SETTING = {
    "cnn": None,
    "listener": "components.transformer.model.name",
    "paper_bc5cdr": OWN_ENCODER,
    "paper_conll": OWN_ENCODER,
}


@pytest.fixture(scope="module")
def train_config(tmp_path_factory, files, encoder):
    folder = tmp_path_factory.mktemp("configs")
    spacy_pu.label(files.corpus, files.terms, folder / "train.spacy")

    def run(name):
        overrides = {
            "paths.train": str(folder / "train.spacy"),
            "components.pu_ner.priors": None,
            "training.optimizer.learn_rate": 0.001,
            "training.max_epochs": 4,
        }
        if setting := ENCODER_SETTING[name]:
            overrides[setting] = encoder
        if not (folder / name).exists():
            train(CONFIGS / f"{name}.cfg", folder / name, overrides=overrides)
        return spacy.load(folder / name / "model-last")

    return run


@pytest.mark.parametrize("name", sorted(path.stem for path in CONFIGS.glob("*.cfg")))
def test_learns_the_labels(train_config, files, name):
    nlp = train_config(name)
    assert nlp.get_pipe("pu_ner").priors == pytest.approx(
        {"CITY": 3 / 53, "DRUG": 3 / 53}, rel=0.35
    )
    # The list covers half the names, and a random encoder need not find the rest.
    for scores in spacy_pu.evaluate(nlp, files.gold)["ents_per_type"].values():
        assert scores["r"] > 0.3
        assert scores["p"] > 0.5


def test_a_listener_tags_all_of_a_long_text(train_config):
    nlp, name = train_config("listener"), toy.listed("DRUG")[0]
    sentence = f" A dose of {name} was enough . "
    text = sentence + "xq" * 3000 + " qzj" * 700 + "\r\n" * 900 + sentence
    [empty, doc] = nlp.pipe(["", text])
    assert (empty.ents, [e.text for e in doc.ents].count(name)) == ((), 2)


def test_a_listener_never_tags_from_missing_vectors(train_config):
    nlp = train_config("listener")
    with nlp.select_pipes(disable="transformer"), pytest.raises(ValueError, match="has not run"):
        nlp("A dose of barmycin")
    nlp.get_pipe("transformer").model.attrs["get_spans"] = lambda docs: [[d[:]] for d in docs]
    with pytest.raises(ValueError, match="cut off"):
        nlp(Doc(nlp.vocab, words=["dose"] * 600))
