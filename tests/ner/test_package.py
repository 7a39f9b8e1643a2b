import json
import os
import shutil
import subprocess
import sys
import zipfile
from collections import Counter
from pathlib import Path

import pytest
import spacy

import spacy_pu
from spacy_pu.ner.formats.tagged_text import TaggedText
from tests import toy


def test_the_wheels_load_with_spacy_alone(model, tmp_path):
    wheels = spacy_pu.package(model, tmp_path / "dist", name="en_toy", scores={"ents_f": 0.5})
    site = tmp_path / "site"
    install = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--target", site]
    subprocess.run([*install, *wheels], check=True, capture_output=True)
    name = toy.names("DRUG")[-1]
    script = (
        "import spacy, sys; nlp = spacy.load('en_toy');"
        f"print(nlp('They took {name}.').ents, sys.modules['spacy_pu'].__path__[0])"
    )
    environment = os.environ | {"PYTHONPATH": str(site), "HF_HUB_OFFLINE": "1"}
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env=environment)
    assert output.decode().split() == [f"({name},)", str(site / "spacy_pu")]
    assert (site / "spacy_pu/configs/paper_conll.cfg").is_file()

    for companion in ("report.html", "new_terms.xlsx", "sample.jsonl"):
        assert (model / companion).is_file() and not list(site.rglob(companion))

    meta = json.loads(zipfile.ZipFile(wheels[0]).read("en_toy/meta.json"))
    assert meta["performance"] == {"ents_f": 0.5}
    assert f"spacy-pu>={spacy_pu.__version__}" in meta["requirements"]
    with pytest.raises(spacy_pu.InputError, match="exists"):
        spacy_pu.package(model, tmp_path / "dist", name="toy")


UNLISTED = toy.names("DRUG")[-1]
PRIVATE = [
    "quillfeather",
    "xq7@ward.example",
    "oncology-unit",
    "merger plans",
    "5550123",
    "vuxwez",
    UNLISTED,
]
LEFT_OUT = toy.names("DRUG")[-2]
TEXTS = [text for text, _ in toy.sentences(40, seed=5)] + [f"They took {UNLISTED} in vuxwezburg ."]


def write_ontology(path):
    """The toy list with a branch for each label, and one more drug outside them."""
    concepts = [(f"T:{label}", f"Any {label}", "T:0") for label in toy.ENDINGS]
    concepts += [(f"T:{n}", n, f"T:{label}") for label in toy.ENDINGS for n in toy.listed(label)]
    stanza = "[Term]\nid: {}\nname: {}\nis_a: {}\n\n".format
    stanzas = (stanza(*concept) for concept in [*concepts, ("T:1", LEFT_OUT, "T:0")])
    path.write_text("".join(stanzas) + "[Term]\nid: T:0\nname: Thing\n")
    return path


def assert_keeps_its_concepts(nlp):
    listed = toy.listed("DRUG")[0]
    [entity] = nlp(f"They took {listed} and {LEFT_OUT} .").ents
    assert (entity.id_, list(entity._.concept_ancestors)) == (f"T:{listed}", ["T:DRUG", "T:0"])


@pytest.fixture(scope="module")
def private_model(tmp_path_factory, files, encoder):
    folder = tmp_path_factory.mktemp("oncology-unit")
    corpus, model = folder / "corpus.txt", folder / "model"
    corpus.write_text(files.corpus.read_text() + "\nMail Quillfeather at xq7@ward.example ." * 5)
    span = {"start": 10, "end": 17, "label": "DRUG"}
    annotated, marked = folder / "annotated.jsonl", folder / "marked.csv"
    annotated.write_text(json.dumps({"text": "They took 5550123 .", "spans": [span]}))
    marked.write_text("term,label,decision\nvuxwezburg,CITY,no")
    encoder = str(shutil.copytree(encoder, folder / "encoder"))
    with pytest.warns(spacy_pu.InputWarning, match="distrusted.*5550123"):
        terms = [write_ontology(folder / "terms.obo"), marked]
        branches = [f"{label}=T:{label}" for label in toy.ENDINGS]
        spacy_pu.train(
            corpus, terms, model, encoder=encoder, annotations=annotated, branches=branches
        )
    for name in ("notes.txt", "README.md", "pu_ner/.notes", "vocab/old/strings.json"):
        (model / name).parent.mkdir(exist_ok=True)
        (model / name).write_text("Merger plans")
    (model / "LICENSE").write_text("For research only")
    return model


def assert_packaged_without_a_leak(model, tmp_path):
    wheel, own_wheel = spacy_pu.package(model, tmp_path / "dist", name="toy")
    paths = [
        str(tmp_path.parent),
        sys.prefix,
        *(str(Path(m.__file__).parent) for m in (spacy, toy)),
    ]
    for archive in map(zipfile.ZipFile, (wheel, own_wheel)):
        for name in archive.namelist():
            content = name.encode() + archive.read(name).lower().replace(b"\\/", b"/")
            assert not [text for text in PRIVATE + paths if text.lower().encode() in content], name
    zipfile.ZipFile(wheel).extractall(tmp_path / "site")
    installed = tmp_path / "site" / "en_toy" / "en_toy-0.1.0"
    pipelines = [spacy.load(one) for one in (model, installed)]
    outputs = [
        [(doc.to_json(), TaggedText.from_doc(doc)) for doc in nlp.pipe(TEXTS)] for nlp in pipelines
    ]
    assert outputs[0] == outputs[1]
    assert any(tagged.spans for _, tagged in outputs[0])
    assert_keeps_its_concepts(pipelines[1])
    assert "branches" not in pipelines[1].meta["spacy_pu"]
    return installed


def test_training_counts_hits_by_branch(private_model):
    words = (private_model.parent / "corpus.txt").read_text().split()
    counts = Counter(f"T:{w}" for w in words if w in {*toy.listed("DRUG"), *toy.listed("CITY")})
    branches = json.loads((private_model / "meta.json").read_text())["spacy_pu"]["branches"]
    assert {row["id"]: row["hits"] for row in branches} == counts
    report = (private_model / "report.html").read_text(encoding="utf-8")
    assert f"--skip-branch {max(counts)}" in report and "With a guess only" in report


def test_a_wheel_holds_nothing_private_even_when_built_inside_the_folder(
    private_model, tmp_path, monkeypatch
):
    assert "Quillfeather" in (private_model / "vocab" / "strings.json").read_text()
    monkeypatch.chdir(folder := shutil.copytree(private_model, tmp_path / "model"))
    installed = assert_packaged_without_a_leak(Path(), folder)
    assert (installed / "LICENSE").read_text() == "For research only"


def test_nor_does_that_of_a_retrained_and_exported_pipeline(private_model, tmp_path, monkeypatch):
    monkeypatch.setattr("spacy_pu.ner.review.retraining.REPLAY_WORDS", 300)
    reviewed = shutil.copytree(private_model, tmp_path / "reviewed")
    assert spacy.load(reviewed)(TEXTS[-1]).ents
    with spacy_pu.ModelReview(reviewed) as review:
        review.decide_term(UNLISTED, "DRUG", "reject")
        review.retrain()
    assert not spacy.load(assert_packaged_without_a_leak(reviewed, reviewed))(TEXTS[-1]).ents
    spacy_pu.export(reviewed, tmp_path / "fast")
    assert_packaged_without_a_leak(tmp_path / "fast", tmp_path)


@pytest.mark.filterwarnings("ignore:The seeds have little in common")
def test_nor_that_of_spacy_train_with_other_components(private_model, tmp_path):
    nlp = spacy.load(private_model, config={"paths.train": str(private_model / "train.spacy")})
    tagger = nlp.add_pipe("tagger")
    gold = spacy.training.Example.from_dict(nlp.make_doc("a b"), {"tags": ["ONE", "TWO"]})
    tagger.initialize(lambda: [gold], nlp=nlp)
    nlp.vocab.set_vector("heron", tagger.model.ops.asarray1f([1, 2]))
    expander = nlp.add_pipe(
        "doc_expander", config={"encoder": str(private_model.parent / "encoder")}
    )
    expander.fit(TEXTS[:3], [*TEXTS, "Mail Quillfeather", "Ask Quillfeather"])
    nlp.to_disk(tmp_path / "model")
    vocab = spacy.load(assert_packaged_without_a_leak(tmp_path / "model", tmp_path)).vocab
    assert [vocab.strings[key] for key in vocab.vectors] == ["heron"]
