"""Other students: python -m benchmarks.ner_student [SETTING]... [--student NAME]...

A name is `default`, `shallow`, `all-layers` for the whole encoder without int8, or that of a risk.
`cmpu=15` is CMPU with that positive weight. Every student learns from one teacher's Docs, whose
predictions are positives like the list's hits. It runs behind the ruler, and is scored on a sample
of the validation split.
"""

from typing import Annotated, Any

import spacy
import typer

import spacy_pu
from benchmarks.ner_settings import SETTINGS, chosen_settings
from benchmarks.paper.splits import distant_docs, gold_docs
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.defaults import SHALLOW_STUDENT_DROPPED_SHARE
from spacy_pu.methods import built_in
from spacy_pu.ner.evaluate import entity_scores
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_ruler
from spacy_pu.pipeline.docs import untagged_copy
from spacy_pu.progress import say
from spacy_pu.teacher.record import TeacherRecord

app = typer.Typer(add_completion=False)
_VALIDATION_WORDS = 12_000


def student_config(student: str, record: TeacherRecord) -> dict[str, Any]:
    student, _, weight = student.partition("=")
    config = spacy_pu.pipe_config()
    tok2vec = config["model"]["tok2vec"]
    if student == "shallow":
        tok2vec["dropped_share"] = SHALLOW_STUDENT_DROPPED_SHARE
    elif student == "all-layers":
        tok2vec["int8"] = False
    else:
        tok2vec["dropped_share"] = record.dropped_share or 0.0
    if student in built_in("risk") and student != "cross-entropy":
        cmpu = spacy_pu.pipe_config("cmpu")
        config["risk"] = cmpu["risk"] if student == "cmpu" else {"@misc": built_in("risk")[student]}
        config["boundary_weight"] = cmpu["boundary_weight"]
    if weight:
        config["risk"]["positive_weight"] = float(weight)
    return config


def student_scores(name: str, students: list[str]) -> list[float]:
    files, nlp = SETTINGS[name](), spacy.blank("en")
    taught = spacy_pu.teach(distant_docs(files))
    if files.terms:
        ruler = add_ruler(nlp, files.terms)
        ruler.adapt(document.text for document in read_corpus(files.train))
    gold, scores = gold_docs(files.valid, _VALIDATION_WORDS), []
    for student in students:
        nlp.add_pipe("pu_ner", config=student_config(student, TeacherRecord.from_docs(taught)))
        spacy_pu.fit(nlp, taught)
        tagged = nlp.pipe(untagged_copy(doc, nlp.vocab) for doc in gold)
        found = entity_scores(zip(tagged, gold, strict=True))
        say(f"{name}, {student}: " + ", ".join(f"{k} {found[f'ents_{k}']:.3f}" for k in "prf"))
        scores.append(100 * found["ents_f"])
        nlp.remove_pipe("pu_ner")
    return scores


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument(help=", ".join(SETTINGS))] = None,
    student: Annotated[list[str] | None, typer.Option(help="Repeatable.")] = None,
) -> None:
    names, students = chosen_settings(settings), student or ["all-layers", "shallow", "cmpu"]
    columns = [student_scores(name, students) for name in names]
    print_markdown("Validation F1", ["", *names], zip(students, *columns, strict=True))


if __name__ == "__main__":
    run(app)
