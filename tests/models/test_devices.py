"""GPU set-up, with CuPy and CUDA mocked."""

from contextlib import contextmanager
from pathlib import Path

import pytest
import torch
from thinc.api import NumpyOps, get_current_ops, use_ops

import spacy_pu
from spacy_pu.models import devices, sentences
from spacy_pu.screening import expand

SAMPLE = Path(__file__).parents[2] / "assets" / "sample"


def test_cupy_with_a_cpu_build_of_torch(monkeypatch):
    monkeypatch.setattr(devices, "has_cupy", True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setattr(torch.version, "cuda", None)
    with pytest.raises(spacy_pu.InputError, match="build of torch does not.*CUDA build of torch"):
        devices.use_device(0)


@pytest.mark.parametrize(("cuda", "package"), [("12.6", "cupy-cuda12x"), ("13.0", "cupy-cuda13x")])
def test_the_cupy_to_install_matches_torch(monkeypatch, cuda, package):
    monkeypatch.setattr("thinc.util.has_cupy", False)
    monkeypatch.setattr(torch.version, "cuda", cuda)
    with pytest.raises(spacy_pu.InputError, match=package):
        devices.use_device(0)


def test_minus_one_returns_to_the_cpu(monkeypatch):
    with use_ops("numpy"):
        on_gpu = NumpyOps(device_type="gpu")
        monkeypatch.setattr(devices, "get_current_ops", lambda: on_gpu)
        before = get_current_ops()
        devices.use_device(-1)
        assert get_current_ops() is not before and get_current_ops().device_type == "cpu"


def test_only_rays_workers_need_a_gpu(encoder, monkeypatch, tmp_path):
    selected, embedded = [], []

    class GpuWorkers:
        gpu_id = 0

        def map(self, work, shards):
            for shard in shards:
                embedded.extend(shard)
                yield work(shard)

    monkeypatch.setenv("SPACY_PU_CACHE", str(tmp_path))
    monkeypatch.setattr(expand, "open_workers", contextmanager(lambda *_: iter([GpuWorkers()])))
    monkeypatch.setattr(sentences, "use_device", selected.append)
    inputs = SAMPLE / "seeds.ris", SAMPLE / "records.csv"
    ranking = spacy_pu.expand(*inputs, encoder=encoder, ray_address="auto", gpu_id=0)
    assert set(selected) == {0}
    assert all(any(text.startswith(title) for text in embedded) for title, _ in ranking.seed_ranks)
    assert [file.stem.endswith("-gpu") for file in (tmp_path / "vectors").iterdir()] == [True]
