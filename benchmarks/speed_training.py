"""`spacy-pu train` against the last release, each from an empty cache."""

import os
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import median
from unittest.mock import patch

import srsly

from benchmarks.ner_settings import SETTINGS, Files
from benchmarks.processes import run_module
from benchmarks.tables import print_markdown, spread

RELEASE = "e85d0fc"
_SEEDS = (0, 1, 2)


def training() -> None:
    """The two take turns, with a new seed in each round. Each scores its own model."""
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        versions = {RELEASE: _install_release(Path(folder)), "Now": Path.cwd()}
        for name in ("mesh", "conll"):
            runs = defaultdict(list)
            for seed in _SEEDS:
                for version, site in versions.items():
                    runs[version].append(run := _train(site, SETTINGS[name](), seed))
                    print(name, version, seed, *run, file=sys.stderr)
            before = median(seconds for seconds, _, _ in runs[RELEASE])
            for version, found in runs.items():
                seconds, peaks, scores = zip(*found, strict=True)
                ratio, f1 = f"{median(seconds) / before:.2f}", sum(scores) / len(scores)
                rows.append([name, version, spread(seconds), ratio, max(peaks), f1])
    print_markdown("train", ["", "", "Seconds", "Ratio", "Peak GB", "Mean test F1"], rows)


def _install_release(folder: Path) -> Path:
    archive, site = folder / "release.tar", folder / "site"
    subprocess.run(["git", "archive", "--prefix=release/", "-o", archive, RELEASE], check=True)
    run_module("pip", "install", "--quiet", "--no-deps", "--target", site, archive)
    return site


def _train(site: Path, files: Files, seed: int) -> tuple[float, float, float]:
    """The seconds, the peak gigabytes and the test F1 of one run."""
    with tempfile.TemporaryDirectory() as folder:
        model, scores = Path(folder, "model"), Path(folder, "scores.json")
        # A safe path keeps this checkout from hiding the release.
        settings = {"PYTHONPATH": str(site), "PYTHONSAFEPATH": "1", "ORT_DISABLE_TELEMETRY": "1"}
        with patch.dict(os.environ, settings, SPACY_PU_CACHE=str(Path(folder, "cache"))):
            sources = files.train, "--terms", files.terms
            cost = run_module("spacy_pu", "train", *sources, "-o", model, "--seed", seed)
            run_module("spacy_pu", "evaluate", model, files.test, "-o", scores)
        return *cost, 100 * srsly.read_json(scores)["ents_f"]  # type: ignore[call-overload,index]
