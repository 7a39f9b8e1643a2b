import json

import pytest

from spacy_pu import InputError, InputWarning
from spacy_pu.ner.formats.annotations import read_annotations

TEXT = "Take zorbamycin or tea."
DRUG = {"start": 5, "end": 15, "label": "DRUG"}
TEA = {"start": 19, "end": 22, "label": "DRUG"}


def lines(*records):
    return "\n".join(map(json.dumps, records))


def studio_result(span):
    value = {"start": span["start"], "end": span["end"], "labels": [span["label"]]}
    return {"result": [{"type": "labels", "value": value}, {"type": "choices", "value": {}}]}


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": [DRUG], "answer": "accept", "label": "DRUG"},
        {"text": TEXT, "label": [[5, 15, "DRUG"]]},
        {"data": TEXT, "labels": [[4, 16, "DRUG"]]},
        {"text": TEXT, "entities": [{"start_offset": 5, "end_offset": 15, "label": "DRUG"}]},
        {
            "text": TEXT,
            "label": [{"start": 5, "end": 15, "text": "zorbamycin", "labels": ["DRUG"]}],
        },
        {
            "data": {"body": TEXT},
            "annotations": [studio_result(DRUG), studio_result(TEA) | {"was_cancelled": True}],
            "predictions": [studio_result(TEA)],
        },
    ],
)
def test_each_tools_export(write, record):
    for path in (write("a.jsonl", lines(record)), write("a.json", json.dumps([record], indent=1))):
        [document] = read_annotations(path)
        assert (document.text, document.mentions) == (TEXT, [(5, 15, "DRUG")])


def test_prodigy_records_of_one_text_become_one_document(write):
    answers = {"accept": [DRUG], "reject": [TEA], "ignore": [DRUG | {"start": 0, "end": 4}]}
    records = [{"text": TEXT, "spans": spans, "answer": a} for a, spans in answers.items()]
    records.append({"text": TEXT, "spans": [DRUG, TEA], "answer": "reject"})
    [document] = read_annotations(write("a.jsonl", lines(*records)))
    assert (document.mentions, document.rejected) == ([(5, 15, "DRUG")], [(19, 22, "DRUG")])
    assert not document.complete


def test_partial_and_complete_files_mix(write):
    partial = write("a.jsonl", lines({"text": TEXT, "spans": []}))
    documents = read_annotations(partial, write("b.conll", "Rome B-LOC\nfell O"))
    assert [document.complete for document in documents] == [False, True]


@pytest.mark.parametrize("quote", [{"text": "zorbamycin"}, {}])
def test_utf16_offsets_are_repaired_and_counted(write, quote):
    spans = [DRUG | quote, DRUG | quote | {"start": 3, "end": 13}]
    path = write("a.jsonl", lines({"text": "🧪🧪 zorbamycin helps", "spans": spans}))
    with pytest.warns(InputWarning, match="Repaired 1 span.*UTF-16"):
        assert read_annotations(path)[0].mentions == [(3, 13, "DRUG")]


def test_a_wrong_quotation_is_refused(write):
    path = write("a.jsonl", "\n" + lines({"text": TEXT, "spans": [DRUG | {"text": "tea"}]}))
    with pytest.raises(InputError, match="line 2: The span 5-15 quotes 'tea'"):
        read_annotations(path)


def test_the_longest_span_stays_and_a_disputed_one_becomes_unknown(write):
    spans = [DRUG, DRUG | {"start": 0}, TEA, TEA | {"label": "DRINK"}]
    path = write("a.jsonl", lines({"text": TEXT, "spans": spans, "complete": True}))
    with pytest.warns(InputWarning, match="Left out 3 span"):
        [document] = read_annotations(path)
    assert (document.mentions, document.complete) == ([(0, 15, "DRUG")], False)


@pytest.mark.parametrize("text", ["Zoe\u0308 saw Rome", "Zoe\r\nsaw Rome"])
def test_offsets_from_before_a_change_of_accents_or_line_ends(write, text):
    path = write("a.jsonl", lines({"text": text, "label": [[8, 12, "LOC"]]}))
    with pytest.warns(InputWarning, match="Repaired 1 span"):
        assert read_annotations(path)[0].mentions == [(9, 13, "LOC")]


def studio_row(span, number, annotator):
    """A row of JSON-MIN, from a project that names its own text and labels."""
    start, end = span["start"], span["end"]
    value = {"start": start, "end": end, "text": TEXT[start:end], "labels": [span["label"]]}
    data = {"body": TEXT, "url": "https://example.org/a/rather/long/address"}
    return data | {"id": 1, "ner": [value], "annotator": annotator, "annotation_id": number}


def studio_task(*annotations):
    return {"id": 1, "data": {"text": TEXT}, "annotations": annotations}


def prodigy_task(span, annotator):
    names = {"_task_hash": 1, "_annotator_id": annotator}
    return {"text": TEXT, "spans": [span], "answer": "accept"} | names


@pytest.mark.parametrize(
    "records",
    [
        [studio_task(studio_result(TEA), studio_result(DRUG) | {"ground_truth": True})],
        [studio_task(studio_result(TEA), studio_result(DRUG) | {"updated_at": "2024-01-02"})],
        [
            studio_task(
                studio_result(TEA) | {"completed_by": 1}, studio_result(DRUG) | {"completed_by": 2}
            ),
            {"data": {"text": "None"}, "annotations": [{"completed_by": 2, "result": []}]},
        ],
        [studio_row(DRUG, 1, 1), studio_row(TEA, 2, 2)],
        [prodigy_task(DRUG, "a"), prodigy_task(TEA, "b")],
    ],
)
def test_of_two_annotators_one_is_read(write, records):
    with pytest.warns(InputWarning, match="line 1: 1 task.* more than once"):
        documents = read_annotations(write("a.json", json.dumps(records)))
    assert [mention for one in documents for mention in one.mentions] == [(5, 15, "DRUG")]


def test_json_min_with_its_projects_own_names(write):
    empty = {"id": 2, "body": "None", "annotator": 1, "annotation_id": 2}
    unfinished = {"id": 3, "body": "Tea", "annotator": "", "annotation_id": ""}
    path = write("a.json", json.dumps([studio_row(DRUG, 1, 1), empty, unfinished]))
    with pytest.warns(InputWarning, match="Left out 1 task"):
        found = [(one.text, one.mentions) for one in read_annotations(path)]
    assert found == [(TEXT, [(5, 15, "DRUG")]), ("None", [])]
