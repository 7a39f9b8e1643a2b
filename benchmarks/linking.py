"""term_linker's accuracy, speed and size: python -m benchmarks.linking [PART]...

The parts are the BC5CDR splits `train`, `valid` and `test`, `size`, and `weights`, which fits
the score's prior weights on the raw text of the concept settings.
"""

import random
import resource
import string
import tempfile
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, islice
from pathlib import Path
from time import process_time
from typing import Annotated

import spacy
import typer
from spacy.tokens import Doc

from benchmarks import concept_settings
from benchmarks.concepts import rebuilt
from benchmarks.processes import in_new_process
from benchmarks.tables import print_markdown
from spacy_pu.ner.document import Document, make_labelled_doc
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.pipeline.distant_ruler import DistantRuler
from spacy_pu.pipeline.term_linker import TermLinker, listed_hits
from spacy_pu.terms.linking import fitting
from spacy_pu.terms.linking.index import NameIndex
from spacy_pu.terms.linking.scoring import PRIOR_WEIGHTS, Scorer
from spacy_pu.terms.read import read_terms
from spacy_pu.terms.term import Term

NAMES_PER_CONCEPT = 4
QUERIES = 200


def accuracy(split: str) -> None:
    """Link gold mentions to MeSH. In `Right`, one whose concept the table lacks is wrong."""
    setting, linker = concept_settings.mesh(), _linker()
    terms = read_terms(setting.terms, branches=setting.branches)
    linker.add(terms)
    known, documents = {term.id for term in terms}, setting.gold(split)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        linker.to_disk(folder)
        for threshold in (None, 0.0, 0.2, 0.8, 1.0):
            linker.from_disk(folder).threshold = threshold
            docs, started = _without_ids(documents), process_time()
            docs = list(linker.pipe(docs))
            speed = round(sum(map(len, docs)) / (process_time() - started))
            pairs = [
                (entity.kb_id_, set(document.ids.get(mention, ())) - {"-1"})
                for document, doc in zip(documents, docs, strict=True)
                for mention, entity in zip(sorted(document.mentions), doc.ents, strict=True)
            ]
            listed = [(found, gold) for found, gold in pairs if gold & known]
            shares = (
                [found in (gold or {""}) for found, gold in pairs],
                [found in (gold & known or {""}) for found, gold in pairs],
                [found in gold for found, gold in listed],
                [found in gold for found, gold in pairs if found],
            )
            name = "default" if threshold is None else f"{threshold:.2f}"
            rows.append([name, *(100 * sum(one) / len(one) for one in shares), speed])
    header = ["Threshold", "Right", "Right, if unlisted means none", "Right, of listed"]
    title = f"BC5CDR {split}: {len(pairs):,} mentions, {len(listed):,} with a concept in the table"
    print_markdown(title, [*header, "Precision", "Words a second"], rows)


def _linker() -> TermLinker:
    return TermLinker(spacy.blank("en"), "term_linker", threshold=None)


def _without_ids(documents: list[Document]) -> list[Doc]:
    nlp = spacy.blank("en")
    return [make_labelled_doc(nlp, Document(d.text, mentions=d.mentions)) for d in documents]


def weights() -> None:
    """Fit the weights on each setting's held-out hits, and on all together. No gold is read."""
    trials = {}
    for name, make in concept_settings.SETTINGS.items():
        ruler = rebuilt(setting := make(), None).get_pipe("distant_ruler")
        assert isinstance(ruler, DistantRuler)
        hits = listed_hits([ruler], [document.text for document in read_corpus(setting.corpus)])
        terms = [*ruler.matcher.terms, *ruler.store.excluded]
        index = NameIndex.fit((term[:3] for term in terms if term.id), "en")
        assert index is not None
        scorer = Scorer(hit_counts=Counter(hit.id for hit in hits))
        trials[name] = fitting.make_trials(index, "en", ruler.hierarchy, scorer, hits)
    trials["all"] = [trial for own in trials.values() for trial in own]
    zeros = dict.fromkeys(PRIOR_WEIGHTS, 0.0)
    fitted = [fitting.fit_weights(own, zeros, strength=1) for own in trials.values()]
    rows = [[name, *(f"{one[name]:.2f}" for one in fitted)] for name in zeros]
    print_markdown("Weights", ["", *trials], rows)


def size() -> None:
    rows = []
    for count in (100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            built = in_new_process(_build, count, folder)
            megabytes = sum(path.stat().st_size for path in Path(folder).iterdir()) / 2**20
            rows.append([f"{count:,}", *built, megabytes, *in_new_process(_load, count, folder)])
    header = ["Names", "Build and save, s", "Peak GB", "MB on disk", "Load and first link, s"]
    print_markdown("Made-up names", [*header, "A misspelt name, ms", "Right", "Peak GB"], rows)


def made_up_terms(count: int) -> Iterator[Term]:
    """Names of two to five words: one that is the concept's own, and others by Zipf's law."""
    generator = random.Random(0)
    syllables = [a + b for a in string.ascii_lowercase for b in "aeiou"]

    def word() -> str:
        return "".join(generator.choices(syllables, k=generator.randint(3, 5)))

    common = [word() for _ in range(count // 20)]
    weights = list(accumulate(1 / rank for rank in range(1, len(common) + 1)))
    for concept in range(count // NAMES_PER_CONCEPT):
        own = word()
        for _ in range(NAMES_PER_CONCEPT):
            others = generator.choices(common, cum_weights=weights, k=generator.randint(1, 4))
            yield Term(" ".join([own, *others]), "THING", f"C{concept}")


def _build(count: int, folder: str) -> tuple[float, float]:
    terms, linker, started = list(made_up_terms(count)), _linker(), process_time()
    linker.add(terms)
    linker.to_disk(folder)
    return process_time() - started, _peak_gigabytes()


def _load(count: int, folder: str) -> tuple[str, float, float, float]:
    nlp, terms = spacy.blank("en"), list(islice(made_up_terms(count), QUERIES))
    docs = [nlp(term.text[:4] + term.text[5:]) for term in terms]
    for doc in docs:
        doc.set_ents([doc.char_span(0, len(doc.text), "THING")])  # type: ignore[list-item]
    linker, started = _linker(), process_time()
    linker.from_disk(folder)
    linker(docs[0])
    loaded = process_time()
    found = [doc.ents[0].kb_id_ for doc in linker.pipe(docs)]
    milliseconds = 1000 * (process_time() - loaded) / QUERIES
    right = 100 * sum(one == term.id for one, term in zip(found, terms, strict=True)) / QUERIES
    return f"{loaded - started:.2f}", milliseconds, right, _peak_gigabytes()


def _peak_gigabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20


def main(parts: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    for part in parts or ["test", "size"]:
        if part == "size":
            size()
        elif part == "weights":
            weights()
        elif part in ("train", "valid", "test"):
            accuracy(part)
        else:
            raise typer.BadParameter("Give train, valid, test, size or weights.")


if __name__ == "__main__":
    typer.run(main)
