"""What tag writes, and how evaluate scores ids."""

import csv
import json
import re

import openpyxl
import pytest
import spacy
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.vocab import Vocab

import spacy_pu
import spacy_pu.pipeline.term_linker
from spacy_pu import InputError
from spacy_pu.ner import sharded
from spacy_pu.ner.formats.annotations import read_labelled
from spacy_pu.ner.formats.corpus import read_corpus
from spacy_pu.ner.formats.mention_table import write_mention_table
from spacy_pu.ner.formats.tagged import TAGGED_SUFFIXES, encode_tagged, write_tagged
from spacy_pu.ner.formats.tagged_text import TaggedText

PUBTATOR = (
    "7|t|Ague in voles\n7|a|Tea helped. So did rest.\n"
    "7\t0\t4\tAgue\tX\tD0|D1\n7\t14\t17\tTea\tX\tD9\n7\t33\t37\trest\tX\t-1\n\n"
)


@pytest.fixture(scope="module")
def nlp():
    nlp = spacy.blank("en")
    ids = {"ague": "MESH:D1", "tea": "D2", "voles": ""}
    patterns = [{"label": "X", "pattern": [{"LOWER": word}], "id": ids[word]} for word in ids]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    return nlp


def rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_the_table_has_a_row_for_each_mention_and_every_shards_fields(
    nlp, write, tmp_path, monkeypatch
):
    monkeypatch.setattr(sharded, "SHARD_CHARACTERS", 1)
    records = [{"text": "Rest. Ague and tea."}, {"text": "None"}, {"text": "Voles", "id": "a"}]
    corpus = write("c.jsonl", "\n".join(map(json.dumps, records)))
    spacy_pu.tag(nlp, corpus, tmp_path / "out.csv")
    names = ("document", "line", "document_id", "start", "text", "id", "source", "sentence")
    assert [[row[name] for name in names] for row in rows(tmp_path / "out.csv")] == [
        ["1", "1", "", "6", "Ague", "MESH:D1", "model", "Ague and tea."],
        ["1", "1", "", "15", "tea", "D2", "model", "Ague and tea."],
        ["3", "", "a", "0", "Voles", "", "model", "Voles"],
    ]


def test_the_linkers_values_are_written(tmp_path):
    doc = Doc(Vocab(), words=["=MS", "rose"], ents=["B-X", "B-X"])
    doc.ents = [Span(doc, 0, 1, "X", span_id="007"), doc.ents[1]]
    values = doc.ents[0]._
    values.concept_name, values.concept_similarity, values.pu_source = "SEPT2", 0.87654, "list"
    values.concept_candidates = [("007", "SEPT2", 0.87654), ("D2", "Other", 0.5)]
    linked, plain = json.loads(encode_tagged([doc], ".jsonl"))["spans"]
    assert (linked["name"], linked["similarity"], linked["source"]) == ("SEPT2", 0.8765, "list")
    assert linked["candidates"][1] == {"id": "D2", "name": "Other", "similarity": 0.5}
    assert plain.keys().isdisjoint({"id", "name", "similarity", "candidates", "ambiguous"})
    assert "best_guess" not in linked
    write_tagged(tmp_path / "out.xlsx", [encode_tagged([doc], ".xlsx")])
    header, row, _ = openpyxl.load_workbook(tmp_path / "out.xlsx").active.rows
    cells = {top.value: (one.value, one.data_type) for top, one in zip(header, row, strict=True)}
    assert [cells[name] for name in ("text", "id", "name", "other_candidates", "end")] == [
        *[(text, "s") for text in ("=MS", "007", "SEPT2", "D2 Other (0.5)")],
        (3, "n"),
    ]


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        ("One. Dr. Lee took tea, e.g. Assam. Two.", "Dr. Lee took tea, e.g. Assam."),
        ('He said "No." Then 2.5 cups of\ntea came!\n\nnext', "Then 2.5 cups of\ntea came!"),
        ("A title\nTea helps", "Tea helps"),
    ],
)
def test_sentences_by_rule(nlp, text, sentence):
    [span] = TaggedText.from_doc(nlp(text)).spans
    assert (span["sentence"], span["sentence_start"]) == (sentence, text.index(sentence))


def test_a_docs_own_sentences_win():
    doc = Doc(Vocab(), ["a", "b", "c"], sent_starts=[True, True, False], ents=["O", "O", "B-X"])
    assert TaggedText.from_doc(doc).spans[0]["sentence"] == "b c"


def test_the_table_grows_linearly_with_a_document_that_has_no_full_stop(nlp, write, tmp_path):
    def size(count):
        corpus = write("c.jsonl", json.dumps({"abstract": ("tea " + "x" * 95 + " ") * count}))
        spacy_pu.tag(nlp, corpus, tmp_path / f"{count}.csv")
        return (tmp_path / f"{count}.csv").stat().st_size

    assert size(400) < 2.1 * size(200)


@pytest.mark.parametrize("suffix", TAGGED_SUFFIXES)
def test_every_format_reads_back_with_its_ids(nlp, write, tmp_path, suffix):
    output = tmp_path / f"out{suffix}"
    for overwrite in (False, True):
        spacy_pu.tag(nlp, write("c.txt", PUBTATOR * 2), output, overwrite=overwrite)
    found = [
        (one.text[mention.start : mention.end], *one.ids.get(mention, ()))
        for one in read_labelled(output)
        for mention in one.mentions
    ]
    assert found == [("Ague", "MESH:D1"), ("voles",), ("Tea", "D2")] * 2
    assert {path.name for path in tmp_path.iterdir()} == {"c.txt", output.name}


@pytest.mark.parametrize("suffix", [".pubtator", ".xml", ".bioc.json"])
def test_a_document_keeps_its_id_and_title(nlp, write, tmp_path, suffix):
    spacy_pu.tag(nlp, write("c.txt", PUBTATOR), tmp_path / f"out{suffix}")
    [document] = read_corpus(tmp_path / f"out{suffix}")
    assert document.fields == {"id": "7", "title": "Ague in voles"}


@pytest.mark.parametrize("name", ["000001-7.ann", "notes.txt"])
def test_a_brat_folder_with_the_users_work_is_not_replaced(nlp, write, tmp_path, name):
    corpus, output = write("c.txt", PUBTATOR), tmp_path / "out.brat"
    spacy_pu.tag(nlp, corpus, output)
    with pytest.raises(InputError, match="folder exists.*--overwrite"):
        spacy_pu.tag(nlp, corpus, output)
    users = write(f"out.brat/{name}", "mine")
    with pytest.raises(InputError, match=f"did not write {name}"):
        spacy_pu.tag(nlp, corpus, output, overwrite=True)
    assert users.read_text() == "mine"


def test_worker_processes_write_the_same_table(nlp, write, tmp_path, monkeypatch):
    monkeypatch.setattr(sharded, "SHARD_CHARACTERS", 1)
    for count in (1, 2):
        spacy_pu.tag(nlp, write("c.txt", PUBTATOR * 3), tmp_path / f"{count}.csv", n_process=count)
    assert rows(tmp_path / "2.csv") == rows(tmp_path / "1.csv") != []


@pytest.fixture
def coordinated():
    """Two mentions overlap the first entity, and the second entity has only a guess."""
    doc = Doc(Vocab(), ["marsh", "and", "reed", "fever", "or", "chills"])
    doc.ents = [Span(doc, 2, 4, "X", span_id="D:2"), Span(doc, 5, 6, "X")]
    others = [Span(doc, 0, 4, "X", span_id="D:1"), Span(doc, 3, 4, "X", span_id="D:0")]
    doc.spans["overlapping"] = others
    safe, guessed = (entity._ for entity in doc.ents)
    safe.concept_score, safe.concept_ancestors = 0.99, ["D:0", "D:root"]
    safe.concept_xrefs = ["E:5"]
    guessed.concept_score, guessed.concept_candidates = 0.3, [("D:9", "Chill", 0.8)]
    return doc


def test_jsonl_keeps_overlapping_mentions_and_guesses_apart(coordinated):
    record = json.loads(encode_tagged([coordinated], ".jsonl"))
    safe, guessed = record["spans"]
    assert (safe["id"], safe["id_score"], safe["ancestors"]) == ("D:2", 0.99, ["D:0", "D:root"])
    assert guessed.keys().isdisjoint({"id", "name", "id_score", "ancestors"})
    assert [guessed[f"best_guess{key}"] for key in ("", "_name", "_score")] == ["D:9", "Chill", 0.3]
    assert [(span["text"], span["id"]) for span in record["overlapping"]] == [
        ("marsh and reed fever", "D:1"),
        ("fever", "D:0"),
    ]


def test_no_two_rows_of_the_table_overlap_and_a_guess_is_not_an_id(coordinated, tmp_path):
    coordinated.spans["overlapping"].append(Span(coordinated, 4, 5, "X", span_id="D:7"))
    write_tagged(tmp_path / "out.csv", [encode_tagged([coordinated], ".csv")])
    names = ("text", "id", "ancestors", "overlapping_ids", "best_guess", "best_guess_score")
    table = rows(tmp_path / "out.csv")
    assert [[row[name] for name in names] for row in table] == [
        ["reed fever", "D:2", "D:0 | D:root", "D:1 | D:0", "", ""],
        ["or", "D:7", "", "", "", ""],
        ["chills", "", "", "", "D:9", "0.3"],
    ]
    assert table[0]["xrefs"] == "E:5"
    assert table[0]["overlapping_mentions"] == "marsh and reed fever (D:1) | fever (D:0)"


@pytest.mark.filterwarnings("error::spacy_pu.InputWarning")
@pytest.mark.parametrize("suffix", TAGGED_SUFFIXES)
def test_overlapping_mentions_and_guesses_read_back_as_what_they_were(
    coordinated, tmp_path, suffix
):
    write_tagged(output := tmp_path / f"out{suffix}", [encode_tagged([coordinated], suffix)])
    [document] = read_labelled(output)
    assert [document.ids.get(one) for one in document.mentions] == [("D:2",), None]
    is_flat = "pubtator" in suffix or suffix in (".csv", ".tsv", ".xlsx")
    assert [document.ids[one] for one in document.overlapping] == [("D:1",), ("D:0",)] * (
        not is_flat
    )


def test_a_corpus_keeps_its_own_field_overlapping_and_not_an_earlier_runs(nlp, write, tmp_path):
    records = [
        {"text": "Tea", "overlapping": ["a"]},
        {"text": "Tea", "spans": [], "overlapping": [SPAN]},
    ]
    corpus = write("c.jsonl", "\n".join(map(json.dumps, records)))
    spacy_pu.tag(nlp, corpus, tmp_path / "out.jsonl")
    written = map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines())
    assert [(one["overlapping"], one.get("original_overlapping")) for one in written] == [
        ([], ["a"]),
        ([], None),
    ]


def test_evaluate_scores_and_prints_ids_where_the_gold_has_them(nlp, cli, write, tmp_path):
    gold = write("gold.txt", PUBTATOR + "8|t|Tea\n")
    scores = spacy_pu.evaluate(nlp, gold)
    assert [scores[f"ids_{key}"] for key in ("p", "r", "f", "accuracy")] == pytest.approx(
        [1 / 3, 1 / 2, 2 / 5, 1 / 2]
    )
    nlp.to_disk(tmp_path / "model")
    printed = cli("evaluate", tmp_path / "model", gold).out
    assert re.search(r"with ids +33.33 +50.00 +40.00", printed)
    assert re.search(r"Concepts of each document +33.33 +33.33 +33.33", printed)
    assert "right mentions: 50.00" in printed
    assert "ids_f" not in spacy_pu.evaluate(nlp, write("gold.conll", "Tea B-X\nhelps O"))


def test_the_term_list_alone_keeps_its_linker(cli, write, tmp_path):
    nlp = spacy.blank("en")
    nlp.add_pipe("distant_ruler")
    nlp.add_pipe("pu_ner", config={"priors": {"X": 0.1}}).add_label("X")
    linker = nlp.add_pipe("term_linker")
    doc = Doc(nlp.vocab, ["ague", "came"], ents=["B-X", None])
    nlp.get_pipe("pu_ner").initialize(lambda: [Example(nlp.make_doc(doc.text), doc)], nlp=nlp)
    nlp.get_pipe("distant_ruler").add_patterns([{"label": "X", "pattern": "ague"}])
    linker.initialize(list, nlp=nlp, terms=str(write("t.csv", "term,label,id\nague,X,D1")))
    nlp.to_disk(tmp_path / "model")
    gold = write("gold.txt", PUBTATOR)
    listed = spacy_pu.evaluate(nlp, gold)["term_list"]
    assert (listed["ids_p"], listed["ids_r"]) == pytest.approx((1, 1 / 2))
    assert (listed["concepts_p"], listed["concepts_r"]) == pytest.approx((1, 1 / 3))
    assert "Term list alone, with ids" in cli("evaluate", tmp_path / "model", gold).out


def test_evaluate_refuses_spans_that_were_only_judged(nlp, write):
    span = {"start": 0, "end": 3, "label": "X"}
    records = [{"text": "Tea", "spans": [span], "answer": one} for one in ("accept", "reject")]
    with pytest.raises(InputError, match="line 2: .*not complete gold"):
        spacy_pu.evaluate(nlp, write("gold.jsonl", "\n".join(map(json.dumps, records))))


def test_evaluate_refuses_a_table_which_would_hide_false_positives(nlp, write, tmp_path):
    spacy_pu.tag(nlp, write("c.txt", "Tea helps. So does rest."), tmp_path / "gold.csv")
    with pytest.raises(InputError, match="gold.csv: .*precision would be too high"):
        spacy_pu.evaluate(nlp, tmp_path / "gold.csv")


SPAN = {"start": 0, "end": 1, "text": "a", "label": "X"}


def test_documents_with_different_keys_make_a_narrow_table(tmp_path):
    documents = (TaggedText("a", [SPAN], {f"key{at}": at}) for at in range(2000))
    write_mention_table(tmp_path / "out.csv", documents)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig") as file:
        *_, last = csv.DictReader(file)
    assert len(last) < 600
    assert last["other_fields"] == '{"key1999": 1999}'


def test_a_workbook_is_refused_as_soon_as_it_has_too_many_mentions(tmp_path):
    def documents():
        yield TaggedText("a", [SPAN] * 1_048_576, {})
        pytest.fail("The next document was read.")

    with pytest.raises(InputError, match="holds only 1,048,575 rows"):
        write_mention_table(tmp_path / "out.xlsx", documents())
