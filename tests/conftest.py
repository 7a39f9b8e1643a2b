import shutil
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

import spacy_pu
from scripts.install_browser import installed_browser
from spacy_pu.cli import main
from spacy_pu.teacher.config import TeacherConfig
from tests import toy

torch.set_num_threads(1)  # the models are tiny, and threads only wait for each other


def pytest_addoption(parser):
    help_text = "Fail the browser tests, instead of skipping them, if there is no browser."
    parser.addoption("--require-browser", action="store_true", help=help_text)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Keep each file's tests in one process, and all browser tests in one, to share a browser."""
    for item in items:
        group = "browser" if "browser" in item.fixturenames else item.nodeid.partition("::")[0]
        if not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(group))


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
def _quick_training(monkeypatch):
    """A few steps, for tests of what training does and not of how well."""
    quick = {"class_steps": 20, "edge_steps": 10, "student_words": (800, 800), "max_epochs": 0}
    for module in ("ner.teach", "pipeline.pu_ner"):
        monkeypatch.setattr(f"spacy_pu.{module}.TeacherConfig", partial(TeacherConfig, **quick))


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


@pytest.fixture(scope="session")
def browser(pytestconfig):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        path = installed_browser() or playwright.chromium.executable_path
        if not Path(path).exists():
            give_up = pytest.fail if pytestconfig.getoption("require_browser") else pytest.skip
            give_up("This is a browser test, and Chromium is not installed.")
        options = ["--disable-gpu", "--disable-quic"]
        yield (chromium := playwright.chromium.launch(executable_path=path, args=options))
        chromium.close()


@pytest.fixture
def tab(browser):
    """A page in a new profile. An uncaught error, or a breach of its policy, fails the test."""
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    context = browser.new_context(viewport={"width": 1280, "height": 720})
    errors, logged = [], []
    context.on("weberror", lambda error: errors.append(error.error))
    context.on("console", lambda message: logged.append(message.text))
    yield context.new_page()
    context.close()
    assert not errors + [text for text in logged if "Content Security Policy" in text]


@pytest.fixture
def own_model(model, tmp_path):
    """A copy of the trained pipeline, which a test may change."""
    return shutil.copytree(model, tmp_path / "model")
