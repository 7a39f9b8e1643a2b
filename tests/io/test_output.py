import errno
import os
import resource
import subprocess
import sys
from contextlib import contextmanager

import numpy as np
import pytest
import safetensors.numpy
import spacy
import torch

import spacy_pu
from spacy_pu import InputError
from spacy_pu.io.output import staged
from spacy_pu.io.spreadsheets import write_table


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


@contextmanager
def full_disk():
    """Make the system fail every write past 200 kB, as it does on a full disk."""
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


WRITERS = {
    "xlsx": lambda path: write_table(path, ["a"], ([os.urandom(500).hex()] for _ in range(900))),
    "torch": lambda path: torch.save(torch.zeros(100_000), path),
    "safetensors": lambda path: safetensors.numpy.save_file({"a": np.zeros(100_000)}, path),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_a_full_disk_is_one_error_whichever_library_writes(tmp_path, suffix):
    path = tmp_path / f"out.{suffix}"
    with pytest.raises(InputError, match="Writing failed.*free space"), full_disk():  # noqa: SIM117
        with staged(path) as draft:
            WRITERS[suffix](draft)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("sizes", [[300_000], [150_000, 150_000]], ids=["copying", "building"])
def test_a_full_disk_under_package_is_not_blamed_on_the_pipeline(write, tmp_path, sizes):
    spacy.blank("xx").to_disk(tmp_path / "model")
    for name, size in zip(("LICENSE", "LICENSES_SOURCES"), sizes, strict=False):
        write(f"model/{name}", os.urandom(size // 2).hex())
    with pytest.raises(InputError, match=r"\.whl: Writing failed \(File too large"), full_disk():
        spacy_pu.package(tmp_path / "model", tmp_path / "dist", name="toy")
    assert list((tmp_path / "dist").iterdir()) == []


@pytest.mark.parametrize("failure", [KeyError("bug"), InputError("'File too large' is no label.")])
def test_other_failures_are_not_called_a_full_disk(tmp_path, failure):
    with pytest.raises(type(failure)) as raised, staged(tmp_path / "out"):
        raise failure
    assert raised.value is failure


def test_a_folder_that_cannot_be_written_is_refused_before_any_reading(tmp_path, monkeypatch):
    def refuse(*args, **kwargs):  # permissions would not stop the root user
        raise OSError(errno.EROFS, os.strerror(errno.EROFS))

    monkeypatch.setattr("tempfile.TemporaryFile", refuse)
    with pytest.raises(InputError, match=r"Nothing can be written in .* \(Read-only file system"):
        spacy_pu.convert_terms(tmp_path / "missing.txt", tmp_path / "new" / "t.csv")
