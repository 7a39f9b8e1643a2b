"""Matching a term list, against entity_ruler and FastHPOCR."""

import compileall
import random
import resource
import tempfile
from collections.abc import Sequence
from functools import partial
from itertools import accumulate, cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

import spacy

from benchmarks.concept_settings import exams
from benchmarks.ner_settings import SETTINGS
from benchmarks.processes import in_new_process, run_module, seconds_of, taking_turns
from benchmarks.tables import print_markdown, spread
from scripts.reviews import REVIEWS, review_records
from spacy_pu.io.jsonl import write_jsonl
from spacy_pu.io.spreadsheets import write_table
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.pipelines import add_linker

_HPO_WORDS = 400_000


def abstracts() -> list[str]:
    return [record.text for name in REVIEWS for record in review_records(name) if record.abstract]


def examinations() -> list[str]:
    """The observations of the physical examinations, twenty to a note."""
    lines = [document.text for document in read_corpus(exams().corpus)]
    return ["\n".join(lines[at : at + 20]) for at in range(0, len(lines), 20)]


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
        peer = "benchmarks.stock_ruler", corpus, terms, output
        _race("300,000 terms", [corpus, "--terms", terms, "-o", output], "entity_ruler", peer)


def label_hpo() -> None:
    """Both load HPO and write their hits as JSONL. The peer's index is built beforehand."""
    from benchmarks.concept_peer import peer_index

    setting, index = exams(), peer_index()
    for name, texts in {"abstracts": abstracts()[::3], "examinations": examinations()}.items():
        sizes = accumulate(len(text.split()) for text in cycle(texts))
        count = next(at for at, words in enumerate(sizes, start=1) if words >= _HPO_WORDS)
        with tempfile.TemporaryDirectory() as folder:
            corpus, output = Path(folder, "corpus.jsonl"), Path(folder, "out.jsonl")
            write_jsonl(corpus, ({"text": text} for text in islice(cycle(texts), count)))
            ours = [corpus, *setting.arguments[1:], "-o", output]
            peer = "benchmarks.stock_hpo", corpus, index, output
            _race(f"HPO on {_HPO_WORDS:,} words of {name}", ours, "FastHPOCR", peer)


def _race(title: str, arguments: Sequence[object], name: str, peer: Sequence[object]) -> None:
    compileall.compile_dir("spacy_pu", quiet=1)  # as pip has done for the peer
    ours = "spacy_pu", "label", *arguments, "--overwrite"
    found = taking_turns(
        {
            name: lambda: run_module(*peer)[0],
            "label": lambda: run_module(*ours)[0],
            "label --n-process 2": lambda: run_module(*ours, "--n-process", 2)[0],
        }
    )
    rows = ([n, spread(s), f"{median(found[name]) / median(s):.2f}"] for n, s in found.items())
    print_markdown(title, ["", "Seconds", "Ratio"], rows)
