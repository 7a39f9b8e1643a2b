"""Run every GPU path of spacy-pu, and check its results on the CPU: make check-gpu

It prints each step's time, and stops at the first that fails. `--dataset sample` needs no download
of data, and takes minutes. `--gpu-id -1` runs the same steps on the CPU.
"""

import csv
import os
import subprocess
import sys
import time
from pathlib import Path

import srsly
import typer
from scipy.stats import spearmanr
from spacy.scorer import PRFScore

from scripts.assets import ASSETS
from spacy_pu.cli import run
from spacy_pu.cli.printing import print_table
from spacy_pu.errors import InputError
from spacy_pu.models.devices import use_device

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
RESULTS = Path("results/gpu")
MIN_AGREEMENT = 0.95  # a CPU runs int8 and a GPU float32, so a few results differ

Step = tuple[str, list[object], bool]  # a name, the arguments of `python -m`, and "on the GPU"


def steps(dataset: str, gpu_id: int) -> list[Step]:
    """List the commands, each of which reads what earlier ones wrote."""
    raw, model = Path("corpus", dataset, "raw"), RESULTS / "model"
    variables = [".", "--force", "--vars.dataset", dataset, "--vars.gpu_id", gpu_id]
    records = [ASSETS / "sample/seeds.ris", ASSETS / "sample/records.csv"]

    def ours(name: str, output: str, *arguments: object, on_gpu: bool) -> Step:
        command = ["spacy_pu", *arguments, "-o", RESULTS / output, "--overwrite"]
        return name, [*command, *(["--gpu-id", gpu_id] if on_gpu else [])], on_gpu

    text, project_model = raw / "test.txt", Path("training", dataset, "model-last")
    sources = raw / "train.txt", "--terms", raw / "terms.csv"
    return [
        ("project run all", ["spacy", "project", "run", "all", *variables], True),
        ("project run paper", ["spacy", "project", "run", "paper", *variables], True),
        ours("train", "model", "train", *sources, on_gpu=True),
        ours("tag", "gpu.jsonl", "tag", model, text, on_gpu=True),
        ours("expand", "gpu.csv", "expand", *records, on_gpu=True),
        ours("export", "onnx", "export", model, on_gpu=False),
        ours("tag on the CPU", "cpu.jsonl", "tag", model, text, on_gpu=False),
        ours("tag with the export", "onnx.jsonl", "tag", RESULTS / "onnx", text, on_gpu=False),
        ours("expand on the CPU", "cpu.csv", "expand", *records, on_gpu=False),
        ours("evaluate on the CPU", "all.json", "evaluate", project_model, text, on_gpu=False),
    ]


def run_step(name: str, arguments: list[object], on_gpu: bool) -> float:
    """Run a command, with every GPU hidden unless it is to use one, and return its seconds."""
    environment = os.environ | ({} if on_gpu else {"CUDA_VISIBLE_DEVICES": ""})
    started = time.monotonic()
    if subprocess.run([sys.executable, "-m", *map(str, arguments)], env=environment).returncode:
        raise InputError(f"The step {name!r} failed.", "Its own message is above.")
    return time.monotonic() - started


def entity_agreement(one: Path, other: Path) -> float:
    """The F1 of the entities in one output of `tag` against those in another."""
    score = PRFScore()
    for pair in zip(srsly.read_jsonl(one), srsly.read_jsonl(other), strict=True):
        score.score_set(*({(s["start"], s["end"], s["label"]) for s in r["spans"]} for r in pair))
    return score.fscore


def rank_agreement(one: Path, other: Path) -> float:
    """Spearman's correlation between the orders of the titles in two rankings."""
    first, second = (
        [row["title"] for row in csv.DictReader(path.read_text("utf-8-sig").splitlines(True))]
        for path in (one, other)
    )
    return float(spearmanr(range(len(first)), [second.index(title) for title in first]).statistic)


@app.command()
def main(dataset: str = "conll", gpu_id: int = 0) -> None:
    use_device(gpu_id)  # fail at once, and with the remedy, if the GPU cannot be used
    RESULTS.mkdir(parents=True, exist_ok=True)
    times = [(step[0], f"{run_step(*step):.0f}") for step in steps(dataset, gpu_id)]
    print_table(["Step", "Seconds"], times)
    scores = {
        "project run all": Path("metrics", f"{dataset}.json"),
        "project run all, on the CPU": RESULTS / "all.json",
        "project run paper": Path("metrics", f"cmpu_{dataset}.json"),
    }
    rows = ((name, f"{100 * srsly.read_json(path)['ents_f']:.1f}") for name, path in scores.items())  # type: ignore[call-overload,index]
    print_table(["Model", "Test F1"], rows)
    agreements = {
        "tag": entity_agreement(RESULTS / "cpu.jsonl", RESULTS / "gpu.jsonl"),
        "export": entity_agreement(RESULTS / "onnx.jsonl", RESULTS / "gpu.jsonl"),
        "expand": rank_agreement(RESULTS / "cpu.csv", RESULTS / "gpu.csv"),
    }
    print_table(["CPU against GPU", "Agreement"], ((n, f"{a:.3f}") for n, a in agreements.items()))
    if differing := [name for name, value in agreements.items() if not value >= MIN_AGREEMENT]:
        cause = f"The CPU and the GPU disagree in {', '.join(differing)}."
        raise InputError(cause, f"Report this with the tables above and the files in {RESULTS}.")


if __name__ == "__main__":
    run(app)
