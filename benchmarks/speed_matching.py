"""distant_ruler against entity_ruler, and against the tokenizer alone."""

import random
import resource
import tempfile
from collections import deque
from functools import partial
from pathlib import Path
from typing import Any

import spacy

from benchmarks.ner_settings import SETTINGS
from benchmarks.processes import in_new_process, run_module, seconds_of
from benchmarks.tables import print_markdown
from scripts.reviews import REVIEWS, review_records
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_linker, add_ruler

_REPEATS = 3


def abstracts() -> list[str]:
    return [record.text for name in REVIEWS for record in review_records(name) if record.abstract]


def made_up_patterns(count: int) -> list[dict[str, str]]:
    """One to five words of real abstracts. As in a terminology, many hold a word of their own."""
    chance = random.Random(0)
    words = sorted({word for text in abstracts()[:5000] for word in text.split() if word.isalpha()})
    texts: dict[str, None] = {}
    while len(texts) < count:
        parts = chance.choices(words, k=chance.randint(1, 5))
        parts[0] += chance.choice(words)[-4:] if chance.random() < 0.3 else ""
        texts[" ".join(parts).lower()] = None
    return [
        {"label": "AB"[at % 2], "pattern": text, "id": f"C{at}"} for at, text in enumerate(texts)
    ]


def _build_and_reload(factory: str, count: int) -> list[Any]:
    patterns, nlp = made_up_patterns(count), spacy.blank("en")
    ruler: Any = nlp.add_pipe(factory)
    probe = patterns[-1]["pattern"]  # the first call builds the index, so it is timed too
    doc = nlp.make_doc(probe)
    build = seconds_of(lambda: (ruler.add_patterns(patterns), ruler(doc).ents[0]))
    if factory == "distant_ruler":
        add_linker(nlp, ruler)
    with tempfile.TemporaryDirectory() as folder:
        save = seconds_of(partial(nlp.to_disk, folder))
        ruler.clear()
        patterns.clear()
        del nlp
        reload = seconds_of(lambda: spacy.load(folder)(probe).ents[0])
    return [build, save, reload, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20]


def term_lists(*counts: int) -> None:
    rows = [
        [
            f"{count:,}",
            factory,
            *(f"{x:.2f}" for x in in_new_process(_build_and_reload, factory, count)),
        ]
        for count in counts
        for factory in ("entity_ruler", "distant_ruler")
    ]
    print_markdown("Term lists", ["Terms", "", "Build, s", "Save, s", "Reload, s", "Peak GB"], rows)


def label_command() -> None:
    """Both write CoNLL's training text with its hits as JSONL, start-up included."""
    with tempfile.TemporaryDirectory() as folder:
        corpus, terms, output = (Path(folder, name) for name in ("c.txt", "t.csv", "out.jsonl"))
        texts = (document.text for document in read_corpus(SETTINGS["conll"]().train))
        corpus.write_text("\n".join(texts), encoding="utf-8")
        rows = ([pattern["pattern"], pattern["label"]] for pattern in made_up_patterns(300_000))
        write_table(terms, ["term", "label"], rows)
        ours, _ = run_module("spacy_pu", "label", corpus, "--terms", terms, "-o", output)
        peer, _ = run_module("benchmarks.stock_ruler", corpus, terms, output)
    header = ["label, s", "A script with entity_ruler, s", "Ratio"]
    print_markdown("300,000 terms", header, [[ours, peer, peer / ours]])


def labelling() -> None:
    setting, rows = SETTINGS["bc5cdr"](), []
    sentences = [d.text for d in read_corpus([setting.train, setting.valid, setting.test])]
    for name, texts in {"Abstracts": abstracts()[::3], "BC5CDR sentences": sentences}.items():
        words = sum(map(len, spacy.blank("en").pipe(texts)))
        alone, both = (
            min(_pipe_seconds(texts, terms) for _ in range(_REPEATS))
            for terms in (None, setting.terms)
        )
        rows.append([name, f"{words / alone:,.0f}", f"{words / both:,.0f}", f"{alone / both:.0%}"])
    print_markdown(
        "Labelling, words a second", ["Text", "Tokenizer", "With the ruler", "Ratio"], rows
    )


def _pipe_seconds(texts: list[str], terms: Any) -> float:
    nlp = spacy.blank("en")
    if terms:
        add_ruler(nlp, terms).adapt(texts[:1000])
    nlp("A first call.")
    return seconds_of(lambda: deque(nlp.pipe(texts), maxlen=0))
