"""The shipped configs, through plain `spacy train`."""

import random
from pathlib import Path

import pytest
import spacy
from spacy.cli.debug_data import debug_data
from spacy.cli.train import train
from spacy.language import DEFAULT_CONFIG_PATH
from spacy.tokens import Doc

import spacy_pu
from tests import toy

CONFIGS = Path(__file__).parents[2] / "configs"
NAMES = sorted(path.stem for path in CONFIGS.glob("*.cfg"))
OWN_ENCODER = "components.pu_ner.model.tok2vec.name"
PU_RISK = {
    "components.pu_ner.priors": None,
    "training.optimizer.learn_rate": 0.001,
    "training.max_epochs": 4,
}
TOY_RATE = {"training.optimizer.learn_rate.initial_rate": 0.001}
PRIORS = {"CITY": 3 / 53, "DRUG": 3 / 53}  # from the toy's frames


@pytest.fixture(scope="module")
def files(tmp_path_factory, encoder):
    chance, folder = random.Random(0), tmp_path_factory.mktemp("configs")
    files = toy.write_files(folder, toy.rare_names, lambda *_: chance.random() < 0.5)
    files.partial, files.taught = folder / "partial.spacy", folder / "taught.spacy"
    spacy_pu.label(files.corpus, files.terms, files.partial)
    spacy_pu.teach(files.partial, files.taught, encoder=encoder)
    return files


@pytest.fixture(scope="module")
def train_config(files, encoder):
    partial = PU_RISK | {"paths.train": str(files.partial)}
    taught = {"paths.train": str(files.taught), "paths.terms": str(files.terms)}
    overrides = {
        "cmpu": {"paths.train": str(files.partial), OWN_ENCODER: encoder} | TOY_RATE,
        "cnn": partial,
        "listener": partial | {"components.transformer.model.name": encoder},
        "paper_bc5cdr": partial | {OWN_ENCODER: encoder},
        "paper_conll": partial | {OWN_ENCODER: encoder},
        "student": taught | {OWN_ENCODER: encoder},
        "distilled": taught | {"training.max_steps": 40},
    }

    def run(name):
        folder = files.corpus.with_name(name)
        if not folder.exists():
            train(CONFIGS / f"{name}.cfg", folder, overrides=overrides[name])
        return spacy.load(folder / "model-last")

    return run


@pytest.mark.parametrize("name", NAMES)
def test_the_model_beats_its_term_list(train_config, files, name):
    ruler = spacy.blank("en")
    ruler.add_pipe("distant_ruler").add_terms(files.terms)
    assert spacy_pu.evaluate(ruler, files.gold)["ents_f"] < 0.75
    nlp = train_config(name)
    assert nlp.get_pipe("pu_ner").priors == pytest.approx(PRIORS, rel=0.35)
    for scores in spacy_pu.evaluate(nlp, files.gold)["ents_per_type"].values():
        assert scores["f"] > 0.85


def test_add_pipe_and_fit_give_the_model_of_spacy_train(train_config, files, encoder):
    nlp = spacy.blank("en")
    nlp.add_pipe("distant_ruler").add_terms(files.terms)
    docs = spacy_pu.teach(nlp.pipe(files.corpus.read_text().split("\n")), encoder=encoder)
    config = spacy_pu.pipe_config("student")
    config["model"]["tok2vec"]["name"] = encoder
    nlp.add_pipe("pu_ner", config=config)
    spacy_pu.fit(nlp, docs, CONFIGS / "student.cfg")
    ours, theirs = (
        one.get_pipe("pu_ner").predict([one.make_doc("A dose of zoxbarmycin was enough .")])
        for one in (nlp, train_config("student"))
    )
    assert (ours == theirs).all()


@pytest.mark.parametrize("has_dev", [False, True])
def test_spacy_train_shows_scores_only_for_a_dev_set(files, capsys, has_dev):
    overrides = {"paths.train": str(files.taught), "paths.terms": str(files.terms)}
    overrides |= {"training.max_steps": 4, "training.eval_frequency": 2}
    overrides |= {"paths.dev": str(files.gold)} if has_dev else {}
    train(CONFIGS / "distilled.cfg", overrides=overrides)
    header, *rows = capsys.readouterr().out.partition("  Step")[2].splitlines()
    assert ("Dev F" in header) == has_dev
    steps, _, _, losses, *scores = zip(*map(str.split, rows), strict=True)
    assert steps == ("0", "2", "4") and len(scores) == 3 * has_dev
    assert float(losses[0]) > float(losses[2]) > 0
    assert all(float(score) > 30 for column in scores for score in column)  # the ruler's hits


@pytest.mark.parametrize("name", NAMES)
def test_a_config_is_complete(name):
    config = spacy.util.load_config(CONFIGS / f"{name}.cfg")
    defaults = spacy.util.load_config(DEFAULT_CONFIG_PATH)
    for section in ("nlp", "training", "initialize"):
        assert config[section].keys() >= defaults[section].keys()


def test_spacy_debug_data_accepts_a_config(files, capsys):
    debug_data(
        CONFIGS / "cnn.cfg", config_overrides={"paths.train": str(files.partial)}, silent=False
    )
    assert "600 training docs" in capsys.readouterr().out


def test_a_listener_tags_all_of_a_long_text(train_config):
    nlp, name = train_config("listener"), toy.rare_names("DRUG")[0]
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
