"""The teacher alone, on cached vectors: python -m benchmarks.ner_teacher [SETTING]...

It is scored on the training text, against gold labels that only this script reads.
`--vary NAME=A,B` tries other values of a TeacherConfig setting, and gives each corpus the one
that is best on the other corpora.
"""

from ast import literal_eval
from collections.abc import Sequence
from dataclasses import replace
from statistics import mean
from typing import Annotated, Any

import spacy
import typer
from spacy.scorer import PRFScore

from benchmarks import concept_settings
from benchmarks.ner_settings import SETTINGS, chosen_settings
from benchmarks.paper.splits import distant_docs
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.defaults import NER_ENCODER
from spacy_pu.methods import make_method
from spacy_pu.models.decoding import runs
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.features import frozen_features
from spacy_pu.teacher.labelling import run_teacher
from spacy_pu.teacher.tokens import Tokens
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.text import is_blank

app = typer.Typer(add_completion=False)
_ALL = list(concept_settings.SETTINGS | SETTINGS)
# Settings that share their text are left out together.
_CORPUS = {"mesh": "bc5cdr", "bc5cdr20": "bc5cdr", "conll-kb": "conll"}
_CORPUS |= dict.fromkeys(["uberon", "cl", "so"], "craft")


def tokens_and_gold(name: str) -> tuple[Tokens, set[Any]]:
    """Gold spans are counted in tokens, so one that cuts a token can never be found."""
    if name in concept_settings.SETTINGS:
        setting = concept_settings.SETTINGS[name]()
        docs, documents = setting.partial_docs(spacy.blank("en")), setting.gold("train")
    else:
        files = SETTINGS[name]()
        docs, documents = distant_docs(files), read_labelled(files.train)
    tokens, gold, before = collect_tokens(docs), set(), 0
    for doc, document in zip(docs, documents, strict=True):
        words = [token for token in doc if not is_blank(token.text)]
        starts = {word.idx: at for at, word in enumerate(words, before)}
        ends = {word.idx + len(word): at for at, word in enumerate(words, before + 1)}
        for start, end, label in document.mentions:
            place = starts.get(start, (before, start)), ends.get(end, (before, end))
            gold.add((*place, tokens.labels.index(label) + 1))
        before += len(words)
    return tokens, gold


def f1(found: set[Any], gold: set[Any]) -> float:
    score = PRFScore()
    score.score_set(found, gold)
    return 100 * score.fscore


def left_out(names: Sequence[str], rows: Sequence[Sequence[float]]) -> list[float]:
    """Each setting's score in the row whose mean over the other corpora is highest."""
    corpora = [_CORPUS.get(name, name) for name in names]

    def chosen(corpus: str) -> Sequence[float]:
        others = [[at for at, c in enumerate(corpora) if c == one] for one in {*corpora} - {corpus}]
        return max(rows, key=lambda row: sum(mean(row[at] for at in one) for one in others))

    return [chosen(corpus)[at] for at, corpus in enumerate(corpora)]


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument(help=", ".join(_ALL))] = None,
    risk: Annotated[list[str] | None, typer.Option(help="Repeatable. cmpu by default.")] = None,
    vary: Annotated[list[str] | None, typer.Option(help="NAME=A,B. Repeatable.")] = None,
    encoder: str = NER_ENCODER,
    seed: int = 0,
) -> None:
    names, risks, config = (
        chosen_settings(settings, _ALL),
        risk or ["cmpu"],
        TeacherConfig(seed=seed),
    )
    trials = {one: (one, config) for one in risks}
    grids = {key: values.split(",") for key, values in (one.split("=") for one in vary or ())}
    for key, values in grids.items():
        for value in values:
            trials[f"{key}={value}"] = risks[0], replace(config, **{key: literal_eval(value)})
    words = word_encoder(build_transformer_encoder(encoder).initialize())
    rows: dict[str, list[float]] = {row: [] for row in ("Hits or annotations", *trials)}
    for name in names:
        tokens, gold = tokens_and_gold(name)
        features = frozen_features(words, tokens, config)
        rows["Hits or annotations"].append(f1(tokens.match_spans, gold))
        for row, (one, varied) in trials.items():
            method = make_method("risk", one)
            taught = run_teacher(features, tokens, method, {}, OrdinaryWords("en"), varied)
            spans = runs(taught.targets.clip(min=0), taught.begins)
            rows[row].append(f1({(a, b, taught.targets[a]) for a, b in spans}, gold))
    for key, values in grids.items():
        tried = [rows[risks[0]], *(rows[f"{key}={value}"] for value in values)]
        rows[f"{key}, left out"] = left_out(names, tried)
    table = ([row, *scores, mean(scores)] for row, scores in rows.items())
    print_markdown(f"The teacher's F1, on {encoder}", ["", *names, "Mean"], table)


if __name__ == "__main__":
    run(app)
