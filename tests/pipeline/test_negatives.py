import json
from functools import partial

import numpy
import spacy

import spacy_pu
from spacy_pu.ner.document import Document, Mention
from spacy_pu.ner.training.readers import create_partial_corpus
from spacy_pu.ner.training.sampling import partial_docs
from spacy_pu.pipeline.targets import collect_tokens, denied_classes
from spacy_pu.risks.base import exclusion_loss
from spacy_pu.teacher.config import TeacherConfig
from tests import toy

TEXT = "tea or zorbamycin"


def test_the_ruler_respects_rejected_spans_and_complete_documents():
    nlp = spacy.blank("en")
    patterns = [{"label": "DRUG", "pattern": word} for word in ("tea", "zorbamycin")]
    nlp.add_pipe("distant_ruler").add_patterns(patterns)
    annotated = [Document(TEXT, rejected=[Mention(0, 3, "DRUG")]), Document("tea", complete=True)]
    tokens = collect_tokens(partial_docs(nlp, [Document("a tea")], annotated), ["DRUG"])
    assert tokens.classes.tolist() == [0, 0, 1, 0, 0, 1]
    assert tokens.complete.tolist() == [False, False, False, True, False, False]
    assert tokens.rejected == [(0, 1, 1)]


def test_negatives_reach_spacy_train(write):
    span = {"start": 0, "end": 3, "label": "B"}
    records = [{"text": TEXT, "spans": [span], "answer": "reject"}]
    records.append({"text": "tea", "spans": [], "complete": True})
    reader = create_partial_corpus(write("a.jsonl", "\n".join(map(json.dumps, records))))
    denied = denied_classes(reader(spacy.blank("en")), ["A", "B"])
    assert denied.astype(int).tolist() == [[0, 0, 1], [0, 0, 0], [0, 0, 0], [0, 1, 1]]


def test_exclusion_loss_by_hand():
    loss = exclusion_loss(
        numpy.log([[1.0, 1, 2], [1, 1, 2]]), numpy.array([[0, 0, 1], [0, 0, 0]], bool)
    )
    assert numpy.isclose(loss.value, numpy.log(2) / 2)
    assert numpy.allclose(loss.gradient, [[-1 / 8, -1 / 8, 1 / 4], [0, 0, 0]])


def test_the_model_learns_what_annotations_rule_out(model, files, encoder, write, monkeypatch):
    # A random encoder learns slowly: after the usual run, the name to keep scores about a half.
    longer = partial(TeacherConfig, student_words=(50_000, 50_000))
    monkeypatch.setattr("spacy_pu.ner.teach.TeacherConfig", longer)
    # The toy encoder tells names apart by their stems, so these share theirs with no city.
    city_stems = {name[:3] for name in toy.names("CITY")}
    drugs = [name for name in toy.names("DRUG") if name[:3] not in city_stems]
    kept, confirmed, rejected, absent = drugs[-4:]
    assert kept not in toy.listed("DRUG")
    records = []
    for text, spans in toy.sentences(600):
        spans = [{"start": start, "end": end, "label": label} for start, end, label in spans]
        if rejected in text:
            records.append({"text": text, "spans": spans[-1:], "answer": "reject"})
        elif absent in text:
            records.append({"text": text, "spans": spans[:-1], "complete": True})
        elif confirmed in text:
            records.append({"text": text, "spans": spans, "complete": True})
    annotations = write("a.jsonl", "\n".join(map(json.dumps, records)))
    taught = spacy_pu.train(files.corpus, files.terms, annotations=annotations, encoder=encoder)
    texts = [f"A dose of {name} was enough ." for name in (rejected, absent, kept)]
    assert [len(doc.ents) for doc in spacy.load(model).pipe(texts)] == [1, 1, 1]
    assert [len(doc.ents) for doc in taught.pipe(texts)] == [0, 0, 1]
