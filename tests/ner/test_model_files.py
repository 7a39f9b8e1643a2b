import shutil
import subprocess
import sys

import pytest

import spacy_pu
from spacy_pu import InputError, InputWarning
from spacy_pu.ner import model_files

# Ends the process, with no clean-up, before its nth renaming of a file.
KILLED = """
import itertools, os, pathlib, sys
from spacy_pu.ner.model_files import replace_files
calls = itertools.count()
sys.addaudithook(lambda event, _: event == "os.rename" and next(calls) == {0} and os._exit(9))
replace_files(pathlib.Path(sys.argv[1]), {{"meta.json": b"new", "ruler/cfg": b"new"}})
"""


@pytest.mark.parametrize("renames", range(4))
def test_a_kill_while_a_decision_is_saved_does_not_block_overwriting(tmp_path, renames):
    folder = tmp_path / "model"
    with model_files.staged_model_folder(folder, overwrite=False) as draft:
        draft.mkdir()
        (draft / "meta.json").write_text("old")
    assert subprocess.run([sys.executable, "-c", KILLED.format(renames), folder]).returncode == 9
    model_files.check_model_folder(folder, overwrite=True)
    (folder / "model.decisions").write_text("the user's")
    with pytest.raises(InputError, match="did not write model.decisions"):
        model_files.check_model_folder(folder, overwrite=True)


def test_a_folder_without_a_manifest_is_never_replaced(own_model):
    (own_model / model_files.MANIFEST).unlink()
    with pytest.raises(InputError, match="did not write config.cfg"):
        model_files.check_model_folder(own_model, overwrite=True)


def test_a_model_inside_an_input_folder_is_not_read_as_corpus(model, write, tmp_path):
    corpus = write("texts/a.txt", "They took baxmycin .").parent
    model_files.check_model_folder(corpus / "model", overwrite=False, inputs=[corpus])
    shutil.copytree(model, corpus / "model")
    with pytest.warns(InputWarning, match="that spacy-pu wrote"):
        assert spacy_pu.tag(model, corpus, tmp_path / "out.jsonl").documents == 1
