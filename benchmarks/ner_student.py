"""The student with other risks: python -m benchmarks.ner_student [SETTING]... --risk NAME...

Every student learns from one teacher's Docs, whose predictions are positives like the list's hits.
It runs behind the ruler, and is scored on a sample of the validation split.
"""

from typing import Annotated

import spacy
import typer

import spacy_pu
from benchmarks.ner_settings import SETTINGS, chosen_settings
from benchmarks.paper.splits import distant_docs, gold_docs
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.methods import built_in
from spacy_pu.ner.evaluate import entity_scores
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.pipeline.docs import untagged_copy
from spacy_pu.progress import say

app = typer.Typer(add_completion=False)
_VALIDATION_WORDS = 12_000


def student_scores(name: str, risks: list[str]) -> list[float]:
    files, nlp = SETTINGS[name](), spacy.blank("en")
    taught = spacy_pu.teach(distant_docs(files))
    if files.terms:
        ruler = add_ruler(nlp, files.terms)
        ruler.adapt(document.text for document in read_corpus(files.train))
    by_cmpu = spacy_pu.pipe_config("cmpu")["risk"]
    gold, scores = gold_docs(files.valid, _VALIDATION_WORDS), []
    for risk in risks:
        block = by_cmpu if risk == "cmpu" else {"@misc": built_in("risk")[risk]}
        nlp.add_pipe("pu_ner", config=spacy_pu.pipe_config() | {"risk": block})
        spacy_pu.fit(nlp, taught)
        tagged = nlp.pipe(untagged_copy(doc, nlp.vocab) for doc in gold)
        found = entity_scores(zip(tagged, gold, strict=True))
        say(f"{name}, {risk}: " + ", ".join(f"{k} {found[f'ents_{k}']:.3f}" for k in "prf"))
        scores.append(100 * found["ents_f"])
        nlp.remove_pipe("pu_ner")
    return scores


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument(help=", ".join(SETTINGS))] = None,
    risk: Annotated[list[str] | None, typer.Option(help="Repeatable.")] = None,
) -> None:
    names, risks = chosen_settings(settings), risk or ["cross-entropy", "cmpu"]
    columns = [student_scores(name, risks) for name in names]
    print_markdown("Validation F1", ["", *names], zip(risks, *columns, strict=True))


if __name__ == "__main__":
    run(app)
