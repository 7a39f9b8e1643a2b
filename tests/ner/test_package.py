import json
import os
import subprocess
import sys
import zipfile

import pytest

import spacy_pu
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
