"""Sweeps of the teacher on cached vectors.

Each is scored by the F1 of the labels that it hands the student, against the training text's gold.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy

from benchmarks.ner_settings import SETTINGS, Setting, labelled_tokens
from benchmarks.processes import in_parallel
from spacy_pu.defaults import NER_ENCODER
from spacy_pu.methods import built_in, make_method
from spacy_pu.models.decoding import runs
from spacy_pu.models.frozen import frozen_features
from spacy_pu.models.linear import class_logits, edge_logits
from spacy_pu.models.priors import estimate_priors
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from spacy_pu.ner.training.self_check import held_out_recall, hold_out_terms
from spacy_pu.ner.training.targets import judge

Row = dict[str, Any]

SEEDS = 3
PERCENTS = (20, 40, 60, 80, 100)
CONSTRAINTS = (0.0, 0.1, 0.2, 0.5, 1.0, 2.0)
PRIOR_FACTORS = {"half": 0.5, "true": 1.0, "double": 2.0}


class Bench:
    def __init__(self, setting: Setting, features: numpy.ndarray, gold: Any) -> None:
        self.tokens, self.features = setting.tokens(), features
        self.gold = {(m.start, m.stop, gold.classes[m.start]) for m in gold.matches}
        self.estimates = estimate_priors(features, self.tokens, 0)
        self.hidden = hold_out_terms(self.tokens, 0)
        self.known = self.tokens.without_matches(self.hidden)
        self.edges = edge_logits(features, self.known, 0)

    def score(self, risk: str, seed: int = 0, priors: Any = None, **settings: float) -> Row:
        shares = [p.share for p in self.estimates.values()] if priors is None else list(priors)
        method = make_method("risk", risk, **settings)
        logits, _ = class_logits(self.features, self.known, shares, method, seed)
        classes, _ = judge(logits, self.edges, self.known, shares)
        found = {(s, e, classes[s]) for s, e in runs(classes, self.tokens.opens_passage)}
        hits = held_out_recall(found, self.tokens, self.hidden).values()
        return {
            "risk": risk,
            "f1": 200 * len(found & self.gold) / (len(found) + len(self.gold)),
            "held_out_recall": 100 * float(numpy.mean([hit for label in hits for hit in label])),
        }


def sweep(folder: str) -> list[Row]:
    return list(_sweep(folder))


def _sweep(folder: str) -> Iterator[Row]:
    settings = {name: setting for name, setting in SETTINGS.items() if setting.folder == folder}
    whole = Setting(folder, 100)
    gold = labelled_tokens(whole.file("train"))
    features = frozen_features(
        word_encoder(build_transformer_encoder(NER_ENCODER).initialize()), gold
    )
    benches = {
        s: Bench(s, features, gold)
        for s in {*settings.values(), *(replace(whole, percent=p) for p in PERCENTS)}
    }
    for name, setting in settings.items():
        bench = benches[setting]
        for risk in built_in("risk"):
            for seed in range(SEEDS):
                yield {"sweep": "risk", "setting": name, **bench.score(risk, seed)}
        for kind, factor in PRIOR_FACTORS.items():
            row = bench.score("cmpu", priors=factor * gold.matched_shares)
            yield {"sweep": "priors", "setting": name, "x": kind, **row}
        yield {"sweep": "priors", "setting": name, "x": "estimated", **bench.score("cmpu")}
        for (label, prior), truth in zip(bench.estimates.items(), gold.matched_shares, strict=True):
            yield {
                "sweep": "estimate",
                "setting": name,
                "label": label,
                "true": truth,
            } | prior._asdict()
    for percent in PERCENTS:
        for risk in ("cmpu", "mpu", "bnpu"):
            row = benches[replace(whole, percent=percent)].score(risk)
            yield {"sweep": "share", "setting": folder, "x": percent, **row}
    for constraint in CONSTRAINTS:
        row = benches[whole].score("cmpu", constraint=constraint)
        yield {"sweep": "lambda", "setting": folder, "x": constraint, **row}


def run_sweeps() -> list[Row]:
    return in_parallel(sweep, sorted({setting.folder for setting in SETTINGS.values()}))
