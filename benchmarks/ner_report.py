"""Tables and plots from the NER benchmark's rows."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy
from matplotlib.figure import Figure
from scipy.stats import spearmanr

from benchmarks.ner_settings import SETTINGS
from benchmarks.tables import print_markdown

Row = dict[str, Any]

_MEASURES = {
    "Test F1": "f",
    "Precision": "p",
    "Recall": "r",
    "Minutes": "minutes",
    "Peak GB": "gigabytes",
    "New terms accepted, in per cent": "accepted",
}


def _where(rows: Iterable[Row], **wanted: object) -> list[Row]:
    return [row for row in rows if wanted.items() <= row.items()]


def _distinct(rows: Iterable[Row], key: str) -> list[Any]:
    return list(dict.fromkeys(row[key] for row in rows if key in row))


def _by_setting(title: str, rows: list[Row], key: str, measure: str) -> None:
    def cell(group: list[Row]) -> str:
        values = [row[measure] for row in group if measure in row]
        spread = f" ± {numpy.std(values, ddof=1):.1f}" if len(values) > 1 else ""
        return f"{numpy.mean(values):.1f}{spread}" if values else ""

    names = _distinct((row for row in rows if measure in row), key)
    body = ([n, *(cell(_where(rows, setting=s, **{key: n})) for s in SETTINGS)] for n in names)
    print_markdown(title, ["", *SETTINGS], body)


def report(rows: list[Row], folder: Path) -> None:
    for title, measure in _MEASURES.items():
        _by_setting(title, rows, "system", measure)
    if not _where(rows, sweep="risk"):
        return
    _by_setting("The teacher's F1 by risk", _where(rows, sweep="risk"), "risk", "f1")
    _by_setting("The teacher's F1 by priors", _where(rows, sweep="priors"), "x", "f1")
    print_markdown(
        "Priors, in per cent of the tokens",
        ["Setting", "Label", "True", "Estimated", "Range", "Error"],
        (
            [
                *(r["setting"], r["label"], 100 * r["true"], 100 * r["share"]),
                f"{100 * r['low']:.1f}-{100 * r['high']:.1f}",
                f"{r['share'] / r['true'] - 1:+.0%}",
            ]
            for r in _where(rows, sweep="estimate")
        ),
    )
    scored = [row for row in rows if "held_out_recall" in row]
    correlations = [
        spearmanr(*zip(*((r["held_out_recall"], r["f1"]) for r in group), strict=True)).statistic
        for group in (_where(scored, setting=name) for name in SETTINGS)
    ]
    title = "Rank correlation of held-out recall with F1, over the risks and the priors"
    print_markdown(title, list(SETTINGS), [[f"{value:.2f}" for value in correlations]])
    _plot(rows, folder / "sweeps.png")


def _plot(rows: list[Row], path: Path) -> None:
    figure = Figure(figsize=(13, 7), layout="constrained")
    share, constraint, priors, risks, signal, _ = axes = figure.subplots(2, 3).ravel()
    axes[-1].axis("off")
    for axis, sweep, label in (
        (share, "share", "Share of the term list (%)"),
        (constraint, "lambda", "λ"),
        (priors, "priors", "Priors"),
    ):
        part = _where(rows, sweep=sweep)
        for setting in _distinct(part, "setting"):
            for risk in _distinct(part, "risk"):
                line = _where(part, setting=setting, risk=risk)
                points = [row["x"] for row in line], [row["f1"] for row in line]
                axis.plot(*points, marker="o", label=f"{setting}, {risk}")
        axis.set_xlabel(label)
    for setting in SETTINGS:
        part = _where(rows, sweep="risk", setting=setting)
        f1 = [row["f1"] for row in part]
        risks.scatter([row["risk"] for row in part], f1, s=14, label=setting)
        signal.scatter([row["held_out_recall"] for row in part], f1, s=14, label=setting)
    risks.tick_params(axis="x", labelrotation=45)
    signal.set_xlabel("Recall on held-out terms")
    for axis in axes[:-1]:
        axis.set_ylabel("Teacher's F1")
        axis.legend(fontsize="small")
    figure.savefig(path, dpi=80)
    print(f"\nPlots: {path}")
