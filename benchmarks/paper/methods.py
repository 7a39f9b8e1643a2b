"""The methods of the CMPU paper's Table 2: python -m benchmarks.paper.methods [SETTING]...

All read the same frozen vectors, and are scored on the test split. Each peer gets the best of its
settings on gold validation labels. CMPU keeps its defaults, and reads no gold label.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Annotated, Any

import numpy
import torch
import typer

from benchmarks.ner_settings import SETTINGS, chosen_settings
from benchmarks.ner_teacher import f1
from benchmarks.paper.autoner import fit_autoner
from benchmarks.paper.santa import fit_santa
from benchmarks.paper.splits import Split, Tagger, distant_docs, gold_docs, spans_of
from benchmarks.paper.supervised import fit_supervised
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.methods import make_method
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.progress import say
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.features import frozen_features
from spacy_pu.teacher.linear import class_weights
from spacy_pu.teacher.priors import choose_priors

app = typer.Typer(add_completion=False)
PAPER_SETTINGS = ["bc5cdr", "bc5cdr20", "conll-kb", "conll"]
_CONFIG = TeacherConfig()
_VALIDATION_WORDS = 12_000
_SUPERVISED = {"MaxEnt": (False, False), "CRF": (True, False), "BiLSTM-CRF": (True, True)}
_RISKS: dict[str, list[dict[str, Any]]] = {
    "bert-es": [{"stop_step": step} for step in (15, 40, 100, 300)],
    "bnpu": [{"positive_weight": weight} for weight in (1.0, 2.0, 4.0)],
    "mpu": [{"positive_weight": weight} for weight in (1.0, 2.0, 4.0)],
    "top-neg": [{"share": share} for share in (0.1, 0.3, 0.6, 0.9)],
    "cmpu": [{}],
}


def load_splits(name: str) -> list[Split]:
    """The distantly labelled training text, and the gold training, validation and test splits."""
    files = SETTINGS[name]()
    docs = [
        gold_docs(files.train),
        gold_docs(files.valid, _VALIDATION_WORDS),
        gold_docs(files.test),
    ]
    encoder = word_encoder(build_transformer_encoder().initialize())
    docs.insert(0, distant_docs(files))
    # One call, so that all four are scaled alike. The cache spares it the repeated text.
    whole = collect_tokens(doc for part in docs for doc in part)
    features = frozen_features(encoder, whole, _CONFIG)
    labels = collect_tokens(docs[1]).labels
    tokens = [collect_tokens(part, labels) for part in docs]
    parts = numpy.split(features, numpy.cumsum([len(part) for part in tokens[:-1]]))
    return list(map(Split, tokens, parts))


def fit_risk(split: Split, priors: Sequence[float], name: str, **settings: Any) -> Tagger:
    risk = make_method("risk", name, **settings)
    matrix, bias, _ = class_weights(split.features, split.tokens, priors, risk, _CONFIG)
    return lambda s: spans_of((s.features @ matrix + bias).argmax(axis=1), s.tokens.opens_passage)


def candidates(distant: Split, gold: Split) -> Iterator[tuple[str, list[Callable[[], Tagger]]]]:
    estimates = choose_priors(distant.features, distant.tokens, {}, _CONFIG)
    priors = [prior.share for prior in estimates.values()]
    for name, grid in _RISKS.items():
        yield name, [partial(fit_risk, distant, priors, name, **settings) for settings in grid]
    yield "AutoNER", [partial(fit_autoner, distant, zipf) for zipf in (0, 3.5, 4.5, 5)]
    yield "SANTA", [partial(fit_santa, distant, weight) for weight in (0.5, 1.5, 5)]
    for name, layers in _SUPERVISED.items():
        yield name, [partial(fit_supervised, gold, *layers)]


def scores(name: str) -> dict[str, float]:
    distant, gold, valid, test = load_splits(name)

    def score(tagger: Tagger, split: Split) -> float:
        return f1(tagger(split), split.tokens.match_spans)

    results = {}
    for method, fits in candidates(distant, gold):
        torch.manual_seed(0)
        taggers = [fit() for fit in fits]
        tried = [score(tagger, valid) for tagger in taggers]
        results[method] = score(taggers[numpy.argmax(tried)], test)
        say(f"{name}, {method}: {results[method]:.1f}; on validation {numpy.round(tried, 1)}")
    return results


@app.command()
def main(settings: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    names = chosen_settings(settings or PAPER_SETTINGS)
    columns = [scores(name) for name in names]
    rows = ([method, *(column[method] for column in columns)] for method in columns[0])
    print_markdown("Test F1 on frozen vectors", ["", *names], rows)


if __name__ == "__main__":
    run(app)
