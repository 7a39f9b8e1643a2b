"""How evaluate scores ids and overlapping mentions, on worked examples."""

import json

import pytest
import spacy
from spacy.language import Language

import spacy_pu
from spacy_pu import InputWarning
from spacy_pu.ner.document import Document, Mention
from spacy_pu.ner.evaluate import id_scores
from spacy_pu.terms.hierarchy import Hierarchy

TEXT = "marsh and reed fever"
WHOLE = {"start": 0, "end": 20, "label": "X", "id": "D:1"}
LAST = {"start": 10, "end": 20, "label": "X", "id": "D:2"}
MENTIONS = [Mention(at, at + 1, "X") for at in range(5)]


@pytest.mark.parametrize(
    ("predicted", "gold", "right"),
    [
        ("D2", ("D1", "D2"), 1),
        ("MESH:D1", ("D1",), 1),
        ("D1", ("MESH:D1",), 1),
        ("HP:1", ("HP:9",), 1),
        ("HP:1", ("http://purl.obolibrary.org/obo/HP_9",), 1),
        ("D1", ("MESH:D9",), 1),
        ("OMIM:1", ("HP:1",), 0),
        ("", ("D1",), 0),
        ("D1", (), 0),
    ],
)
def test_when_an_id_is_right(predicted, gold, right):
    document, hierarchy = Document("a"), Hierarchy(current_ids={"HP:9": "HP:1", "D9": "D1"})
    document.add(MENTIONS[0], gold)
    scores = id_scores([([(MENTIONS[0], predicted)], document)], hierarchy)
    assert (scores["ids_f"], scores["concepts_p"]) == pytest.approx((right, right))


def test_a_mention_without_an_id_is_not_a_wrong_id_and_a_concept_counts_once():
    document = Document("abcde")
    for mention, concept in zip(MENTIONS, ["A", "A", "B", "C", ""], strict=True):
        document.add(mention, [concept])
    predicted = list(zip(MENTIONS, ["A", "A", "", "Z", ""], strict=True))
    scores = id_scores([(predicted, document)], Hierarchy())
    expected = {"ids_p": 2 / 3, "ids_r": 2 / 4, "ids_accuracy": 2 / 3}
    expected |= {"concepts_p": 1 / 2, "concepts_r": 1 / 3, "concepts_f": 2 / 5}
    assert {key: scores[key] for key in expected} == pytest.approx(expected)


@Language.component("coordinated_fevers")
def coordinated_fevers(doc):
    doc.spans["overlapping"] = [doc.char_span(0, 20, "X", span_id="D:1")]
    return doc


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    patterns = [{"label": "X", "pattern": "reed fever", "id": "D:2"}]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    nlp.add_pipe("coordinated_fevers")
    return nlp


def figures(scores):
    return pytest.approx([scores[key] for key in ("ents_f", "ids_f", "concepts_f")])


@pytest.mark.filterwarnings("ignore:.*discontinuous")
@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json.dumps({"text": TEXT, "spans": [WHOLE, LAST]})),
        ("a.jsonl", json.dumps({"text": TEXT, "spans": [LAST], "overlapping": [WHOLE]})),
        ("a.pubtator", f"1|t|{TEXT}\n1\t0\t20\t{TEXT}\tX\tD:1\n1\t10\t20\treed fever\tX\tD:2"),
        ("a.ann", "T1\tX 0 5;15 20\tmarsh fever\nT2\tX 10 20\nN1\tR T1 D:1\nN2\tR T2 D:2"),
    ],
)
def test_overlapping_mentions_count_against_nested_gold(nlp, write, name, content):
    write("a.txt", TEXT)
    scores = spacy_pu.evaluate(nlp, write(name, content))
    assert figures(scores) == [1, 1, 1]
    assert scores["overlapping"] and scores["ents_per_type"]["X"]["support"] == 2


@pytest.mark.parametrize("name", ["a.ann", "a.json"])
def test_one_discontinuous_mention_makes_the_gold_nested(nlp, write, name):
    write("a.txt", TEXT), write("a.ann", "T1\tX 0 5;15 20\tmarsh fever\nN1\tR T1 D:1")
    parts = [{"offset": 0, "length": 5}, {"offset": 15, "length": 5}]
    annotation = {"infons": {"type": "X", "identifier": "D:1"}, "locations": parts}
    passage = {"offset": 0, "text": TEXT, "annotations": [annotation]}
    gold = write("a.json", json.dumps({"passages": [passage]})).with_name(name)
    with pytest.warns(InputWarning, match="discontinuous"):
        assert figures(spacy_pu.evaluate(nlp, gold)) == [2 / 3] * 3


def test_against_flat_gold_they_count_only_if_asked_for(nlp, write):
    flat = write("a.jsonl", json.dumps({"text": TEXT, "spans": [LAST], "overlapping": []}))
    assert figures(spacy_pu.evaluate(nlp, flat)) == [1, 1, 1]
    assert figures(spacy_pu.evaluate(nlp, flat, overlapping=True)) == [2 / 3] * 3
    nested = write("b.jsonl", json.dumps({"text": TEXT, "spans": [LAST], "overlapping": [WHOLE]}))
    assert figures(spacy_pu.evaluate(nlp, nested, overlapping=False)) == [1, 1, 1]
