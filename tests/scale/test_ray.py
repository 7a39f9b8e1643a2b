import ipaddress
import os
import signal
from pathlib import Path

import psutil
import pytest

import spacy_pu
from spacy_pu.ner import sharded
from spacy_pu.rankers import expansion
from spacy_pu.scale import journal, ray_cluster
from spacy_pu.scale.workers import open_workers

SAMPLE = Path(__file__).parents[2] / "assets" / "sample"


@pytest.fixture(scope="module", autouse=True)
def _cluster():
    with open_workers(2, "local"):
        yield


def test_it_listens_on_loopback_only():
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    sockets = [
        s for process in processes for s in process.net_connections() if s.status == "LISTEN"
    ]
    addresses = [ipaddress.ip_address(s.laddr.ip.removeprefix("::ffff:")) for s in sockets]
    assert addresses
    assert all(address.is_loopback for address in addresses), sockets


def test_no_dashboard_or_statistics_server_runs():
    scripts = [Path(word).name for child in psutil.Process().children() for word in child.cmdline()]
    assert "gcs_server" in scripts and "dashboard.py" not in scripts


def test_a_worker_killed_mid_job_changes_nothing(model, files, tmp_path, monkeypatch):
    monkeypatch.setattr(sharded, "SHARD_CHARACTERS", 1000)
    spacy_pu.tag(model, files.corpus, tmp_path / "here.jsonl")
    staged, killed = journal.staged, []

    def kill_once(path, **options):
        for process in [] if killed else psutil.Process().children(recursive=True):
            if not killed and "ray::_Actor" in " ".join(process.cmdline()):
                os.kill(process.pid, signal.SIGKILL)
                killed.append(process)
        return staged(path, **options)

    monkeypatch.setattr(journal, "staged", kill_once)
    spacy_pu.tag(model, files.corpus, tmp_path / "ray.jsonl", ray_address="local")
    assert killed
    assert (tmp_path / "ray.jsonl").read_bytes() == (tmp_path / "here.jsonl").read_bytes()


def test_embedding_and_scoring(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(expansion, "MAX_UNLABELLED_FITTED", 40)
    for name, address in (("here", None), ("ray", "local")):
        monkeypatch.setenv("SPACY_PU_CACHE", str(tmp_path / name))
        inputs = SAMPLE / "seeds.ris", SAMPLE / "records.csv", tmp_path / f"{name}.csv"
        spacy_pu.expand(*inputs, encoder=encoder, ray_address=address)
    assert (tmp_path / "ray.csv").read_bytes() == (tmp_path / "here.csv").read_bytes()


def test_a_worker_that_dies_after_the_last_shard_was_sent_is_restarted(tmp_path):
    ballast = os.urandom(1_000_000)  # Ray copies a small object into the task instead

    def dies_once(shard):
        if shard == 3 and not (tmp_path / "died").exists():
            (tmp_path / "died").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return shard + len(ballast)

    with open_workers(2, "local") as workers:
        assert list(workers.map(dies_once, range(4))) == [n + len(ballast) for n in range(4)]
    assert (tmp_path / "died").exists()


def test_a_shared_cluster_lends_what_is_free(monkeypatch):
    import ray

    monkeypatch.setattr(ray_cluster, "_MAX_WAIT_SECONDS", 0)
    monkeypatch.setattr(ray, "available_resources", lambda: {"CPU": 1.0})
    with open_workers(2, "local") as workers:
        assert len(set(workers.map(lambda shard: os.getpid(), range(4)))) == 1
        monkeypatch.setattr(ray, "available_resources", dict)
        with pytest.raises(spacy_pu.InputError, match="no free CPUs"):
            list(workers.map(abs, [1]))


def test_a_start_up_timeout_is_one_error(monkeypatch):
    import ray

    def times_out(*arguments, **options):
        raise Exception("The current node timed out during startup.")

    monkeypatch.setattr(ray, "is_initialized", lambda: False)
    monkeypatch.setattr(ray, "init", times_out)
    with pytest.raises(spacy_pu.InputError, match="did not start.*timed out"):
        open_workers(2, "local").__enter__()
