"""The teacher alone, on cached vectors: python -m benchmarks.ner_teacher [SETTING]...

It is scored on the training text, against gold labels that only this script reads.
"""

from typing import Annotated, Any

import spacy
import typer
from spacy.scorer import PRFScore

from benchmarks.ner_settings import SETTINGS, Files, chosen_settings
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.defaults import NER_ENCODER
from spacy_pu.methods import make_method
from spacy_pu.models.decoding import runs
from spacy_pu.models.transformer import build_transformer_encoder, word_encoder
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.ner.training.sampling import partial_docs
from spacy_pu.pipeline.targets import collect_tokens
from spacy_pu.teacher.config import TeacherConfig
from spacy_pu.teacher.features import frozen_features
from spacy_pu.teacher.labelling import run_teacher
from spacy_pu.teacher.tokens import Tokens
from spacy_pu.terms.ordinary_words import OrdinaryWords
from spacy_pu.text import is_blank

app = typer.Typer(add_completion=False)


def tokens_and_gold(files: Files) -> tuple[Tokens, set[Any]]:
    """Gold spans are counted in tokens, so one that cuts a token can never be found."""
    nlp = spacy.blank("en")
    if files.terms:
        raw = list(read_corpus(files.train))
        add_ruler(nlp, files.terms).adapt(document.text for document in raw)
        docs = list(partial_docs(nlp, raw, []))
    else:
        docs = list(partial_docs(nlp, [], read_labelled(files.annotations or ())))
    tokens, gold, before = collect_tokens(docs), set(), 0
    for doc, document in zip(docs, read_labelled(files.train), strict=True):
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


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument(help=", ".join(SETTINGS))] = None,
    risk: Annotated[list[str] | None, typer.Option(help="Repeatable. cmpu by default.")] = None,
    encoder: str = NER_ENCODER,
    seed: int = 0,
) -> None:
    names, risks, columns = chosen_settings(settings), risk or ["cmpu"], []
    words = word_encoder(build_transformer_encoder(encoder).initialize())
    config = TeacherConfig(seed=seed)
    for name in names:
        tokens, gold = tokens_and_gold(SETTINGS[name]())
        features, column = frozen_features(words, tokens, config), [f1(tokens.match_spans, gold)]
        for one in risks:
            method = make_method("risk", one)
            taught = run_teacher(features, tokens, method, {}, OrdinaryWords("en"), config)
            spans = runs(taught.targets.clip(min=0), taught.begins)
            column.append(f1({(start, end, taught.targets[start]) for start, end in spans}, gold))
        columns.append(column)
    rows = zip(["Hits or annotations", *risks], *columns, strict=True)
    print_markdown(f"The teacher's F1, on {encoder}", ["", *names], rows)


if __name__ == "__main__":
    run(app)
