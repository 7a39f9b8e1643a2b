"""What a release makes of a folder of saved files."""

import json
from contextlib import closing
from dataclasses import astuple

import spacy

from spacy_pu import Review
from spacy_pu.ner.formats.annotations import read_annotations
from spacy_pu.ner.review.decisions import Decisions
from spacy_pu.records.references import read_references
from spacy_pu.terms.read import read_terms


def observe(folder):
    """Exact results and scores, apart, as the scores depend a little on the processor."""
    exact, scores = {}, []
    texts = (folder / "texts.txt").read_text(encoding="utf-8").splitlines()
    for name in ("transformer", "onnx", "cnn"):
        docs = list(spacy.load(folder / name).pipe(texts))
        exact[name] = [[[e.text, e.label_, e.id_] for e in doc.ents] for doc in docs]
        scores += [e._.pu_score for doc in docs for e in doc.ents]
        scores += [score for doc in docs for score in doc.cats.values()]
    for name in ("labelled.spacy", "labelled.jsonl"):
        documents = read_annotations(folder / name)
        exact[name] = [
            [d.text, [*map(list, d.mentions)], [*map(list, d.rejected)]] for d in documents
        ]
    exact["terms"] = [
        [t.text, t.label, t.id, t.rejected] for t in read_terms(folder / "terms.xlsx")
    ]
    for name in ("ranking.csv", "ranking.ris"):
        exact[name] = [[r.title, r.earlier_rank] for r in read_references(folder / name)]
    if (folder / "project.review").exists():  # format 1 had neither of these
        exact |= json.loads(json.dumps(_reviews(folder)))
    return {"exact": exact, "scores": scores}


def _reviews(folder):
    with Review(folder / "project.review", reviewer="A", encoder=None) as project:
        records = [
            [r.reference.title, r.sources, r.is_seed, r.decision and astuple(r.decision)]
            for r in project.search().records
        ]
    with closing(Decisions(folder / "transformer.decisions")) as file:
        stored = (
            [term[:6] for term in file.terms()],  # the fields that a decision has
            list(file.sentences()),
            file.checked(),
            file.sample(),
            file.snapshots(),
        )
    return {"project": records, "decisions": stored}
