"""Names with only a space between them: python -m benchmarks.ner_lists [SETTING]...

It needs the models of benchmarks.ner. In a sentence of the validation split, a name is replaced by
two to four gold names of its label.
"""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import spacy
import typer
from spacy.tokens import Doc, Span

from benchmarks.ner_settings import RESULTS, SEED, SETTINGS, chosen_settings
from benchmarks.paper.splits import gold_docs
from benchmarks.tables import print_markdown
from spacy_pu.cli import run
from spacy_pu.pipeline.docs import untagged_copy

app = typer.Typer(add_completion=False)
LISTS, CONTEXT_TOKENS = 300, 12


def made_up_lists(gold: list[Doc]) -> Iterator[Doc]:
    """Docs in which only the listed names are entities. Rare names are as likely as common ones."""
    chance, mentions = random.Random(SEED), [entity for doc in gold for entity in doc.ents]
    names = defaultdict(list)
    for name in {(one.label_, one.text.lower()): one for one in mentions}.values():
        names[name.label_].append(name)
    for place in chance.sample(mentions, LISTS):
        before = place.doc[max(place.start - CONTEXT_TOKENS, 0) : place.start]
        words, spans = [token.text for token in before], []
        for name in chance.sample(names[place.label_], chance.randint(2, 4)):
            spans.append((len(words), len(words) + len(name)))
            words += [token.text for token in name]
        words += [token.text for token in place.doc[place.end : place.end + CONTEXT_TOKENS]]
        doc = Doc(place.doc.vocab, words)
        doc.set_ents([Span(doc, start, end, place.label_) for start, end in spans])
        yield doc


def list_scores(name: str, models: Path) -> list[float]:
    """The share of the names that are found exactly, and of the gaps that an entity runs across."""
    nlp, lists = spacy.load(models / name), list(made_up_lists(gold_docs(SETTINGS[name]().valid)))
    tagged, found, joined = nlp.pipe(untagged_copy(doc, nlp.vocab) for doc in lists), [], []
    for doc, gold in zip(tagged, lists, strict=True):
        entities = {(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents}
        found += [(one.start_char, one.end_char, one.label_) in entities for one in gold.ents]
        joined += [any(a < one.start_char < b for a, b, _ in entities) for one in gold.ents[1:]]
    return [100 * sum(cases) / len(cases) for cases in (found, joined)]


@app.command()
def main(
    settings: Annotated[list[str] | None, typer.Argument(help=", ".join(SETTINGS))] = None,
    models: Path = RESULTS,
) -> None:
    rows = [[name, *list_scores(name, models)] for name in chosen_settings(settings)]
    print_markdown("Made-up lists", ["", "Names found", "Gaps joined"], rows)


if __name__ == "__main__":
    run(app)
