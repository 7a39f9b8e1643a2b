"""What a short review gains: python -m benchmarks.review [SETTING]...

A reviewer answers from the training text's gold labels. It needs the models of `benchmarks.ner`.
"""

import random
import shutil
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import Annotated

import numpy
import typer
from spacy.language import Language

from benchmarks.ner_settings import RESULTS, SETTINGS, chosen_settings
from benchmarks.processes import seconds_of
from benchmarks.tables import print_markdown
from spacy_pu import ModelReview
from spacy_pu.cli import run
from spacy_pu.ner.document import make_labelled_doc
from spacy_pu.ner.evaluate import entity_scores
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.pipelines import load_pipeline, tag_documents
from spacy_pu.ner.review.check import score
from spacy_pu.ner.review.pool import Entity, Sentence
from spacy_pu.ner.review.queues import TermQuestion
from spacy_pu.ner.training.sampling import sample_documents

app = typer.Typer(add_completion=False)
TERMS, SENTENCES, CHECKED, DRAWS = 100, 50, 100, 200
_TEST_CHARACTERS = 150_000
_EXAMPLES = 5  # as many as the page shows


class Reviewer:
    def __init__(self, gold: Path) -> None:
        self._documents = read_labelled(gold)
        self._by_text = defaultdict(list, {one.text: [(one, 0)] for one in self._documents})

    def entities(self, sentence: Sentence) -> list[Entity]:
        text = sentence.passage.text
        found = self._by_text[text] or [
            (one, at) for one in self._documents if (at := one.text.find(text)) >= 0
        ]
        document, first = found[0][0], found[0][1] + sentence.start
        inside = (m for m in document.mentions if first <= m.start < first + len(sentence.text))
        return [
            Entity(m.start - first, min(m.end - first, len(sentence.text)), m.label) for m in inside
        ]

    def answer(self, review: ModelReview, question: TermQuestion) -> None:
        """Accept what most of the examples shown are, and reject what few are."""
        shown, votes = question.occurrences[:_EXAMPLES], Counter[tuple[str, str]]()
        for sentence, start, end, _ in shown:
            for entity in self.entities(sentence):
                if entity[:2] == (start, end):
                    votes[question.text, entity.label] += 1
                elif entity.start < end and start < entity.end:
                    votes[sentence.text[entity.start : entity.end], entity.label] += 1
        asked = question.text, question.label
        [((text, label), count)] = votes.most_common(1) or [(asked, 0)]
        if 2 * count > len(shown):
            concept = question.id if (text, label) == asked else ""
            review.decide_term(*asked, "accept", new_text=text, new_label=label, id=concept)
        else:
            review.decide_term(*asked, "reject" if 3 * votes[asked] < len(shown) else "skip")


def decide(review: ModelReview, reviewer: Reviewer, *, at_random: bool) -> None:
    terms = random.Random(0).sample(review.term_questions, TERMS)
    for drawn in terms:
        reviewer.answer(review, drawn if at_random else review.next_term() or drawn)
    for other in review.sentences()[:SENTENCES]:
        sentence = other if at_random else review.next_sentence() or other
        review.correct_sentence(sentence, reviewer.entities(sentence))


def coverage(review: ModelReview, reviewer: Reviewer) -> list[float]:
    """How often the intervals from random sentences hold the precision and the recall of all."""
    sentences = (*review.sample, *review.sentences())
    rows = [(one, review.entities(one), reviewer.entities(one)) for one in sentences]
    truth, chance = score(rows)[:2], random.Random(0)
    draws = (zip(score(chance.sample(rows, CHECKED)), truth, strict=False) for _ in range(DRAWS))
    held = [[bool(s and t and s.low <= t.value <= s.high) for s, t in draw] for draw in draws]
    return list(100 * numpy.mean(held, axis=0))


def run_setting(name: str, models: Path) -> list[object]:
    files = SETTINGS[name]()
    reviewer, logits = Reviewer(files.train), dict[bytes, numpy.ndarray]()
    test = sample_documents(read_labelled(files.test), _TEST_CHARACTERS, seed=0)

    def f1(nlp: Language) -> float:
        gold = (make_labelled_doc(nlp, document) for document in test)
        return 100 * entity_scores(zip(tag_documents(nlp, test), gold, strict=True))["ents_f"]

    row: list[object] = [name, f1(load_pipeline(models / name))]
    for at_random in (True, False):
        with tempfile.TemporaryDirectory() as folder:
            copy = shutil.copytree(models / name, Path(folder, "model"))
            with ModelReview(copy, files.train) as review:
                review._model.tagger._logits = logits  # both reviews start from one model
                review.next_term()
                held = coverage(review, reviewer)
                decide(review, reviewer, at_random=at_random)
                seconds = seconds_of(review.retrain)
                row.append(f1(review.nlp))
    return [*row, seconds, *held]


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument()] = None, models: Path = RESULTS
) -> None:
    names = chosen_settings(settings or ["mesh", "skillspan", "restaurant", "bc5cdr20"])
    header = ["", "Before", "At random", "As asked", "Retraining, s", "P held, %", "R held, %"]
    print_markdown("Test F1", header, [run_setting(name, models) for name in names])


if __name__ == "__main__":
    run(app)
