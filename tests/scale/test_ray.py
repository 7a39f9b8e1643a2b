import operator
import os
import signal
import sys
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
    """A Ray that stays on the loopback address."""

    # Even with the dashboard off, this server starts, and queries cloud metadata addresses.
    def no_api_server(self, **settings):
        self._webui_url = ""

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # read on import
        patch.setenv("RAY_USAGE_STATS_ENABLED", "0")
        import ray
        from ray._private import node, ray_constants

        assert not ray_constants.ENABLE_RAY_CLUSTER, "Ray was imported too early."
        patch.setattr(node.Node, "start_api_server", no_api_server)
        options = {"include_dashboard": False, "log_to_driver": False, "logging_level": "error"}
        ray.init("local", num_cpus=2, _node_ip_address="127.0.0.1", **options)
        yield
        ray.shutdown()


def test_local_runs_in_other_processes_without_ray(monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    with open_workers(2, "local") as workers:
        [worker] = workers.map(operator.call, [os.getpid])
    assert worker != os.getpid()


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
    spacy_pu.tag(model, files.corpus, tmp_path / "ray.jsonl", ray_address="auto")
    assert killed
    assert (tmp_path / "ray.jsonl").read_bytes() == (tmp_path / "here.jsonl").read_bytes()


def test_embedding_and_scoring(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(expansion, "MAX_UNLABELLED_FITTED", 40)
    for name, address in (("here", None), ("ray", "auto")):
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

    with open_workers(2, "auto") as workers:
        assert list(workers.map(dies_once, range(4))) == [n + len(ballast) for n in range(4)]
    assert (tmp_path / "died").exists()


def test_a_shared_cluster_lends_what_is_free(monkeypatch):
    import ray

    monkeypatch.setattr(ray_cluster, "_MAX_WAIT_SECONDS", 0)
    monkeypatch.setattr(ray, "available_resources", lambda: {"CPU": 1.0})
    with open_workers(2, "auto") as workers:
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
    with pytest.raises(spacy_pu.InputError, match="cannot be reached at auto.*timed out"):
        open_workers(2, "auto").__enter__()
