"""update-terms between two real releases of HPO: python -m benchmarks.releases OLD_HP_OBO

A pipeline is trained on the earlier release, and moved to the one in assets/sources.tsv. Its list's
hits are compared with those of a pipeline that is trained on that release.
"""

import re
import time
from pathlib import Path
from typing import Any

import spacy
import typer

import spacy_pu
from benchmarks.concept_settings import MODELS, exams
from benchmarks.speed_matching import abstracts
from benchmarks.tables import print_markdown
from spacy_pu.ner.formats.tagged_text import TaggedText


def _hits(ruler: Any, texts: list[str]) -> set[tuple[Any, ...]]:
    found = ((at, ruler.find(text)) for at, text in enumerate(texts))
    return {(at, *hit) for at, one in found for hit in (*one.hits, *one.overlapping)}


def main(old: Path) -> None:
    setting, model, updated = exams(), MODELS / "exams-old", MODELS / "exams-updated"
    fresh = MODELS / "exams-fresh"
    for terms, folder in ((old, model), (Path(setting.terms[0]), fresh)):
        if not folder.exists():
            spacy_pu.train(setting.corpus, terms, folder, branches=setting.branches, minutes=4)
    stanzas = Path(setting.terms[0]).read_text(encoding="utf-8").split("[Term]")[1:]
    live = {stanza.split()[1] for stanza in stanzas if "\nis_obsolete: true" not in stanza}
    texts = [one.text for split in ("train", "test") for one in setting.gold(split)]
    texts += abstracts()[::10]
    expected, rows = _hits(spacy.load(fresh).get_pipe("distant_ruler"), texts), []
    for name, corpus in (("Its sample", []), ("--corpus", [setting.corpus])):
        started = time.monotonic()
        update = spacy_pu.update_terms(model, setting.terms, updated, corpus=corpus, overwrite=True)
        seconds = time.monotonic() - started
        nlp = spacy.load(updated)
        differing = _hits(nlp.get_pipe("distant_ruler"), texts) ^ expected
        dead = {one.name for one in update.changes if one.kind in ("merged", "withdrawn")}
        docs = nlp.pipe([*dead, *texts[:500]])
        ids = {i for doc in docs for i in re.findall(r"HP:\d+", str(TaggedText.from_doc(doc)))}
        rows.append([name, seconds, len(expected), len(differing), len(ids), len(ids - live)])
        print(dict(update.counts))
    header = ["Rules from", "Seconds", "Hits", "That differ", "Ids in the output", "Withdrawn"]
    print_markdown("HPO", header, rows)


if __name__ == "__main__":
    typer.run(main)
