"""Saving a reviewed pipeline, its decisions and a two-reviewer project, and observing them.

Only the documented API is used, so that any release can run either half.
"""

import csv
import json
from dataclasses import astuple
from pathlib import Path

import spacy

import spacy_pu
from tests import toy
from tests.screening.made_up import MANY_CUES, as_csv, read_in_order, records

_RANKERS = ("fused", "pude-kde", "spacy_pu.fused_ranker.v1", "spacy_pu.pude_kde_ranker.v1")


def write_files(saved):
    texts = [text for text, _ in toy.sentences(200)]
    drugs, cities = toy.names("DRUG"), toy.names("CITY")
    rows = [f"{name},{label},{name[:4]}" for label in toy.ENDINGS for name in toy.listed(label)]
    Path("terms.csv").write_text("\n".join(["term,label,id", *rows]))
    (saved / "corpus.txt").write_text("\n".join(texts))
    last = f"Take {drugs[0]}, {drugs[1]} or {drugs[-1]} in {cities[-1]} or {cities[-2]}."
    (saved / "texts.txt").write_text("\n".join([*texts[:8], last]))
    toy.save_encoder("encoder", width=16)

    spacy_pu.train(saved / "corpus.txt", "terms.csv", saved / "model", encoder="encoder")
    with spacy_pu.ModelReview(saved / "model", saved / "corpus.txt") as review:
        review.decide_term(cities[-1], "CITY", "accept", id="new")
        review.decide_term(drugs[-1], "DRUG", "accept", id=drugs[1][:4])
        review.decide_term(drugs[0], "DRUG", "reject")
        review.decide_term(cities[-2], "CITY", "accept")
        review.undo("term")
        review.correct_sentence(sentence := review.next_sentence(), review.entities(sentence))
        for position in range(5):
            review.judge(position, review.entities(review.sample[position]))

    for number, ranker in enumerate(_RANKERS):
        nlp = spacy.blank("xx")
        expander = nlp.add_pipe("doc_expander", config={"encoder": "encoder", "ranker": ranker})
        expander.fit([text for text in texts if "dose" in text][:6], texts[-30:])
        nlp.to_disk(saved / f"expander-{number}")

    rows = records(40, 6, cues=MANY_CUES)
    Path("first.csv").write_text(as_csv([row | {"shelf": "A"} for row in rows[2:]]))
    Path("second.csv").write_text(as_csv(rows[4:8] + records(5, 1, seed=1)))
    with spacy_pu.Review(saved / "team.review", reviewer="A", encoder=None) as first:
        first.add("first.csv")
        first.add_seeds(rows[:2])
        first.configure(question="Where do herons nest?", recall=0.9)
        read_in_order(first, 12)
        second = first.as_reviewer("B")
        read_in_order(second, 3)
        for record in first.search(show="exclude").records[:2]:
            second.decide(record.id, "include", note="Look again")
        first.resolve(first.conflicts()[0].record.id, "exclude", reason="Wrong bird")
        first.add("second.csv")
        first.decide(first.next().id, "maybe", note="Unsure")
        second.decide(second.next().id, "exclude", reason="No data")
        second.undo()


def observe(folder):
    """Exact results and scores, apart, as the scores depend a little on the processor."""
    texts = (folder / "texts.txt").read_text(encoding="utf-8").splitlines()
    docs = list(spacy.load(folder / "model").pipe(texts))
    exact = {"entities": [[[e.text, e.label_, e.id_] for e in doc.ents] for doc in docs]}
    scores = [entity._.pu_score for doc in docs for entity in doc.ents]
    for path in sorted(folder.glob("expander-*")):
        scores += [doc._.pu_score for doc in spacy.load(path).pipe(texts)]
    exact |= _model_review(folder) | _project(folder / "team.review")
    return {"exact": json.loads(json.dumps(exact)), "scores": scores}


def _model_review(folder):
    with spacy_pu.ModelReview(folder / "model", folder / "corpus.txt") as review:
        counts = [review.count(kind) for kind in ("term", "sentence", "check")]
        for kind, name in (("term", "t.csv"), ("sentence", "s.jsonl"), ("check", "c.jsonl")):
            review.export(kind, folder.parent / name, overwrite=True)
    with (folder.parent / "t.csv").open(encoding="utf-8-sig") as file:
        terms = [[r["decision"], r["term"], r["label"], r["id"]] for r in csv.DictReader(file)]
    sentences = [
        [row["text"], [[s["start"], s["end"], s["label"]] for s in row["spans"]]]
        for name in ("s.jsonl", "c.jsonl")
        for row in map(json.loads, (folder.parent / name).read_text("utf-8").splitlines())
    ]
    check = spacy.load(folder / "model").meta["spacy_pu"]["check"]
    return {"counts": counts, "terms": terms, "sentences": sentences, "check": check}


def _project(path):
    seen = {}
    for name in "AB":
        with spacy_pu.Review(path, reviewer=name, encoder=None) as review:
            stopping = review.stopping()
            seen[name] = [
                [r.id, r.reference.title, r.sources, r.is_seed, r.decision and astuple(r.decision)]
                for r in review.search().records
            ]
            seen[f"{name}'s settings"] = review.question, stopping.recall, stopping.rule
            seen[f"{name}'s searches"] = [(s.read, s.included, s.unread) for s in stopping.searches]
            seen["conflicts"] = [conflict.record.id for conflict in review.conflicts()]
            seen["sources"] = [(s.name, s.search, s.records) for s in review.sources()]
            seen["screened"] = review.prisma().screened
    return seen
