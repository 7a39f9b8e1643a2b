import ipaddress
import os
import signal
from pathlib import Path

import psutil
import pytest

import spacy_pu
from spacy_pu.ner import sharded
from spacy_pu.rankers import scoring
from spacy_pu.scale import journal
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

    def kill_once(path):
        for process in [] if killed else psutil.Process().children(recursive=True):
            if not killed and "ray::_Actor" in " ".join(process.cmdline()):
                os.kill(process.pid, signal.SIGKILL)
                killed.append(process)
        return staged(path)

    monkeypatch.setattr(journal, "staged", kill_once)
    spacy_pu.tag(model, files.corpus, tmp_path / "ray.jsonl", ray_address="local")
    assert killed
    assert (tmp_path / "ray.jsonl").read_bytes() == (tmp_path / "here.jsonl").read_bytes()


def test_embedding_and_scoring(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(scoring, "MOST_UNLABELLED_FITTED", 40)

    def scores(address):
        monkeypatch.setenv("SPACY_PU_CACHE", str(tmp_path / str(address)))
        inputs = SAMPLE / "seeds.ris", SAMPLE / "records.csv"
        ranking = spacy_pu.expand(*inputs, encoder=encoder, ray_address=address)
        return {record.reference.title: record.score for record in ranking.records}

    # Some builds of BLAS round differently with another number of threads.
    assert scores("local") == pytest.approx(scores(None), abs=0.02)
