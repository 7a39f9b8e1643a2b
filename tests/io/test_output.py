import subprocess
import sys

import pytest

from spacy_pu import InputError
from spacy_pu.io.output import staged


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(OSError("disk full"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failed_write_keeps_the_earlier_output(write, tmp_path, failure, raised):
    path = write("out.jsonl", "earlier")
    with pytest.raises(raised), staged(path) as draft:
        draft.write_text("half")
        raise failure
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [
        ("out.jsonl", "earlier")
    ]


def test_a_folder_is_replaced_whole(write, tmp_path):
    write("model/old", "")
    with staged(tmp_path / "model") as draft:
        draft.mkdir()
        (draft / "new").touch()
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["model", "new"]


def test_a_replaced_file_keeps_its_mode(write):
    path = write("out.jsonl", "earlier")
    path.chmod(0o600)
    with staged(path) as draft:
        draft.write_text("new")
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)


def test_sigterm_leaves_no_temporary_folder(tmp_path):
    script = """
import os, pathlib, signal, time
from spacy_pu.io.output import staged
with staged(pathlib.Path("out.txt")) as draft:
    draft.write_text("half")
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(60)
"""
    assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 143
    assert list(tmp_path.iterdir()) == []
