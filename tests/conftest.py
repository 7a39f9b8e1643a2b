from types import SimpleNamespace

import pytest
import torch

import spacy_pu
from spacy_pu.cli import main
from tests import toy

torch.set_num_threads(1)  # the models are tiny, and threads only wait for each other


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPACY_PU_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("SPACY_PU_PRECISION", "float32")  # the same results on every processor
        yield


@pytest.fixture(scope="session")
def encoder(tmp_path_factory):
    return toy.save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="session")
def files(tmp_path_factory):
    return toy.write_files(tmp_path_factory.mktemp("toy"))


@pytest.fixture(scope="session")
def model(tmp_path_factory, files, encoder):
    folder = tmp_path_factory.mktemp("trained") / "model"
    spacy_pu.train(files.corpus, files.terms, folder, encoder=encoder)
    return folder


@pytest.fixture
def write(tmp_path):
    def write_file(name, content, encoding="utf-8"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode(encoding))
        return path

    return write_file


@pytest.fixture
def cli(capsys):
    def run(*arguments):
        with pytest.raises(SystemExit) as exit_info:
            main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exit_info.value.code, out=out, err=err)

    return run
